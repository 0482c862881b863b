"""``Call``: one request that runs the user's code, under the host's clock."""

from __future__ import annotations

import importlib
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..cancellation import check_cancelled, on_cancel
from ..errors import SandboxDeadError
from ..protocol import wire
from .alarms import Alarm
from .connection import Connection
from .fields import Message
from .transcript import Transcript

# The wrappers in ``signal`` take a tenth of the host's time for a small call.
_signal = importlib.import_module("_signal")

LAST_RESORT = 8.0
"""Seconds that the supervisor has to stop a call, before the whole sandbox is killed."""
WORKER_START = 60.0
"""Seconds that Python may take to start, which don't count against the timeout."""


class Ended(Exception):
    """The call is over, and the bytes that were expected will not come."""


class Call:
    def __init__(
        self, connection: Connection, transcript: Transcript, command: str, timeout: float
    ) -> None:
        self.transcript, self.command, self.timeout = transcript, command, timeout
        self.started = time.monotonic()
        self.stopped: str | None = None
        self.interrupted = False
        """By the keyboard or Jupyter's button, which the caller must hear of as an exception."""
        self.earlier_death: Message | None = None
        """The worker had died before this call."""
        self.lost: str | None = None
        """Why the whole sandbox ended during the call."""
        self.discard_when_stopped = False
        self._connection = connection
        self._alarm: Alarm | None = None
        self._heard: set[str] = set()
        self._data = memoryview(b"")
        self._prompting = False

    @contextmanager
    def running(self, request: Message) -> Iterator[None]:
        """Open the call. On leaving, it has ended, and ``reply`` says how."""
        check_cancelled()
        with self._catching_interrupts():
            self.channel = self._connection.open({**request, "report": True})
            try:
                self._set_clock(self.timeout)
                if self.interrupted or self.stopped:
                    self._send_stop()
                with on_cancel(lambda: self.stop("interrupted")):
                    with suppress(Ended):
                        yield
                    while self._next_data() is not None:
                        pass
            except SandboxDeadError:
                if self._connection.failure is None:
                    raise
                self.lost = self._connection.failure
            except wire.ProtocolError as error:
                raise self._connection.violation(error) from None
            finally:
                if self.channel.reply is None and not self.lost:
                    self.stop("interrupted")
                    self.channel.abandon()
                self._set_clock(0)

    @property
    def reply(self) -> Message:
        return self.channel.reply or {}

    def stop(self, reason: str) -> None:
        """From any thread, or a signal handler."""
        if self.stopped is None:
            self.stopped = reason
            if hasattr(self, "channel"):
                self._send_stop()

    def read_into(self, view: memoryview) -> None:
        """Fill ``view`` from the worker's stream, handling output on the way."""
        while len(view):
            if not self._data:
                data = self._next_data()
                if data is None or (self.stopped and self.discard_when_stopped):
                    raise Ended
                self._data = memoryview(data)
            count = min(len(view), len(self._data))
            view[:count] = self._data[:count]
            view, self._data = view[count:], self._data[count:]

    def read(self, size: int) -> bytearray:
        data = bytearray(size)
        self.read_into(memoryview(data))
        return data

    @contextmanager
    def outside(self, pause: bool) -> Iterator[None]:
        """The host's own code runs, where an interrupt raises as usual.

        With ``pause`` the clock stands still, as it should while a person types.
        """
        left = self.timeout - (time.monotonic() - self.started)
        if pause:
            self._set_clock(0)
        self._prompting = True
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
            self.stop("interrupted")
        finally:
            self._prompting = False
            if pause and self.timeout:
                self.started = time.monotonic() - (self.timeout - left)
                self._set_clock(max(left, 0.001))

    def _next_data(self) -> bytes | None:
        while frame := self.channel.receive():
            kind, payload = frame
            if kind == wire.DATA:
                return payload
            if kind == wire.MESSAGE:
                self._hear(wire.load(payload))
            else:
                self.transcript.write("stdout" if kind == wire.STDOUT else "stderr", payload)
        return None

    def _hear(self, message: Message) -> None:
        news = next(iter(message), "")
        if news in self._heard or news not in ("starting", "began", "died"):
            raise wire.ProtocolError("a message that nothing asked for")
        self._heard.add(news)
        if news == "died":
            self.earlier_death = message[news]
        elif self.timeout:
            self.started = time.monotonic()
            self._set_clock(WORKER_START if news == "starting" else self.timeout)

    def _set_clock(self, seconds: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = Alarm(seconds, lambda: self.stop("timeout")) if seconds else None

    def _send_stop(self) -> None:
        channel, connection = self.channel, self._connection

        def give_up() -> None:
            if channel.reply is None:
                connection.fail("The sandbox would not stop the code, and was ended.")

        if channel.reply is None:
            channel.notify({"stop": self.stopped})
            if self.discard_when_stopped:
                channel.stop_feeding()
            Alarm(LAST_RESORT, give_up)

    @contextmanager
    def _catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C stops the code and keeps its output. A second one gives up on it."""

        def on_interrupt(*_: object) -> None:
            if self.interrupted or self._prompting:
                raise KeyboardInterrupt
            self.interrupted = True
            self.stop("interrupted")

        ours = (
            threading.current_thread() is threading.main_thread()
            and _signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if ours:
            _signal.signal(signal.SIGINT, on_interrupt)
        try:
            yield
        finally:
            if ours:
                _signal.signal(signal.SIGINT, signal.default_int_handler)
