"""Stored samples come back to the last bit, in whichever way each column is stored."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from headroom.ingest.series import in_order
from headroom.io.errors import InputError
from headroom.io.part_file import PartFile, part_path, write_part
from headroom.io.samples import Samples

ROWS = 20_000


def samples(seed):
    """In order. Each metric is made for one way of storing, or to just miss it."""
    rng = np.random.default_rng(seed)
    share, whole = rng.random(ROWS).round(3), rng.integers(0, 2**32, ROWS).astype(float)

    def but(values, odd):
        return np.where(np.arange(ROWS) == rng.integers(ROWS), odd, values)

    job = np.array(["7", "12", None], object)
    columns = {
        "time": 10**12 + 10_000 * (np.arange(ROWS) % 100) + seed * rng.integers(0, 9000, ROWS),
        "node": pd.Categorical([f"n{row // 100:03}" for row in range(ROWS)]),
        "gpu": pd.Categorical(["0"] * ROWS),
        "job_id": pd.Categorical(np.repeat(rng.choice(job, ROWS // 50), 50)),
        "pod": pd.Categorical(rng.choice(job, ROWS)),
        "share": share,
        "gaps": np.where(rng.random(ROWS) < 0.3, np.nan, share),
        "unknown": np.full(ROWS, np.nan),
        "idle": np.repeat(share[:20] * (share[:20] > 0.5), ROWS // 20),
        "one_more_digit": but(share.round(1), 0.25),
        "one_bit_off": but(share, np.nextafter(0.35, 1)),
        "minus_zero": but(share, -0.0),
        "negative": but(share, -1.0),
        "infinite": but(share, np.inf),
        "single_precision": share.astype("float32").astype(float),
        "noise": rng.normal(size=ROWS),
        "steps": np.repeat(rng.normal(size=40), ROWS // 40),
        "whole": whole,
        "too_large": but(whole, 2.0**32),
        "whole_minus_zero": but(whole, -0.0),
        "whole_gap": but(whole, np.nan),
    }
    for top in (125, 126, 127, 128, 254, 255, 256):
        columns[f"up_to_{top}"] = but(rng.integers(0, top + 1, ROWS), np.nan)
    return pd.DataFrame(dict(sorted(columns.items())))


def stored(frames, folder):
    digest = write_part(in_order([Samples.of(frame) for frame in frames]), folder / "day")
    return part_path(folder, "day", digest)


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, column in expected.items():
        if column.dtype == "category":
            assert found[name].astype("str").fillna("").tolist() == (
                column.astype("str").fillna("").tolist()
            )
        else:
            assert found[name].to_numpy().tobytes() == column.to_numpy().tobytes(), name


@pytest.mark.parametrize("seed", range(2))
def test_any_rows_come_back_to_the_last_bit(tmp_path, seed):
    frame, rng = samples(seed), np.random.default_rng(seed)
    file = PartFile(path := stored([frame.sample(frac=1, random_state=seed)], tmp_path))
    ends = [(0, ROWS), (0, 1), (ROWS - 1, ROWS), (1000, 2000), (999, 2001), (1234, 1240)]
    scattered = np.flatnonzero(rng.random(ROWS) < 0.01)
    for rows in (*(slice(*pair) for pair in ends), scattered):
        assert_same(file.samples(rows=rows).frame(), frame.iloc[rows])
    assert file.time_span() == (frame["time"].min(), frame["time"].max())
    table = pa.ipc.open_file(path).read_all()
    table.validate(full=True)
    assert table["share"].to_pylist() == frame["share"].tolist()


def test_equal_rows_give_one_file_however_they_were_cut(tmp_path):
    frame = samples(0)
    cuts = [[0, ROWS], [0, 9000, ROWS], [0, 3, 2500, 5000, ROWS]]
    paths = {stored(map(frame.iloc.__getitem__, map(slice, c, c[1:])), tmp_path) for c in cuts}
    assert len(paths) == 1
    frame.loc[5, "noise"] = np.nextafter(frame.loc[5, "noise"], 9)
    assert stored([frame], tmp_path) not in paths


@pytest.mark.parametrize(
    ("name", "most"),
    [("share", 2.5), ("up_to_254", 1.2), ("single_precision", 2.5), ("whole", 4), ("steps", 0.1)],
)
def test_bytes_for_a_value(tmp_path, name, most):
    table = pa.ipc.open_file(stored([samples(0)], tmp_path)).read_all()
    assert table[name].get_total_buffer_size() <= most * ROWS


@pytest.mark.parametrize("lost", [slice(None), slice(-50, None), slice(-300, -10), slice(8, 4000)])
@pytest.mark.parametrize("is_cut", [True, False])
def test_a_part_with_bytes_lost_or_zeroed_is_named(tmp_path, lost, is_cut):
    content = bytearray((path := stored([samples(0)[:100]], tmp_path)).read_bytes())
    content[lost] = b"" if is_cut else bytes(len(content[lost]))
    path.write_bytes(content)
    with pytest.raises(InputError, match=path.name):
        PartFile(path)
