"""What /proc says of the memory of one process, and of the machine."""

from __future__ import annotations

import contextlib
import os

from .processes import read_text

MAX_MAPS = 8 << 20

_PAGE = os.sysconf("SC_PAGE_SIZE")


def fields(text: str) -> dict[str, int]:
    rows = (line.split() for line in text.splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def of_machine() -> int:
    return fields(read_text("/proc/meminfo")).get("MemTotal:", 0) << 10


def resident(pid: int) -> int:
    words = read_text(f"/proc/{pid}/statm").split()
    return int(words[1]) * _PAGE if words else 0


def share(pid: int, field: str) -> int:
    """Like ``resident``, but slower, and aware of pages shared with forks."""
    sizes = fields(read_text(f"/proc/{pid}/smaps_rollup"))
    return sizes[field] << 10 if field in sizes else resident(pid)


def yet_to_fill(pid: int, begun: int) -> int:
    """The bytes still unwritten in those mappings of which ``begun`` bytes are written.

    That is the rest of an array which is being made, and not what a library merely reserves.
    """
    if resident(pid) < begun:
        return 0
    total = 0
    # The last mapping that is read may be cut short.
    with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/smaps", "rb") as file:
        for mapping in file.read(MAX_MAPS).split(b"\nSize:")[1:]:
            size = int(mapping.split(None, 1)[0]) << 10
            if size > begun:
                written = int(mapping.partition(b"\nAnonymous:")[2].split(None, 1)[0]) << 10
                total += size - written if written >= begun else 0
    return total
