"""The registries of formats."""

import shutil
import subprocess
import sys

import pytest

from headroom.io.paths import PACKAGE, ROOT
from headroom.io.registry import module_names
from headroom.preview.roles import FORMATS
from headroom.runner.code import library_files

NAMES = {
    "jobs": "sacct sacct-json table ecosched h100",
    "telemetry": "ldms prometheus dmon nvidia-smi clustercockpit table ecosched h100",
    "devices": "table",
    "runs": "craypat likwid perf cachegrind log table spechpc gpu-dvfs codelets hecbench",
}
NEW_PROFILER = """
import re

from headroom.readers.formats import register
from headroom.readers.profilers import FORMATS
from headroom.readers.profilers._execution import Execution
from headroom.readers.profilers.log import Profiler


@register(FORMATS, "my-tool")
class MyTool(Profiler):
    signature = re.compile("my-tool says")

    def parse(self, log):
        return [Execution(log.location(1), "all", {"ticks": 7.0}, 2.0, command="./solve")]
"""


@pytest.mark.parametrize("role", NAMES)
def test_every_format_keeps_its_name_and_is_in_the_module_of_that_name(role):
    names = list(FORMATS[role].all())
    assert set(NAMES[role].split()) <= set(names)
    package = "profilers" if role == "runs" else role
    modules = module_names(f"headroom.readers.{package}")
    assert sorted(name.replace("-", "_") for name in names) == modules


@pytest.mark.parametrize(
    ("script", "used", "unused"),
    [
        ("ingest_telemetry", "telemetry/prometheus/__init__.py", ("profilers", "jobs", "devices")),
        ("ingest_runs", "profilers/craypat/tables.py", ("telemetry", "jobs", "devices")),
        ("ingest_jobs", "jobs/sacct/layout.py", ("profilers",)),
    ],
)
def test_a_rule_depends_only_on_the_formats_that_it_reads(script, used, unused):
    files = library_files(script)
    assert str(PACKAGE / "readers" / used) in files
    assert not [file for file in files for name in unused if f"/headroom/readers/{name}/" in file]


def test_a_new_profiler_is_one_new_file(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "headroom")
    (tmp_path / "config").symlink_to(ROOT / "config")
    (tmp_path / "headroom/readers/profilers/my_tool.py").write_text(NEW_PROFILER)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.txt").write_text("my-tool says hello\n")
    commands = "from headroom.cli import main; main(['init', 'logs']); main(['check'])"
    said = subprocess.check_output([sys.executable, "-c", commands], cwd=tmp_path, text=True)
    assert "application: solve" in said
    assert "measurements: ticks" in said
