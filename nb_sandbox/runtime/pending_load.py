"""The host's half of a load, which is written down before the sandbox commits its own.

If the host is killed between the two, the next container says which load it committed.
"""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path

from ..client.client import Client
from ..errors import SandboxError
from ..project.project import Project
from ..storage.store import Store
from ..system import atomic
from .sessions import Sessions

FORMAT = 1
_SPARE = 16 << 10


def _path(store: Store) -> Path:
    return store.folder / "pending-load"


def note(store: Store, token: str, session: bytes, baseline: bytes | None) -> None:
    """A disk with no room to finish the load fails here, while the load can still be taken back."""
    stored = {
        "format": FORMAT,
        "token": token,
        "session": session.decode(errors="surrogateescape"),
        "project": (baseline or b"").decode(),
    }
    text = json.dumps(stored).encode()
    atomic.write(_path(store), text, durable=True)
    with tempfile.TemporaryFile(dir=store.folder) as room:
        room.write(os.urandom(len(text) + _SPARE))


def forget(store: Store) -> None:
    _path(store).unlink(missing_ok=True)


def settle(store: Store, project: Project, sessions: Sessions, client: Client) -> None:
    """Finish, in a container that has just started, a load that the last one committed."""
    try:
        stored = json.loads(_path(store).read_bytes())
    except FileNotFoundError:
        return
    if stored["format"] > FORMAT:
        raise SandboxError(
            f"{_path(store)} is from a newer nb-sandbox. Upgrade to use this sandbox."
        )
    if stored["token"] == client.committed_load:
        session = stored["session"].encode(errors="surrogateescape")
        project.files_replaced(stored["project"].encode() or None)
        sessions.replace_earlier(client, session)
    forget(store)
