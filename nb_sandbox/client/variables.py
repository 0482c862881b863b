"""Requests about the worker's namespace: put, get, list, read a page, complete and inspect."""

from __future__ import annotations

import time
from collections.abc import Callable

from ..config.parsing import show_size, suggest
from ..errors import TransferError
from ..notices import ChangeSetting, Notice, UseProxy
from ..protocol import values, wire
from ..protocol import worker_messages as messages
from ..protocol.schema import Message
from ..protocol.text import one_line
from ..protocol.values.encoder import Refer
from .client import Client
from .conversation import Conversation, Readers

LOOK_TIMEOUT = 10.0
"""Seconds for a look at the namespace. It can run the cell's own code, such as a property."""
SORT_TIMEOUT = 60.0


VALUE_REPLIES: tuple[type[Message], ...] = (
    messages.Finished,
    messages.ValueRefused,
    messages.NoSuchVariable,
    messages.TooLarge,
)


class Incoming:
    """A value that is on its way out. ``options`` are the decoder's."""

    def __init__(self, **options: bool) -> None:
        self._options = options
        self._found: list[object] = []
        self._refusal = "the sandbox sent no value."

    def read(self, conversation: Conversation, message: messages.Value) -> None:
        try:
            self._found[:] = [conversation.read_value(message.size, **self._options)]
        except values.Unsendable as error:
            self._refusal = one_line(str(error), 1000)

    def value(self, client: Client, what: str, name: str, reply: Message) -> object:
        """Return it, given the request's reply. ``what`` starts the message of the error."""
        if self._found:
            return self._found.pop()
        if isinstance(reply, messages.TooLarge):
            needed, limit = show_size(reply.needed), show_size(client.policy.max_value)
            text = f"{what}: it takes {needed}, over the limit of {limit}."
            fix = ChangeSetting("max_value", show_size(reply.needed * 2))
            advice = "Get a part of it, or allow more with {}."
            raise TransferError(Notice("value_too_large", text, fix, advice).worded(client.wording))
        refusal = self._refusal
        if isinstance(reply, messages.NoSuchVariable):
            refusal = f"the sandbox has no such variable.{suggest(name, reply.known)}"
        elif isinstance(reply, messages.ValueRefused):
            refusal = reply.reason
        raise TransferError(f"{what}: {refusal}")


def encode(value: object, refer: Refer) -> list[bytes | memoryview]:
    """For the way in. Raises ``values.Unsendable``."""
    return values.encode(value, pickler=_pickle, refer=refer)


def put(client: Client, name: str, value: object, refer: Refer) -> None:
    if not name.isidentifier():
        raise TransferError(f"Can't put {name!r}: it is not a variable's name.")
    what = f"Can't put {name!r} (a {type(value).__name__})"
    try:
        pieces = encode(value, refer)
    except values.Unsendable as error:
        raise TransferError(f"{what}: {error}") from None
    request = messages.PutVariable(name=name, size=sum(map(len, pieces)))
    replies: list[type[Message]] = [messages.Finished, messages.ValueRefused]
    reply = client.ask_worker(what, request, replies, following=pieces, changes_variables=True)
    if isinstance(reply, messages.ValueRefused):
        raise TransferError(f"{what}: {reply.reason}")


def get(client: Client, name: str) -> object:
    what, incoming = f"Can't get {name!r}", Incoming()
    request = messages.GetVariable(name=name, limit=client.policy.max_value)
    reply = client.ask_worker(what, request, VALUE_REPLIES, readers={messages.Value: incoming.read})
    if isinstance(reply, messages.ValueRefused):
        text, advice = f"{what}: {reply.reason.removesuffix('.')}.", "Or use it in place, with {}."
        raise TransferError(Notice("not_data", text, UseProxy(name), advice).worded(client.wording))
    return incoming.value(client, what, name, reply)


def summarize(client: Client) -> messages.VariableList:
    request, replies = messages.ListVariables(), [messages.VariableList]
    return client.ask_worker("Can't list the variables", request, replies, timeout=LOOK_TIMEOUT)


def read_page(
    client: Client, request: messages.ReadPage, must_give_way: Callable[[], bool]
) -> messages.TablePage | messages.SortRefused | messages.NoSuchVariable:
    """A sort has time of its own, for as long as the worker is ready to give it up."""
    began = last = time.monotonic()

    def on_beat(conversation: Conversation, beat: messages.StillSorting) -> None:
        nonlocal last
        now = time.monotonic()
        may_go_on = now < began + SORT_TIMEOUT and not must_give_way()
        if may_go_on and now > last:
            conversation.extend(now - last)
        last = now
        conversation.answer(beat, text="" if may_go_on else None)

    replies: list[type[Message]] = [
        messages.TablePage,
        messages.SortRefused,
        messages.NoSuchVariable,
    ]
    readers: Readers = {messages.StillSorting: on_beat}
    what = "Can't read the table"
    reply = client.ask_worker(what, request, replies, readers=readers, timeout=LOOK_TIMEOUT)
    assert isinstance(reply, messages.TablePage | messages.SortRefused | messages.NoSuchVariable)
    return reply


def complete(client: Client, code: str, cursor: int) -> messages.Completions:
    request, replies = messages.Complete(code=code, cursor=cursor), [messages.Completions]
    reply = client.ask_worker("Can't complete", request, replies, timeout=LOOK_TIMEOUT)
    if reply.start > len(code):
        raise client.connection.violation(wire.ProtocolError("a completion outside the code"))
    return reply


def inspect(client: Client, code: str, cursor: int, detail: int) -> str:
    request = messages.Inspect(code=code, cursor=cursor, detail=detail)
    return client.ask_worker("Can't inspect", request, [messages.Help], timeout=LOOK_TIMEOUT).text


def _pickle(value: object) -> bytes:
    """Only the host's own objects are pickled, and only the sandbox unpickles."""
    import cloudpickle

    return bytes(cloudpickle.dumps(value))
