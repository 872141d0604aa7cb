"""What comes before a sweep: the builds, and the check of the tools and their events."""

import os
import shutil
from collections.abc import Iterator

from headroom.collect.backends import backend_of
from headroom.collect.collection import Collection
from headroom.collect.placeholders import Values, fill, fill_all
from headroom.collect.plan import Run
from headroom.collect.process import RunError, Workdir
from headroom.io.errors import InputError

BUILT, BUILD_LOG = "headroom-built", "headroom-build.log"
BUILD_TIMEOUT_S = 4 * 3600
# Open MPI's mpirun (4, then 5) would bind a rank to one core, and all its threads with it.
UNBOUND = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}


def environment_of(run: Run, values: Values) -> dict[str, str]:
    """Snakemake sets the libraries' thread counts to its own, so the run's replace them."""
    libraries = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")
    names = [*(f"{name}_NUM_THREADS" for name in libraries), "VECLIB_MAXIMUM_THREADS"]
    own = {name: fill(text, values) for name, text in run.app.environment.items()}
    threads = dict.fromkeys(names, str(run.shape.threads))
    unbound = UNBOUND if run.is_launched and run.shape.threads > 1 else {}
    return {**unbound, **os.environ, "LC_ALL": "C", **threads, **own}


def build(collection: Collection) -> None:
    """Builds what the due runs need. One that fails makes only its own application's runs fail."""
    for run in {run.app.name: run for run in collection.due if run.app.build}.values():
        values, folder = collection.values(run), collection.build_folder(run)
        if (folder / BUILT).exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        workdir = Workdir(folder, environment_of(run, values), folder / BUILD_LOG, BUILD_TIMEOUT_S)
        try:
            for command in run.app.build:
                workdir.check_run(fill_all(command, values))
        except RunError as error:
            with workdir.output.open("a", encoding="utf-8") as log:
                print(error, file=log)
            print(f"The build of {run.app.name} failed: {error}. See {workdir.output}")
        else:
            (folder / BUILT).touch()


def _problems(collection: Collection) -> Iterator[str]:
    for name, run in {run.counters.name: run for run in collection.due}.items():
        values = collection.values(run)
        backend, environment = backend_of(run, values), environment_of(run, values)
        path = environment.get("PATH")
        if absent := [tool for tool in backend.programs if not shutil.which(tool, path=path)]:
            yield f"{name} needs {' and '.join(absent)} on the PATH"
        elif events := list(backend.unsupported(environment)):
            yield f"{name} cannot count {', '.join(events)}"


def check(collection: Collection) -> None:
    """Stops the sweep, with every problem at once, if this machine cannot make its measurements."""
    location = str(collection.campaign.file)
    if problems := list(_problems(collection)):
        fix = "Load the tool or remove the events. Without hardware counters, use cachegrind"
        raise InputError(location, f"on this machine the counter set {'; '.join(problems)}", fix)
    cpus = os.cpu_count() or 1
    for run in collection.due:
        needed = int(run.numbers["ranks_per_node"]) * run.shape.threads
        if run.counters.timed and needed > cpus:
            problem = f"{run.configuration} needs {needed} cores on a node, which has {cpus}"
            raise InputError(location, problem, "Lower `cores`, or set `cores_per_node`")
