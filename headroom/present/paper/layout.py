"""What each table of the paper shows, whatever it is written as."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from headroom.present.paper import words
from headroom.present.paper.tables import RUNG_FAMILIES, Tables
from headroom.present.paper.words import UNKNOWN, key, number, share
from headroom.present.rows import where
from headroom.present.wording import METRIC_NAMES, amount, model_name, sentence_case
from headroom.schema.words import plural

# The tests that were fixed beforehand and concern one task alone.
PLANNED = ("selected", "rivals", *RUNG_FAMILIES, "curves")


@dataclass(frozen=True)
class Column:
    """`name` is what numbers.tex calls it. One without a name holds words."""

    heading: str
    cell: Callable[[Any], str]
    name: str = ""


@dataclass(frozen=True)
class Row:
    key: str
    cells: list[str]


@dataclass(frozen=True)
class Block:
    """Rows that are all real or all synthetic. `files` are their sources, under results/."""

    heading: str
    marks: Sequence[str]
    synthetic: bool
    rows: list[Row]
    files: Sequence[str] = ()


@dataclass(frozen=True)
class Sheet:
    """A table. `left_out` has a line for each task or data set without rows, with the reason."""

    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    blocks: list[Block]
    left_out: Sequence[str] = ()


MEDIAN = Column("Median error", lambda row: number(words.error(row), ".3f"), "median")
P90 = Column("90th percentile", lambda row: number(words.error(row, "p90"), ".2f"), "p90")
MODEL = Column("Model", lambda row: sentence_case(model_name(row.model).removeprefix("the ")))
TEST = (
    Column("Effect", lambda row: words.change(row.hodges_lehmann), "effect"),
    Column("95% interval", words.interval, "interval"),
    Column("Holm p", words.holm_p, "p"),
    Column("Verdict", lambda row: words.text(row.verdict), "verdict"),
)


def accuracy_key(row: Any) -> str:
    return key("accuracy", row.dataset, row.task, row.model)


def ladder_key(row: Any) -> str:
    return key("ladder", row.dataset, row.task, "constant" if row.model == "constant" else row.rung)


def curve_key(row: Any) -> str:
    return key("learning_curves", row.dataset, row.task, f"{row.axis}={row.level:g}")


def test_key(row: Any) -> str:
    names = (row.model, row.rung, "vs", row.baseline_model, row.baseline_rung, row.statistic)
    return key("tests", row.dataset, row.task, *names)


def _rows(rows: pd.DataFrame, columns: Sequence[Column], name: Callable[[Any], str]) -> list[Row]:
    return [Row(name(row), [column.cell(row) for column in columns]) for row in rows.itertuples()]


def _by_task(
    tables: Tables,
    rows: pd.DataFrame,
    own: Sequence[str],
    columns: Sequence[Column],
    name: Callable[[Any], str],
) -> tuple[Sequence[Column], list[Block]]:
    """A block for each task that ran and has rows. `own` names the data set's tables."""
    blocks = []
    for task in where(tables["tasks"], status="done").itertuples():
        if len(some := where(rows, dataset=task.dataset, task=task.task)):
            marks = words.marks(task) + (["absolute error"] if task.is_share else [])
            heading = f"{task.title} ({task.dataset}/{task.task})"
            files = [f"{task.dataset}/tables/{table}.csv" for table in own]
            blocks.append(Block(heading, marks, task.synthetic, _rows(some, columns, name), files))
    return columns, blocks


def _by_origin(
    rows: pd.DataFrame, columns: Sequence[Column], name: Callable[[Any], str]
) -> tuple[Sequence[Column], list[Block]]:
    """A block for the real data sets, and one for the synthetic."""
    return columns, [
        Block(heading, ["synthetic"] * synthetic, synthetic, _rows(some, columns, name))
        for heading, synthetic in (("Real data", False), ("Invented data", True))
        if len(some := where(rows, synthetic=synthetic))
    ]


