"""The study's steps on data frames, with no workflow. docs/reference/python.md describes them.

Each function runs the workflow's own code, and so gives its tables and raises its `InputError`.
Rows that it leaves out are reported as warnings. No function changes the frames that it is given.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import warn

import pandas as pd

from headroom.campaign.configurations import executions_of, runs_and_configurations
from headroom.campaign.events import Events
from headroom.features.days import extract
from headroom.features.merge import merge_audits, merge_days
from headroom.features.plan import plan_days, stored_parts
from headroom.ingest.frames import use_frame
from headroom.ingest.jobs import read_devices, read_jobs
from headroom.ingest.runs import read_runs
from headroom.ingest.sources import Reading
from headroom.ingest.telemetry import store_samples
from headroom.io.audit import combine, losses
from headroom.io.errors import InputError
from headroom.io.files import PathLike, read_parquet, read_yaml, write_json
from headroom.io.paths import HARDWARE
from headroom.io.tables import conformed, stacked
from headroom.learn import paired
from headroom.learn.evaluation import held_out_predictions
from headroom.learn.models._users import given
from headroom.learn.predict.answer import answer
from headroom.learn.predict.efficiency import EFFICIENCY
from headroom.learn.problem import OpenTask, prepare
from headroom.learn.stored import StoredModel, stored_model
from headroom.readers import jobs as job_readers
from headroom.readers import profilers, telemetry
from headroom.schema.tables.comparisons import COMPARISONS
from headroom.schema.tables.tasks import PREDICTIONS
from headroom.settings.base import refuse_repeats
from headroom.settings.config import dataset_settings
from headroom.settings.dataset import Campaign
from headroom.settings.estimators import built_in_models
from headroom.settings.source import RunSource
from headroom.settings.task import Task

__all__ = ["InputError", "compare", "evaluate", "features", "fit", "predict"]

SYNTHETIC = "synthetic"
# The keys of a source, and of a campaign, that say something about a data frame.
SOURCE_KEYS = ("columns", "set", "decimal", "date_order", "interval_s", "max_rejected_share")
CAMPAIGN_KEYS = ("axes", "machines", "runtime_sets", SYNTHETIC)


def _plain(value: Any) -> Any:
    """A setting as a config would have it: lists for ranges and arrays, Python's own numbers."""
    if isinstance(value, Mapping):
        return {key: _plain(one) for key, one in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_plain(one) for one in value]
    return value.item() if hasattr(value, "item") else value


