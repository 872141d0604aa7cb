"""The steps that every night go over all of a fleet's jobs, on copies of a built data set.

    .venv/bin/python -m benchmarks.job_tables FOLDER [--months 12] [--width 1] [--against CHECKOUT]

FOLDER has a headroom.yaml with one fleet, and its results. The jobs are repeated `--months` times,
one span after the other, and `--width` times side by side with other users. With `--against`, the
code in that checkout runs too, and the command fails unless both write the same bytes.
"""

import argparse
import filecmp
import importlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import yaml

# Each script, and its function.
STEPS = {
    "fleet_jobs": "fleet_jobs",
    "job_summaries": "write_summaries",
    "imbalance_study": "imbalance_study",
    "waste_ledger": "waste_ledger",
    "notices": "notices",
    "usage": "usage",
    "roofline": "write_roofline",
    "fleet_advice": "fleet_advice",
    "monthly_page": "write_monthly_page",
    "dashboard": "write_dashboard",
}
# The runner imports libraries once for all steps, so those that are imported late are not counted.
LIBRARIES = ("scipy.special", "pyarrow.dataset", "pyarrow.compute")


def repeat(results: Path, into: Path, months: int, width: int) -> None:
    """Writes the tables that the steps start from, with a row group for each copy."""
    starts = pd.read_parquet(results / "work/records.parquet")["start"]
    span = (starts.max() - starts.min()).ceil("D")
    for file in ("work/records", "work/summary", "work/imbalance", "features"):
        table = pq.read_table(results / f"{file}.parquet")
        # Of a GPU's features, the steps read only these.
        names = [
            n for n in table.column_names if n.endswith(("__mean", "__maximum")) or "__" not in n
        ]
        table = table.select(names)
        rows = table.to_pandas()
        with pq.ParquetWriter(into / f"{Path(file).name}.parquet", table.schema) as writer:
            for number, (month, side) in enumerate(product(range(months), range(width))):
                marks = dict.fromkeys(("job_id", "attempt"), number)
                marks |= dict.fromkeys(("user", "account", "family", "node", "node_list"), side)
                copy = rows.assign(
                    **{
                        n: f"{mark:03}" + rows[n] for n, mark in marks.items() if mark and n in rows
                    },
                    **{n: rows[n] + month * span for n in rows.select_dtypes("datetimetz")},
                )
                writer.write_table(pa.Table.from_pandas(copy, table.schema, preserve_index=False))
    shutil.copy(results / "work/timelines.parquet", into)
    shutil.copy(results / "work/audit/samples.parquet", into)


class Files(SimpleNamespace):
    """A rule's files: by name, and as a list of the tables."""

    def __iter__(self) -> Iterator[Path]:
        return iter(self.tables)


def run_step(name: str, dataset: object, given: Path, out: Path) -> None:
    # Imported late, since they come from the checkout that is measured.
    from headroom.io.paths import HARDWARE
    from headroom.runner.step import Step
    from headroom.schema.tables import all_tables

    tables = [out / f"{table}.csv" for table in all_tables()]
    inputs = Files(
        **{file.stem: file for file in given.glob("*.parquet")},
        **dict.fromkeys(("jobs", "rows"), out / "jobs.parquet"),
        tables=tables,
        advice=out / "advice.csv",
        audits=[],
        matched=given / "samples.parquet",
        hardware=HARDWARE / "gpus.yaml",
        peaks=HARDWARE / "gpu-peaks.yaml",
    )
    outputs = Files(
        **{n: out / f"{n}.parquet" for n in ("jobs", "examples", "by_job", "labelled")},
        tables=tables,
        audit=out / f"audit-{name}.parquet",
        axes=out / "axes.json",
        drafts=out / "notices",
        page=out / f"{name}.html",
    )
    function = getattr(importlib.import_module(f"scripts.{name}"), STEPS[name])
    function(
        Step(inputs, outputs, synthetic=True), *([] if name == "imbalance_study" else [dataset])
    )


def run_steps(names: list[str], given: Path, out: Path) -> dict[str, tuple[float, float]]:
    """Each step's CPU seconds and peak MB, one after another as in the runner. Linux only."""
    from headroom.settings.config import dataset_settings

    dataset = dataset_settings(json.loads((given / "dataset.json").read_text()), "")
    for module in (*LIBRARIES, *(f"scripts.{name}" for name in names)):
        importlib.import_module(module)
    used = {}
    for name in names:
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        started = time.process_time()
        run_step(name, dataset, given, out)
        peak_kb = Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]
        used[name] = time.process_time() - started, int(peak_kb) * 1024 / 1e6
    return used


def measured(checkout: Path, names: list[str], given: Path, out: Path) -> pd.DataFrame:
    code = (
        f"import json, runpy; from pathlib import PosixPath; here = runpy.run_path({__file__!r}); "
        f"print(json.dumps(here['run_steps']({names}, {given!r}, {out!r})))"
    )
    text = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=checkout)
    return pd.DataFrame(json.loads(text), ["CPU s", "peak MB"]).T


def differing(old: Path, new: Path) -> list[str]:
    names = {str(f.relative_to(top)) for top in (old, new) for f in top.rglob("*") if f.is_file()}
    _, unequal, missing = filecmp.cmpfiles(old, new, sorted(names), shallow=False)
    return unequal + missing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--months", type=int, default=1)
    parser.add_argument("--width", type=int, default=1)
    parser.add_argument("--against", type=Path)
    arguments = parser.parse_args()
    (dataset,) = yaml.safe_load((arguments.folder / "headroom.yaml").read_text())["datasets"]
    checkouts = {"old": arguments.against, "new": Path(__file__).resolve().parent.parent}
    with tempfile.TemporaryDirectory() as folder:
        given = Path(folder)
        (given / "dataset.json").write_text(json.dumps(dataset))
        results = arguments.folder / "results" / dataset["name"]
        repeat(results, given, arguments.months, arguments.width)
        print(f"{pq.read_metadata(given / 'records.parquet').num_rows:,} jobs")
        runs = {k: measured(v, list(STEPS), given, given / k) for k, v in checkouts.items() if v}
        for run in runs.values():
            run.loc["all"] = run["CPU s"].sum(), run["peak MB"].max()
        table = pd.concat(runs, axis=1)
        if arguments.against:
            table["old / new", "CPU"] = runs["old"]["CPU s"] / runs["new"]["CPU s"]
        print(table.round(2).to_string())
        if arguments.against and (names := differing(given / "old", given / "new")):
            sys.exit(f"These files differ: {', '.join(names)}")


if __name__ == "__main__":
    main()
