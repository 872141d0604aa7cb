"""Where `headroom fetch` gets a fleet's days. No setting holds a secret."""

import re
from datetime import date
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, model_validator

from headroom.settings.base import AtLeastOne, Many, Name, Positive, Settings, Text, Value, mistake

TOKEN, PASSWORD = "HEADROOM_PROMETHEUS_TOKEN", "HEADROOM_PROMETHEUS_PASSWORD"
# The GPU series of NVIDIA's, Jobstats', slurm-job-exporter's and AMD's exporters.
GPU_METRICS = (
    "DCGM_FI_.*|dcgm_.*|nvidia_gpu_.*|slurm_job_.*_gpu.*|(amd_)?gpu_((gfx|umc)_activity"
    "|(used|free|total)_vram|power_usage|(average_)?package_power|energy_consumed)"
)


def _url(url: Any) -> str:
    """No message repeats the value, which may hold a secret."""
    if isinstance(url, str) and re.search("[@?#]", url):
        fix = f"Give the address alone, with `user` and {PASSWORD}, or with {TOKEN}"
        raise mistake("the address has a password or parameters in it", fix)
    try:
        parts = urlsplit(url if isinstance(url, str) and url.isprintable() else "")
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return re.sub(r"(/api/v1(/query(_range)?)?|/graph)?/*$", "", url.strip())
    except ValueError:
        pass
    raise mistake("is not a server's address", "Write it like http://prometheus:9090")


def _user(name: str) -> str:
    """curl takes `name:password`, and the name is stored with the results."""
    if ":" in name:
        raise mistake("the user has a password in it", f"Give the name alone, and set {PASSWORD}")
    return name


def _label(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise mistake(f"`{name}` is not a label's name", "Use letters, digits and _")
    return name


def _day(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise mistake(f"{text} is not a date", "Write it like 2026-07-31") from None


class Fetch(Settings, title="Fetch"):
    """What [`headroom fetch`](how-to/fetch.md) keeps up to date in one folder."""

    into: Text = "exports"
    """The folder. The data set's `jobs` and `telemetry` must name its files."""
    since: Annotated[str, AfterValidator(_day)] | None = None
    """The first day to keep, such as 2026-07-01. By default, the first that was ever asked for, or
    30 days ago."""
    sacct: bool = False
    """Gets job records from `sacct`."""
    clusters: Many[Name] = []
    """The clusters that sacct is asked for, or `all`. By default, this machine's."""
    prometheus: Annotated[str, BeforeValidator(_url)] | None = None
    """The server that has the GPU samples, such as `http://prometheus:9090`."""
    metrics: Text = GPU_METRICS
    """A regular expression for the names of the series. By default, those of every exporter that
    Headroom reads."""
    labels: dict[Annotated[str, AfterValidator(_label)], AtLeastOne[Value]] = {}
    """Gets only the series whose labels have one of these values, such as `{cluster: north}`.
    Values are plain text."""
    token_file: Text | None = None
    """A file with a bearer token. Without it, `$HEADROOM_PROMETHEUS_TOKEN` is used if it is set."""
    user: Annotated[Text, AfterValidator(_user)] | None = None
    """The name for basic authentication."""
    password_file: Text | None = None
    """A file with that user's password. Without it, `$HEADROOM_PROMETHEUS_PASSWORD` is used."""
    ca_bundle: Text | None = None
    """A PEM file with the authorities to trust for `https`. By default, the system's."""
    timeout_s: Positive = 150
    """How long Prometheus may stay silent on one request."""

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if self.token_file and self.user:
            raise mistake("has both a token and a user", "Keep one of them")
        if self.password_file and not self.user:
            raise mistake("has a password and no user", "Add `user`, or --user")
        return self
