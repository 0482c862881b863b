"""One running call: its output on the way to the host, and how it is stopped."""

from __future__ import annotations

import contextlib
import os
import signal

from ...protocol import wire
from ...protocol.messages import CallEnded, Stop
from . import loop, processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...protocol.schema import Message
    from .channels import GuestChannel
    from .processes import Child


class Pump:
    """Moves what is written to a descriptor onto a channel, while the channel has credit."""

    def __init__(self, fd: int, channel: GuestChannel, kind: int, first: list[Pump]) -> None:
        """``first`` are emptied before each of our frames, which keeps theirs ahead of ours."""
        self._fd, self._kind, self._first = fd, kind, first
        self._channel: GuestChannel | None = channel
        self._open = True
        os.set_blocking(fd, False)
        self._resume()

    def drain(self) -> None:
        """Send what has been written so far, with or without credit: at most a pipe's worth."""
        size = 1 << 20
        while self._open and size > 0:
            size -= self._move() or size

    def release(self) -> None:
        """Background jobs may go on writing. That neither blocks nor kills them."""
        self.drain()
        self._channel = None
        self._resume()

    def close(self) -> None:
        if self._open:
            self._open = False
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
        elif self._channel:
            for pump in self._first:
                pump.drain()
            self._channel.post(self._kind, data)
        return len(data)


def stop_reason(message: Message) -> str:
    return message.reason if isinstance(message, Stop) else "interrupted"


class RunningCall:
    """``leader`` is the process whose end, or whose answer, ends the call."""

    def __init__(self, channel: GuestChannel, tag: int, leader: Child, grace: float) -> None:
        self._grace = grace
        self.channel, self.tag, self.leader = channel, tag, leader
        self.stopped: str | None = None
        self.before_interrupt: loop.Callback = lambda: None
        self.pumps: list[Pump] = []
        self._timer: loop.Timer | None = None
        channel.on_message = lambda message: self.stop(stop_reason(message))
        channel.on_cancel = lambda: self.stop("interrupted")

    def carry(self, stdout: int, stderr: int) -> None:
        for fd, kind in ((stdout, wire.STDOUT), (stderr, wire.STDERR)):
            self.pumps.append(Pump(fd, self.channel, kind, []))

    def stop(self, reason: str) -> None:
        if self.stopped:
            return
        self.stopped = reason
        with contextlib.suppress(OSError):
            self.before_interrupt()
        for pid in {*processes.tagged(self.tag, ()), self.leader.pid}:
            processes.send(pid, signal.SIGINT)
            processes.send(pid, signal.SIGCONT)
        self._timer = loop.Timer(self._grace, lambda: self.leader.signal(signal.SIGKILL))

    async def finish(self, crashed: bool = False) -> CallEnded:
        """Background jobs live on, unless the call was stopped or crashed."""
        self.channel.on_message = lambda message: None
        self.channel.on_cancel = lambda: None
        stopped, self.stopped = self.stopped, "finished"
        if self._timer:
            self._timer.cancel()
        if stopped or crashed:
            await processes.kill_tagged(self.tag, [self.leader.pid])
        for pump in self.pumps:
            pump.release()
        return CallEnded(stopped=stopped, status=self.leader.status)
