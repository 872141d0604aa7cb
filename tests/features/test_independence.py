"""A job's results have the same bits, whatever is computed beside it."""

import numpy as np
import pandas as pd
import pytest
from support import fleet, job, series

from headroom.features import engines
from headroom.features import series as layout
from headroom.features.day import compute_day, store_day
from headroom.features.segments import Segments
from headroom.io.days import read_day


@pytest.mark.parametrize("how", ["sum", "mean", "variance", "count", "min", "max"])
def test_a_segment_gives_what_its_known_values_give_alone(how):
    rng = np.random.default_rng(0)
    keys, values = np.sort(rng.geometric(0.1, 300)), rng.random((3, 300))
    values[1:][rng.random((2, 300)) < 0.3] = np.nan
    plain = {"variance": np.var, "count": len}.get(how) or getattr(np, how)
    for row, found in zip(values, getattr(Segments(keys), how)(values), strict=True):
        for key, value in zip(np.unique(keys), found, strict=True):
            known = row[(keys == key) & ~np.isnan(row)]
            if len(known):
                assert value == pytest.approx(plain(known), rel=1e-12)
                assert value == getattr(Segments(0 * known), how)(known).item()
            else:
                assert value == 0 if how == "count" else np.isnan(value)


def samples(nodes, gaps):
    rng = np.random.default_rng(0)
    for node in nodes:
        for gpu in range(4):
            values = np.where(rng.random((3, 70)) < gaps, np.nan, rng.random((3, 70)))
            yield series(node, gpu, gpu_util=values[0], sm_active=values[1], power_w=values[2])


def test_other_jobs_blocks_and_pieces_change_no_bit(tmp_path, monkeypatch):
    own, rows = job("2", 0, 700, "n[1-3]", 12), list(samples(["n1", "n2", "n3"], 0))
    (tmp_path / "alone").mkdir()
    (plan,) = fleet(tmp_path / "alone", [own], rows).plans.values()
    alone = compute_day(plan)
    rows += [*samples(["n0"], 0.2), series("n4", power_w=[5, 6])]
    others = [job("1", 0, 700, "n0", 4), job("3", 0, 20, "n4")]
    (plan,) = fleet(tmp_path, [*others, own], rows).plans.values()
    monkeypatch.setattr(layout, "BLOCK_VALUES", 1700)
    monkeypatch.setattr(engines, "ROWS_AT_ONCE", 7)
    store_day(plan, tmp_path / "day")
    for name in ("features", "imbalance", "summary"):
        expected, table = getattr(alone, name), read_day(tmp_path / "day", name).to_pandas()
        table = table[table["attempt"] == alone.summary["attempt"].item()].reset_index(drop=True)
        pd.testing.assert_frame_equal(table, expected, check_exact=True)
