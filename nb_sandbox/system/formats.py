"""Reads and writes the host's own JSON files, each of which names the version of its format."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..errors import SandboxError
from . import atomic

T = TypeVar("T")


class UnreadableFormat(SandboxError):
    """What was stored can't be used."""


class NewerFormat(UnreadableFormat):
    """A later release wrote it, so it must be left as it is."""


class DamagedFormat(UnreadableFormat):
    """It is not what any release writes."""


def loads(
    data: bytes | str,
    version: int,
    parse: Callable[[dict[str, Any]], T],
    *,
    source: object,
    if_damaged: str = "",
) -> T:
    """Return what ``parse`` makes of the fields, ``format`` among them.

    ``parse`` may fail on a field that is missing or of the wrong type. ``source`` names the data in
    the error, and ``if_damaged`` tells its reader what to do.
    """
    try:
        stored = json.loads(data)
        if stored["format"] <= version:
            return parse(stored)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DamagedFormat(f"{source} is damaged. {if_damaged}".rstrip()) from None
    raise NewerFormat(f"{source} is from a newer nb-sandbox. Upgrade to open it.")


def dumps(version: int, fields: Mapping[str, object]) -> str:
    return json.dumps({"format": version, **fields})


def read(
    path: Path, version: int, parse: Callable[[dict[str, Any]], T], if_damaged: str = ""
) -> T | None:
    """Like ``loads``. Returns None if there is no such file."""
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return loads(data, version, parse, source=path, if_damaged=if_damaged)


def write(path: Path, version: int, fields: Mapping[str, object], *, durable: bool = True) -> None:
    atomic.write(path, dumps(version, fields).encode(), durable=durable)
