"""Runs Snakemake for `./run` and `headroom run`, with the flags that make a rerun just work."""

import atexit
import gc
import hashlib
import json
import os
import sys
from collections.abc import Sequence
from contextlib import chdir, suppress
from pathlib import Path

from headroom.io.disk import is_no_room, no_room
from headroom.io.errors import PREFIX, InputError
from headroom.io.paths import ROOT
from headroom.runner.lock import FolderInUseError, locked
from headroom.runner.targets import reclaim_targets

# What `headroom init` writes, and what `check` and `run` look for.
DEFAULT_CONFIG = "headroom.yaml"
PROFILE = ROOT / "profiles" / "slurm"
# If this variable is set, the terminal shows progress in place of Snakemake's log.
SHOW_PROGRESS = "HEADROOM_PROGRESS"


def readable_config(file: Path) -> Path:
    """The file, or a plain copy if Snakemake cannot read it. It names no line of a faulty one."""
    from snakemake.common.configfile import load_configfile
    from snakemake.exceptions import WorkflowError

    from headroom.settings.file import read_config

    text = json.dumps(read_config(file), default=str)
    with suppress(WorkflowError, UnicodeError):
        load_configfile(file)
        return file
    copy = Path(".snakemake", "configs", hashlib.sha256(text.encode()).hexdigest()[:16], file.name)
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text, encoding="utf-8")
    return copy


def _unlock(folder: Path) -> None:
    """`snakemake --unlock`, unless a run is alive there. It needs no rules, which saves time."""
    from snakemake.api import SnakemakeApi
    from snakemake.settings.enums import Quietness
    from snakemake.settings.types import OutputSettings, ResourceSettings

    folder.mkdir(parents=True, exist_ok=True)
    quiet = OutputSettings(quiet={Quietness.ALL}, enable_file_logging=False)
    with chdir(folder), suppress(FolderInUseError), locked(), SnakemakeApi(quiet) as api:
        api.workflow(ResourceSettings(), snakefile=Path(os.devnull)).dag().unlock()


def launch(arguments: Sequence[str]) -> int:
    """Returns the exit code. Snakemake runs in this process, so signals reach it directly."""
    # Collections among Snakemake's many imports, and the last at exit, take a sixth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception

    # Slurm jobs inherit this, and so find the environment even if it was never activated.
    path = [str(Path(sys.executable).parent), os.getenv("PATH", os.defpath)]
    os.environ["PATH"] = os.pathsep.join(path)
    try:
        parser, given = parse_args(
            [f"--snakefile={ROOT / 'Snakefile'}", "--rerun-incomplete", *arguments]
        )
        reclaim_targets(given)
        given.configfile = [readable_config(file) for file in given.configfile]
        # With a limit on jobs a second, Snakemake 9.27 starts one more endless timer for each
        # finished job, and soon spends a core on polling. Its default of 100 never binds here.
        if (limit := given.max_jobs_per_timespan).max_jobs >= 100 * limit.timespan:
            given.max_jobs_per_timespan = None
        if not (given.dryrun or given.nolock):
            _unlock(Path(given.directory or "."))
        return 0 if args_to_api(given, parser) else 1
    except Exception as error:
        if is_no_room(error) or isinstance(error, InputError):
            print(f"{PREFIX}{no_room() if is_no_room(error) else error}", file=sys.stderr)
        else:
            print_exception(error)
        return 1


if __name__ == "__main__":
    sys.exit(launch(sys.argv[1:]))
