"""``Call``: one request that runs the user's code, under the host's clock."""

from __future__ import annotations

import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from ..errors import SandboxDeadError
from ..protocol import messages, schema, wire
from ..protocol.schema import Message
from ..system import interrupts
from ..system.cancellation import check_cancelled, on_cancel
from ..system.processes import after_fork
from .connection import Connection, ContainerEnd
from .masks import Masks
from .requests import read_reply
from .transcript import Transcript

STOP_TIMEOUT = 8.0
"""Seconds that the supervisor has to stop a call, before the whole sandbox is killed."""
WORKER_START_TIMEOUT = 60.0
"""Seconds that Python may take to start, which don't count against the timeout."""
RESTORE_TIMEOUT = messages.RESCUE_TIMEOUT + 30.0
"""Seconds that bringing back the variables may take. It is not cut short by a stop."""
MAX_INSTALLS = 50
"""In one call. The clock stands still for each, so more would let a cell outlast its timeout."""

_numbers = itertools.count(1)
ON_INSTALL: ContextVar[Callable[[Call, messages.InstallAsked], messages.InstallAnswered] | None] = (
    ContextVar("nb_sandbox_on_install", default=None)
)
"""Answers a ``pip install`` in a cell. With none, the real pip runs."""
ON_CALL: ContextVar[Callable[[Call], object] | None] = ContextVar(
    "nb_sandbox_on_call", default=None
)
"""Hears of each call of the user's as it begins."""
_calling_back: ContextVar[Call | None] = ContextVar("nb_sandbox_calling_back", default=None)


class _Ended(Exception):
    """The call is over, and the bytes that were expected will not come."""


