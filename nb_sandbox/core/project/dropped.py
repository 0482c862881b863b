"""Changes that a ``reset`` or a ``remove`` drops: a copy of them, and the warning."""

from __future__ import annotations

import contextlib
import os
import re
from pathlib import Path

from ...client.client import Client
from ...client.files import free_space
from ...notices import Notice
from ...system.names import objection
from . import apply
from .changes import Change, visible
from .staging import new_backup_folder

MAX_RESCUED = 1 << 30


def copy_aside(client: Client, root: Path, changes: list[Change]) -> str:
    """Return a sentence that says where the copy is, or nothing."""
    written = [change.path for change in changes if change.kind != "deleted"]
    if not written:
        return ""
    target = new_backup_folder(client.policy.state_dir, root, "unapplied")
    budget, copied = min(MAX_RESCUED, free_space(str(target))), 0
    for path in written:
        copy = _place(target, path)
        try:
            copy.parent.mkdir(parents=True, exist_ok=True)
            budget -= apply.fetch(client, path, copy, budget).size + 4096
            copied += 1
        except OSError:
            with contextlib.suppress(OSError):
                copy.unlink()
    which = "them" if copied == len(written) else f"{copied:,} of them"
    return f"A copy of {which} is in {target}" if copied else ""


def _place(folder: Path, path: str) -> Path:
    """A name that this disk can't keep, or tell from another, gives way to one that it can."""
    if not objection(path) and not os.path.lexists(folder / path):
        return folder / path
    plain = re.sub(r"[^\w.-]|\.$", "_", path[-60:])
    return folder / f"renamed-{os.urandom(4).hex()}-{plain}"


def notice(root: str, changes: list[Change], kept: str) -> Notice:
    names = ", ".join(visible(change.path[:200]) for change in changes[:3])
    more = f" and {len(changes) - 3:,} more" if len(changes) > 3 else ""
    text = f"Changes that were never applied to {root} were dropped: {names}{more}."
    return Notice("changes_dropped", f"{text} {kept}".strip())
