"""The axes that say how much hardware a run has."""

PARALLEL_AXES = ("cores", "threads", "ranks", "nodes", "gpus")


def is_parallel(axis: str) -> bool:
    """Tables spell an axis as the config does, so `GPUs` is one too."""
    return axis.lower() in PARALLEL_AXES
