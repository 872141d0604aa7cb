"""What a campaign's runs show. settings/advice.py has each one's thresholds and words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from headroom.diagnose.advice.table import Finding, Row, Rule
from headroom.diagnose.classifier.features import Events, vector_share
from headroom.diagnose.roofline.roofs import with_columns
from headroom.schema.reasons.diagnosis import Peak
from headroom.schema.rows import row_names
from headroom.schema.words import duration
from headroom.settings.advice import LowOccupancy, TooManyCores, Unvectorised

NEEDED = [
    *("flops", "instructions", "achieved_occupancy", "sm_efficiency"),
    *("fraction_of_roof", "bytes_per_s", "peak_bytes_per_s"),
]
# The narrowest vectors in use hold this many doubles.
LANES = 2


def prepared(
    configurations: pd.DataFrame, roofline: pd.DataFrame, axes: Sequence[str], events: Events
) -> pd.DataFrame:
    """The configurations, with the roofline's columns where they have them, and a `sweep` each."""
    own = ["row", "device", "held", "fraction_of_roof", "efficient", "whole_domains"]
    # The highest traffic seen is no proof that the bandwidth ran out.
    guessed = [Peak.BANDWIDTH in str(cell).split(", ") for cell in roofline["peaks_from_data"]]
    known = roofline[own].assign(
        peak_bytes_per_s=roofline["peak_bytes_per_s"].mask(np.array(guessed, bool))
    )
    rows = configurations.drop(columns=known.columns, errors="ignore")
    rows = rows.assign(row=row_names(rows, axes))
    rows = with_columns(rows.merge(known.astype({"row": "str"}), how="left", on="row"), NEEDED)
    swept = "cores" if "cores" in axes else "threads"
    others = ["application", "machine", *(axis for axis in axes if axis != swept)]
    held = rows["held"].astype(float)
    return rows.assign(
        cores=held,
        cluster=None,
        sweep=rows.groupby(others, dropna=False).ngroup(),
        vector_share=vector_share(rows, events),
        memory_share=rows["bytes_per_s"] / rows["peak_bytes_per_s"],
        hours=held * rows["runtime_s"] / 3600,
    )


def too_many_cores(rows: pd.DataFrame, limits: TooManyCores) -> Finding:
    """A run near its bandwidth, which a run with fewer cores nearly matches."""
    timed = rows[["sweep", "cores", "runtime_s", "hours"]].dropna()
    pairs = timed.reset_index(names="at").merge(timed, on="sweep", suffixes=("", "_fewer"))
    pairs = pairs[
        (pairs["cores_fewer"] <= (1 - limits.min_saving) * pairs["cores"])
        & (pairs["runtime_s_fewer"] <= limits.max_slowdown * pairs["runtime_s"])
    ]
    best = pairs.sort_values("hours_fewer").groupby("at").first().reindex(rows.index)

    def evidence(run: Row) -> str:
        fewer = best.loc[run.Index]
        return (
            f"On {run.cores:.0f} cores it drew {run.memory_share:.0%} of the memory bandwidth and "
            f"took {duration(run.runtime_s)}; on {fewer['cores_fewer']:.0f} it took "
            f"{fewer['runtime_s_fewer'] / run.runtime_s:.2f} times as long."
        )

    hours = rows["hours"] - best["hours_fewer"]
    found = (rows["memory_share"] >= limits.min_bandwidth_share) & (hours > 0)
    return Finding(
        found & (rows["device"] == "cpu"), hours, "core_hours", evidence, of=rows["hours"]
    )


def unvectorised(rows: pd.DataFrame, limits: Unvectorised) -> Finding:
    scalar_share = (1 - rows["vector_share"]) * rows["flops"] / rows["instructions"]

    def evidence(run: Row) -> str:
        return (
            f"Packed instructions did {run.vector_share:.0%} of its flops, and scalar arithmetic "
            f"was {min(1, scalar_share[run.Index]):.0%} of its instructions. It reached "
            f"{run.fraction_of_roof:.0%} of its roof."
        )

    found = (rows["vector_share"] < limits.max_vector_share) & rows["efficient"].eq(False)
    # In a partly filled domain, a run that bandwidth limits only looks inefficient.
    found &= ~rows["whole_domains"].eq(False) | (rows["cores"] == 1)
    found &= scalar_share >= limits.min_scalar_share
    saving = np.minimum(scalar_share.clip(upper=1) * (1 - 1 / LANES), 1 - rows["fraction_of_roof"])
    return Finding(found, rows["hours"] * saving, "core_hours", evidence, of=rows["hours"])


def low_occupancy(rows: pd.DataFrame, limits: LowOccupancy) -> Finding:
    def evidence(run: Row) -> str:
        return (
            f"Its multiprocessors were active {run.sm_efficiency:.0%} of the time at an occupancy "
            f"of {run.achieved_occupancy:.0%}. It reached {run.fraction_of_roof:.0%} of its roof."
        )

    occupancy = rows["achieved_occupancy"]
    found = rows["sm_efficiency"] >= limits.min_utilisation
    found &= rows["fraction_of_roof"] < limits.max_fraction_of_roof
    hours = rows["hours"] * (1 - occupancy / limits.max_occupancy)
    return Finding(found & (occupancy < limits.max_occupancy), hours, "gpu_hours", evidence)


RULES: dict[str, Rule] = {
    rule.__name__: rule for rule in (too_many_cores, unvectorised, low_occupancy)
}
