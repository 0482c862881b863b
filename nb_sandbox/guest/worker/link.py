"""``HostLink``: the worker's conversation with the host during one request."""

from __future__ import annotations

import builtins
import contextlib
import json
import os
import select
import threading
from collections import deque
from typing import Any, Callable, Sequence, TypeVar, Union

from ...protocol import schema, wire
from ...protocol import worker_messages as messages
from ...protocol.schema import Message
from ...protocol.widget_messages import WidgetChange
from ..orders import MAX_LAST_BYTES
from . import interrupts, streams

M = TypeVar("M", bound=Message)
Pieces = Sequence[Union[bytes, memoryview]]

TOOL_MARK = "_nb_sandbox_tool"


class _NotAsked(EOFError):
    """The request ended before a thread's question was sent."""


class HostLink:
    """The thread that serves a request may use it, and after ``share`` any other.

    A forked child finds it closed.
    """

    def __init__(self) -> None:
        self._fd = -1
        self._pid = 0
        self._is_shared = False
        self._lock = threading.RLock()
        self._questions = 0
        self._following = 0
        """How many of the bytes that follow the request have yet to come."""
        self._in_pieces = False
        """They come in counted pieces, and ``_following`` is what is left of the present one."""
        self._early: deque[memoryview] = deque()
        """Those that were read ahead, to get at an answer behind them."""
        self._value: tuple[messages.Display, bytes] | None = None
        """The cell's value, while it waits to go with the reply."""

    def connect(self, fd: int) -> None:
        self._fd, self._pid = fd, os.getpid()
        self._following, self._in_pieces = 0, False
        self._early.clear()
        streams.serving = threading.get_ident()

    def share(self) -> None:
        """For a request whose output is shown, once all of it has been read.

        Before that, a thread that waits for an answer would take the request's bytes for it.
        """
        self._is_shared, streams.holding = True, False

    def disconnect(self, reply: Message) -> bytes:
        """Return the end of the stream, if it is short enough for ``OrderDone`` to carry."""
        streams.holding, streams.serving, self._is_shared = True, 0, False
        with self._lock:
            fd, self._fd = self._fd, -1
            last = self._take_value() + _encoded(reply)
            if len(last) <= MAX_LAST_BYTES:
                return last
            write_all(fd, last)
            return b""

    @property
    def connected(self) -> bool:
        """Whether the calling thread may use it. Without the lock, that may end at any time."""
        may_use = self._is_shared or streams.serving == threading.get_ident()
        return may_use and os.getpid() == self._pid

    def read(self, size: int) -> bytearray:
        data = bytearray(size)
        self._read_into(memoryview(data))
        return data

    def receive(self, kinds: Sequence[type[M]]) -> M:
        message = schema.decode(self.read(wire.COUNT.unpack(self.read(4))[0]), kinds)
        if isinstance(message, messages.LoadVariables):
            self._begin_piece()
        elif not isinstance(message, messages.Answer):
            self._following = getattr(message, "size", 0)
        return message

    def receive_value(self, size: int) -> object:
        """Read ``size`` bytes, even if their value fails, so that the next message is found."""
        from ...protocol import values
        from .saved import unpickle

        left = size

        def read_into(view: memoryview) -> None:
            nonlocal left
            self._read_into(view)
            left -= len(view)

        try:
            return values.decode(read_into, limit=0, unpickle=unpickle)
        except Exception:
            while left:
                read_into(memoryview(bytearray(min(left, wire.CHUNK))))
            raise

    def send(self, message: Message, value: Pieces = (), interruptible: bool = False) -> None:
        """``interruptible`` is for requests whose answer the host stops reading once stopped."""
        with self._lock, interrupts.allowed(interruptible):
            write_all(self._fd, self._take_value() + _encoded(message), *value)

    def tell(self, message: Message) -> bool:
        """Send it if a request is under way, and return whether one is."""
        if not self.connected:
            return False
        with self._lock:
            connected = self.connected
            if connected:
                self.send(message)
            return connected

    def display(self, message: messages.Display | messages.ClearOutput) -> None:
        """Waiting for the host's answer keeps later prints behind this output."""
        if self.connected:
            streams.flush()
            try:
                self._ask(message)
            except _NotAsked:
                streams.hold_display(message)
            except EOFError:
                pass  # The cell has ended since, and the host has it.
        elif streams.holding or self._pid == os.getpid():
            streams.hold_display(message)
        elif isinstance(message, messages.Display):
            print(message.data.get("text/plain", ""))

    def display_last(self, value: messages.Display) -> None:
        """For the value that ends a cell. It goes with the reply, or ahead of any more output."""
        if not self.connected:
            self.display(value)
            return
        streams.flush()
        with self._lock:
            self._send_value()
            # Encoded now, so that a failure is the cell's.
            self._value = value, _encoded(value)
            streams.before_write = self._send_value

    def _send_value(self) -> None:
        if self.connected:
            with self._lock:
                value, self._value, streams.before_write = self._value, None, None
                if value:
                    with contextlib.suppress(EOFError):
                        self._ask(value[0])

    def _take_value(self) -> bytes:
        value, self._value, streams.before_write = self._value, None, None
        return value[1] if value else b""

    def input(self, prompt: object = "", password: bool = False) -> str:
        if not self.connected:
            raise EOFError("EOF when reading a line")
        text = self._ask(messages.Prompt(text=str(prompt), password=password))[0].text
        if text is None:
            print(prompt, end="")
            raise EOFError("EOF when reading a line")
        return text

    def ask(self, question: messages.WorkerQuestion) -> str | None:
        """Return the answer's text. It may be asked while the request's bytes are being read."""
        with self._lock:
            if not self.connected:
                return None
            early = self._early
            self._early = deque()
            try:
                while self._following:
                    early.append(memoryview(self.read(min(self._following, wire.CHUNK))))
                return self._ask(question)[0].text
            except EOFError:
                return None
            finally:
                self._early = early

    def tool(self, name: str, doc: str) -> Callable[..., Any]:
        """Make a function that calls the host's function of this name."""
        from ...protocol import values

        def call(*args: Any, **kwargs: Any) -> Any:
            if not self.connected:
                raise RuntimeError(f"{name} can be called only while a cell runs, in its process.")
            try:
                pieces = values.encode([list(args), kwargs])
            except values.Unsendable as error:
                raise TypeError(f"Can't pass these arguments to {name}: {error}") from None
            question = messages.ToolCall(name=name, size=sum(map(len, pieces)))
            answer, result = self._ask(question, pieces)
            if answer.error:
                raise _exception(*answer.error)
            return result

        call.__name__ = call.__qualname__ = name
        call.__doc__ = doc
        setattr(call, TOOL_MARK, True)
        return call

    def _ask(
        self, question: messages.WorkerQuestion, value: Pieces = ()
    ) -> tuple[messages.Answer, object]:
        """Return the answer, and the value that came with it."""
        with self._lock:
            if not self.connected:
                raise _NotAsked("the cell has ended")
            self._questions += 1
            self.send(question.replace(id=self._questions), value)
            poll = select.poll()
            poll.register(self._fd, select.POLLIN)
            while self.connected:
                if poll.poll(200):
                    with interrupts.allowed(False):
                        answer = self.receive([messages.Answer])
                        # An interrupt may have left an earlier question's answer unread.
                        if answer.id == self._questions:
                            return answer, self.receive_value(answer.size) if answer.size else None
                        self.read(answer.size)
            raise EOFError("the cell has ended")

    def _read_into(self, view: memoryview) -> None:
        while len(view) and self._early:
            piece = self._early.popleft()
            count = min(len(view), len(piece))
            view[:count] = piece[:count]
            view = view[count:]
            if count < len(piece):
                self._early.appendleft(piece[count:])
        while len(view):
            count = os.readv(self._fd, [view[: self._following] if self._in_pieces else view])
            if not count:
                raise EOFError("the host has gone")
            view = view[count:]
            self._following = max(self._following - count, 0)
            if self._in_pieces and not self._following:
                self._begin_piece()

    def _begin_piece(self) -> None:
        self._in_pieces = False
        self._following = wire.COUNT.unpack(self.read(4))[0]
        self._in_pieces = self._following > 0


