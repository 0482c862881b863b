"""One running call: its output on the way to the host, and how it is stopped."""

from __future__ import annotations

import contextlib
import itertools
import os
import signal

from ...protocol import wire
from ...protocol.messages import CallEnded, InstallAnswered, InstallAsked, Stop
from . import loop, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

    from ...protocol.schema import Message
    from .channels import GuestChannel
    from .processes import Child

NUDGE = 0.05
"""Seconds between wake-ups of a worker that has been interrupted."""


class Pump:
    """Moves what is written to a descriptor onto a channel, while the channel has credit.

    With no channel, output goes to the job of ``tag``.
    """

    def __init__(
        self, fd: int, channel: GuestChannel | None, kind: int, first: list[Pump], tag: int = 0
    ) -> None:
        """``first`` are emptied before each of our frames, which keeps theirs ahead of ours."""
        self._fd, self._kind, self._first = fd, kind, first
        self._channel, self.tag = channel, tag
        if tag:
            _outputs.add(self)
        self._open = True
        self._refused_by: RunningCall | None = None
        os.set_blocking(fd, False)
        self._resume()

    @property
    def is_released(self) -> bool:
        return self._channel is None

    def drain(self) -> None:
        """Send what has been written so far, with or without credit: at most a pipe's worth."""
        size = 1 << 20
        while self._open and size > 0:
            size -= self._move() or size

    def release(self, of_worker: bool) -> None:
        """Background jobs may go on writing. That neither blocks nor kills them."""
        self.drain()
        if of_worker and self._open and self._kind != wire.DATA:
            lingering.pumps.add(self)
        self._channel = None
        self._resume()

    def close(self) -> None:
        if self._open:
            self._open = False
            lingering.pumps.discard(self)
            _outputs.discard(self)
            loop.close(self._fd)

    def _resume(self) -> None:
        if self._open:
            loop.on_readable(self._fd, self._on_readable)

    def _on_readable(self) -> None:
        if self._channel and self._channel.credit <= 0:
            loop.on_readable(self._fd, None)
            self._channel.credited.waiters.append(self._resume)
        else:
            self._move()

    def _move(self) -> int:
        try:
            data = os.read(self._fd, wire.CHUNK if self._kind == wire.DATA else 65536)
        except BlockingIOError:
            return 0
        except OSError:
            data = b""
        if not data:
            self.close()
        elif self._channel or self._finds_a_call():
            assert self._channel
            if self._first:
                lingering.drain()
            for pump in self._first:
                pump.drain()
            self._channel.post(self._kind, data)
        elif self.tag:
            lingering.on_output(self.tag, data)
        return len(data)

    def _finds_a_call(self) -> bool:
        """A pool outlives the cell that began it, and its output is that of the cell it serves."""
        if self not in lingering.pumps:
            return False
        call = lingering.call
        if call and call is not self._refused_by:
            if processes.pool_writes_to(self._fd, call.leader.pid):
                self._channel = call.channel
                call.pumps.append(self)
                return True
            self._refused_by = call
        return False


class Lingering:
    """The output pipes of the worker's earlier calls, which their processes still hold."""

    def __init__(self) -> None:
        self.pumps: set[Pump] = set()
        self.call: RunningCall | None = None
        """The worker's present call."""
        self.on_output: Callable[[int, bytes], None] = lambda tag, data: None
        """Gets whatever is written to any pipe that no call is reading, with the pipe's tag."""

    def drain(self) -> None:
        for pump in list(self.pumps):
            pump.drain()


lingering = Lingering()
_outputs: set[Pump] = set()
"""Every output pipe that is still open."""
running: dict[int, RunningCall] = {}
"""By their tags."""


def drain(tag: int) -> None:
    for pump in [each for each in _outputs if each.tag == tag]:
        pump.drain()


def released_tags() -> set[int]:
    """Those of the jobs and the ended calls whose output some process still holds."""
    return {pump.tag for pump in _outputs if pump.is_released}


def _interrupt(pids: list[int]) -> None:
    for pid in pids:
        processes.send(pid, signal.SIGINT)
        processes.send(pid, signal.SIGCONT)


def stop_reason(message: Message) -> str:
    return message.reason if isinstance(message, Stop) else "interrupted"


class RunningCall:
    """``leader`` is the process whose end, or whose answer, ends the call."""

    def __init__(
        self, channel: GuestChannel, tag: int, leader: Child, grace: float, of_worker: bool = True
    ) -> None:
        self._grace, self._of_worker = grace, of_worker
        if of_worker:
            lingering.call = self
        self.channel, self.tag, self.leader = channel, tag, leader
        self.stopped: str | None = None
        self.was_spared = False
        """The watch has changed its leader's rank."""
        self.before_interrupt: Callable[[str], object] = lambda reason: None
        self.pumps: list[Pump] = []
        self._timer: loop.Timer | None = None
        self._asked, self._answered = 0, loop.Event()
        self._answers: list[InstallAnswered] = []
        channel.on_message = self._hear
        channel.on_cancel = lambda: self.stop("interrupted")
        running[tag] = self

    async def ask(self, question: InstallAsked) -> InstallAnswered:
        """The host answers in order. Raises ``IndexError`` if the call ends first."""
        number, self._asked = self._asked, self._asked + 1
        self.channel.notify(question)
        while len(self._answers) <= number and self.tag in running:
            await self._answered
        return self._answers[number]

    def _hear(self, message: Message) -> None:
        if isinstance(message, InstallAnswered):
            self._answers.append(message)
            self._answered.fire()
        else:
            self.stop(stop_reason(message))

    def carry(self, stdout: int, stderr: int) -> None:
        for fd, kind in ((stdout, wire.STDOUT), (stderr, wire.STDERR)):
            self.pumps.append(Pump(fd, self.channel, kind, [], self.tag))

    def stop(self, reason: str) -> None:
        if self.stopped:
            return
        self.stopped = reason
        with contextlib.suppress(OSError):
            self.before_interrupt(reason)
        # The leader first, or it would start new jobs in place of those that end.
        told = [self.leader.pid, *processes.tagged(self.tag, [self.leader.pid])]
        _interrupt(told)
        self._timer = loop.Timer(self._grace, lambda: self.leader.signal(signal.SIGKILL))
        if self._of_worker:
            loop.Task(self._nudge(told))

    async def _nudge(self, told: list[int]) -> None:
        """Linux may give SIGINT to any thread, which leaves a main thread that waits asleep."""
        for count in itertools.count():
            await loop.sleep(NUDGE)
            if lingering.call is not self or self.leader.status is not None:
                return
            self.leader.signal(signal.SIGURG)
            if count == 1:
                # Its pools may have begun other jobs until it woke.
                _interrupt(processes.tagged(self.tag, told))

    async def finish(self, crashed: bool = False) -> CallEnded:
        """Background jobs live on, unless the call was stopped or crashed."""
        self.channel.on_message = lambda message: None
        self.channel.on_cancel = lambda: None
        running.pop(self.tag, None)
        self._answered.fire()
        stopped, self.stopped = self.stopped, "finished"
        if self._timer:
            self._timer.cancel()
        if stopped or crashed:
            await processes.kill_tagged(self.tag, [self.leader.pid])
        if self._of_worker:
            lingering.drain()
            lingering.call = None
        for pump in self.pumps:
            pump.release(self._of_worker)
        return CallEnded(stopped=stopped, status=self.leader.status)
