"""What the Snakefile does before its first rule."""

import sys
from typing import Any

from headroom.io.errors import PREFIX, InputError
from headroom.runner.channel import SYNTHETIC_DATASETS
from headroom.runner.collecting import Collecting
from headroom.settings.file import read_config
from headroom.settings.study import Study


def open_study(workflow: Any) -> tuple[Study, Collecting]:
    """Checks the config and its paths, so that a mistake stops the run before any job starts."""
    files = workflow.overwrite_configfiles or []
    try:
        for file in files:
            read_config(file)  # Snakemake keeps the last of two equal keys without a word.
        study = Study(workflow.config, ", ".join(map(str, files)) or "the config")
        for dataset in study.config.datasets:
            study.files(dataset.sources())
        collecting = Collecting(study.config, workflow)
    except InputError as error:
        sys.exit(f"{PREFIX}{error}")
    # A script sees `config`, and so knows this of its data set without a param in its rule.
    workflow.config[SYNTHETIC_DATASETS] = [d.name for d in study.datasets.values() if d.synthetic]
    return study, collecting
