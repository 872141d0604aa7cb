"""Why there is no roofline or no classifier, from what the audit says became of the rows."""

import pandas as pd

from headroom.present.rows import where
from headroom.schema.reasons.diagnosis import RooflineReason
from headroom.schema.words import plural

# What to collect, for the reasons that say only what is missing.
FIXES: dict[str, str] = {
    RooflineReason.NO_FLOPS: "Count flops and memory traffic, as LIKWID's group MEM_DP does.",
    RooflineReason.NO_TRAFFIC: "Count flops and memory traffic, as LIKWID's group MEM_DP does.",
    RooflineReason.NO_ACTIVITY: (
        "Export DCGM's fields 1004 to 1008: tensor, DRAM, FP64, FP32 and FP16 activity."
    ),
}


def _dropped(audit: pd.DataFrame, *units: str) -> str:
    """The reasons for which the roofline's stage dropped rows, commonest first, and any fix."""
    rows = where(audit, source="roofline", outcome="dropped")
    rows = rows[rows["unit"].isin(units)].sort_values("count", ascending=False, kind="stable")
    reasons = [
        f"{plural(count, 'row')} left out: {reason}."
        for reason, count in zip(rows["reason"], rows["count"], strict=True)
    ]
    return " ".join([*reasons, *dict.fromkeys(FIXES[r] for r in rows["reason"] if r in FIXES)])


def why_no_roofline(audit: pd.DataFrame) -> str:
    return _dropped(audit, "configurations", "jobs") or "No job held a GPU."


def why_no_class(audit: pd.DataFrame) -> str:
    """For a data set in which no row has a class to learn."""
    if reasons := _dropped(audit, "labels"):
        return f"There is no classifier, as no row has a class. {reasons}"
    return f"There is no classifier, as it needs the roofline. {why_no_roofline(audit)}"
