# Headroom: from raw tarballs to final tables. docs/architecture.md is the map.

import logging
import os
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.17")
# Or, on a full disk, each line for Snakemake's log file prints a traceback.
logging.raiseExceptions = False

# The rules declare this checkout's library, so that is the one to import, in a conda job too.
if Path(workflow.basedir, "headroom").is_dir():
    sys.path.insert(0, workflow.basedir)
    os.environ.update(
        PYTHONPATH=os.pathsep.join(filter(None, [workflow.basedir, os.getenv("PYTHONPATH")]))
    )


from headroom.runner.code import code_of
from headroom.runner.hooks import Hooks
from headroom.runner.lookups import Lookups, as_inputs
from headroom.runner.resources import JobNeeds
from headroom.runner.start import open_study


configfile: Path(workflow.basedir) / "config" / "config.yaml"


study, collecting = open_study(workflow)
hooks = Hooks(workflow, study)
find = Lookups(study, checkpoints)
needs = JobNeeds(find)
ENVIRONMENT = str(Path(workflow.basedir) / "envs" / "headroom.yaml")


wildcard_constraints:
    dataset=find.datasets(),
    task="[^/]+",


include: "rules/data.smk"
include: "rules/collect.smk"
include: "rules/features.smk"
include: "rules/fleet.smk"
include: "rules/campaign.smk"
include: "rules/learn.smk"
include: "rules/projection.smk"
include: "rules/predict.smk"
include: "rules/diagnose.smk"
include: "rules/present.smk"
include: "rules/figures.smk"
include: "rules/dashboard.smk"
include: "rules/report.smk"
include: "rules/paper.smk"
include: "rules/snapshot.smk"


onstart:
    hooks.on_start()


onsuccess:
    hooks.on_success()


rule all:
    """Every table and figure of the data sets in the config."""
    default_target: True
    input:
        find.deliverables(),
        rules.paper.input,
        "results/index.html",
