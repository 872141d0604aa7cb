"""The rows of the roofline that a classifier can learn from, and the role of each column."""

import pandas as pd

from headroom.io.audit import Audit
from headroom.io.tables import stacked
from headroom.schema.reasons.diagnosis import RooflineReason
from headroom.schema.tables.classifier import CLASSIFIER_FEATURES
from headroom.stats.ranks import rank_correlation

# A campaign may have an axis `cluster`, which is a feature, so a job's has another name here.
CONTEXT = [
    *("row", "job_cluster", "application", "group"),
    *("device", "efficient", "fraction_of_roof", "hours"),
]


def labelled(
    roofline: pd.DataFrame, features: pd.DataFrame, roles: pd.Series, max_rows: int, audit: Audit
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with CONTEXT and their features, and the table `classifier_features`."""
    rows = roofline.assign(group=roofline["family"]).reindex(columns=CONTEXT).join(features)
    partial = ~roofline["whole_domains"].astype("boolean").fillna(True)
    unknown = roofline["efficient"].isna()
    audit.mark("dropped", RooflineReason.PARTIAL_DOMAIN, rows["row"][partial], "labels")
    audit.mark("dropped", RooflineReason.CLASS_UNKNOWN, rows["row"][unknown & ~partial], "labels")
    rows = rows[~partial & ~unknown].astype({"efficient": bool})
    if len(rows) > max_rows:
        drawn = rows.sample(max_rows, random_state=0).index
        audit.mark("dropped", RooflineReason.NOT_SAMPLED, rows["row"].drop(drawn), "labels")
        rows = rows[rows.index.isin(drawn)]
    audit.mark("read", RooflineReason.CLASSIFIED, rows["row"], "labels")

    tables = []
    for device, some in rows.groupby("device"):
        own = some[features.columns].dropna(axis=1, how="all")
        varied = own.loc[:, own.nunique() > 1]
        agreement = varied.corrwith(some["fraction_of_roof"], method=rank_correlation)
        table = pd.DataFrame({"role": roles[own.columns], "missing": own.isna().mean()})
        usable = table.index.isin(varied.columns) & (table["role"] != "ingredient")
        table = table.assign(device=device, usable=usable, spearman_with_fraction=agreement)
        tables.append(table.rename_axis("feature").reset_index())
    return rows.reset_index(drop=True), stacked(tables, CLASSIFIER_FEATURES.names)
