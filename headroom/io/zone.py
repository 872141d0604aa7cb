"""This machine's time zone."""

import os
from contextlib import suppress
from pathlib import Path
from zoneinfo import ZoneInfo


def local_zone() -> str:
    """Its name, or UTC if the machine does not tell one."""
    setting = os.getenv("TZ", "/etc/localtime").removeprefix(":")
    names = [setting]
    if setting.startswith("/"):
        names = [str(Path(setting).resolve()).rpartition("/zoneinfo/")[2]]
        with suppress(OSError):
            names.append(Path("/etc/timezone").read_text("utf-8").strip())
    for name in names:
        with suppress(KeyError, ValueError, OSError):
            ZoneInfo(name)
            return "UTC" if name == "Etc/UTC" else name
    return "UTC"
