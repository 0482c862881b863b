"""The host's side of a conversation with the Python worker, within one call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..displays import plain
from ..protocol import values, wire
from . import fields
from .call import Call
from .connection import Bytes
from .fields import Message

OnInput = Callable[[str, bool], str]
Tools = Mapping[str, Callable[..., object]]

MAX_MESSAGE = (32 << 20) + 4096


def encode_trusted(value: object) -> list[Bytes]:
    """For the sandbox, which may be sent pickles. Raises ``values.Unsendable``."""

    def pickler(part: object) -> bytes:
        import cloudpickle

        return bytes(cloudpickle.dumps(part))

    return list(values.encode(value, pickler=pickler))


class Conversation:
    def __init__(self, call: Call, max_value: int) -> None:
        self.end: Message = {}
        """The worker's last message, once it has come."""
        self._call, self._max_value = call, max_value
        self._size = 0

    def say(self, message: Message, value: Sequence[Bytes] = ()) -> None:
        if value:
            message = {**message, "size": sum(map(len, value))}
        self._call.channel.feed([wire.counted(message), *value])

    def stream(self, pieces: Iterable[Bytes]) -> None:
        """Send more after a message, reading ``pieces`` only as the worker takes them."""
        self._call.channel.feed(pieces)

    def messages(self, *kinds: str) -> Iterator[Message]:
        """The worker's messages of these kinds, until its last. Displays are handled here."""
        call = self._call
        while True:
            self._size = fields.whole(wire.COUNT.unpack(call.read(4))[0], most=MAX_MESSAGE)
            message = wire.load(call.read(self._size))
            kind = message.get("type")
            if kind == "end":
                self.end = message
                return
            if kind in kinds:
                yield message
            elif kind in ("display", "value"):
                call.transcript.display(message, self._size)
                self._answer(message, {})
            elif kind == "clear":
                call.transcript.clear(bool(message.get("wait")))
                self._answer(message, {})
            elif kind == "input":
                self._answer(message, {"text": None})
            elif kind == "tool":
                self.copy(message, lambda data: None)
                self._answer(message, {"error": ["RuntimeError", "No cell is running."]})
            else:
                raise wire.ProtocolError("a message that nothing asked for")

    def serve(self, on_input: OnInput | None, tools: Tools) -> None:
        """Answer a running cell until it ends."""
        for message in self.messages("input", "tool"):
            if message["type"] == "input":
                self._answer(message, {"text": self._prompt(message, on_input)})
            else:
                self._use_tool(message, tools)

    def value(self, message: Message) -> object:
        """Read the value that follows a message. Raises ``values.Unsendable``."""
        left = fields.whole(message.get("size"))

        def read_into(view: memoryview) -> None:
            nonlocal left
            left -= len(view)
            if left < 0:
                raise wire.ProtocolError("a value that is longer than it said")
            self._call.read_into(view)

        try:
            return values.decode(read_into, limit=self._max_value)
        except values.Malformed as error:
            raise wire.ProtocolError(f"a malformed value ({fields.line(str(error))})") from None
        except values.Unsendable:
            self.copy({"size": left}, lambda data: None)
            raise

    def copy(self, message: Message, write: Callable[[bytearray], object]) -> None:
        """Pass on, unread, the bytes that follow a message."""
        left = fields.whole(message.get("size"))
        while left:
            data = self._call.read(min(left, wire.CHUNK))
            left -= len(data)
            write(data)

    def _answer(self, question: Message, answer: Message, value: Sequence[Bytes] = ()) -> None:
        if "id" in question:
            if self._call.channel.backlog > 64:
                raise wire.ProtocolError("questions without reading the answers")
            self.say({**answer, "id": fields.whole(question["id"])}, value)

    def _prompt(self, message: Message, on_input: OnInput | None) -> str | None:
        call = self._call
        prompt = call.transcript.masks.apply(plain(fields.text(message.get("prompt"), 10_000)))
        if on_input and not call.stopped:
            with call.outside(pause=True):
                try:
                    return str(on_input(prompt, bool(message.get("password"))))
                except EOFError:
                    pass
        return None

    def _use_tool(self, message: Message, tools: Tools) -> None:
        answer: Message = {"error": ["RuntimeError", "The call was stopped."]}
        pieces: list[Bytes] = []
        try:
            arguments: Any = self.value(message)
        except values.Unsendable as error:
            self._answer(message, {"error": ["TypeError", f"Can't pass these arguments: {error}"]})
            return
        ((args, kwargs),) = fields.rows([arguments], 2, 1)
        fields.typed(args, list), fields.typed(kwargs, dict)
        name = fields.line(message.get("name"), 100)
        if name not in tools:
            answer = {"error": ["NameError", f"The host has no tool named {name}."]}
        elif not self._call.stopped:
            with self._call.outside(pause=False):
                try:
                    pieces, answer = list(values.encode(tools[name](*args, **kwargs))), {}
                except values.Unsendable as error:
                    answer = {"error": ["TypeError", f"Can't return what {name} gave: {error}"]}
                except Exception as error:
                    answer = {"error": [type(error).__name__, str(error)]}
        self._answer(message, answer, pieces)
