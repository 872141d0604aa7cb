from types import SimpleNamespace

import pandas as pd
from support import CASES

from headroom.io.files import read_yaml
from headroom.io.paths import HARDWARE
from headroom.learn.predict.profile import read_profile
from headroom.settings.source import RunSource


def test_a_new_profile_loses_its_impossible_counts_with_a_warning():
    stored = SimpleNamespace(
        axes=["cores"],
        keys=["application", "machine", "cores"],
        context=pd.DataFrame({"ref_machine": ["default"]}),
        runtime_sets=None,
        events=read_yaml(HARDWARE / "events.yaml"),
        machines={},
    )
    path = CASES / "likwid-counter-underflow/wide.log"
    profile, warnings = read_profile([RunSource(path=str(path), set={"application": "a"})], stored)
    assert (profile["bytes"].isna().all(), profile["flops"][0]) == (True, 2e10)
    assert "CAS_COUNT_RD is impossible" in warnings[0]