def _skipped(tables: Tables) -> list[str]:
    tasks = tables["tasks"]
    if tasks.empty:
        return ["No data set has a task."]
    return [
        f"{task.title} ({task.dataset}/{task.task}{', synthetic' * task.synthetic}) did not run: "
        f"{str(task.note).rstrip('.')}."
        for task in tasks[tasks["status"] != "done"].itertuples()
    ]


def _count(name: str, heading: str = "") -> Column:
    return Column(heading or name.capitalize(), lambda row: number(getattr(row, name)), name)


def datasets(tables: Tables) -> Sheet:
    columns = (
        Column("Data set", lambda row: row.dataset),
        Column("Kind", lambda row: row.kind),
        *map(_count, ("applications", "machines", "runs", "jobs", "tasks")),
    )
    return Sheet(
        "datasets",
        "Data sets",
        "A campaign has profiled runs of applications, and a fleet has the jobs of a cluster. "
        "Where a fleet's jobs name no application, each user counts as one.",
        *_by_origin(tables["datasets"], columns, lambda row: key("datasets", row.dataset)),
    )


def tasks(tables: Tables) -> Sheet:
    def notes(task: Any) -> str:
        return ", ".join(words.marks(task)).replace(" task", "") or UNKNOWN

    columns = (
        Column("Task", lambda row: f"{row.title} ({row.dataset}/{row.task})"),
        Column("Marks", notes),
        *map(_count, ("applications", "rows")),
    )
    done = where(tables["tasks"], status="done")
    return Sheet(
        "tasks",
        "What is predicted",
        "The method was designed on the development tasks, so their errors are optimistic. "
        "Confirmation tasks were scored after it was fixed. A circular task uses the cycles of the "
        "very run that it predicts.",
        *_by_origin(done, columns, lambda row: key("tasks", row.dataset, row.task)),
        _skipped(tables),
    )


def accuracy(tables: Tables) -> Sheet:
    columns = (MODEL, MEDIAN, P90, Column("MAPE", lambda row: share(row.mape, 1), "mape"))
    rows = where(tables["accuracy"], rung="full")
    return Sheet(
        "accuracy",
        "Error on applications that the model has not seen",
        "The error factor is the larger of predicted and actual over the smaller, so 1.05 is 5% "
        "off. Each model has all measurements, and one seed: the last digits can move with it.",
        *_by_task(tables, rows, ["accuracy"], columns, accuracy_key),
        _skipped(tables),
    )


def ladder(tables: Tables) -> Sheet:
    def step(row: Any) -> str:
        return sentence_case(words.rung_name(row.model, row.rung).removeprefix("the "))

    columns = (Column("Rung", step), MEDIAN, P90, *TEST)
    return Sheet(
        "ladder",
        "What each group of measurements adds",
        "The task's first model gets more measurements on each rung, cheapest first. Each line is "
        "tested against the line above it; a negative effect is a smaller error.",
        *_by_task(tables, tables["ladder"], ["accuracy", "comparisons"], columns, ladder_key),
        _skipped(tables),
    )


def learning_curves(tables: Tables) -> Sheet:
    columns = (
        Column("Trained on", lambda row: words.training_set(row.axis, row.level)),
        MEDIAN,
        Column("Best draw", lambda row: number(row.low, ".3f"), "low"),
        Column("Worst draw", lambda row: number(row.high, ".3f"), "high"),
        _count("draws"),
    )
    return Sheet(
        "learning_curves",
        "Learning curves",
        "The task's first model, trained on random parts of the training set.",
        *_by_task(tables, tables["learning_curves"], ["learning_curve"], columns, curve_key),
        _skipped(tables),
    )


def compared(test: Any) -> tuple[str, str]:
    """What a planned test sets against what."""
    if test.family == "curves":
        axis, _, level = test.baseline_rung.partition("=")
        whole = "all rows" if axis == "density" else "all applications"
        return f"training on {whole}", f"training on {words.training_set(axis, float(level))}"
    subject = words.method_name(test.model, test.rung)
    if test.family != "rungs_vs_rungs":
        return subject, words.method_name(test.baseline_model, test.baseline_rung)
    fewer = words.measurements(test.baseline_rung)
    return subject + " with all measurements" * (
        test.rung == "full"
    ), f"the same model with {fewer}"


