"""Where the workflow's own files are, and the one that a site keeps."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it beside the package.
INSTALLED = (PACKAGE / "workflow" / "Snakefile").exists()
ROOT = PACKAGE / "workflow" if INSTALLED else PACKAGE.parent
CONFIG = ROOT / "config"
HARDWARE = CONFIG / "hardware"
PUBLISHED = ROOT / "results" / "published"


def sent_notices(dataset: str) -> Path:
    """In the working directory, and outside results/: no rule makes it, so none removes it."""
    return Path("sent-notices", f"{dataset}.csv")
