"""The one way to drop a sandbox's files: it first keeps a copy of what was never applied."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from ..client.client import Client
from ..client.files import free_space
from ..errors import SandboxError
from ..notices import Notice
from ..runtime.lifecycle import Runtime
from ..system.names import objection
from . import apply
from .apply import new_backup_folder
from .changes import Change, visible
from .project import Project

MAX_RESCUED = 1 << 30


@contextlib.contextmanager
def keeping_unapplied(runtime: Runtime, project: Project, *, erased: bool) -> Iterator[None]:
    """Copy the project's changes aside, and warn of those that are gone after the block.

    With ``erased``, a block that succeeds leaves no file. Otherwise it replaces them, and the files
    tell which changes went, since an interrupt may come after a load is committed.
    """
    client = runtime.running()
    root, changes = project.unapplied(client)
    backup, before = None, {}
    if client and changes:
        with contextlib.suppress(SandboxError, OSError):
            before = {} if erased else project.digests(client, changes)
            backup = _Backup(client, Path(root), changes)
    gone: list[Change] = []
    try:
        yield
        gone = changes if erased else []
    finally:
        if before and (client := runtime.running()):
            with contextlib.suppress(SandboxError, OSError):
                after = project.digests(client, changes)
                gone = [c for c in changes if before.get(c.path) not in (None, after.get(c.path))]
                if backup:
                    backup.keep_only(gone)
        if gone:
            runtime.warn(_notice(root, gone, backup.where() if backup else ""))


class _Backup:
    """A copy on the host of the files that these changes wrote, as far as there is room."""

    def __init__(self, client: Client, root: Path, changes: list[Change]) -> None:
        self._written = {change.path for change in changes if change.kind != "deleted"}
        self._folder = new_backup_folder(client.policy.state_dir, root, "unapplied")
        self._copies: dict[str, Path] = {}
        budget = min(MAX_RESCUED, free_space(str(self._folder)))
        for path in sorted(self._written):
            copy = _place(self._folder, path)
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                budget -= apply.fetch(client, path, copy, budget).size + 4096
                self._copies[path] = copy
            except OSError:
                with contextlib.suppress(OSError):
                    copy.unlink()

    def keep_only(self, changes: list[Change]) -> None:
        self._written &= {change.path for change in changes}
        for path in self._copies.keys() - self._written:
            copy = self._copies.pop(path)
            copy.unlink()
            with contextlib.suppress(OSError):
                for parent in copy.relative_to(self._folder).parents:
                    (self._folder / parent).rmdir()

    def where(self) -> str:
        """Return a sentence that says where the copy is, or nothing."""
        copied = len(self._copies)
        which = "them" if copied == len(self._written) else f"{copied:,} of them"
        return f"A copy of {which} is in {self._folder}" if copied else ""


def _place(folder: Path, path: str) -> Path:
    """A name that this disk can't keep, or tell from another, gives way to one that it can."""
    if not objection(path) and not os.path.lexists(folder / path):
        return folder / path
    plain = re.sub(r"[^\w.-]|\.$", "_", path[-60:])
    return folder / f"renamed-{os.urandom(4).hex()}-{plain}"


def _notice(root: str, changes: list[Change], kept: str) -> Notice:
    names = ", ".join(visible(change.path[:200]) for change in changes[:3])
    more = f" and {len(changes) - 3:,} more" if len(changes) > 3 else ""
    text = f"Changes that were never applied to {root} were dropped: {names}{more}."
    return Notice("changes_dropped", f"{text} {kept}".strip())
