"""Jobs: those that the host starts, and whatever a call leaves running.

A job is all the processes that have one tag. It is never held up by its output: what the host
can't take in time is dropped, and counted.
"""

from __future__ import annotations

import contextlib
import itertools
import os
import signal
import time

from ...protocol import job_messages, wire
from ...protocol.job_messages import KEPT_OUTPUT, MAX_JOBS, MAX_TRANSIENTS
from ...protocol.messages import Done
from . import call, loop, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterable, Iterator, Sequence

    from .channels import GuestChannel
    from .processes import Child
    from .shell_jobs import ShellJob
    from .shells import Shells
    from .watch import Watch

TICK, FRAMES_PER_TICK = 0.02, 64
"""So a flood costs the host little: a tick has so many small frames, or one of ``wire.CHUNK``."""
POLL = 0.25
"""Seconds between looks for processes whose end we are not told of."""
MAX_LINE = 16384
MAX_COMMAND = 2000
"""Characters, so that one frame has room for the commands of all jobs."""
MAX_SCANNED = 100_000
_NOT_WORK = ("resource_tracker", "nb-sandbox-pipe")
"""In the command lines of Python's tracker of shared memory, and of what holds a Pod's stream."""
_SCRATCH = ("/tmp", "/var/tmp", "/dev/shm")
_MADE_AGAIN = ("__pycache__", "sem.", ".nb-sandbox-")
"""How the names begin of what Python, the C library and we keep there."""