class Call:
    """It runs on the thread that made it. Only ``stop`` and ``extend`` may come from another."""

    def __init__(
        self,
        connection: Connection,
        masks: Masks,
        transcript: Transcript,
        command: str,
        timeout: float,
    ) -> None:
        self.masks, self.transcript = masks, transcript
        self.command, self.timeout = command, timeout
        self.number = next(_numbers)
        self.started = time.monotonic()
        self.uses_worker = False
        self.stopped: str | None = None
        self.interrupted = False
        """By the keyboard or Jupyter's button, which the caller must hear of as an exception."""
        self.earlier_death: messages.WorkerDied | None = None
        self.report: messages.SessionReport | None = None
        self.lost: ContainerEnd | None = None
        """Set if the whole sandbox ended during the call."""
        self.discard_when_stopped = False
        self.in_callback = False
        self.on_extend: Callable[[], object] = lambda: None
        self.on_stop: Callable[[], object] = lambda: None
        self._installs = 0
        self._connection = connection
        self._alarm: Alarm | None = None
        self._unheard: list[type[Message]] = [
            messages.WorkerDied,
            messages.WorkerStarting,
            messages.WorkerStarted,
            messages.Restoring,
            messages.Restoring,
            messages.SessionReport,
        ]
        """What the supervisor may yet say. A worker may die before the call, and again in it."""
        self._restoring_until = 0.0
        self._data = memoryview(b"")

    @contextmanager
    def running(self, request: Message) -> Iterator[None]:
        """Open the call. On leaving, it is over, and ``ended`` says how."""
        check_cancelled()
        self.uses_worker = isinstance(request, messages.UseWorker)
        with interrupts.handled_by(self._on_interrupt):
            self.channel = self._connection.open(request)
            try:
                self._run_clock()
                if self.interrupted or self.stopped:
                    self._send_stop()
                with on_cancel(lambda: self.stop("interrupted")):
                    with suppress(_Ended):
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

    def ended(self) -> messages.CallEnded:
        """Return the supervisor's reply, or raise the failure that came in its place."""
        if self.channel.reply is None:
            return messages.CallEnded()
        try:
            return read_reply(self.channel.reply, messages.CallEnded, self.masks)
        except wire.ProtocolError as error:
            raise self._connection.violation(error) from None

    def stop(self, reason: str) -> None:
        """From any thread, or a signal handler."""
        if self.stopped is None:
            self.stopped = reason
            if hasattr(self, "channel"):
                self._send_stop()
            self.on_stop()

    def extend(self, seconds: float) -> bool:
        """Add to its time limit, and return whether it has one that has not yet run out."""
        if not 0 < seconds < math.inf:
            raise ValueError(f"More time is a number of seconds above 0, not {seconds!r}.")
        with _clock.changed:
            has_ended = hasattr(self, "channel") and self.channel.reply is not None
            if has_ended or self.is_over or not self.timeout:
                return False
            self.timeout += seconds
        self.on_extend()
        return True

    def read_into(self, view: memoryview) -> None:
        """Fill ``view`` from the worker's stream, handling output on the way."""
        while len(view):
            if not self._data:
                data = self._next_data()
                if data is None or (self.stopped and self.discard_when_stopped):
                    raise _Ended
                self._data = memoryview(data)
            count = min(len(view), len(self._data))
            view[:count] = self._data[:count]
            view, self._data = view[count:], self._data[count:]

    def read(self, size: int) -> bytearray:
        data = bytearray(size)
        self.read_into(memoryview(data))
        return data

    @contextmanager
    def calling_back(self, *, pause_clock: bool) -> Iterator[None]:
        """The host's own code runs, where an interrupt raises as usual.

        With ``pause_clock`` the clock stands still, as it should while a person types.
        """
        used = time.monotonic() - self.started
        if pause_clock:
            self._set_clock(0)
        self.in_callback, token = True, _calling_back.set(self)
        try:
            yield
        except KeyboardInterrupt:
            self.interrupted = True
            self.stop("interrupted")
        finally:
            self.in_callback = False
            _calling_back.reset(token)
            if pause_clock and self.timeout:
                self.started = time.monotonic() - used
                self._run_clock()

    @property
    def is_over(self) -> bool:
        return bool(self.stopped or self._connection.failure)

    def _next_data(self) -> bytes | None:
        while frame := self.channel.receive():
            kind, payload = frame
            if kind == wire.DATA:
                return payload
            if kind == wire.MESSAGE:
                kinds = [*self._unheard, messages.InstallAsked]
                self._hear(schema.decode(payload, kinds, self.masks))
            else:
                self.transcript.write("stdout" if kind == wire.STDOUT else "stderr", payload)
        return None

    def _answer(self, request: messages.InstallAsked) -> None:
        answer, on_install = messages.InstallAnswered(), ON_INSTALL.get()
        self._installs += 1
        if self._installs > 100 * MAX_INSTALLS:
            raise wire.ProtocolError("too many requests to install")
        if on_install and self.command and self._installs <= MAX_INSTALLS and not self.stopped:
            answer = messages.InstallAnswered(status=130)
            with self.calling_back(pause_clock=True):
                answer = on_install(self, request)
        self.channel.notify(answer)

    def _hear(self, message: Message) -> None:
        if isinstance(message, messages.InstallAsked):
            return self._answer(message)
        self._unheard.remove(type(message))
        if isinstance(message, messages.SessionReport):
            self.report = message
        elif isinstance(message, messages.Restoring):
            self._restoring_until = time.monotonic() + RESTORE_TIMEOUT
            self._set_clock(RESTORE_TIMEOUT)
        elif isinstance(message, messages.WorkerDied):
            self.earlier_death = message
            if self._restoring_until:
                self._restoring_until, self.started = 0.0, time.monotonic()
                self._run_clock()
        elif self.timeout:
            self.started = time.monotonic()
            if isinstance(message, messages.WorkerStarting):
                self._set_clock(WORKER_START_TIMEOUT)
            else:
                self._run_clock()

    def _run_clock(self) -> None:
        self._set_clock(self.timeout and max(self._time_left(), 0.001), self._time_left)

    def _time_left(self) -> float:
        return self.started + self.timeout - time.monotonic()

    def _set_clock(self, seconds: float, left: Callable[[], float] = lambda: 0) -> None:
        """Stop the call after ``seconds``, unless it has time ``left`` by then. 0 is never."""

        def ring() -> None:
            with _clock.changed:
                if self._alarm is not alarm:
                    return
                if (more := left()) > 0:
                    self._set_clock(more, left)
                else:
                    self.stop("timeout")

        with _clock.changed:
            if self._alarm:
                self._alarm.cancel()
            self._alarm = alarm = Alarm(seconds, ring) if seconds else None

    def _send_stop(self) -> None:
        channel, connection = self.channel, self._connection

        def give_up() -> None:
            if channel.reply is None and time.monotonic() < self._restoring_until:
                Alarm(STOP_TIMEOUT, give_up)
            elif channel.reply is None:
                connection.fail("The sandbox would not stop the code, and was ended.")

        if channel.reply is None:
            channel.notify(messages.Stop(reason=self.stopped or "interrupted"))
            if self.discard_when_stopped:
                channel.stop_feeding()
            Alarm(STOP_TIMEOUT, give_up)

    def _on_interrupt(self) -> None:
        """The first Ctrl-C stops the code and keeps its output. A second one gives up on it."""
        if self.interrupted or self.in_callback:
            raise KeyboardInterrupt
        self.interrupted = True
        self.stop("interrupted")


def answer_is_unwanted() -> bool:
    """Within a tool or ``on_input``: whether the cell that waits for it has been stopped."""
    call = _calling_back.get()
    return call is None or call.is_over


class _Clock:
    """Deadlines ring on a thread of their own, whatever the caller is busy with."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.due: dict[Alarm, float] = {}
        self.wakes_at: float | None = None
        self.started = False

    def run(self) -> None:
        while True:
            with self.changed:
                now = time.monotonic()
                ringing = [alarm for alarm, due in self.due.items() if due <= now]
                for alarm in ringing:
                    del self.due[alarm]
                if not ringing:
                    self.wakes_at = min(self.due.values(), default=None)
                    self.changed.wait(self.wakes_at and min(self.wakes_at - now, 86400))
            while ringing:
                ringing.pop().action()


_clock = _Clock()
after_fork(lambda: _Clock.__init__(_clock))


class Alarm:
    """``action`` must neither block nor raise."""

    def __init__(self, seconds: float, action: Callable[[], object]) -> None:
        self.action = action
        due = time.monotonic() + seconds
        with _clock.changed:
            _clock.due[self] = due
            if not _clock.started:
                _clock.started = True
                threading.Thread(target=_clock.run, name="nb-sandbox clock", daemon=True).start()
            if _clock.wakes_at is None or due < _clock.wakes_at:
                _clock.changed.notify()

    def cancel(self) -> None:
        with _clock.changed:
            _clock.due.pop(self, None)
