"""Wording that the terminal, the figures and the pages share."""

SYNTHETIC = "Synthetic data: not evidence about any real machine."
# The units of what advice could save.
SAVED_UNITS = {
    "gpu_hours": "GPU-hours",
    "core_hours": "core-hours",
    "memory_gb_hours": "GB-hours of memory",
    "requested_hours": "requested hours",
}


def plural(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'s' * int(count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def printable(text: str) -> str:
    """Users' text as one line that cannot steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
