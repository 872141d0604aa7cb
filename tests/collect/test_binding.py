import os
import shutil

import pytest
from campaigns import app, collect, write


@pytest.mark.skipif(not shutil.which("mpirun") or os.cpu_count() < 2, reason="needs MPI, 2 cores")
def test_a_hybrid_rank_has_a_core_for_each_thread(tmp_path):
    root = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1}
    command = "grep Cpus_allowed_list /proc/self/status"
    hybrid = app(command=command, parallel="hybrid", expect=r"list:\s+\d+[-,]\d")
    rows = collect(write(tmp_path, hybrid, cores=[2], threads=[2], environment=root))
    assert [row["status"] for row in rows] == ["complete"]
