"""SPEChpc 2021 under LIKWID on two machines (Afzal, Hager and Wellein, PMBS 2023).

The "tiny" workload ran on one node of each machine, and the "small" one on up to 16 nodes of B.
"""

import re
from collections.abc import Iterator

from headroom.io.audit import Audit
from headroom.readers.archive import Member
from headroom.readers.formats import Format, Records, Row, register
from headroom.readers.profilers import FORMATS
from headroom.readers.profilers._execution import Log, usable
from headroom.readers.profilers.likwid import Likwid
from headroom.readers.text import open_text
from headroom.schema.reasons.profilers import RunReason
from headroom.settings.source import Source

NAME = re.compile(
    r"(?P<small>small_)?Cluster(?P<cluster>[AB])/[^/]+/(?P<application>\w+)-FritzRank"
)
MACHINES = {"A": "icelake", "B": "sapphirerapids"}
TRAFFIC = ["CAS_COUNT_RD", "CAS_COUNT_WR"]
MAX_RELIABLE_RANKS = 39
RANKS_PER_NODE = 104


@register(FORMATS, "spechpc")
class SpecHpc(Format):
    def read(self, member: Member, source: Source, audit: Audit) -> Iterator[Records]:
        name = NAME.search(member.name)
        log = Log(member.name, list(open_text(member)), audit)
        for found in usable(Likwid().parse(log), audit):
            run: Row = {**found.axes, **found.notes, "counter_set": found.counter_set}
            run |= {"runtime_s": found.runtime_s, "source": found.location, **found.events}
            if name is None or (member.name.endswith("-MEM.txt") and not name["small"]):
                audit.add("dropped", RunReason.LARGER_WORKLOAD, 1, run["source"])
                continue
            if name["small"]:  # All but the last rank to start waited for it, even on one node.
                run |= {"nodes": run["cores"] / RANKS_PER_NODE, "runtime_s": found.shortest_s}
            if name["cluster"] == "B" and run["cores"] > MAX_RELIABLE_RANKS and TRAFFIC[0] in run:
                run |= dict.fromkeys(TRAFFIC, float("nan"))
                reason = RunReason.UNDERCOUNTED_TRAFFIC.format(ranks=MAX_RELIABLE_RANKS)
                audit.add("dropped", reason, len(TRAFFIC), run["source"], "values")
            labels = {"application": name["application"], "machine": MACHINES[name["cluster"]]}
            yield [run | labels]
