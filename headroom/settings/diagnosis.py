"""Settings of the rooflines, the classifier and its explanations."""

from typing import Self

from pydantic import model_validator

from headroom.settings.advice import Advice
from headroom.settings.base import (
    AtLeastTen,
    AtLeastTwo,
    Count,
    Many,
    Positive,
    Settings,
    Share,
    Whole,
    mistake,
)


class GpuPeaks(Settings):
    fp64: Positive | None = None
    """The peak in double precision."""
    fp32: Positive | None = None
    """The peak in single precision."""
    fp16: Positive | None = None
    """The peak in half precision."""
    tensor: Positive | None = None
    """The peak of the tensor cores, in half precision."""
    tensor_fp64: Positive | None = None
    """Their peak in double precision."""
    gb_per_s: Positive | None = None
    """The memory bandwidth."""
    memory_gb: Positive | None = None
    """The memory."""
    vendor: str | None = None
    """Advice proposes no other vendor's card. By default `amd` for a name such as `mi100`, `intel`
    for one such as `max-1550`, and else `nvidia`."""
    part_of: str | None = None
    """For a slice, the model that it is cut from."""
    compute: Share | None = None
    """For a slice, its share of that model's SMs."""

    @model_validator(mode="after")
    def _check_slice(self) -> Self:
        if self.part_of is not None and None in (self.compute, self.memory_gb):
            raise mistake("has `part_of` alone", "Give a slice `compute` and `memory_gb` too")
        return self


class Diagnosis(Settings, title="Diagnosis"):
    """A data set's `diagnosis`: rooflines, the classifier of efficient runs, and advice."""

    efficient_at: Share = 0.5
    """From this fraction of its roof, a run is efficient."""
    min_coverage: Share = 0.5
    """A metric that covers less of a job is unknown for its roofline and advice."""
    peaks: dict[str, str | GpuPeaks] = {}
    """For a fleet, by the `gpu_model` of `jobs.csv`: a name in `config/hardware/gpu-peaks.yaml`, or
    fields such as its own. A campaign's peaks go under `machines`."""
    classify: bool = True
    """Whether to fit and explain the classifiers, which takes minutes on thousands of jobs. The
    roofline and the advice do not need them. `headroom init` turns it off for a fleet."""
    ingredients: Many[str] = []
    """Further columns, as names or globs, that the label is made of. No classifier sees them."""
    proxies: Many[str] = []
    """Further columns that nearly restate an ingredient. Results come with and without them."""
    unused: Many[str] = []
    """Columns to leave out for any other reason."""
    explain: str | int | None = None
    """The `row` that the figure `explainers` shows. By default, the inefficient one that is
    furthest from its roof in hours."""
    rows_explained: Count = 4
    """How many rows of each fold LIME explains, and the explainers are judged on."""
    max_rows: AtLeastTen = 5000
    """With more labelled rows, the classifiers use a random sample of this size."""
    seed: Whole = 0
    """For models and explainers."""
    seeds: AtLeastTwo = 5
    """How many seeds the explanations run under."""
    advice: Advice = Advice()
    """The thresholds and words of each finding."""