def write_all(fd: int, *pieces: bytes | memoryview) -> None:
    for piece in pieces:
        view = memoryview(piece)
        while len(view):
            view = view[os.write(fd, view) :]


def _exception(name: str, text: str) -> BaseException:
    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception) and not name.startswith("Unicode"):
        return kind(text)
    return type(name, (RuntimeError,), {})(text)  # type: ignore[no-any-return]


def _encoded(message: Message) -> bytes:
    payload = _ENCODE(message).encode()
    if len(payload) > messages.MAX_MESSAGE and isinstance(message, messages.Display):
        note = f"[An output of {len(payload) >> 20} MB was left out. Save it to a file instead.]"
        payload = _ENCODE(message.replace(data={"text/plain": note}, metadata=None)).encode()
    elif len(payload) > messages.MAX_MESSAGE and isinstance(message, WidgetChange):
        payload = _ENCODE(message.replace(state={"too_large": True})).encode()
    return wire.COUNT.pack(len(payload)) + payload


def _to_json(value: Any) -> Any:
    """Convert what JSON has no form for, as Jupyter would."""
    if isinstance(value, Message):
        return value.to_json()
    if isinstance(value, (bytes, bytearray)):
        import base64

        return base64.b64encode(value).decode()
    for method in ("tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if isinstance(value, (set, frozenset)) else repr(value)


_ENCODE = json.JSONEncoder(default=_to_json, skipkeys=True).encode
