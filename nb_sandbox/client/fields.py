"""Reads the fields of a message from the sandbox, which may be of any type and size."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from ..protocol.wire import ProtocolError

T = TypeVar("T")
Message = dict[str, Any]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ProtocolError(f"a {type(value).__name__} in place of a {kind.__name__}")
    return value


def optional(message: Mapping[str, object], name: str, kind: type[T]) -> T | None:
    return None if message.get(name) is None else typed(message[name], kind)


def whole(value: object, least: int = 0, most: int = 1 << 62) -> int:
    if not least <= typed(value, int) <= most:
        raise ProtocolError("a number out of range")
    return typed(value, int)


def line(value: object, most: int = 500) -> str:
    """Text that is safe to show within a line of our own."""
    return _UNPRINTABLE.sub("\ufffd", typed(value, str)[:most])


def text(value: object, most: int) -> str:
    return typed(value, str)[:most].encode(errors="replace").decode()


def rows(value: object, width: int, most: int) -> list[list[Any]]:
    found = [typed(row, list) for row in typed(value, list)[:most]]
    if any(len(row) != width for row in found):
        raise ProtocolError("a row of the wrong length")
    return found
