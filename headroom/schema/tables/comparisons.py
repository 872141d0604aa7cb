"""The paired tests."""

from headroom.schema.table import BOTH, Table, count, number, share, text

TEST = [
    text("task", "The task, or the analysis that the test belongs to"),
    text("family", "The tests that Holm's correction treats together"),
    text("model", "The model or method that is tested"),
    text("rung", "Its rung, or its variant"),
    text("baseline_model", "The model or method that it is tested against"),
    text("baseline_rung", "The baseline's rung, or its variant"),
    text("unit", "What a pair is: a `row` or an `application`"),
    text("statistic", "What is taken of an application's rows: `median` or `p90`"),
    count("n", "Pairs whose errors differ"),
    count("improved", "Pairs in which the model's error is smaller"),
    number("hodges_lehmann", "The typical difference: the model's error less the baseline's"),
    number("ci_low", "The lower end of its 95% interval; unknown with too few applications"),
    number("ci_high", "The upper end of that interval"),
    number("rank_biserial", "Effect size: -1 if every pair improves, 1 if none", low=-1, high=1),
    share("p", "The two-sided p-value of Wilcoxon's signed-rank test"),
    share("p_holm", "The same after Holm's correction"),
    share("min_attainable_p_holm", "The smallest `p_holm` that so many pairs could give"),
    text("verdict", "`better`, `worse`, `unclear` or `untestable`, from the test by application"),
]

COMPARISONS = Table(
    "comparisons",
    BOTH,
    "A paired test. A negative change (hodges_lehmann) favours the model.",
    TEST,
    published=True,
    per_task=True,
    typeset=True,
)

# The prefixes of the families that are in tables/comparisons.csv, but not in a task's own file.
LATER_FAMILIES = ("curves", "machines_", "campaigns")
