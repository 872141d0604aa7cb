"""A new machine on which only some applications have run."""

from headroom.schema.table import CAMPAIGN, Table, amount, count, number, text
from headroom.schema.tables.tasks import MEDIAN_ERROR, MEDIAN_FACTOR, MODEL, TASK

NEW_MACHINE = Table(
    "new_machine",
    CAMPAIGN,
    "A way to choose the benchmarks that run on the new machine, and their number. The model is "
    "trained on those and scored on all others. For `random`, values are medians over the draws.",
    [
        TASK,
        text("choice", "`random`, or `chosen` from the old machine's runs by `headroom choose`"),
        count("benchmarks", "Applications, or families of them, that ran on the new machine"),
        MEDIAN_FACTOR,
        number("p90_error_factor", "The 90th percentile of the error factor", low=1),
        MEDIAN_ERROR,
        amount("p90_abs_error", "The 90th percentile of the absolute error"),
        amount("low", "The lowest median error among the draws"),
        amount("high", "The highest"),
        amount("constant", "The median error of the constant, from the same benchmarks"),
        MODEL,
        count("draws", "Sets of benchmarks that were tried"),
        amount("training_rows", "The configurations of those benchmarks"),
        amount("n", "Scored rows"),
    ],
    published=True,
)
