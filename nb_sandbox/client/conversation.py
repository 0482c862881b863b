"""``Conversation``: the host's side of one request to the Python worker."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ..protocol import schema, values, wire
from ..protocol import worker_messages as messages
from ..protocol.schema import Message
from ..protocol.text import one_line
from ..protocol.widget_messages import WidgetChange, WidgetsLive
from ..protocol.worker_messages import FailedWithout, MissingModule
from .call import Call
from .connection import Bytes

OnInput = Callable[[str, bool], str]
HostFunctions = Mapping[str, Callable[..., object]]
Readers = Mapping[type[Message], Callable[["Conversation", Any], object]]
"""For each kind of message that is followed by bytes, the function that reads them."""
OnMissingModule = Callable[[Call, Any], bool]
"""Takes a ``MissingModule`` or a ``FailedWithout``, and says whether to try the import again."""

MAX_UNREAD_ANSWERS = 64
MAX_MISSING_MODULES = 100
"""In one request. The clock stands still for each, so more would let a cell outlast its timeout."""

_QUESTIONS = (
    messages.Display,
    messages.ClearOutput,
    messages.Prompt,
    messages.ToolCall,
    MissingModule,
    FailedWithout,
    WidgetChange,
    WidgetsLive,
)


def _in_counted_pieces(pieces: Iterable[Bytes]) -> Iterator[Bytes]:
    """Each follows its size, and 0 ends them. So the worker can skip to an answer behind them."""
    for piece in pieces:
        view = memoryview(piece)
        for start in range(0, len(view), 1 << 30):
            part = view[start : start + (1 << 30)]
            yield wire.COUNT.pack(len(part))
            yield part
    yield wire.COUNT.pack(0)


class Conversation:
    """It lives on the thread that made the call, where the user's callbacks and tools run too."""

    def __init__(
        self,
        call: Call,
        max_value: int,
        on_input: OnInput | None = None,
        tools: HostFunctions | None = None,
        on_missing_module: OnMissingModule | None = None,
    ) -> None:
        self.reply: Message | None = None
        """The worker's last message, once it has come."""
        self._call, self._max_value = call, max_value
        self._on_input, self._tools = on_input, tools or {}
        self._on_missing_module = on_missing_module
        self._missing_modules = 0

    def send(self, message: Message, following: Iterable[Bytes] = ()) -> None:
        """``following`` is read only as fast as the worker takes it."""
        self._call.channel.feed([wire.counted(message)])
        if isinstance(message, messages.LoadVariables):
            following = _in_counted_pieces(following)
        if following:
            self._call.channel.feed(following)

    def serve(self, replies: Sequence[type[Message]], readers: Readers) -> None:
        """Handle the worker's output and questions, until it gives one of ``replies``."""
        call = self._call
        kinds: list[type[Message]] = [*_QUESTIONS, *readers, *replies, messages.Raised]
        while self.reply is None:
            size = wire.COUNT.unpack(call.read(4))[0]
            if size > messages.MAX_MESSAGE + 4096:
                raise wire.ProtocolError("a message that is too large")
            message = schema.decode(call.read(size), kinds, call.masks)
            if isinstance(message, messages.Display):
                call.transcript.display(message, size)
                self.answer(message)
            elif isinstance(message, messages.ClearOutput):
                call.transcript.clear(message.wait)
                self.answer(message)
            elif isinstance(message, WidgetChange):
                call.transcript.change_widget(message, size)
                self.answer(message, text=self._outputs_kept(message))
            elif isinstance(message, WidgetsLive):
                if call.transcript.widgets:
                    call.transcript.widgets.ask_again()
            elif isinstance(message, messages.Prompt):
                self.answer(message, text=self._prompt(message))
            elif isinstance(message, messages.ToolCall):
                self._use_tool(message)
            elif isinstance(message, MissingModule):
                self.answer(message, text="" if self._miss_module(message) else None)
            elif isinstance(message, FailedWithout):
                self._miss_module(message)
            elif type(message) in readers:
                readers[type(message)](self, message)
            else:
                self.reply = message

    def extend(self, seconds: float) -> None:
        """Add to the request's time limit."""
        self._call.extend(seconds)

    def read_value(self, size: int, **options: Any) -> object:
        """Read the value that follows a message. Raises ``values.Unsendable``."""
        left = size

        def read_into(view: memoryview) -> None:
            nonlocal left
            left -= len(view)
            if left < 0:
                raise wire.ProtocolError("a value that is longer than it said")
            self._call.read_into(view)

        try:
            return values.decode(read_into, limit=self._max_value, **options)
        except values.Malformed as error:
            raise wire.ProtocolError(f"a malformed value ({one_line(str(error))})") from None
        except values.Unsendable:
            self.copy(left, lambda data: None)
            raise

    def copy(self, size: int, write: Callable[[bytearray], object]) -> None:
        """Pass on, unread, the bytes that follow a message."""
        while size:
            data = self._call.read(min(size, wire.CHUNK))
            size -= len(data)
            write(data)

    def answer(
        self,
        question: messages.WorkerQuestion,
        *,
        text: str | None = None,
        error: tuple[str, str] | None = None,
        value: Sequence[Bytes] = (),
    ) -> None:
        if question.id is not None:
            if self._call.channel.unsent > MAX_UNREAD_ANSWERS:
                raise wire.ProtocolError("questions without reading the answers")
            size = sum(map(len, value))
            self.send(messages.Answer(id=question.id, text=text, error=error, size=size), value)

    def _outputs_kept(self, change: WidgetChange) -> str | None:
        """They may be large, so a worker that doesn't read its answers gets none."""
        widgets = self._call.transcript.widgets
        if widgets and change.model and self._call.channel.unsent < 2:
            return widgets.outputs_kept(change.widget)
        return None

    def _prompt(self, prompt: messages.Prompt) -> str | None:
        if self._on_input and not self._call.stopped:
            with self._call.calling_back(pause_clock=True):
                try:
                    return str(self._on_input(prompt.text, prompt.password))
                except EOFError:
                    pass
        return None

    def _miss_module(self, message: MissingModule | FailedWithout) -> bool:
        self._missing_modules += 1
        allowed = self._missing_modules <= MAX_MISSING_MODULES and not self._call.stopped
        if self._on_missing_module and allowed:
            with self._call.calling_back(pause_clock=True):
                return self._on_missing_module(self._call, message)
        return False

    def _use_tool(self, call: messages.ToolCall) -> None:
        try:
            arguments = schema.expect(self.read_value(call.size), list)
        except values.Unsendable as refusal:
            self.answer(call, error=("TypeError", f"Can't pass these arguments: {refusal}"))
            return
        if len(arguments) != 2:
            raise wire.ProtocolError("a tool's arguments in another shape")
        args, kwargs = schema.expect(arguments[0], list), schema.expect(arguments[1], dict)
        error: tuple[str, str] | None = ("RuntimeError", "The call was stopped.")
        result: list[Bytes] = []
        if call.name not in self._tools:
            error = ("NameError", f"The host has no tool named {call.name}.")
        elif not self._call.stopped:
            with self._call.calling_back(pause_clock=False):
                try:
                    result, error = values.encode(self._tools[call.name](*args, **kwargs)), None
                except values.Unsendable as refusal:
                    error = ("TypeError", f"Can't return what {call.name} gave: {refusal}")
                except Exception as failure:
                    error = (type(failure).__name__, str(failure))
        self.answer(call, error=error, value=result)
