"""A stored model: no fitted object, but everything needed to fit it again, as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from headroom.campaign.events import Events
from headroom.io.errors import InputError
from headroom.io.files import PathLike, read_json, write_json
from headroom.learn.intervals import calibration
from headroom.learn.parallelism import amounts
from headroom.learn.problem import OpenTask
from headroom.learn.reference import PREFIX
from headroom.readers.formats import ColumnMap
from headroom.schema.reasons.tasks import TaskNote
from headroom.settings.base import Value
from headroom.settings.estimators import ImportPath, built_in_models
from headroom.settings.machine import Machine
from headroom.settings.source import RunSource
from headroom.settings.task import LAST_RUNG, Task

TABLES = ("features", "context", "calibration")


@dataclass(frozen=True, repr=False)
class StoredModel:
    """docs/how-to/predict.md describes each field."""

    task: str
    model: str
    seed: int
    target: str
    is_share: bool
    reference: dict[str, Value | list[Value]]
    anchor: str | None
    machines: dict[str, Machine]
    axes: list[str]
    events: Events
    runtime_sets: list[str] | None
    synthetic: bool
    features: pd.DataFrame
    context: pd.DataFrame
    y: list[float]
    calibration: pd.DataFrame
    column_maps: list[ColumnMap] = field(default_factory=list)
    # The user's estimator under the model's name, if it is an object. No file holds it.
    estimators: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        what = f"{self.model} for {self.target} from {self.reference}"
        return f"<{'synthetic ' if self.synthetic else ''}model: {what}>"

    @property
    def settings(self) -> Task:
        """As much of the task as says which runs it predicts from."""
        return Task(
            name=self.task, target=[self.target], reference=self.reference, anchor=self.anchor
        )

    @property
    def labels(self) -> list[str]:
        """What tells an application's configurations apart."""
        return ["machine", *self.axes]

    @property
    def keys(self) -> list[str]:
        return ["application", *self.labels]

    @property
    def fixed(self) -> list[str]:
        """The keys that a row shares with its reference runs."""
        return [key for key in self.keys if key not in self.reference]

    def write(self, path: PathLike) -> None:
        content = vars(self) | {"machines": {n: m.model_dump() for n, m in self.machines.items()}}
        content["column_maps"] = [
            {ours: one if isinstance(one, str) else one.model_dump() for ours, one in each.items()}
            for each in self.column_maps
        ]
        del content["estimators"]
        for name in TABLES:
            table = getattr(self, name).astype(object)
            content[name] = table.where(table.notna(), None).to_dict("list")
        write_json(content, path)

    @classmethod
    def read(cls, path: PathLike, estimator: Any = None) -> Self:
        """`path` is a model.json or its folder. `with_estimator` says what `estimator` is for."""
        path = Path(path, "model.json") if Path(path).is_dir() else path
        fix = "Give a study's results/<dataset>/tasks/<task>/model.json, which `./run` makes"
        try:
            content = read_json(path)
            if "unavailable" in content:
                problem = f"holds no model ({content['unavailable']})"
                raise InputError(str(path), problem, "Use another task's")
            content |= {name: pd.DataFrame(content[name]) for name in TABLES}
            content["features"] = content["features"].astype(float)
            content["machines"] = {n: Machine(**m) for n, m in content["machines"].items()}
            is_early = "column_maps" not in content
            maps = (RunSource(path="-", columns=one) for one in content.get("column_maps", ()))
            content |= {"column_maps": [source.columns for source in maps], "estimators": {}}
            stored = cls(**{one.name: content[one.name] for one in fields(cls)})
            stored._check()
            stored = stored._with_ideal_speed_up() if is_early else stored
        except OSError as error:
            raise InputError(str(path), f"cannot be read ({error.strerror})", fix) from None
        except KeyError as error:
            raise InputError(str(path), f"is no stored model: it lacks {error}", fix) from None
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(str(path), f"is no stored model ({error})", fix) from None
        return stored.with_estimator(estimator, str(path))

    def with_estimator(self, estimator: Any, location: str) -> Self:
        """A file never decides what is imported: a user's estimator must be named again.

        `estimator` is the object, or the same import path. A built-in model takes none.
        """
        if self.model in built_in_models():
            if estimator is None or (isinstance(estimator, str) and estimator == self.model):
                return self
            problem = f"holds the model {self.model}, and its interval is true of no other"
            raise InputError(location, problem, "Leave the estimator out")
        if estimator is not None and not isinstance(estimator, str):
            return replace(self, estimators={self.model: estimator})
        path = ImportPath.parse(self.model)
        if path and estimator and ImportPath.parse(estimator) == path:
            return self
        fix = "If it is your own estimator, pass that to headroom.api.predict as `estimator`"
        if path:
            fix = (
                "If you trust that code, give the same path as --estimator (`estimator` in Python)"
            )
        problem = f"Headroom has no model {self.model}, and imports nothing that only a file names"
        raise InputError(location, problem, fix)

    def _with_ideal_speed_up(self) -> Self:
        """The first release's anchor had it only for an axis called `cores`."""
        if self.anchor or self.is_share or "cores" in self.axes:
            return self
        source, wanted = amounts(self.context)
        context = self.context.assign(anchor=self.context["anchor"] * source / wanted)
        return replace(self, context=context, y=(self.y + np.log(wanted / source)).tolist())

    def _check(self) -> None:
        if not (isinstance(self.model, str) and set(self.labels) >= set(self.settings.reference)):
            raise ValueError("its model or its reference is damaged")
        if not len(self.features) == len(self.context) == len(self.y) > 0:
            raise ValueError("its tables differ in length")
        numbers = np.r_[np.array(self.y, float), self.calibration["error"].to_numpy(float)]
        if self.calibration["group"].empty or not np.isfinite(numbers).all():
            raise ValueError("its targets or calibration errors have gaps")
        if absent := {"application", "group", "machine", "ref_machine", *self.axes} - set(
            self.context
        ):
            raise KeyError(min(absent))


