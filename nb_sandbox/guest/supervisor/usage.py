"""What the sandbox uses: from its cgroup where it can see one, else from /proc."""

from __future__ import annotations

import contextlib
import os
import stat

from ..process_stat import ProcessStat
from . import loop, processes
from .processes import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

_CGROUP = "/sys/fs/cgroup/"
_PAGE = os.sysconf("SC_PAGE_SIZE")
_SCRATCH = ("/tmp", "/dev/shm", "/var/tmp", "/run")


def _fields(text: str) -> dict[str, int]:
    rows = (line.split() for line in text.splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdigit()}


def _first(*names: str) -> str | None:
    return next((_CGROUP + name for name in names if os.path.exists(_CGROUP + name)), None)


def resident(pid: int) -> int:
    words = read_text(f"/proc/{pid}/statm").split()
    return int(words[1]) * _PAGE if words else 0


def share(pid: int, field: str) -> int:
    """Like ``resident``, but slower, and aware of pages shared with forks."""
    sizes = _fields(read_text(f"/proc/{pid}/smaps_rollup"))
    return sizes[field] << 10 if field in sizes else resident(pid)


def cpu_seconds() -> float:
    ticks = sum(ProcessStat(pid).cpu_ticks for pid in (os.getpid(), *processes.everyone()))
    return ticks / os.sysconf("SC_CLK_TCK")


def mount_points() -> dict[str, str]:
    """Each mount point, with its file system's type."""
    with open("/proc/self/mountinfo", "rb") as file:
        rows = [line.split() for line in file]
    return {
        os.fsdecode(row[4].decode("unicode_escape").encode("latin-1")): os.fsdecode(
            row[row.index(b"-") + 1]
        )
        for row in rows
    }


class Memory:
    def __init__(self, in_cgroup: bool) -> None:
        self._stat = _first("memory.stat", "memory/memory.stat") if in_cgroup else None
        events = _first("memory.events", "memory/memory.oom_control") if in_cgroup else None
        self._events = os.open(events, os.O_RDONLY) if events else None
        self._scratch: list[str] | None = None

    def kills(self) -> int:
        events = os.pread(self._events, 512, 0) if self._events is not None else b""
        return int(events.partition(b"oom_kill ")[2].partition(b"\n")[0] or 0)

    def used(self, exact_above: int = 0) -> int:
        """Bytes that can't be reclaimed. Below ``exact_above``, a cheap overestimate will do."""
        sizes = _fields(read_text(self._stat)) if self._stat else {}
        if "anon" in sizes or "rss" in sizes:
            return sizes.get("anon", sizes.get("rss", 0)) + sizes.get("shmem", 0)
        if self._scratch is None:
            kinds = mount_points()
            self._scratch = [path for path in _SCRATCH if kinds.get(path) == "tmpfs"]
        files = sum(filled(path) for path in self._scratch)
        pids = [os.getpid(), *processes.everyone()]
        rough = files + sum(map(resident, pids))
        return rough if rough <= exact_above else files + sum(share(pid, "Pss:") for pid in pids)


def filled(path: str) -> int:
    """Bytes in use on the whole file system of ``path``."""
    info = os.statvfs(path)
    return (info.f_blocks - info.f_bfree) * info.f_frsize


async def disk(roots: Sequence[str], skip: Sequence[str]) -> int:
    """Bytes under ``roots``, with deleted files that are still open. Lets the loop run."""
    total = count = 0
    seen = set()
    folders = [root for root in roots if root not in skip]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    info = entry.stat(follow_symlinks=False)
                    if entry.path in skip or (info.st_dev, info.st_ino) in seen:
                        continue
                    total += info.st_blocks * 512
                    if stat.S_ISDIR(info.st_mode):
                        folders.append(entry.path)
                    elif info.st_nlink > 1:
                        seen.add((info.st_dev, info.st_ino))
                count += 1
                if count % 256 == 0:
                    await loop.sleep(0)
    for pid in processes.everyone():
        with contextlib.suppress(OSError):
            for name in os.listdir(f"/proc/{pid}/fd"):
                link = f"/proc/{pid}/fd/{name}"
                if os.readlink(link).startswith(tuple(roots)):
                    info = os.stat(link)
                    if not info.st_nlink and (info.st_dev, info.st_ino) not in seen:
                        seen.add((info.st_dev, info.st_ino))
                        total += info.st_blocks * 512
    return total
