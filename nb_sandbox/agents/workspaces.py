"""What the adapters share whose frameworks store a reference to a workspace, and come back."""

from __future__ import annotations

import threading
import uuid

from ..api.sandbox import Sandbox
from ..config.mounts import HOME

MAX_READ = 256 << 20
"""Bytes of one file, listing or archive that an adapter takes from a sandbox."""

_ID_FILE = f"{HOME}/.nb-sandbox-workspace"
_writing_id = threading.Lock()


def workspace_id(box: Sandbox) -> str:
    """Return an id that lasts as long as the sandbox's files do, since it is one of them.

    It only tells whether a stored reference means these files, and never chooses a sandbox.
    """
    box.start()
    with _writing_id:
        try:
            return uuid.UUID(box.read_file(_ID_FILE, limit=32).decode()).hex
        except (OSError, ValueError):
            made = uuid.uuid4().hex
            box.write_file(_ID_FILE, made)
            return made
