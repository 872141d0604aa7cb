"""What happens around a run, however Snakemake was started. The Snakefile calls this."""

import atexit
import os
import sys
import threading
import time
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from headroom.io.errors import PREFIX, InputError
from headroom.io.paths import INSTALLED
from headroom.present.pages.links import update_links
from headroom.runner.events import Events
from headroom.runner.launch import SHOW_PROGRESS
from headroom.runner.lock import FolderInUseError, locked
from headroom.runner.recovery import JOURNAL, clear_up, recover, remove_partial_files, write_journal
from headroom.runner.samples import delete_spent_samples
from headroom.runner.slurm import retry_preempted_jobs
from headroom.runner.stale import note_pseudonyms, remove, stale_files
from headroom.runner.summary import failure_lines, success_lines
from headroom.runner.workers import share_processes
from headroom.schema.words import plural
from headroom.settings.dataset import Fleet
from headroom.settings.study import Study


class Hooks:
    def __init__(self, workflow: Any, study: Study) -> None:
        """Recovers from a killed run now, as `onstart` comes after the choice of what to run."""
        self._workflow, self._study, self._started = workflow, study, time.time()
        self._events = Events(bool(os.environ.pop(SHOW_PROGRESS, None)), self._stop_retrying)
        self._lock, self._succeeded = ExitStack(), False
        if not workflow.is_main_process or workflow.output_settings.dryrun:
            return
        self._events.attach(logger)
        # Snakemake goes on printing after `onerror`, and skips that after an error of its own.
        atexit.register(self._on_exit, Path.cwd())
        try:
            recover()
            self._remove_stale_results()
        except FolderInUseError as error:
            self._events.other_run = error  # That is no obstacle to --list or --report.
        except InputError as error:
            sys.exit(f"{PREFIX}{error}")

    def _remove_stale_results(self) -> None:
        if files := [file for d in self._study.config.datasets for file in stale_files(d)]:
            with locked():
                remove(files)
            said = f"Removed {plural(len(files), 'old result')} that this config does not make"
            print(f"{said}, such as {files[0]}.", file=sys.stderr)

    def on_start(self) -> None:
        jobs = list(self._workflow.dag.needrun_jobs())
        if INSTALLED and any(job.name == "publish_dataset" for job in jobs):
            sys.exit(f"{PREFIX}`publish` would write into the installation. Run it in a checkout.")
        if self._workflow.execution_settings.lock:
            try:
                if self._events.other_run:  # Even if it has ended: the DAG was built beside it.
                    raise self._events.other_run
                self._lock.enter_context(locked())
            except InputError as error:
                sys.exit(f"{PREFIX}{error}")
            self._lock.callback(self._clear_up)
            outputs = (file for job in jobs for file in job.output)
            write_journal(outputs, on_slurm=self._workflow.executor_plugin.name == "slurm")
        for dataset in self._study.config.datasets:
            note_pseudonyms(dataset)
        if self._workflow.executor_plugin.name == "slurm":
            retry_preempted_jobs()
        share_processes()
        # Snakemake's handler of SIGTERM takes this lock, and hangs if its own thread holds it.
        self._workflow.scheduler._lock = threading.RLock()
        self._events.start_progress(len(self._workflow.dag))

    def on_success(self) -> None:
        self._succeeded = True
        if changed := self._study.changed_files():
            self._events.fatal = InputError(
                changed[0] + (f" and {len(changed) - 1} more" if changed[1:] else ""),
                "changed during the run, so the results may be of the old content or of both",
                "Run the same command again: only what the change touches is repeated",
            )
            sys.exit(1)

    def _stop_retrying(self, rule: str) -> None:
        """Snakemake has no public way to this, and each retry would queue for twice the memory."""
        self._workflow.get_rule(rule).restart_times = 0

    def _clear_up(self) -> None:
        if not self._succeeded:
            clear_up()
        elif self._events.any_job_failed:
            remove_partial_files()  # Of steps that were killed, and then retried.
        JOURNAL.unlink(missing_ok=True)
        update_links("results")

    def _delete_spent_samples(self) -> None:
        """Also after a run with nothing to do, which is what turning `keep_samples` off gives."""
        fleets = [d for d in self._study.config.datasets if isinstance(d, Fleet)]
        if self._workflow.scheduler and (names := [f.name for f in fleets if not f.keep_samples]):
            with suppress(FolderInUseError), locked():
                for name in names:
                    delete_spent_samples(Path("results", name, "work"))

    def _on_exit(self, folder: Path) -> None:
        self._events.stop_progress()
        with chdir(folder):  # Snakemake has left it by now.
            try:
                self._lock.close()
                self._delete_spent_samples()
            except (InputError, OSError) as error:  # The journal stays, for the next run.
                print(f"{PREFIX}{error}", file=sys.stderr)
            self._print_summary()

    def _print_summary(self) -> None:
        events, workflow = self._events, self._workflow
        # No hook is called if there is nothing to do.
        if (self._succeeded and not events.fatal) or (workflow.scheduler and not len(workflow.dag)):
            # A run for chosen targets speaks only of the pages that it made.
            since = self._started if set(workflow.dag_settings.targets) - {"all"} else 0
            lines = list(success_lines((self._study[name] for name in self._study.listed), since))
        elif events.fatal:
            lines = [f"{PREFIX}{events.fatal}"]
        else:
            lines = failure_lines(events.failed.values(), events.held_back)
        if lines:
            print("", *lines, sep="\n", file=sys.stderr)
