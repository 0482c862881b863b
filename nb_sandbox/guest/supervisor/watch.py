"""What the sandbox uses, and the limits that its engine doesn't enforce.

They are checked while anything is running, from its cgroup where it can see one, else from /proc.
"""

from __future__ import annotations

import contextlib
import errno
import os
import signal
import stat
import time

from ...protocol.messages import GuestNotice, Shortage
from .. import system
from ..system import ProcessStat, tag_of
from . import loop, memory, processes
from .processes import read_text
from .undo_stack import VariableState

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, Iterator, Sequence

    from ...protocol.messages import GuestLimits
    from .call import RunningCall

BUSY, BACKGROUND = 0.05, 0.25
"""Seconds between checks, during a call and with only background jobs."""
TIGHT = 0.01
"""Seconds between checks of memory, while a call could fill it before the next usual one."""
FILLED_IN_A_CHECK = 300 << 20
FREEING = 1.0
"""The most seconds that we wait for the memory of a process that we have ended."""
CROWDED = 0.85
"""The part of the process limit at which a call's leftover jobs count as a fork storm."""
DISK_SLACK = 1 << 20
"""A file system goes on adding a few blocks to files that were written a while ago."""
UNDO_ROOM, NO_UNDO = 0.7, 0.8
"""The parts of the memory limit at which undo's standbys go one by one, and all at once."""
HEADROOM = 0.85
"""Where running out of memory would end the whole sandbox, we act at this part of the limit."""

_CGROUP = "/sys/fs/cgroup/"
_SCRATCH = ("/tmp", "/dev/shm", "/var/tmp", "/run")


