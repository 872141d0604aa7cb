"""The axes that say how much hardware a run has."""

PARALLEL_AXES = ("cores", "threads", "ranks", "nodes", "gpus")
