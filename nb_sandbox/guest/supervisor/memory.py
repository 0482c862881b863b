"""What /proc says of the memory of one process, and of the machine."""

from __future__ import annotations

import os

from .processes import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable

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


class Demand:
    """How much memory is needed, by what processes have just reserved and have yet to fill.

    It reads only their totals. A read of ``smaps`` holds a process's memory for milliseconds, and
    if Linux kills that process meanwhile, nothing is freed and it kills a second one.
    """

    def __init__(self) -> None:
        self.needed: dict[int, int] = {}
        """The bytes in use once each process's latest large reservation is filled."""
        self.sizes: dict[int, tuple[int, int]] = {}
        """What each had reserved, and had resident, at the last sample."""

    def sample(self, pids: Iterable[int], used: int, large: int) -> None:
        before, self.sizes = self.sizes, {}
        for pid in pids:
            words = read_text(f"/proc/{pid}/statm").split()
            if words and int(words[5]):
                reserved, filled = self.sizes[pid] = int(words[5]) * _PAGE, int(words[1]) * _PAGE
                had_reserved, had_filled = before.get(pid, (filled, filled))
                if abs(reserved - had_reserved) > large:
                    self.needed[pid] = used + (reserved - had_reserved) - (filled - had_filled)
