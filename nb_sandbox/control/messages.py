"""The lines on a sandbox's socket: a command's arguments, questions, response or error, as JSON.

Only the classes listed here cross. Everything but a scalar is a list that begins with its kind, so
no name or text of a sandbox's can pass for one.
"""

from __future__ import annotations

import base64
import json
import socket
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path
from types import MappingProxyType
from typing import Any

from .. import errors
from ..api.status import Running, Status
from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..engines import Protection
from ..notices import Fix, Notice
from ..project.changes import Applied, Change
from ..storage.record import BlockedRecord, CallRecord
from .commands import Declined, Question, Response, Risk, Speaker
from .jobs import JobRow
from .review import ChangeListing

VERSION = 1
"""Both ends must have the same. Raise it with any change to what a watcher may ask or is told."""

_CLASSES: dict[str, Any] = {
    each.__name__: each
    for each in (
        *(Response, Question, Risk, Speaker, Notice, *typing.get_args(Fix)),
        *(Status, Running, Protection, SandboxPolicy, Mount),
        *(Change, Applied, ChangeListing, CallRecord, BlockedRecord, JobRow),
        *(errors.SandboxError, errors.PolicyError, errors.TransferError, errors.JobError),
        *(errors.SandboxDeadError, errors.EngineError, errors.ImageError, Declined),
        *(OSError, ValueError, TypeError, RuntimeError),
    )
}


def send(connection: socket.socket, message: object) -> None:
    connection.sendall(json.dumps(_encoded(message)).encode() + b"\n")


def receive(connection: socket.socket, on_silence: Callable[[], object] | None = None) -> Any:
    """The ends take turns, so nothing follows a line. Raises ``EOFError`` if the other has gone.

    ``on_silence`` is called at each timeout, and may raise to end the wait.
    """
    line = bytearray()
    while not line.endswith(b"\n"):
        try:
            piece = connection.recv(1 << 16)
        except TimeoutError:
            if on_silence is None:
                raise
            on_silence()
            continue
        if not piece:
            raise EOFError
        line += piece
    return _decoded(json.loads(line))


def _encoded(value: object) -> object:
    if isinstance(value, Enum):
        return [type(value).__name__, _encoded(value.value)]
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return ["list" if isinstance(value, list) else "tuple", *map(_encoded, value)]
    if isinstance(value, Mapping):
        kind = "dict" if isinstance(value, dict) else "mapping"
        return [kind, *(_encoded(part) for pair in value.items() for part in pair)]
    if isinstance(value, bytes):
        return ["bytes", base64.b64encode(value).decode()]
    if isinstance(value, Path):
        return ["path", str(value)]
    if isinstance(value, Exception):
        kind = next((c.__name__ for c in type(value).__mro__ if c in _CLASSES.values()), "")
        name = [value.filename] if isinstance(value, OSError) and value.filename else []
        return [kind or "RuntimeError", *map(_encoded, [*value.args, *name])]
    return [_CLASSES[type(value).__name__].__name__, _encoded(vars(value))]


def _decoded(data: Any) -> Any:
    if not isinstance(data, list):
        return data
    kind, parts = data[0], [_decoded(each) for each in data[1:]]
    if kind in ("list", "tuple"):
        return parts if kind == "list" else tuple(parts)
    if kind in ("dict", "mapping"):
        pairs = dict(zip(parts[::2], parts[1::2], strict=True))
        return pairs if kind == "dict" else MappingProxyType(pairs)
    if kind in ("bytes", "path"):
        return (base64.b64decode if kind == "bytes" else Path)(*parts)
    if issubclass(made := _CLASSES[kind], Enum | Exception):
        return made(*parts)
    # Not by its constructor, which would read a policy's paths as this process sees them.
    value = object.__new__(made)
    vars(value).update(*parts)
    return value
