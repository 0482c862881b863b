"""``NotebookRecords``: which notebooks under a served folder are sandboxed, and their marks."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace

from ..config.policy import user_state_dir
from ..storage.known_notebooks import KnownNotebooks, NotebookEntry


def local_path(path: str | None) -> str:
    """Earlier versions of jupyter-collaboration put their drive in the path of each session."""
    return (path or "").removeprefix("RTC:")


class NotebookRecords:
    """A ``path`` is a Jupyter client's, so it starts at ``root``.

    Every method raises ``SandboxError`` rather than take a sandboxed notebook for another.
    """

    def __init__(self, root: str) -> None:
        self._root = root
        self._known = KnownNotebooks(user_state_dir())

    def file(self, path: str | None) -> str:
        return os.path.abspath(os.path.join(self._root, *local_path(path).split("/")))

    def find(self, path: str | None) -> tuple[str, tuple[str, ...]]:
        """Return its sandboxed kernel, if it has one, and the digests of its marked cells."""
        entry = self._known.find(self.file(path))
        return entry.kernel, entry.marks

    def keep(self, path: str | None, kernel: str, marks: tuple[str, ...]) -> None:
        self._known.keep(self.file(path), NotebookEntry(kernel, marks))

    def kernel(self, path: str | None) -> str:
        """Return the sandboxed kernel that it must run in, or nothing."""
        return self._known.find(self.file(path)).kernel

    def set_kernel(self, path: str | None, kernel: str) -> None:
        file = self.file(path)
        self._known.keep(file, replace(self._known.find(file), kernel=kernel))

    def prepare_copy(self, path: str, *, only_sandboxed: bool) -> Callable[[str], None]:
        """Read the records of a file or a folder, before it moves.

        Return a function that stores them for the new path. The old path keeps its own, since git
        or a download may bring the file back.
        """
        source = self.file(path)
        inside = [os.curdir] if os.path.isfile(source) else self._known.within(source)
        entries = {each: self._known.find(_below(source, each)) for each in inside}

        def copy_to(new_path: str) -> None:
            for each, entry in entries.items():
                if entry.kernel or not only_sandboxed:
                    self._known.keep(_below(self.file(new_path), each), entry)

        return copy_to


def _below(folder: str, relative: str) -> str:
    return os.path.normpath(os.path.join(folder, relative))