def _take(settings: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Removes these keys from the settings, and returns those that have a value."""
    taken = {key: settings.pop(key, None) for key in keys}
    return {key: _plain(value) for key, value in taken.items() if value is not None}


def _marks(frame: pd.DataFrame) -> pd.Series:
    return frame[SYNTHETIC].astype("str").str.lower().isin(["true", "1", "1.0"])


def _unmarked(frame: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    """The frame without the column that marks invented data, and whether it did."""
    if not isinstance(frame, pd.DataFrame) or SYNTHETIC not in frame:
        return frame, False
    return frame.drop(columns=SYNTHETIC), bool(_marks(frame).any())


def _marked(table: pd.DataFrame, synthetic: bool) -> pd.DataFrame:
    return table.assign(synthetic=True) if synthetic else table


def _warn(lines: Iterable[str], depth: int = 3) -> None:
    for line in lines:
        warn(line, stacklevel=depth)


def features(
    samples: pd.DataFrame, jobs: pd.DataFrame | None = None, **settings: Any
) -> pd.DataFrame:
    """The table of features.parquet: a row for each GPU of a job, 17 columns for each metric.

    `samples` has `time`, `node`, `gpu`, metrics such as `gpu_util`, and without `jobs` a `job_id`.
    `settings` are a source's `columns` and the like, and a fleet's `timezone` and `features`.
    """
    samples, synthetic = _unmarked(samples)
    entry: dict[str, Any] = {"name": "samples", "kind": "fleet", "tasks": []}
    entry["telemetry"] = [{"path": "samples", **_take(settings, SOURCE_KEYS)}]
    entry["jobs"] = [] if jobs is None else [{"path": "jobs", "format": "table"}]
    fleet = dataset_settings(entry | _take(settings, list(settings)), "features()")
    reading = Reading()
    use_frame(reading, telemetry.FORMATS, fleet.telemetry[0], samples)
    if jobs is not None:
        use_frame(reading, job_readers.FORMATS, fleet.jobs[0], _unmarked(jobs)[0])
    records, devices = read_jobs(fleet, reading), read_devices(fleet, reading)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        store_samples(fleet.telemetry[0], None, fleet.zone, folder / "samples", reading)
        plans = plan_days(records, devices, stored_parts([str(folder / "samples")]), fleet.zone)
        for name, plan in plans.items():
            write_json(dict(plan), folder / "plan.json")
            extract(folder / "plan.json", folder / name, fleet)
        days = [folder / name for name in plans]
        audit = merge_audits(days)
        merge_days("features", days, folder / "features.parquet", False)
        table = read_parquet(folder / "features.parquet")
    _warn(losses(combine([reading.audit_table(), audit])))
    return _marked(table, synthetic or fleet.synthetic)


def _is_name(model: object) -> bool:
    return isinstance(model, str)


def _named(models: Any) -> dict[str, Any]:
    """Each model under its name. An estimator's is its class, or that of a pipeline's last step."""
    if isinstance(models, Mapping):
        pairs = [(one if _is_name(one) else str(name), one) for name, one in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        last = [one.steps[-1][1] if hasattr(one, "steps") else one for one in listed]
        names = [
            one if _is_name(one) else getattr(one, "__name__", type(one).__name__) for one in last
        ]
        pairs = list(zip(names, listed, strict=True))
    try:
        own = [name for name, one in pairs if not _is_name(one)]
        refuse_repeats([*built_in_models(), *own], "models", "models")
    except InputError as error:
        fix = "Name them in a dict, as in models={'shallow': ..., 'deep': ...}"
        raise InputError(error.location, error.problem, fix) from None
    return dict(pairs)


@dataclass(frozen=True)
class _Evaluated:
    campaign: Campaign
    axes: list[str]
    events: Events
    opened: OpenTask
    estimators: dict[str, Any]
    predictions: pd.DataFrame


def _evaluated(runs: pd.DataFrame, settings: dict[str, Any], where: str) -> _Evaluated:
    runs, synthetic = _unmarked(runs)
    source = {"path": "runs", "format": "table", **_take(settings, SOURCE_KEYS)}
    entry = {"name": "runs", "kind": "campaign", "runs": [source], SYNTHETIC: synthetic}
    entry |= _take(settings, CAMPAIGN_KEYS)
    campaign = dataset_settings(entry, where)

    models = settings.pop("models", None)
    named = {} if models is None else _named(models)
    estimators = {name: one for name, one in named.items() if not _is_name(one)}
    keys = {"name": "default"} | _take(settings, list(settings))
    if models is not None:
        keys["models"] = [name for name in named if name not in estimators]
    task = Task.parse(keys, where).replace(machines=campaign.hardware)
    if estimators:
        checked = iter(task.models)
        task = task.replace(models=[n if n in estimators else next(checked) for n in named])

    reading, events = Reading(), read_yaml(HARDWARE / "events.yaml")
    use_frame(reading, profilers.FORMATS, campaign.runs[0], runs)
    runs, axes = read_runs(campaign.runs, campaign.axes, reading)
    sets, audit = campaign.runtime_sets, reading.audit(task.location)
    runs, merged = runs_and_configurations(
        runs, axes, events, campaign.hardware, sets, reading.audit("runs")
    )
    problem = prepare(merged, axes, task, audit)
    _warn(losses(reading.audit_table()), 4)
    with given(estimators):
        predictions = held_out_predictions(problem, executions_of(runs, sets))
    opened = OpenTask(task, problem, audit)
    return _Evaluated(campaign, axes, events, opened, estimators, predictions)


def evaluate(
    runs: pd.DataFrame,
    target: str | Sequence[str] = "runtime_s",
    reference: Mapping[str, Any] | None = None,
    models: Any = None,
    **settings: Any,
) -> pd.DataFrame:
    """The table `predictions`: each row, as predicted by models that never saw its application.

    `runs` has `application`, `runtime_s`, the axes and any measurements. `models` lists names of
    Headroom's models and scikit-learn estimators; a dict gives the estimators names. `settings` are
    a task's other keys, a campaign's such as `axes`, and a source's such as `columns`.
    """
    settings |= {"target": target, "reference": reference, "models": models}
    done = _evaluated(runs, settings, "evaluate()")
    return _marked(conformed(done.predictions, PREDICTIONS), done.campaign.synthetic)


def compare(
    predictions: pd.DataFrame, *, shares: Collection[str] | None = None, seed: int = 0
) -> pd.DataFrame:
    """The table `comparisons`: the paired tests of each task in a table of predictions.

    `shares` names the tasks whose target is a share; a column `error` tells that too.
    """
    tests = paired.comparisons(predictions, [shares] if isinstance(shares, str) else shares, seed)
    table = stacked(tests, COMPARISONS.names)
    if not _unmarked(predictions)[1]:
        return table
    invented = predictions["task"][_marks(predictions)].astype("str")  # A frame may mix both kinds.
    return table.assign(synthetic=table["task"].isin(invented))


def fit(
    runs: pd.DataFrame,
    target: str | Sequence[str] = "runtime_s",
    reference: Mapping[str, Any] | None = None,
    models: Any = None,
    **settings: Any,
) -> StoredModel:
    """A model for `predict`, from the arguments of `evaluate`. `write(path)` makes a model.json.

    It is `selected` if the task has that, and otherwise the first of `models`.
    """
    if not reference:
        fix = "Say from which run to predict, as in reference={'cores': 1}"
        raise InputError("fit()", "has no `reference`", fix)
    settings |= {"target": target, "reference": reference, "models": models}
    done = _evaluated(runs, settings, "fit()")
    campaign = done.campaign
    stored = stored_model(
        done.opened,
        done.predictions,
        done.axes,
        done.events,
        campaign.runtime_sets,
        campaign.synthetic,
        campaign.column_maps,
    )
    return stored.with_estimator(done.estimators.get(stored.model, stored.model), "fit()")


def predict(
    model: StoredModel | PathLike,
    profile: pd.DataFrame,
    at: Mapping[str, Any] | None = None,
    *,
    efficiency: float = EFFICIENCY,
    estimator: Any = None,
    **source: Any,
) -> pd.DataFrame:
    """The table of `headroom predict`: a new application's target at other configurations.

    `model` comes from `fit`, or is the path of a model.json. `profile` has the reference runs, and
    `at` the values to predict at, as in `{"cores": [8, 16]}`. The result's `attrs["notes"]` has
    what the command prints beside the table. A model.json of a user's estimator needs that
    `estimator` again, as an object or an import path.
    """
    stored = model if isinstance(model, StoredModel) else StoredModel.read(model, estimator)
    profile, synthetic = _unmarked(profile)
    settings = RunSource.parse({"path": "profile"} | _take(source, list(source)), "predict()")
    reading = Reading()
    use_frame(reading, profilers.FORMATS, settings, profile)
    wanted = {
        name: [str(one) for one in (values if isinstance(values, list) else [values])]
        for name, values in _plain(at or {}).items()
    }
    found = answer(stored, [settings], wanted, efficiency, reading)
    _warn(found.warnings)
    table = _marked(found.table, stored.synthetic or synthetic)
    table.attrs["notes"] = found.notes
    return table