def stored_model(
    opened: OpenTask,
    predictions: pd.DataFrame,
    axes: list[str],
    events: Events,
    runtime_sets: list[str] | None,
    synthetic: bool,
    column_maps: Sequence[ColumnMap] = (),
) -> StoredModel:
    """The task's model, with how its campaign's runs were read."""
    task, problem = opened.task, opened.problem
    if problem is None or _no_model(opened):
        fix = "Give it a `reference`, and no `anchor` but one of the reference's"
        raise InputError(task.location, _no_model(opened), fix)
    model = "selected" if "selected" in task.models else task.ladder_model
    rows = problem.on_rung(LAST_RUNG).take(np.flatnonzero(problem.train))
    held_out = predictions[(predictions["model"] == model) & (predictions["rung"] == LAST_RUNG)]
    return StoredModel(
        task=task.name,
        model=model,
        seed=task.seed,
        target=problem.target,
        is_share=problem.is_share,
        reference=task.reference,
        anchor=task.anchor,
        machines=task.machines,
        axes=[axis for axis in axes if axis != problem.target],
        events=events,
        runtime_sets=runtime_sets,
        synthetic=synthetic,
        features=rows.features,
        context=rows.context,
        y=problem.y[problem.train].tolist(),
        calibration=calibration(problem, held_out),
        column_maps=list(column_maps),
    )


def _no_model(opened: OpenTask) -> str:
    """Why the task has no model for a new application; empty if it has one."""
    task = opened.task
    if (task.reference and (task.anchor or PREFIX).startswith(PREFIX)) or not opened.problem:
        return opened.note
    return TaskNote.NO_STORED_MODEL.format(task=task.name)


def store(
    opened: OpenTask, predictions: pd.DataFrame, path: PathLike, *args: Any, **kwargs: Any
) -> None:
    """Writes the task's model, or why it has none. The other arguments are `stored_model`'s."""
    if reason := _no_model(opened):
        write_json({"unavailable": reason}, path)
    else:
        stored_model(opened, predictions, *args, **kwargs).write(path)