class Watch:
    def __init__(self, limits: GuestLimits, notices: list[GuestNotice]) -> None:
        self.limits = limits
        self.memory = MemoryMeter(in_cgroup="memory" in limits.enforced)
        self.calls: set[RunningCall] = set()
        self.idle: Callable[[], list[int]] = list
        """The processes that do nothing between calls."""
        self.pair: Callable[[], tuple[int, int] | None] = lambda: None
        """The worker and its standby."""
        self.last_standby: Callable[[], int] = lambda: 0
        """The one that has the variables, also while there is no worker, or 0."""
        self.standbys: Callable[[], list[int]] = list
        self.earlier: Callable[[], list[int]] = list
        """The standbys that only undo needs."""
        self.give_up: Callable[[str], None] = lambda cause: None
        """Ends the oldest of those."""
        self.on_change: Callable[[], None] = lambda: None
        """Called when ``limits`` has new sizes."""
        self._notices = notices
        group = read_text("/sys/fs/cgroup/memory.oom.group")
        self._all_or_nothing = limits.own_kernel or group.startswith("1")
        self._kills = 0
        self._ended_at = 0.0
        """When we last ended a process for its memory."""
        self._tight = False
        self._demand = memory.Demand()
        self._looked_at = self._standby_held = 0
        """The bytes in use at the last closer look, and what those looks found in this call."""
        self._running = False
        self._touched = False
        self._woken = loop.Event()
        self._disk: int | None = None
        self._filled = 0
        self._measure_at = 0.0
        self._strikes = self._ceiling = 0
        self._measuring = self._settling = False

    def change(self, *, memory: int, pids: int, disk: int, enforced: Sequence[str]) -> None:
        """Take up new limits, also during a call."""
        before = self.limits
        if "memory" in enforced and "memory" not in before.enforced:
            self.memory = MemoryMeter(in_cgroup=True)
        if disk != before.disk:
            self._disk, self._strikes = None, 0
        self.limits = before.replace(memory=memory, pids=pids, disk=disk, enforced=enforced)
        self.on_change()
        self.wake()

    @contextlib.contextmanager
    def over(self, call: RunningCall) -> Iterator[Callable[[], Shortage | None]]:
        """Watch a call. Gives a test of whether some code was killed for memory since."""
        kills, standbys = self.kills(), VariableState.killed
        if not self.calls:
            self._demand.needed, self._standby_held = {}, 0
        self.calls.add(call)
        self.wake()
        try:
            yield lambda: self._shortage(call, self.kills() - kills, standbys)
        finally:
            self.calls.discard(call)
            self.wake()

    def _shortage(self, call: RunningCall, kills: int, standbys_before: int) -> Shortage | None:
        if kills <= 0:
            return None
        self._looked_at = 0
        # That undo's standbys have made room is no failure.
        dying = sum(ProcessStat(pid).is_dying for pid in self.earlier())
        was_killed = call.leader.status in (-signal.SIGKILL, 128 + signal.SIGKILL)
        if not was_killed and kills <= dying + VariableState.killed - standbys_before:
            return None
        held = self._standby_held or memory.resident(self.last_standby())
        needed = max(self._demand.needed.values(), default=0)
        # A loop that grows by small steps says nothing of what it would have needed.
        needed = needed if needed > self.limits.memory * 1.25 else 0
        return Shortage(needed=needed, standby=held, is_upper_bound=not self._standby_held)

    def kills(self) -> int:
        return self._kills + self.memory.kills()

    def wake(self) -> None:
        self._touched = True
        self._woken.fire()
        if not self._running:
            self._running = True
            loop.Task(self._run())

    async def admit(self, path: str, written: int) -> None:
        """Raise if a transfer that has written so many bytes has filled the disk."""
        limit = self.limits.disk
        roots, mounts = (
            any(f"{path}/".startswith(f"{top}/") for top in tops)
            for tops in (self.limits.roots, self.limits.mounts)
        )
        if limit and roots and not mounts and "disk" not in self.limits.enforced:
            self.wake()
            if written > limit or ((self._disk or 0) > limit and await self.disk_used() > limit):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    async def disk_used(self) -> int:
        while self._measuring:
            await loop.sleep(BUSY)
        return await self._measure()

    def least_memory(self) -> int:
        """The lowest limit under which nothing that exists now would be ended."""
        return int(self.memory.used() / (UNDO_ROOM if self.earlier() else HEADROOM))

    async def _run(self) -> None:
        while True:
            if not (self.calls or self._touched):
                timer = loop.Timer(BACKGROUND, self._woken.fire)
                await self._woken
                timer.cancel()
            is_busy = self.calls or self._touched
            if is_busy and self._tight:
                for _ in range(round(BUSY / TIGHT) - 1):
                    await loop.sleep(TIGHT)
                    with contextlib.suppress(OSError):
                        self._check_memory()
                await loop.sleep(TIGHT)
            elif is_busy:
                await loop.sleep(BUSY)
            touched, self._touched = self._touched, False
            with contextlib.suppress(OSError):
                self._check_memory()
                self._check_disk()
            idle = self.idle()
            others = set(processes.everyone()) - set(idle)
            if 0 < self.limits.pids / 2 < len(others) + len(idle):
                self.give_up("processes")
            if 0 < self.limits.pids * CROWDED < len(others) + len(idle) + 1:
                await self._clear_storm(others)
            if not (self.calls or touched or others):
                self._running = False
                return

    async def _clear_storm(self, pids: set[int]) -> None:
        """Background jobs that take every process would keep all later cells from running."""
        tags = [tag_of(pid) for pid in pids]
        tag = max(set(tags), key=tags.count, default=-1)
        running = any(call.tag == tag for call in self.calls)
        if tag >= 0 and not running and tags.count(tag) * 2 > self.limits.pids:
            self._notices.append(GuestNotice(code="jobs_took_pids"))
            await processes.kill_tagged(tag, [*(self.pair() or ()), *self.idle()])

    def _check_memory(self) -> None:
        limit, enforced = self.limits.memory, "memory" in self.limits.enforced
        if enforced and self._all_or_nothing:
            limit, enforced = int(limit * HEADROOM), False
        self._tight = False
        if not limit:
            return
        used, earlier = self.memory.used(exact_above=limit // 2), self.earlier()
        self._tight = self.memory.is_quick and limit - used < FILLED_IN_A_CHECK
        self._spare(bool(earlier) and used > limit // 2, limit)
        # Linux kills with no warning, and a closer look is slow. So we take one each time that
        # half of the room which was left has gone.
        self._looked_at = min(self._looked_at, used)
        pids = {*self._demand.sizes, *(call.leader.pid for call in self.calls)}
        is_closer = used > limit // 2 and used - self._looked_at > limit - used
        if is_closer:
            self._looked_at = used
            pids = set(processes.everyone()) - {self.last_standby(), *earlier}
            pids = set(sorted(pids, key=memory.resident)[-4:])
        self._demand.sample(pids, used, large=limit // 16)
        if is_closer and not earlier and (pair := self.pair()):
            own = memory.share(pair[1], "Private_Dirty:")
            # Once the worker has let go of its pages, all of them are the standby's own.
            self._standby_held = own if memory.resident(pair[0]) else self._standby_held
        if earlier and used > limit * UNDO_ROOM:
            for _ in earlier if used > limit * NO_UNDO else earlier[:1]:
                self.give_up("memory")
            self._tight, self._ended_at = True, time.monotonic()
        elif used > limit and not enforced:
            self._kill_the_largest(limit)

    def _spare(self, is_needed: bool, limit: int) -> None:
        """A cell may outrun our checks. Linux then ends undo's standbys before the worker, which
        stays just ahead of the last standby, as does any child that it starts meanwhile."""
        worker, standby = self.pair() or (0, 0)
        for call in self.calls:
            if call.leader.pid == worker and (is_needed or call.was_spared):
                call.was_spared = True
                score = processes.LAST_VICTIM + memory.resident(standby) * 1000 // limit + 20
                system.rank(worker, min(score, processes.VICTIM) if is_needed else processes.VICTIM)

    def _kill_the_largest(self, limit: int) -> None:
        pids, last = processes.everyone(), self.last_standby()
        # What a dying process frees may be enough, also if it has died since we measured.
        is_freeing = time.monotonic() < self._ended_at + FREEING and any(
            ProcessStat(pid).is_dying and system.is_moving(pid) for pid in pids
        )
        if is_freeing or self.memory.used(exact_above=limit) <= limit:
            return
        sizes = {pid: memory.resident(pid) for pid in pids}
        # A true standby never grows, but a cell could pass a hog off as one.
        victims = [pid for pid in pids if sizes[pid] > (limit if pid == last else 0)]
        # As Linux does by their ranks, which we don't read, since a cell can set its own.
        for pid in set(self.idle()) & set(pids) - {call.leader.pid for call in self.calls}:
            sizes[pid] -= limit // 2
        if victims:
            self._kills, self._ended_at = self._kills + 1, time.monotonic()
            processes.send(max(victims, key=sizes.__getitem__), signal.SIGKILL)

    def _check_disk(self) -> None:
        limit = self.limits.disk
        if not limit or "disk" in self.limits.enforced or self._measuring or self._settling:
            return
        # Walking the files is slow, so it waits until the file system has grown enough to matter.
        grown = self._fill() - self._filled
        due = self._disk is None or time.monotonic() > self._measure_at
        if due or (grown > 0 and (self._disk or 0) + grown > limit):
            loop.Task(self._enforce_disk(limit))

    def _fill(self) -> int:
        roots = [root for root in self.limits.roots if root not in self.limits.mounts]
        return sum(map(_filled, {os.stat(root).st_dev: root for root in roots}.values()))

    async def _measure(self) -> int:
        self._measuring = True
        try:
            started, self._filled = time.monotonic(), self._fill()
            self._disk = await _disk_used(self.limits.roots, self.limits.mounts)
            self._measure_at = time.monotonic() + max(2.0, 50 * (time.monotonic() - started))
            return self._disk
        finally:
            self._measuring = False

    async def _enforce_disk(self, limit: int) -> None:
        calls = set(self.calls)
        try:
            used = await self._measure()
        except OSError:
            return
        # Once over the limit only growth counts, so that a cell can still delete files.
        if used <= max(limit, self._ceiling):
            self._ceiling = min(self._ceiling, used + DISK_SLACK) if used > limit else 0
            self._strikes = 0
            return
        self._ceiling = used + DISK_SLACK
        self._strikes += 1
        for call in calls:
            call.stop("disk")
        if calls:
            # What they write as they die is not the next call's doing.
            self._settling = True
            while self.calls & calls:
                await loop.sleep(0.005)
            with contextlib.suppress(OSError):
                self._ceiling = await self._measure() + DISK_SLACK
            self._settling = False
        if not calls and self._strikes == 1:
            self._notices.append(GuestNotice(code="disk"))
        if not calls and self._strikes > 1:
            for pid in set(processes.everyone()) - set(self.idle()):
                processes.send(pid, signal.SIGKILL)
            self._notices.append(GuestNotice(code="jobs_filled_disk"))


def _first(*names: str) -> str | None:
    return next((_CGROUP + name for name in names if os.path.exists(_CGROUP + name)), None)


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


class MemoryMeter:
    def __init__(self, in_cgroup: bool) -> None:
        self._stat = _first("memory.stat", "memory/memory.stat") if in_cgroup else None
        events = _first("memory.events", "memory/memory.oom_control") if in_cgroup else None
        self._events = os.open(events, os.O_RDONLY) if events else None
        self._scratch: list[str] | None = None
        self.is_quick = self._stat is not None

    def kills(self) -> int:
        events = os.pread(self._events, 512, 0) if self._events is not None else b""
        return int(events.partition(b"oom_kill ")[2].partition(b"\n")[0] or 0)

    def used(self, exact_above: int = 0) -> int:
        """Bytes that can't be reclaimed. Below ``exact_above``, a cheap overestimate will do."""
        sizes = memory.fields(read_text(self._stat)) if self._stat else {}
        if "anon" in sizes or "rss" in sizes:
            return sizes.get("anon", sizes.get("rss", 0)) + sizes.get("shmem", 0)
        if self._scratch is None:
            kinds = mount_points()
            self._scratch = [path for path in _SCRATCH if kinds.get(path) == "tmpfs"]
        files = sum(_filled(path) for path in self._scratch)
        pids = [os.getpid(), *processes.everyone()]
        rough = files + sum(map(memory.resident, pids))
        if rough <= exact_above:
            return rough
        return files + sum(memory.share(pid, "Pss:") for pid in pids)


def _filled(path: str) -> int:
    """Bytes in use on the whole file system of ``path``."""
    info = os.statvfs(path)
    return (info.f_blocks - info.f_bfree) * info.f_frsize


async def _disk_used(roots: Sequence[str], skip: Sequence[str]) -> int:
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
