"""Requests about the worker's namespace: put, get, list, complete and inspect."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ..config.parsing import show_size, suggest
from ..displays import plain
from ..errors import TransferError
from ..protocol import values
from . import fields
from .conversation import encode_trusted

if TYPE_CHECKING:
    from .client import Guest

PATIENCE = 10.0
"""Seconds for a look at the namespace. It can run the cell's own code, such as a property."""


class Variable(NamedTuple):
    name: str
    type: str
    summary: str


class Completions(NamedTuple):
    """``matches`` are (text, type), and replace the code from ``start`` to the cursor."""

    matches: list[tuple[str, str]]
    start: int


def put(guest: Guest, name: str, value: object) -> None:
    if not name.isidentifier():
        raise TransferError(f"Can't put {name!r}: it is not a variable's name.")
    what = f"Can't put {name!r} (a {type(value).__name__})"
    try:
        pieces = encode_trusted(value)
    except values.Unsendable as error:
        raise TransferError(f"{what}: {error}") from None
    with guest.converse(what, changes=True) as talk:
        talk.say({"op": "put", "name": name}, pieces)
        talk.serve(None, {})
    if "refused" in talk.end:
        raise TransferError(f"{what}: {fields.line(talk.end['refused'], 1000)}")


def get(guest: Guest, name: str) -> object:
    what, limit = f"Can't get {name!r}", guest.policy.max_value
    found: list[object] = []
    refusal = ""
    with guest.converse(what) as talk:
        talk.say({"op": "get", "name": name, "limit": limit})
        for message in talk.messages("variable"):
            try:
                found[:] = [talk.value(message)]
            except values.Unsendable as error:
                refusal = str(error)
    if "missing" in talk.end:
        names = [fields.line(each, 100) for each in fields.typed(talk.end["missing"], list)[:500]]
        refusal = f"the sandbox has no such variable.{suggest(name, names)}"
    elif "too_large" in talk.end:
        size = fields.whole(talk.end["too_large"])
        refusal = (
            f"it takes {show_size(size)}, over the limit of {show_size(limit)}. Get a part of "
            f"it, or allow more with {guest.wording.setting('max_value', show_size(size * 2))}."
        )
    if not found:
        raise TransferError(f"{what}: {fields.line(talk.end.get('refused', refusal), 1000)}")
    return found[0]


def listing(guest: Guest) -> list[Variable]:
    with guest.converse("Can't list the variables", timeout=PATIENCE) as talk:
        talk.say({"op": "list"})
        talk.serve(None, {})
    return [
        Variable(*(fields.line(guest.masks.apply(fields.typed(part, str)), 80) for part in row))
        for row in fields.rows(talk.end.get("variables"), 3, 500)
    ]


def complete(guest: Guest, code: str, cursor: int) -> Completions:
    with guest.converse("Can't complete", timeout=PATIENCE) as talk:
        talk.say({"op": "complete", "code": code, "cursor": cursor})
        talk.serve(None, {})
    rows = fields.rows(talk.end.get("matches"), 2, 2000)
    matches = [(fields.line(text), fields.line(kind, 40)) for text, kind in rows]
    return Completions(matches, fields.whole(talk.end.get("start"), most=len(code)))


def inspect(guest: Guest, code: str, cursor: int, detail: int) -> str:
    with guest.converse("Can't inspect", timeout=PATIENCE) as talk:
        talk.say({"op": "inspect", "code": code, "cursor": cursor, "detail": detail})
        talk.serve(None, {})
    return str(guest.masks.apply(plain(fields.text(talk.end.get("text"), 200_000))))
