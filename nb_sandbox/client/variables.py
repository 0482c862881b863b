"""Requests about the worker's namespace: put, get, list, complete and inspect."""

from __future__ import annotations

from ..config.parsing import show_size, suggest
from ..errors import TransferError
from ..notices import ChangeSetting, Notice
from ..protocol import values, wire
from ..protocol import worker_messages as messages
from ..protocol.schema import Message
from ..protocol.text import one_line
from .client import Client
from .conversation import Conversation

LOOK_TIMEOUT = 10.0
"""Seconds for a look at the namespace. It can run the cell's own code, such as a property."""


def put(client: Client, name: str, value: object) -> None:
    if not name.isidentifier():
        raise TransferError(f"Can't put {name!r}: it is not a variable's name.")
    what = f"Can't put {name!r} (a {type(value).__name__})"
    try:
        pieces = values.encode(value, pickler=_pickle)
    except values.Unsendable as error:
        raise TransferError(f"{what}: {error}") from None
    request = messages.PutVariable(name=name, size=sum(map(len, pieces)))
    replies: list[type[Message]] = [messages.Finished, messages.ValueRefused]
    reply = client.ask_worker(what, request, replies, following=pieces, changes_variables=True)
    if isinstance(reply, messages.ValueRefused):
        raise TransferError(f"{what}: {reply.reason}")


def get(client: Client, name: str) -> object:
    what, limit = f"Can't get {name!r}", client.policy.max_value
    found: list[object] = []
    refusal = "the sandbox sent no value."

    def read(conversation: Conversation, message: messages.Value) -> None:
        nonlocal refusal
        try:
            found[:] = [conversation.read_value(message.size)]
        except values.Unsendable as error:
            refusal = one_line(str(error), 1000)

    replies: list[type[Message]] = [
        messages.Finished,
        messages.ValueRefused,
        messages.NoSuchVariable,
        messages.TooLarge,
    ]
    request = messages.GetVariable(name=name, limit=limit)
    reply = client.ask_worker(what, request, replies, readers={messages.Value: read})
    if found:
        return found[0]
    if isinstance(reply, messages.TooLarge):
        text = f"{what}: it takes {show_size(reply.needed)}, over the limit of {show_size(limit)}."
        fix = ChangeSetting("max_value", show_size(reply.needed * 2))
        advice = "Get a part of it, or allow more with {}."
        raise TransferError(Notice("value_too_large", text, fix, advice, client.wording))
    if isinstance(reply, messages.NoSuchVariable):
        refusal = f"the sandbox has no such variable.{suggest(name, reply.known)}"
    elif isinstance(reply, messages.ValueRefused):
        refusal = reply.reason
    raise TransferError(f"{what}: {refusal}")


def summarize(client: Client) -> list[messages.Variable]:
    request, replies = messages.ListVariables(), [messages.VariableList]
    reply = client.ask_worker("Can't list the variables", request, replies, timeout=LOOK_TIMEOUT)
    return list(reply.variables)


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
