"""The requests about the sandbox's copy of the project, with what comes back checked."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from ..config.mounts import WORKSPACE
from ..config.policy import SandboxPolicy
from ..protocol import project_messages as messages
from ..protocol import schema, wire
from ..protocol.messages import Done
from ..protocol.project_messages import PathState, Update
from ..protocol.schema import Message
from .client import Client

Reply = TypeVar("Reply", bound=Message)

MAX_BYTES = 96 << 20
"""Of one answer. ``MAX_PATHS`` names of an ordinary length take far less."""


def is_covered(policy: SandboxPolicy) -> bool:
    """Whether /workspace is a mount, and so holds files of the host's in place of the copy."""
    return any(mount.target == WORKSPACE for mount in policy.mounts)


def scan(
    client: Client, *, from_scratch: bool, kind: type[messages.ScanProject] = messages.ScanProject
) -> list[PathState] | None:
    """Return what has changed since the last scan, or None if there are too many files."""
    states, reply = _ask(client, kind(from_scratch=from_scratch), messages.Scanned)
    return states if reply.complete else None


def hash_files(
    client: Client, paths: Sequence[str], kind: type[messages.HashFiles] = messages.HashFiles
) -> list[PathState]:
    return _ask(client, kind(paths=paths), Done)[0]


def update(client: Client, updates: Iterable[tuple[Update, Iterable[bytes]]]) -> list[PathState]:
    """Send each update with its file's bytes, and return the state of those that were made."""

    def pieces() -> Iterator[bytes]:
        held = bytearray()
        for head, content in updates:
            held += wire.counted(head)
            for data in content:
                held += wire.COUNT.pack(len(data)) + data
                if len(held) >= wire.CHUNK:
                    yield bytes(held)
                    held.clear()
            if head.kind == "file":
                held += wire.COUNT.pack(0)
        yield bytes(held + wire.COUNT.pack(0))

    return _ask(client, messages.UpdateProject(), Done, pieces())[0]


def _ask(
    client: Client, request: Message, kind: type[Reply], send: Iterable[bytes] | None = None
) -> tuple[list[PathState], Reply]:
    states: list[PathState] = []
    reply = client.request(request, kind, send=send, on_data=_reader(states))
    return states, reply


def _reader(states: list[PathState]) -> Callable[[bytes], None]:
    buffer, total = bytearray(), 0

    def on_data(data: bytes) -> None:
        nonlocal total
        total += max(len(data), 64)
        if total > MAX_BYTES or len(states) > 2 * messages.MAX_PATHS:
            raise wire.ProtocolError("too long a list of files")
        buffer.extend(data)
        while len(buffer) >= 4 and len(buffer) >= (end := 4 + wire.COUNT.unpack_from(buffer)[0]):
            for state in schema.decode(buffer[4:end], [messages.PathStates]).states:
                _check_path(state.path)
                states.append(state)
            del buffer[:end]

    return on_data


def _check_path(path: str) -> None:
    try:
        encodable = b"\0" not in os.fsencode(path)
    except UnicodeError:
        encodable = False
    if not encodable or any(part in ("", ".", "..") for part in path.split("/")):
        raise wire.ProtocolError("a file's name that leads out of its folder")
