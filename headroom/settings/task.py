"""What to predict, and with which models."""

from typing import Literal, Self

from pydantic import field_validator, model_validator

from headroom.schema.parallelism import PARALLEL_AXES, is_parallel
from headroom.settings.base import (
    Amount,
    AtLeastOne,
    AtLeastTen,
    AtLeastTwo,
    Choice,
    Count,
    Filter,
    Many,
    Name,
    PositiveShare,
    Settings,
    Text,
    Value,
    Whole,
    inherited,
    mistake,
    refuse_repeats,
)
from headroom.settings.estimators import ModelName
from headroom.settings.machine import Machine
from headroom.settings.titles import default_title

FIRST_RUNG, LAST_RUNG = "axes", "full"
BASELINE = "constant"
# The baselines that a user could work out by hand, the stronger first.
FORMULAS = ("amdahl", "rule_of_thumb")
SEEDS = 10
MARGIN = 0.01


class Rung(Settings):
    name: Text
    """The rung's name."""
    features: Many[str]
    """What it adds to the rung before."""


class Curves(Settings):
    levels: Many[PositiveShare] = [0.25, 0.5]
    """The shares of the rows, and of the applications, to train on, beside all."""
    draws: Count = 3
    """Random training sets at each level."""


class Task(Settings, title="A task"):
    """One prediction to evaluate, such as the runtime on many cores from a run on one."""

    name: Name
    """Letters, digits, `-`, `_` and `.`; it becomes a folder's name."""
    title: Text | None = None
    """What figures and pages call the task. By default it is made from what the task predicts, such
    as "Runtime on icelake, from a run on 1 core"."""
    role: Choice[Literal["development", "confirmation"]] | None = None
    """`development` if the method was designed on this task, so that its errors are optimistic;
    `confirmation` if it was scored only after the method was fixed."""
    target: AtLeastOne[str]
    """The column to predict. Of several, the first that has values."""
    reference: dict[str, Value | list[Value]] = {}
    """Axes or `machine`, each with a value, `min` or `max`. The features are then the measurements
    of the application's row with those values. A list, as in `{nodes: [1, 2, 4]}`, makes several
    runs the reference."""
    anchor: str | None = None
    """A column that estimates the target; models learn the ratio to it. `cycle_time_s` gives the
    efficiency factor."""
    features: Many[str] = []
    """The measurements of the `full` rung, as names or globs. With a reference, all by default."""
    ladder: Many[Rung] = []
    """The rungs between `axes` and `full`, cheapest first. The last may be `full` itself."""
    where: Filter = {}
    """Use only rows with these values, such as `{machine: icelake}`."""
    train: Filter = {}
    """Train only on rows with these values."""
    test: Filter = {}
    """Score only rows with these values."""
    models: Many[ModelName] = ["random_forest"]
    """Beside `constant`, which always runs. The first is fitted on every rung and for the learning
    curves; the others, and always `selected`, on `full`. Left out, a runtime task with a
    `reference` also gets `selected`, and `amdahl` if that lists several amounts of parallelism.
    A name may also be a scikit-learn estimator's import path, as in `"sklearn.svm.SVR(C=10)"`."""
    curves: Curves = Curves()
    """The learning curves."""
    optional: bool = False
    """If the data cannot answer the task, say so in `tasks.csv` instead of stopping."""
    seed: Whole = 0
    """For models, draws and resampling."""
    seeds: AtLeastTwo = SEEDS
    """How many seeds the first model runs under. Their spread sets the digits that text quotes."""
    folds: AtLeastTwo | None = None
    """Hold out whole applications in this many folds. Left out, one application at a time, or ten
    folds with over 40 applications."""
    margin: Amount = MARGIN
    """The change of error that counts as no practical difference. Set it before you see results."""
    max_training_rows: AtLeastTen | None = None
    """A fold with more rows to train on uses a random sample of this size. Every row is still
    scored. Left out, there is no limit; a fleet's default task has 5,000."""
    compare_with: str | None = None
    """Another campaign's task as `<dataset>/<task>`, or another task of this one, to set beside
    this in `campaign_change.csv`."""
    machines: dict[str, Machine] = inherited({})
    own_code: dict[str, str] = inherited({})

    @field_validator("reference")
    @classmethod
    def _check_reference(cls, reference: dict[str, Value | list[Value]]) -> object:
        """A list of one value is that value."""
        for name, values in reference.items():
            if isinstance(values, list) and not 0 < len(values) == len(set(values)):
                raise mistake(f"{name} is empty, or has a value twice", "List each value once")
            if is_parallel(name) and isinstance(values, list) and len(values) > 1 and 0 in values:
                raise mistake(f"{name} has 0, from which nothing scales", "List amounts above 0")
        return {
            name: values[0] if isinstance(values, list) and len(values) == 1 else values
            for name, values in reference.items()
        }

    @model_validator(mode="after")
    def _check_ladder(self) -> Self:
        rungs = [FIRST_RUNG, *(rung.name for rung in self.ladder)]
        refuse_repeats(rungs, f"rungs of {self.name} (the first is always {FIRST_RUNG})")
        if LAST_RUNG in rungs[:-1]:
            raise mistake(f"{self.name} has a rung after `full`", "Put `full` last")
        return self

    @model_validator(mode="after")
    def _default_models(self) -> Self:
        if "models" not in self.model_fields_set and self.reference and "runtime_s" in self.target:
            self.model_fields_set.add("models")
            several = any(map(is_parallel, self._listed_axes))
            vars(self)["models"] = [*self.models, *(["amdahl"] if several else []), "selected"]
        return self

    @model_validator(mode="after")
    def _check_amdahl(self) -> Self:
        """It would repeat the nearest run's time, and any model would beat "Amdahl's law"."""
        listed = self._listed_axes
        if "amdahl" in self.models and listed and not any(map(is_parallel, self.reference)):
            raise mistake(
                f"{self.name} has the model amdahl, and {listed[0]} is no axis of parallelism",
                f"Leave it out, or call the axis one of {', '.join(PARALLEL_AXES)} under `columns`",
            )
        return self

    @property
    def _listed_axes(self) -> list[str]:
        """Those in which the reference runs differ."""
        return [name for name, values in self.reference.items() if isinstance(values, list)]

    @property
    def location(self) -> str:
        return f"task {self.name}"

    @property
    def ladder_model(self) -> str:
        """The model that is fitted on every rung and for the curves: the first but `selected`."""
        return next((name for name in self.models if name not in (BASELINE, "selected")), BASELINE)

    def title_for(self, target: str | None = None) -> str:
        """The task's `title`, or its default. `target` is the one that had values, if known."""
        filters = self.where, self.train, self.test
        return self.title or default_title(target or self.target[0], self.reference, *filters)

    def without_labels(self) -> Self:
        """Without the settings that only say how to present the results."""
        return self.replace(title=None, role=None, margin=MARGIN)

    def for_fitting(self) -> Self:
        """Without the settings that held-out predictions do not depend on."""
        return self.without_labels().replace(curves=Curves(), seeds=SEEDS, compare_with=None)
