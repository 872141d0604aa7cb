"""CPU time of what a day computes from its samples and writes, on synthetic days.

    .venv/bin/python -m benchmarks.extract [--gpus 128] [--against CHECKOUT]

Reading the samples back is timed apart. `--against` also measures another checkout, with its own
.venv, on the same files.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

ROUNDS = 3


def measure(exports: Path, jobs: dict[str, str], samples: dict[str, str]) -> dict[str, float]:
    """The best round's CPU seconds, with the code of the checkout in the working folder."""
    sys.path[:0] = [str(Path.cwd()), str(Path.cwd() / "tests")]
    from support import fleet

    from headroom.features import day, gather

    reading = [0.0]

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            reading[0] += time.process_time() - started
            return result

        return call

    for name in ("SampleIndex", "read_batch"):
        setattr(gather, name, timed(getattr(gather, name)))
    store = getattr(day, "store_day", lambda plan, folder: day.compute_day(plan).write(folder))
    sources = ([given | {"path": str(exports / given["path"])}] for given in (jobs, samples))
    with TemporaryDirectory() as folder:
        plans, rounds = fleet(Path(folder), *sources).plans, []
        for _ in range(ROUNDS):
            reading[0], started = 0, time.process_time()
            for name, plan in plans.items():
                store(plan, Path(folder, name))
            rounds.append((time.process_time() - started - reading[0], reading[0]))
    return dict(zip(("computing and writing", "reading back"), min(rounds), strict=True))


def main() -> None:
    from benchmarks import invented_month, invented_site

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--gpus", type=int, default=128, help="of the design load's day")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    given = parser.parse_args()
    checkouts = {"this": Path.cwd()} | ({"other": given.against} if given.against else {})
    with TemporaryDirectory() as name:
        folder, nodes = Path(name), given.gpus // invented_month.GPUS_PER_NODE
        rows = invented_month.write(
            folder, invented_month.schedule(2 * nodes, nodes, 9, 1, 60), 1, 10
        )
        invented_site.write_site(folder, 1)
        cases = {
            "A million rows of the design load": ("sacct.txt", "ldms/*", "ldms", rows / 1e6),
            "A day of 32 GPUs": ("exports/sacct-*", "exports/prometheus-*", "prometheus", 1),
        }
        for title, (jobs, samples, kind, units) in cases.items():
            sources = {"path": jobs, "format": "sacct"}, {"path": samples, "format": kind}
            table = pd.DataFrame()
            for label, root in checkouts.items():
                command = [
                    root / ".venv/bin/python",
                    "-P",
                    __file__,
                    name,
                    *map(json.dumps, sources),
                ]
                table[label] = pd.Series(json.loads(subprocess.check_output(command, cwd=root)))
            table /= units
            if given.against:
                table["ratio"] = table["this"] / table["other"]
            print(f"{title}, in CPU seconds\n{table.round(3)}\n", flush=True)


if __name__ == "__main__":
    if __package__:
        main()
    else:
        print(json.dumps(measure(Path(sys.argv[1]), *map(json.loads, sys.argv[2:]))))