def planned_tests(tables: Tables) -> pd.DataFrame:
    """Those by application. The tail is shown only for `selected` against the constant."""
    rows = where(tables["tests"], unit="application")
    is_shown = (rows["statistic"] == "median") | (rows["family"] == "selected")
    rows = rows[rows["family"].isin(PLANNED) & is_shown]
    return rows.sort_values("family", key=lambda name: name.map(PLANNED.index), kind="stable")


def _in_short(test: Any) -> str:
    """What `compared` says, for a cell."""

    def method(model: str, rung: str) -> str:
        is_rung = model != "constant" and (test.family in RUNG_FAMILIES or rung != "full")
        name = words.rung_name(model, rung) if is_rung else model_name(model)
        return name.removeprefix("the ").removeprefix("automatically ")

    pair = method(test.model, test.rung), method(test.baseline_model, test.baseline_rung)
    if test.family == "curves":
        whole, part = (each.removeprefix("training on ") for each in compared(test))
        pair = whole, part.partition(" ")[0]
    return sentence_case(" vs ".join(pair)) + ", 90th percentile" * (test.statistic == "p90")


def tests(tables: Tables) -> Sheet:
    improved = Column("Improved", lambda row: f"{row.improved:.0f} of {row.n:.0f}", "improved")
    columns = (Column("Comparison", _in_short), improved, *TEST)
    return Sheet(
        "tests",
        "The planned tests",
        "Wilcoxon's signed-rank test over the applications whose errors differ. Lines on "
        "measurements and on training sets are of the task's first model. The effect is the "
        "Hodges-Lehmann change of error, and negative is better. Its interval is not corrected for "
        "multiple tests, as the verdict is. The CSV also has the exploratory tests and "
        "those by row.",
        *_by_task(tables, planned_tests(tables), ["comparisons"], columns, test_key),
        _skipped(tables),
    )


def claims(tables: Tables) -> Sheet:
    def name(row: Any) -> str:
        return key("claims", row.dataset, row.task, row.claim.lower().replace(" ", "-"))

    rows = tables["claims"]
    needed = _count("applications_needed", "Applications needed")
    columns = (Column("Claim", lambda row: row.claim), *TEST, needed)
    _, blocks = _by_task(tables, rows, ["claims"], columns, name)
    return Sheet(
        "claims",
        "The claims of the ARCHER2 study",
        "A claim holds, or does not, only on a significant test or an interval inside the margin "
        "of no practical difference. The last column says about how many applications would settle "
        "an inconclusive one. The CSV gives each reason in words.",
        columns,
        blocks,
        [] if blocks else ["The claims are about campaigns, and no campaign has a task that ran."],
    )


def intervals(tables: Tables) -> Sheet:
    def width(row: Any) -> str:
        return number(row.abs_error if pd.isna(row.error_factor) else row.error_factor, ".3f")

    def covered(heading: str, name: str) -> Column:
        return Column(heading, lambda row: share(getattr(row, name)), name)

    def name(row: Any) -> str:
        return key("intervals", row.dataset, row.task, row.model)

    columns = (
        MODEL,
        covered("Aim", "level"),
        Column("Median width", width, "width"),
        covered("Covered", "coverage"),
        covered("Near", "coverage_near"),
        covered("Far", "coverage_far"),
        covered("Worst application", "worst_coverage"),
    )
    return Sheet(
        "intervals",
        "Prediction intervals",
        "An interval runs from the prediction over its width to the prediction times its width. "
        "Covered is the share of held-out rows inside: of all, of the half nearest to the "
        "reference run, of the others, and in the application where it is lowest.",
        *_by_task(tables, where(tables["intervals"], rung="full"), ["intervals"], columns, name),
        _skipped(tables),
    )


