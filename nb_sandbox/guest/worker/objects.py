"""The objects that the host's proxies stand for, and what a proxy can ask of one.

A standby has them as they were at its fork. No checkpoint has them.
"""

from __future__ import annotations

import builtins
import operator
import sys
from typing import Any, Callable

from ...protocol import values
from ...protocol import worker_messages as messages
from ...protocol.schema import Message
from ...protocol.values.nodes import REFERENCE, builds
from ...protocol.worker_messages import DropObjects, Exhausted, Gone, Kept, UseObject
from .link import HostLink

_objects: dict[int, object] = {}
_END = object()


class ObjectGone(values.Unsendable):
    def __init__(self, number: int) -> None:
        super().__init__("a proxy in it has outlived its object.")
        self.number = number


@builds(REFERENCE, int)
def _referred_to(budget: object, number: int) -> object:
    if number not in _objects:
        raise ObjectGone(number)
    return _objects[number]


def _call(function: Any, args: list[Any], kwargs: dict[str, Any]) -> object:
    try:
        return function(*args, **kwargs)
    finally:
        # As at the end of a cell. Left open, its plots would appear under the next one.
        inline = sys.modules.get("matplotlib_inline.backend_inline")
        if inline:
            inline.flush_figures()


def _as_array(value: object) -> object:
    import numpy

    return numpy.asarray(value)


_ACTIONS: dict[str, Callable[..., object]] = {
    "getattr": getattr,
    "setattr": setattr,
    "delattr": delattr,
    "getitem": operator.getitem,
    "setitem": operator.setitem,
    "delitem": operator.delitem,
    "call": _call,
    "len": len,
    "iter": iter,
    "next": lambda iterator: next(iterator, _END),
    "str": lambda value: str.__str__(str(value)),
    "dir": dir,
    "array": _as_array,
    "display": lambda value: vars(builtins)["display"](value),
}


def drop(request: DropObjects) -> None:
    for number in request.numbers:
        _objects.pop(number, None)
    if request.all_but:
        highest = max(request.all_but)
        for number in _objects.keys() - set(request.all_but):
            if number < highest:
                del _objects[number]


def use(request: UseObject, host: HostLink, find: Callable[[str], object]) -> Message:
    """``find`` gives a variable by its name."""
    try:
        arguments: Any = host.receive_value(request.size)
    except ObjectGone as missing:
        return Gone(number=missing.number)
    except values.Unsendable as error:
        return messages.ValueRefused(reason=f"an argument can't go in: {error}")
    host.share()
    drop(request)
    if request.action == "find":
        return _keep(request.keep_as, find(*arguments))
    try:
        result = _ACTIONS[request.action](*arguments)
    except SystemExit as error:
        # Even with a status of 0, the call has not returned.
        status = "" if error.code is None else str(error.code)[: messages.MAX_TEXT]
        return messages.Raised(name="SystemExit", message=status, traceback="", exit_status=1)
    if result is _END:
        return Exhausted()
    reply = send(host, result, request.limit)
    if isinstance(reply, messages.ValueRefused) and request.keep_as:
        return _keep(request.keep_as, result)
    return reply


def send(host: HostLink, value: object, limit: int) -> Message:
    """Send a copy of data, and return the reply that goes with it."""
    try:
        pieces = values.encode(value)
    except values.Unsendable as error:
        return messages.ValueRefused(reason=str(error))
    size = sum(map(len, pieces))
    if 0 < limit < size:
        return messages.TooLarge(needed=size)
    host.send(messages.Value(size=size), pieces, interruptible=True)
    return messages.Finished()


def _keep(number: int, value: object) -> Kept:
    def has(method: str) -> bool:
        # Not by hasattr, which finds the methods of an Enum's metaclass on its members too.
        found = (vars(base)[method] for base in type(value).__mro__ if method in vars(base))
        return next(found, None) is not None

    _objects[number] = value
    return Kept(
        type_name=type(value).__name__,
        is_callable=callable(value),
        has_length=has("__len__"),
        has_items=has("__getitem__") or has("__setitem__"),
        is_iterable=has("__iter__") or has("__getitem__"),
        is_iterator=has("__next__"),
        is_array=has("__array__"),
    )
