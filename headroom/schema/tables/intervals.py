"""The interval of each held-out prediction."""

from headroom.schema.table import BOTH, Table, amount, text
from headroom.schema.tables.tasks import MODEL, TASK

PREDICTION_INTERVALS = Table(
    "prediction_intervals",
    BOTH,
    "A held-out prediction on the last rung, with its 90% interval.",
    [
        TASK,
        MODEL,
        text("application", "The row's application"),
        text("row", "The configuration or job"),
        amount("predicted", "The prediction of a model that never saw the row's group"),
        amount("low", "The interval's lower end, calibrated on other applications' errors"),
        amount("high", "Its upper end"),
    ],
    per_task=True,
)