def new_machine(tables: Tables) -> Sheet:
    def name(row: Any) -> str:
        return key("new_machine", row.dataset, row.task, row.choice, f"{row.benchmarks:.0f}")

    columns = (
        Column("Choice", lambda row: sentence_case(row.choice)),
        _count("benchmarks"),
        MEDIAN,
        P90,
        Column("Median of the constant", lambda row: number(row.constant, ".3f"), "constant"),
    )
    _, blocks = _by_task(tables, tables["new_machine"], ["new_machine"], columns, name)
    reason = "No task has a machine as its reference and more than five applications."
    return Sheet(
        "new_machine",
        "A new machine from a few benchmarks",
        "Only these benchmarks run on the new machine, and the others are projected. They are "
        "drawn at random, or chosen from their profiles on the old machine.",
        columns,
        blocks,
        [] if blocks else [reason],
    )


# Each line of a fleet's block: its column, its words, and the column that says what it rests on.
FLEET_LINES = {
    "recoverable_gpu_hours": ("GPU-hours that could be given back", "recoverable_coverage"),
    "allocated_gpu_hours": ("GPU-hours allocated", ""),
    "used_gpu_hours": ("GPU-hours used, by {metric}", "allocation_share"),
    "acceptable_idle_gpu_hours": ("GPU-hours of acceptable idle time", "allocation_share"),
    "critical_waste_gpu_hours": ("GPU-hours of critical waste", "allocation_share"),
    "no_data_gpu_hours": ("GPU-hours without samples of {metric}", ""),
    "energy_kwh": ("GPU energy in kWh", "energy_coverage"),
    "gpu_util_mean": ("Mean GPU utilisation", "gpu_util_mean_coverage"),
    "sm_occupancy_mean": ("Mean SM occupancy", "sm_occupancy_mean_coverage"),
    "cpu_efficiency": ("Mean CPU efficiency", "cpu_efficiency_coverage"),
    "memory_efficiency": ("Mean memory efficiency", "memory_efficiency_coverage"),
}


def _fleet_rows(fleet: Any) -> Iterable[Row]:
    """A sum over no measurement is unknown."""
    metric = METRIC_NAMES.get(fleet.waste_metric, fleet.waste_metric)
    for name, (label, coverage) in FLEET_LINES.items():
        value, rests_on = getattr(fleet, name), getattr(fleet, coverage, None)
        if pd.isna(value) or rests_on == 0:
            shown = "unknown"
        else:
            shown = amount(value) if name.endswith(("_hours", "_kwh")) else share(value)
        label = label.format(metric="the waste metric" if pd.isna(metric) else metric)
        yield Row(key("fleet", fleet.dataset, name), [label, shown, share(rests_on)])


def fleet(tables: Tables) -> Sheet:
    jobs = tables["datasets"].set_index("dataset")["jobs"]
    blocks = [
        Block(
            f"{each.dataset}, {plural(jobs[each.dataset], 'job')}",
            ["synthetic"] * each.synthetic,
            each.synthetic,
            list(_fleet_rows(each)),
            [f"{each.dataset}/tables/{table}.csv" for table in ("waste", "efficiency")],
        )
        for each in tables["fleet"].itertuples()
    ]
    return Sheet(
        "fleet",
        "What the fleets' allocations did",
        "What could be given back is the time of GPUs that never worked, and the others' long idle "
        "stretches. Means are by node hours. The last column is the share of the allocation that "
        "was measured.",
        (
            Column("Quantity", str),
            Column("Value", str, "value"),
            Column("Rests on", str, "rests_on"),
        ),
        blocks,
        [] if blocks else ["No data set is a fleet."],
    )


def sheets(tables: Tables) -> dict[str, Sheet]:
    made = (datasets, tasks, accuracy, tests, ladder, learning_curves, claims, intervals)
    return {sheet.name: sheet for sheet in (make(tables) for make in (*made, new_machine, fleet))}
