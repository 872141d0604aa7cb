"""The parts of a fleet's settings: features, waste, notices and the dashboard."""

from typing import Literal, Self

from pydantic import model_validator

from headroom.settings.base import (
    Amount,
    Choice,
    Count,
    Days,
    Many,
    Positive,
    PositiveShare,
    Settings,
    Share,
    Text,
    Whole,
    mistake,
)

WasteMetric = Literal["sm_occupancy", "sm_active", "gr_engine_active", "gpu_util"]


class Gpu(Settings):
    rgu: Positive | None = None
    """Its worth in reference GPU units."""
    fp32_tflops: Positive | None = None
    """Its peak in single precision."""
    fp16_tflops: Positive | None = None
    """Its peak in half precision."""
    memory_gb: Positive | None = None
    """Its memory."""
    same_as: str | None = None
    """A model in the table that it equals."""
    power_limit_w: Positive | None = None
    """The most that it draws. Power and energy well above this are taken as faults."""
    shares: Positive | None = None
    """How many of Slurm's shards, or MPS shares, make one card."""

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        ways = self.rgu, self.fp32_tflops and self.fp16_tflops and self.memory_gb, self.same_as
        if sum(way is not None for way in ways) != 1:
            fix = "Give `rgu`; or `fp32_tflops`, `fp16_tflops` and `memory_gb`; or `same_as`"
            raise mistake("needs exactly one way to its RGU", fix)
        return self


class Features(Settings):
    engine: Choice[Literal["numpy", "tsfresh"]] = "numpy"
    """Both give the same 17 features; tsfresh is far slower."""
    set: Choice[Literal["default", "efficient", "comprehensive"]] = "default"
    """The 17, or one of tsfresh's larger sets, which selects that engine."""
    large_day_values: Whole = 10_000_000
    """A day whose jobs have this many readings or more is a step of its own, and so a job of its
    own on Slurm. Smaller days share one. It changes no result."""


class Waste(Settings):
    metric: Choice[WasteMetric] = "sm_occupancy"
    """What counts as use. Another stands in for occupancy only if it is set here."""
    threshold: Share = 0.15
    """Under this mean, a job has critical waste."""
    price_per_rgu_year: Positive = 1100
    """In your currency, which costs then have too. The default is in dollars."""
    currency: Text | None = None
    """The sign or code of a price that you set, such as `€` or `CHF`. The default price is always
    in `$`."""
    min_idle_stretch_s: Positive = 1800
    """The shortest time for which a GPU must be idle for that time to count as recoverable."""

    @property
    def has_own_price(self) -> bool:
        return "price_per_rgu_year" in self.model_fields_set

    @model_validator(mode="after")
    def _currency_needs_a_price(self) -> Self:
        if self.currency not in (None, "$") and not self.has_own_price:
            problem = f"has the currency {self.currency}, but the default price is in dollars"
            raise mistake(problem, "Set `price_per_rgu_year` too, or remove `currency`")
        return self


class Exclude(Settings):
    user: Many[str] | None = None
    """Of these users, by their real names."""
    account: Many[str] | None = None
    """Of these accounts."""
    partition: Many[str] | None = None
    """In these partitions."""
    qos: Many[str] | None = None
    """Of these QOS."""


class Notices(Settings):
    min_gpu_hours: Amount = 1
    """The measured GPU-hours that a user must have in each of the two weeks."""
    memory_allowance: Share | None = 0.8
    """A job that works and peaks at this share of GPU memory or more does not count towards its
    user's two weeks under the threshold. `null` counts all."""
    worst_jobs: Count = 5
    """How many jobs a draft lists."""
    exclude: Exclude = Exclude()
    """Jobs that never lead to a notice. They stay in the ledger."""
    ranking_days: Days = 28
    """Users are ranked by their recoverable GPU-hours in this many days, up to the last day of the
    job records."""
    min_recoverable_gpu_hours: Positive = 1
    """A user with this many in those days gets a draft."""
    cool_off_days: Days = 28
    """After a notice that is marked as sent, its user gets no draft until the job records reach
    this many days past it."""
    follow_up_days: Days = 14
    """How many days before a sent notice are compared with as many after it."""
    min_change: PositiveShare = 0.25
    """The part of itself by which waste must fall or rise to count as improved or worse."""


class Dashboard(Settings, title="A dashboard"):
    """What a fleet's dashboard holds."""

    user_pages: bool | list[str] = False
    """Also write `dashboards/<user>.html`, with only that user's data: `true` for every user, or a
    list of names. They share one script and one style file, which lie beside them."""
    timelines: Whole = 100
    """How many of the costliest jobs are shown over time."""
    max_gpus: Whole = 500000
    """How many GPUs, over all jobs, are shown with their own means. The costliest jobs come
    first."""
    currency: str | None = None
    """Stands in for `waste.currency` where that is not set, but `waste.price_per_rgu_year` is."""
