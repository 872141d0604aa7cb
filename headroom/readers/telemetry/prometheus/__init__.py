"""Range queries saved from Prometheus, of NVIDIA's, AMD's, Jobstats' or slurm-job-exporter."""

import re
from collections.abc import Iterator

import pandas as pd

from headroom.io.audit import Audit
from headroom.readers.archive import Member
from headroom.readers.formats import Format, register
from headroom.readers.parquet import names_or_text
from headroom.readers.telemetry import FORMATS
from headroom.readers.telemetry.prometheus.clocks import take_job_series
from headroom.readers.telemetry.prometheus.frames import sample_frames
from headroom.readers.telemetry.prometheus.names import named_tables
from headroom.readers.telemetry.prometheus.spool import Spool
from headroom.readers.telemetry.prometheus.tables import read_tables
from headroom.settings.source import Source


@register(FORMATS, "prometheus")
class Prometheus(Format):
    @classmethod
    def recognise(cls, member: Member, source: Source) -> int:
        head = names_or_text(member)
        keys = r'"resultType"|"errorType"|"status"\s*:\s*"error"\s*,\s*"error"|"metric"\s*:\s*\{'
        return 80 if re.search(keys, head) and (member.is_structured or '"values"' in head) else 0

    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[pd.DataFrame]:
        """Frames of one metric, since each may have its own step."""
        with Spool() as spool:
            tables = read_tables(member, spool, source, audit)
            jobs = list(take_job_series(tables, member.name, audit))
            found = list(named_tables(tables, member.name, source, audit))
            yield from sample_frames(found, jobs, member.name, source, audit)
