"""``JobStream``: the host's end of one job's channel, with the latest of its output."""

from __future__ import annotations

import codecs
import threading
import time
from collections.abc import Callable

from ..errors import SandboxDeadError, SandboxError
from ..protocol import schema, wire
from ..protocol.job_messages import KEPT_OUTPUT, JobExited, JobStarted, OutputDropped
from ..protocol.messages import Done, Stop
from ..protocol.schema import Message
from ..system import linux, waiting
from ..system.cancellation import check_cancelled
from ..system.excerpts import gap
from .call import STOP_TIMEOUT
from .client import Client
from .masks import StreamMask
from .outcome import return_code
from .requests import SILENCE_TIMEOUT, read_reply

KILLED = 128 + linux.SIGKILL
UNKNOWN = -1
"""The return code of a job whose status only its own parent knows."""


class JobStream:
    """Owns the channel, the thread that reads it, and the output. Any thread may call any method.

    Output is masked as it arrives. A position counts its bytes from the job's start.
    """

    def __init__(self, client: Client, request: Message, on_change: Callable[[], object]) -> None:
        self.client, self._on_change = client, on_change
        self.returncode: int | None = None
        self.is_over = False
        """No process of it is left, and no more output will come."""
        self.ended_with_sandbox = False
        self.was_looked_at = False
        self.masks = client.masks.copy()
        self._mask = StreamMask(self.masks)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._changed = threading.Condition()
        self._kept = bytearray()
        self._start = self._read_to = self._matched_to = 0
        self._has_started = False
        self._on_over: Callable[[], object] = lambda: None
        self._failure: Exception | None = None
        self._channel = client.connection.open(request)
        threading.Thread(target=self._follow, name="nb-sandbox job", daemon=True).start()

    @property
    def size(self) -> int:
        """How many bytes it has written in all."""
        with self._changed:
            return self._start + len(self._kept)

    @property
    def has_unread(self) -> bool:
        return self.size > self._read_to

    def wait_for_start(self) -> None:
        """Raise whatever kept it from starting."""
        try:
            if not self.wait_until(lambda: self._has_started or self.is_over, SILENCE_TIMEOUT):
                self._give_up(f"The sandbox was silent for {SILENCE_TIMEOUT:g} s, and was ended.")
        except BaseException:
            self._channel.abandon()
            raise
        if not self._has_started:
            raise self._failure or SandboxError("The job did not start.")

    def when_over(self, action: Callable[[], object]) -> None:
        """Call it once, before any wait sees the end, or now if that has come."""
        with self._changed:
            self._on_over = action
            if self.is_over:
                action()

    def wait_until(self, condition: Callable[[], object], seconds: float) -> bool:
        """``condition`` is tried under the lock, after each change."""
        deadline = time.monotonic() + seconds
        with self._changed:
            while not condition():
                check_cancelled()
                left = deadline - time.monotonic()
                if left <= 0:
                    return False
                self._changed.wait(min(left, waiting.SLICE))
        return True

    def read(self) -> str:
        with self._changed:
            text, self._read_to = self._since(self._read_to), self.size
            self.was_looked_at = True
        return text

    def latest(self, limit: int = KEPT_OUTPUT) -> str:
        """Return the end of the output, whether or not it has been read."""
        with self._changed:
            return self._since(0, limit)

    def find(self, text: bytes) -> bool:
        """Look past what was read or found before, and move on past the text if it is there."""
        with self._changed:
            self.was_looked_at = True
            at = self._kept.find(text, max(max(self._read_to, self._matched_to) - self._start, 0))
            if at >= 0:
                self._matched_to = self._start + at + len(text)
        return at >= 0

    def send(self, data: bytes, end: bool) -> None:
        """It never blocks: the reading thread sends this as the job takes it."""
        self._channel.feed([data], end)
        self._channel.wake()

    def kill(self) -> None:
        if not self.is_over:
            self._channel.notify(Stop(reason="interrupted"))
            if not self.wait_until(lambda: self.is_over, STOP_TIMEOUT):
                self._give_up("The sandbox would not kill a job, and was ended.")

    def _give_up(self, reason: str) -> None:
        self.client.connection.fail(reason)
        raise SandboxDeadError(str(self.client.connection.failure))

    def _since(self, position: int, limit: int = KEPT_OUTPUT) -> str:
        at = max(position - self._start, len(self._kept) - limit, 0)
        while at < len(self._kept) and self._kept[at] & 0xC0 == 0x80:
            at += 1  # The rest of a character whose start is gone.
        missing = self._start + at - position
        return (gap(missing, "bytes").lstrip() if missing else "") + self._kept[at:].decode()

    def _follow(self) -> None:
        try:
            while frame := self._channel.receive():
                self._take(*frame)
            if self._channel.reply is not None:
                read_reply(self._channel.reply, Done, self.masks)
        except wire.ProtocolError as error:
            self._failure = self.client.connection.violation(error)
        except (SandboxError, OSError) as error:
            self._failure = error
        finally:
            with self._changed:
                self._add(self._mask.flush(), final=True)
                if self.returncode is None:
                    self.returncode = KILLED
                    self.ended_with_sandbox = self.client.connection.failure is not None
                self.is_over = True
                self._on_over()
                self._changed.notify_all()
            self._on_change()

    def _take(self, kind: int, payload: bytes) -> None:
        expected: list[type[Message]] = [OutputDropped]
        if self.returncode is None:
            expected.append(JobExited if self._has_started else JobStarted)
        if kind == wire.MESSAGE:
            message = schema.decode(payload, expected)
        elif kind == wire.DATA:
            message = None
        else:
            raise wire.ProtocolError("a frame that nothing asked for")
        with self._changed:
            self._has_started |= isinstance(message, JobStarted)
            if message is None:
                self._add(self._mask.feed(payload))
            elif isinstance(message, OutputDropped):
                # What follows fills the buffer, so all that came before would go anyway.
                self._add(self._mask.flush(), final=True)
                self._start = self.size + message.size
                self._kept.clear()
            elif isinstance(message, JobExited):
                self._add(self._mask.flush(), final=True)
                self.returncode = UNKNOWN if message.status is None else return_code(message.status)
            self._changed.notify_all()
        if isinstance(message, JobExited):
            self._on_change()

    def _add(self, data: bytes, final: bool = False) -> None:
        self._kept += self._decoder.decode(data, final).encode()
        extra = max(len(self._kept) - KEPT_OUTPUT, 0)
        del self._kept[:extra]
        self._start += extra
