"""The worker's conversation with the host during one request: displays, prompts, tools, values."""

from __future__ import annotations

import json
import os
import select
import sys
import threading
from typing import Any, Callable, Dict, Sequence, Union

from ...protocol import wire
from . import interrupts

Message = Dict[str, Any]
Pieces = Sequence[Union[bytes, memoryview]]

MAX_MESSAGE = 32 << 20
MAX_LAST_WORDS = 16 << 10


class Host:
    """Messages are counted JSON. A value follows the message that announces it."""

    def __init__(self) -> None:
        self.fd = -1
        self.settings: Message = {}
        self._pid = 0
        self._lock = threading.RLock()
        self._held = b""
        self.asked = 0

    def connect(self, fd: int) -> None:
        self.fd, self._pid, self._held = fd, os.getpid(), b""

    def disconnect(self, last: Message) -> bytes:
        """End the conversation, so that background threads find nobody to talk to.

        Short last words are returned unsent. They go with the worker's answer to the supervisor,
        and so reach the host in one write with the end of the call.
        """
        fd, self.fd = self.fd, -1
        with self._lock:
            words, self._held = self._held + _encoded(last), b""
            if len(words) <= MAX_LAST_WORDS:
                return words
            self.write([words], fd)
        return b""

    @property
    def connected(self) -> bool:
        return self.fd >= 0 and os.getpid() == self._pid

    def read_into(self, view: memoryview) -> None:
        while len(view):
            count = os.readv(self.fd, [view])
            if not count:
                raise EOFError("the host has gone")
            view = view[count:]

    def read(self, size: int) -> bytearray:
        data = bytearray(size)
        self.read_into(memoryview(data))
        return data

    def receive(self) -> Message:
        return wire.load(self.read(wire.COUNT.unpack(self.read(4))[0]))

    def write(self, pieces: Pieces, fd: int) -> None:
        for piece in pieces:
            view = memoryview(piece)
            while len(view):
                view = view[os.write(fd, view) :]

    def hold(self, message: Message) -> None:
        """Send it with the next message, which saves a trivial cell a round of wake-ups."""
        self._held += _encoded(message)

    def send(self, message: Message, value: Pieces = (), interruptible: bool = False) -> None:
        """``interruptible`` is for requests whose answer the host stops reading once stopped."""
        fd = self.fd
        if value:
            message = {**message, "size": sum(map(len, value))}
        with self._lock, interrupts.allowed(interruptible):
            held, self._held = self._held, b""
            self.write([held + _encoded(message), *value], fd)

    def ask(
        self,
        message: Message,
        value: Pieces = (),
        read: Callable[[Message], Any] = lambda answer: answer,
    ) -> Any:
        """Send, and wait for the answer. Waiting keeps later prints behind this message."""
        with self._lock:
            self.asked += 1
            self.send({**message, "id": self.asked}, value)
            poll = select.poll()
            poll.register(self.fd, select.POLLIN)
            while self.connected:
                if poll.poll(200):
                    with interrupts.allowed(False):
                        answer = self.receive()
                        # An interrupt may have left an earlier question's answer unread.
                        if answer["id"] == self.asked:
                            return read(answer)
                        self.read(answer.get("size", 0))
            raise EOFError("the cell has ended")

    def display(self, message: Message) -> None:
        if self.connected:
            for stream in (sys.stdout, sys.stderr):
                getattr(stream, "flush", int)()
            self.ask(message)
        elif self._pid != os.getpid() and "data" in message:
            print(message["data"].get("text/plain", ""))

    def input(self, prompt: object = "", password: bool = False) -> str:
        if not self.connected:
            raise EOFError("EOF when reading a line")
        text = self.ask({"type": "input", "prompt": str(prompt), "password": password})["text"]
        if text is None:
            print(prompt, end="")
            raise EOFError("EOF when reading a line")
        return str(text)

    def tool(self, name: str, doc: str) -> Callable[..., Any]:
        """A function that calls the host's function of this name."""
        from ...protocol import values
        from .variables import receive_value

        def read(answer: Message) -> Any:
            return answer.get("error"), "size" in answer and receive_value(self, answer["size"])

        def call(*args: Any, **kwargs: Any) -> Any:
            if not self.connected:
                raise RuntimeError(f"{name} can be called only while a cell runs, in its process.")
            try:
                arguments = values.encode([list(args), kwargs])
            except values.Unsendable as error:
                raise TypeError(f"Can't pass these arguments to {name}: {error}") from None
            failure, result = self.ask({"type": "tool", "name": name}, arguments, read)
            if failure:
                raise _exception(*failure)
            return result

        call.__name__ = call.__qualname__ = name
        call.__doc__ = doc
        vars(call)["_nb_sandbox_tool"] = True
        return call


def _exception(name: str, text: str) -> BaseException:
    import builtins

    kind = getattr(builtins, name, None)
    if isinstance(kind, type) and issubclass(kind, Exception) and not name.startswith("Unicode"):
        return kind(text)
    return type(name, (RuntimeError,), {})(text)  # type: ignore[no-any-return]


def _encoded(message: Message) -> bytes:
    payload = _ENCODE(message).encode()
    if len(payload) > MAX_MESSAGE:
        note = f"[An output of {len(payload) >> 20} MB was left out. Save it to a file instead.]"
        payload = _ENCODE({**message, "data": {"text/plain": note}, "metadata": {}}).encode()
    return wire.COUNT.pack(len(payload)) + payload


def _plain(value: Any) -> Any:
    """What JSON has no form for, as Jupyter would send it."""
    if isinstance(value, (bytes, bytearray)):
        import base64

        return base64.b64encode(value).decode()
    for method in ("tolist", "isoformat"):
        if hasattr(value, method):
            return getattr(value, method)()
    return list(value) if isinstance(value, (set, frozenset)) else repr(value)


_ENCODE = json.JSONEncoder(default=_plain, skipkeys=True).encode
