"""A campaign's study beyond single tasks."""

from headroom.schema.table import CAMPAIGN, Table, amount, count, new, number, share, text
from headroom.schema.tables.comparisons import TEST
from headroom.schema.tables.runs import MACHINE
from headroom.schema.tables.tasks import (
    CIRCULAR,
    GROUP,
    MEDIAN_ERROR,
    MEDIAN_FACTOR,
    METHOD,
    MODEL,
    NOISE_FLOOR,
    SCORES,
    TASK,
)

CELL = [
    text("train_machine", "The machine whose rows the model is trained on"),
    text("test_machine", "The machine whose rows it is scored on"),
]

NOISE = Table(
    "noise",
    CAMPAIGN,
    "How far a machine's repeated runs differ.",
    [
        MACHINE,
        count("runs", "Runs whose runtime counts"),
        count("configurations", "Configurations among them"),
        count("repeated", "Configurations that ran more than once"),
        NOISE_FLOOR,
        number("p90_noise", "The 90th percentile of that factor", low=1),
        number("median_cv", "The median coefficient of variation of a configuration's runtimes"),
        text("note", "Why the noise is unknown"),
    ],
    published=True,
)

PRICE = Table(
    "price",
    CAMPAIGN,
    "What a rung's runs cost for one application, beside its error.",
    [
        *METHOD,
        CIRCULAR,
        text(
            "measures", "What must run: `nothing`, the `reference`, or the configuration `itself`"
        ),
        count("features", "Features of the rung"),
        count("counter_sets", "The most counter sets that one configuration needs"),
        share("complete", "The share of the profiled configurations that have every count"),
        amount("runs", "Profiling runs, as a mean over applications"),
        number("hours", "Their elapsed time", unit="h"),
        number("core_hours", "Their elapsed time times their cores", unit="core-hours"),
        number("direct_hours", "The time to run every scored configuration instead", unit="h"),
        number("direct_core_hours", "The same times their cores", unit="core-hours"),
        MEDIAN_FACTOR,
        MEDIAN_ERROR,
        NOISE_FLOOR,
        text("verdict", "That of the test against the constant, by application"),
    ],
    published=True,
)

IMPORTANCE = Table(
    "importance",
    CAMPAIGN,
    "How much a feature or a counter set matters to a random forest.",
    [
        TASK,
        text("kind", "`feature`, or `counter_set` for all of a set's features together"),
        text("feature", "The name of the feature or the counter set"),
        text("counter_set", "The counter sets that alone give the feature's counts"),
        share("missing", "The share of its values that are unknown"),
        number("impurity", "Its share of the forest's decrease in impurity"),
        amount("error", "The forest's mean absolute held-out error, in the logarithm or the share"),
        number("permutation", "The rise in `error` when its values are those of random rows"),
        number("same_missing", "The same, from rows in which the same values are unknown"),
        number("same_pace", "The same, from rows whose run of the counter set was also as slow"),
        text("cause", "`own_values`, `missing_values`, `counter_set`, or `unimportant`"),
    ],
    published=True,
)

MACHINES = Table(
    "machines",
    CAMPAIGN,
    "A task on a machine.",
    [
        TASK,
        MACHINE,
        count("applications", "Applications, or families of them, that the task can use on it"),
        count("rows", "Rows that the task can use on it"),
        count("matched_rows", "Those whose configuration is usable on every machine"),
        count("features", "Features that it has"),
        count("shared_features", "Features that every machine has"),
        amount("log_spread", "The standard deviation of log(target / anchor)"),
        amount("matched_log_spread", "The same over the matched rows"),
        text("note", "Why the task or the machine is not in `machine_matrix`"),
    ],
    published=True,
)

MACHINE_FOLDS = Table(
    "machine_folds",
    CAMPAIGN,
    "An application in a cell of the matrix.",
    [
        TASK,
        *CELL,
        GROUP,
        count("scored_rows", "Its rows on the test machine that are scored"),
        count("unscored_rows", "Its other test rows there"),
        text("disposition", "`scored`, or why not"),
    ],
    published=True,
)

MACHINE_MATRIX = Table(
    "machine_matrix",
    CAMPAIGN,
    "A model trained on one machine and scored on another.",
    [
        TASK,
        MODEL,
        text("variant", "`matched`, or with `own_counters` or `all_applications` of the machine"),
        *CELL,
        count("features", "Features that the model sees"),
        count("train_applications", "Applications to train on, before one is held out"),
        count("test_applications", "Applications that are scored"),
        *SCORES,
    ],
    published=True,
)

CAMPAIGN_CHANGE = Table(
    "campaign_change",
    CAMPAIGN,
    "A model's error in two tasks.",
    [
        TASK,
        text("compared_with", "The other task, as `<dataset>/<task>`"),
        MODEL,
        count("applications", "Applications in both tasks; only these count"),
        count("left_out", "Applications in only one"),
        amount("error", "The median error in this task"),
        amount("other_error", "The median error in the other"),
        number("change", "`error` less `other_error`"),
        number("constant_change", "The constant's `change`, which shows if the task got easier"),
        number("beyond_constant", "`change` less `constant_change`"),
        NOISE_FLOOR,
        number("other_noise_floor", "The same in the other task", low=1),
        text("note", "Why the tasks could not be compared"),
    ],
    published=True,
)

# The columns of comparisons.csv that claims.csv repeats, of the test that decides each claim.
DECIDING_TEST = (
    *("family", "model", "rung", "baseline_model", "baseline_rung", "statistic"),
    *("hodges_lehmann", "ci_low", "ci_high", "p_holm"),
)
CLAIMS = Table(
    "claims",
    CAMPAIGN,
    "Whether each claim of the ARCHER2 study, an MSc project, holds for a task here.",
    [
        text("claim", "A claim of the ARCHER2 study"),
        TASK,
        CIRCULAR,
        text("verdict", "`holds`, `does not hold`, `inconclusive` or `cannot be tested`"),
        text("finding", "The tests behind the verdict, in words"),
        *(new(column) for column in TEST if column.name in DECIDING_TEST),
        new(text("basis", "What settles it: a significant `test`, or an interval in the `margin`")),
        new(amount("margin", "The change of error that counts as no practical difference")),
        new(count("applications_needed", "About how many would settle an inconclusive claim")),
    ],
    published=True,
    typeset=True,
)
