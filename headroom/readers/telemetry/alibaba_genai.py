"""GPU use of 143 image-generation serving pods over a day (Lin et al., SoCC 2025)."""

import re
from collections.abc import Iterator

import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.archive import Member
from headroom.readers.formats import ColumnMap, Format, register
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry.table import SampleTable
from headroom.settings.source import Source, TheirColumn

NAME = re.compile(r"pod_gpu_(duty_cycle|memory_used_bytes)_anon\.csv$")
# The files do not say which node a pod ran on, so each pod has one of its own.
LABELS: ColumnMap = {"time": "timestamp_anon", "job_id": "container_ip", "node": "container_ip"}
METRICS: dict[str, ColumnMap] = {
    "duty_cycle": {"gpu_util": TheirColumn(name="value", unit="percent")},
    "memory_used_bytes": {"gpu_mem_used_mib": TheirColumn(name="value", unit="bytes")},
}


@register(FORMATS, "alibaba-genai")
class AlibabaSamples(Format):
    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        if name := NAME.search(member.name):
            columns = {**LABELS, **METRICS[name[1]]}
            table = Source(path=audit.source, format="table", columns=columns, set={"gpu": "0"})
            yield from SampleTable().read(member, table, audit)
