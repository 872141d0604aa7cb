"""The tables that each task has."""

from headroom.schema.table import BOTH, Table, amount, count, flag, new, number, share, text
from headroom.schema.tables.comparisons import TEST

TASK = text("task", "The task's name")
MODEL = text("model", "The model's name")
METHOD = [TASK, MODEL, text("rung", "The set of features, from `axes` up to `full`")]
GROUP = text("group", "What is held out together: an application, or its family")
CIRCULAR = flag("circular", "Whether it uses cycles of the very run whose runtime it predicts")
MEDIAN_FACTOR = number("median_error_factor", "The median error factor; 1 is exact", low=1)
MEDIAN_ERROR = amount("median_abs_error", "The median absolute error, if the target is a share")
NOISE_FLOOR = number("noise_floor", "The median factor between repeats of a configuration", low=1)
SCORES = [
    count("n", "Scored rows"),
    MEDIAN_FACTOR,
    number("p90_error_factor", "The 90th percentile of the error factor", low=1),
    amount("mape", "The mean absolute error relative to the actual value; 0.1 is 10%"),
    MEDIAN_ERROR,
    amount("p90_abs_error", "The 90th percentile of the absolute error"),
    NOISE_FLOOR,
    count("repeated", "Scored rows that ran more than once, on which `noise_floor` rests"),
]

TASKS = Table(
    "tasks",
    BOTH,
    "What each task predicts.",
    [
        TASK,
        text("status", "`done`, or `skipped` if it is optional and the data cannot answer it"),
        text("target", "The column that it predicts"),
        text("model", "The model that is fitted on every rung and for the learning curves"),
        flag("is_share", "Whether the target is a share, which is scored by absolute error"),
        CIRCULAR,
        count("rows", "Scored rows"),
        count("applications", "Applications, or families of them, with a scored row"),
        count("features", "Features of the last rung"),
        text("note", "Why it was skipped, or how it departs from the usual method"),
        flag("simulated", "Whether some of the data set's counts come from a simulator"),
        new(text("title", "What figures and pages call the task")),
        new(text("role", "`development` if the method was designed on it, or `confirmation`")),
        new(amount("margin", "The change of error that counts as no practical difference")),
        new(count("counters", "Measurements among the features, other than the target")),
    ],
    published=True,
    per_task=True,
)

PREDICTIONS = Table(
    "predictions",
    BOTH,
    "A held-out prediction.",
    [
        *METHOD,
        text("application", "The row's application"),
        GROUP,
        text("row", "The configuration or job"),
        number("actual", "The target's measured value"),
        amount("predicted", "The prediction of a model that never saw the row's group"),
        amount("error", "The larger of the two over the smaller; for a share, their distance"),
        NOISE_FLOOR,
    ],
    per_task=True,
)

ACCURACY = Table(
    "accuracy",
    BOTH,
    "A model's error on applications that it never saw.",
    [*METHOD, *SCORES],
    published=True,
    per_task=True,
    typeset=True,
)

ACCURACY_BY_APPLICATION = Table(
    "accuracy_by_application",
    BOTH,
    "A model's error on one application.",
    [*METHOD, text("application", "The held-out application"), *SCORES],
    published=True,
    per_task=True,
)

LEARNING_CURVE = Table(
    "learning_curve",
    BOTH,
    "A point of a curve.",
    [
        TASK,
        MODEL,
        text("axis", "`density` trains on fewer rows, `coverage` on fewer applications"),
        amount("level", "The share of each application's rows, or the number of applications"),
        count("draws", "Random training sets at this level; the errors are medians over them"),
        MEDIAN_FACTOR,
        MEDIAN_ERROR,
        amount("low", "The smallest median error of a draw"),
        amount("high", "The largest median error of a draw"),
        NOISE_FLOOR,
    ],
    published=True,
    per_task=True,
    typeset=True,
)

LEARNING_CURVE_TESTS = Table(
    "learning_curve_tests",
    BOTH,
    "The whole training set against the smallest.",
    TEST,
    published=True,
    per_task=True,
)

PRECISION = Table(
    "precision",
    BOTH,
    "A score's range over seeds, and the decimals that survive.",
    [
        *METHOD,
        text("statistic", "The score: the `median` or the `p90` of the errors"),
        count("seeds", "Seeds that the model was fitted under"),
        amount("value", "The score under the task's own seed"),
        amount("low", "The smallest score under any seed"),
        amount("high", "The largest score under any seed"),
        count("digits", "Decimals, up to 3, whose last is worth more than `high` less `low`"),
    ],
    published=True,
    per_task=True,
)

INTERVALS = Table(
    "intervals",
    BOTH,
    "A model's intervals, and how often they held.",
    [
        *METHOD,
        share("level", "The share of rows that the interval should cover"),
        count("n", "Held-out rows that it is calibrated on"),
        count("applications", "Applications, or families of them, among those rows"),
        number("error_factor", "The median interval is the prediction over and times this", low=1),
        amount("abs_error", "For a share, it is the prediction less and plus this"),
        share("coverage", "The share of rows within an interval calibrated on other applications"),
        share("worst_coverage", "The same for the application where it is lowest"),
        new(share("coverage_near", "The same up to the median distance from the reference")),
        new(share("coverage_far", "The same for the rows that are further")),
    ],
    published=True,
    per_task=True,
)
