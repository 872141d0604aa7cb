"""Python imports this into every process on the tests' cluster.

Snakemake's Slurm executor waits ten seconds longer after each poll that finds no job finished,
whatever its flags say. In a run with QUICK_POLLS, this keeps to the flag.
"""

import sys

if any(word.startswith("--slurm-init-seconds-before") for word in sys.orig_argv):
    from snakemake_executor_plugin_slurm import Executor

    Executor.next_seconds_between_status_checks = property(
        lambda self: self.workflow.remote_execution_settings.seconds_between_status_checks,
        lambda self, seconds: None,
    )
