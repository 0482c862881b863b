"""What /proc says of the memory of one process, and of the machine."""

from __future__ import annotations

from .processes import read_text


def fields(text: str) -> dict[str, int]:
    rows = (line.split() for line in text.splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def of_machine() -> int:
    return fields(read_text("/proc/meminfo")).get("MemTotal:", 0) << 10