class GuestJob:
    """``leader`` ends a job that the host started. Any other ends with its last process."""

    def __init__(self, tag: int, watch: Watch, leader: Child | None = None) -> None:
        self.tag, self._watch, self._leader = tag, watch, leader
        self.command = ""
        self.last: Child | None = leader
        """The process whose status is the job's."""
        self.has_written = False
        self._channel: GuestChannel | None = None
        self._unsent = bytearray()
        self._dropped = 0
        self._tick_ends, self._budget = 0.0, 0
        self._timer: loop.Timer | None = None
        self._was_killed = False
        self._changed = loop.Event()

    def write(self, data: bytes) -> None:
        self._unsent += data
        extra = len(self._unsent) - KEPT_OUTPUT
        if extra > 0:
            # At a line's end, because the host can't mask half of a value.
            extra = self._unsent.find(b"\n", extra, extra + MAX_LINE) + 1 or extra
            del self._unsent[:extra]
            self._dropped += extra
        if not self._timer:
            self._pace()

    async def follow(self, channel: GuestChannel) -> None:
        """Serve its channel until nothing of it is left."""
        self._channel = channel
        channel.on_message = lambda message: loop.Task(self._kill())
        channel.on_cancel = lambda: loop.Task(self._kill())
        await self._flush(channel)
        channel.notify(job_messages.JobStarted())
        if self._leader:
            await self._leader.wait()
            await self._report_exit(channel)
        elif self.last:
            self.last.changed.waiters.append(self._changed.fire)
        while self._has_more():
            timer = loop.Timer(POLL, self._changed.fire)
            await self._changed
            timer.cancel()
        await (self._flush(channel) if self._leader else self._report_exit(channel))

    def _has_more(self) -> bool:
        return not self._was_killed and bool(processes.commands_of(self.tag))

    async def _kill(self) -> None:
        await processes.kill_tagged(self.tag, [*(self._watch.pair() or ()), *self._watch.idle()])
        self._was_killed = True
        self._changed.fire()

    async def _report_exit(self, channel: GuestChannel) -> None:
        await self._flush(channel)
        processes.reap()
        status = self.last.status if self.last else None
        if status is None and self._was_killed:
            status = -signal.SIGKILL
        channel.notify(job_messages.JobExited(status=status))

    async def _flush(self, channel: GuestChannel) -> None:
        await channel.wait_for_credit()
        call.drain(self.tag)
        while self._unsent:
            self._send(channel)

    def _pace(self) -> None:
        self._timer, channel, now = None, self._channel, time.monotonic()
        if not (channel and self._unsent):
            return
        if now >= self._tick_ends:
            self._tick_ends, self._budget = now + TICK, wire.CHUNK
        if self._budget > 0 and channel.credit > 0:
            self._budget -= max(self._send(channel), wire.CHUNK // FRAMES_PER_TICK)
        if self._unsent:
            self._timer = loop.Timer(self._tick_ends - now, self._pace)

    def _send(self, channel: GuestChannel) -> int:
        if self._dropped:
            channel.notify(job_messages.OutputDropped(size=self._dropped))
            self._dropped = 0
        data = bytes(self._unsent[: wire.CHUNK])
        del self._unsent[: wire.CHUNK]
        channel.post(wire.DATA, data)
        return len(data)


class GuestJobs:
    def __init__(self, shells: Shells, watch: Watch) -> None:
        self._shells, self._watch = shells, watch
        self._by_tag: dict[int, GuestJob] = {}
        self._left: dict[int, GuestJob] = {}
        """Those that the host has yet to follow, by their keys."""
        self._keys = itertools.count(1)
        call.lingering.on_output = self._take_output
        shells.on_end = self._take_over

    def has_news(self) -> bool:
        return bool(self._left)

    async def start(self, channel: GuestChannel, request: job_messages.StartJob) -> Done:
        if len(self._by_tag) >= MAX_JOBS:
            raise RuntimeError(f"A sandbox runs at most {MAX_JOBS} jobs at once. Kill one first.")
        process = self._shells.start_job(request)
        job = self._by_tag[process.tag] = GuestJob(process.tag, self._watch, process.child)
        call.Pump(process.stdout, None, wire.STDOUT, [], process.tag)
        if process.stderr >= 0:
            os.close(process.stderr)
        self._watch.wake()
        feeder = loop.Task(process.feed(channel))
        try:
            return await self._follow(job, channel)
        finally:
            feeder.cancel()

    async def list_left(
        self, channel: GuestChannel, request: job_messages.ListLeftJobs
    ) -> job_messages.LeftJobs:
        # Calls are not searched as they end, which would slow each, and find what is about to exit.
        for tag in call.released_tags() - set(self._by_tag):
            commands = await _settled_commands(tag)
            if tag not in self._by_tag and not all(map(processes.is_helper, commands)):
                self._add(tag, commands)
        left = [
            job_messages.LeftJob(key=key, command=job.command, has_written=job.has_written)
            for key, job in self._left.items()
        ]
        return job_messages.LeftJobs(jobs=left)

    async def list_transients(
        self, channel: GuestChannel, request: job_messages.ListTransients
    ) -> job_messages.Transients:
        pids = set(processes.everyone()) - set(self._watch.idle())
        return transients(pids, temporary_files(self._watch.limits.mounts))

    async def follow(self, channel: GuestChannel, request: job_messages.FollowJob) -> Done:
        return await self._follow(self._left.pop(request.key), channel)

    async def _follow(self, job: GuestJob, channel: GuestChannel) -> Done:
        try:
            await job.follow(channel)
        finally:
            del self._by_tag[job.tag]
        return Done()

    def _take_output(self, tag: int, data: bytes) -> None:
        job = self._by_tag.get(tag)
        if not job:
            job = self._add(tag, processes.commands_of(tag))
            if not job:
                return
            job.has_written = True
        job.write(data)

    def _take_over(self, tag: int, started: Sequence[ShellJob]) -> None:
        """A shell cell has ended. ``started`` are the jobs that its shell listed."""
        job = (self._by_tag.get(tag) or self._add(tag, ())) if started else None
        if job:
            job.command = " ".join(each.command() for each in started)[:MAX_COMMAND]
            job.last = started[-1].children[-1] if started[-1].children else None

    def _add(self, tag: int, commands: Sequence[str]) -> GuestJob | None:
        if len(self._by_tag) >= MAX_JOBS:
            return None
        job = self._by_tag[tag] = self._left[next(self._keys)] = GuestJob(tag, self._watch)
        job.command = _describe(commands)
        return job


async def _settled_commands(tag: int) -> list[str]:
    """A process that is starting a program, or exiting, has no command line for a moment."""
    for _ in range(50):
        commands = processes.commands_of(tag)
        if all(commands):
            break
        await loop.sleep(0.002)
    return commands


def transients(pids: Iterable[int], files: Iterable[str]) -> job_messages.Transients:
    """Python's own forks and pools are left for the worker to judge."""
    commands = {
        _describe([each]): None
        for each in map(processes.command_of, sorted(pids))
        if each and not (processes.is_helper(each) or any(sign in each for sign in _NOT_WORK))
    }
    paths = sorted(files)
    return job_messages.Transients(
        commands=list(commands)[:MAX_TRANSIENTS],
        command_count=len(commands),
        files=paths[:MAX_TRANSIENTS],
        file_count=len(paths),
    )


def temporary_files(mounts: Sequence[str]) -> Iterator[str]:
    walks = (_files_in(folder, mounts) for folder in _SCRATCH)
    return itertools.islice(itertools.chain(*walks), MAX_SCANNED)


def _files_in(top: str, mounts: Sequence[str]) -> Iterator[str]:
    """Without what is mounted there, which may be the kernel's own Python."""
    folders = [top]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            device = os.stat(top).st_dev
            for entry in entries:
                if entry.name.startswith(_MADE_AGAIN) or entry.path in mounts:
                    continue
                with contextlib.suppress(FileNotFoundError):
                    if entry.stat(follow_symlinks=False).st_dev != device:
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        yield entry.path


def _describe(commands: Sequence[str]) -> str:
    for command in commands:
        if command and not (processes.is_helper(command) or "__nb_code" in command):
            return command.replace("\0", " ").strip()[:MAX_COMMAND]
    return "(processes that a cell left running)"
