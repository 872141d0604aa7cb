"""The CPU time of a site's first run, of the run after one more day, and of `headroom check`.

An earlier release runs on the same synthetic files, with the same libraries.
"""

import argparse
import compileall
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import invented_site
from headroom.io.paths import ROOT

RELEASE = "1ae38c6"
MONTH, YEAR = 30, 365
# Of the release's time, at most.
TARGETS = {"first run": 1 / 3, "one more day": 1 / 5, "check": 1 / 2}
YEAR_OVER_MONTH = 2
HEADROOM = [sys.executable, "-P", "-c", "from headroom.cli import main; raise SystemExit(main())"]


def unpack(release: str, folder: Path) -> Path:
    folder.mkdir()
    packed = subprocess.check_output(["git", "archive", release], cwd=ROOT)
    subprocess.run(["tar", "x"], input=packed, cwd=folder, check=True)
    return folder


def cpu_s(code: Path, site: Path, *arguments: str) -> float:
    """Of one command with all its children, in user and in system mode."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"PYTHONPATH": str(code)}
    done = subprocess.run(
        [*HEADROOM, *arguments], cwd=site, env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"`headroom {arguments[0]}` failed in {site}:\n{done.stderr[-4000:]}")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def measure(code: Path, site: Path, days: int, given: argparse.Namespace) -> dict[str, float]:
    compileall.compile_dir(code / "headroom", quiet=1)
    invented_site.write_site(site, days, given.interval, given.all_pipes)
    run = ("run", f"--cores={given.cores}")
    seconds = {"check": cpu_s(code, site, "check"), "first run": cpu_s(code, site, *run)}
    invented_site.write_day(site, days, given.interval, given.all_pipes)
    return seconds | {"one more day": cpu_s(code, site, *run)}


def compare(folder: Path, given: argparse.Namespace) -> None:
    release = unpack(given.release, folder / "code")
    table = pd.DataFrame(
        {
            "release_s": measure(release, folder / "release", MONTH, given),
            "now_s": measure(ROOT, folder / "month", MONTH, given),
        }
    ).loc[list(TARGETS)]
    table = table.assign(ratio=table["now_s"] / table["release_s"], target=TARGETS.values())
    print(f"Synthetic: {MONTH} days of 32 GPUs, beside release {given.release}")
    print(table.assign(met=table["ratio"] <= table["target"]).round(2), flush=True)
    if given.year:
        year = measure(ROOT, folder / "year", YEAR, given)
        ratio = year["one more day"] / table.loc["one more day", "now_s"]
        print(f"{YEAR} days:", ", ".join(f"{name} {s:.1f} s" for name, s in year.items()))
        print(f"One more day costs {ratio:.2f} times the month's (target {YEAR_OVER_MONTH})")


def main() -> None:
    parser = argparse.ArgumentParser("benchmarks/daily", description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--year", action="store_true", help="also one more day on top of a year: 3 GB of exports")
    add("--all-pipes", action="store_true", help="with FP16, so that the classifier is fitted")
    add("--interval", type=int, default=invented_site.INTERVAL_S, help="seconds between samples")
    add("--cores", type=int, default=2)
    add("--release", default=RELEASE, help="a commit of this repository")
    add("--keep", type=Path, metavar="DIR", help="a new folder for the files, which then stay")
    given = parser.parse_args()
    if given.keep:
        given.keep.mkdir(parents=True)
        compare(given.keep.resolve(), given)
    else:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), given)


if __name__ == "__main__":
    main()
