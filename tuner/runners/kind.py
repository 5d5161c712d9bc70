"""The kind of this host. Times are only compared between runs on hosts of one kind."""

import os
import platform
import re
from functools import cache
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")


@cache
def host_kind() -> str:
    """The user's own label, or else the processor's model."""
    if label := os.environ.get("TUNE_HOST_KIND"):
        return label
    text = _CPU_INFO.read_text() if _CPU_INFO.exists() else ""
    # Virtual machines give many models one name, and Arm gives only numbers.
    fields = re.findall(r"^(?:model name|model|CPU part)\s*: (.+)", text, re.MULTILINE)
    return ", ".join(sorted(set(fields), reverse=True)) or platform.machine()
