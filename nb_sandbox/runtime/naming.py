"""``Naming``: finds a sandbox's store, and keeps a notebook's under the notebook's present path.

A store's folder never moves, so even one that is in use can be given another name.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from ..config.mounts import notebook_path
from ..errors import SandboxError
from ..notices import Notice
from ..storage.fingerprint import NotebookFingerprint
from ..storage.record import NotebookRecord
from ..storage.store import Store, changing_names
from ..system import jupyter_server
from ..system.processes import after_fork

_QUICK_TO_READ = 2 << 20


class OpenNotebook:
    """Follows this kernel's notebook, whose path Jupyter tells only at the start.

    Any thread may call any method.
    """

    def __init__(self, told: str) -> None:
        self.told, self.kernel = told, jupyter_server.kernel_id()
        served = self._ask_server(told)
        self.is_confirmed = served is not None
        """The server has said where it is. Without that, ``told`` may be out of date."""
        self._path = served or told
        self._signature = _signature(self._path)
        self._fingerprint = NotebookFingerprint.of(self._path)
        self._lock = threading.Lock()

    def path(self) -> str:
        self.record()
        return self._path

    def record(self, thorough: bool = False) -> NotebookRecord | None:
        """Describe it as it is now, or was when last seen. Costs a ``stat`` if nothing changed.

        Only with ``thorough`` is a large notebook read again because it was saved.
        """
        with self._lock:
            now, before = _signature(self._path), self._signature
            only_saved = now and before and now[0] == before[0] and min(now[1], before[1])
            is_worth_reading = thorough or (only_saved or 0) <= _QUICK_TO_READ
            # A moved notebook is missing until its server has heard of the move.
            if (thorough and now is None) or (now != before and is_worth_reading):
                self._look()
            fingerprint = self._fingerprint
            return (
                NotebookRecord(self._path, fingerprint, self.kernel, self.told)
                if fingerprint
                else None
            )

    def take_up(self, record: NotebookRecord) -> None:
        """Go on from what this kernel knew before it was restarted."""
        with self._lock:
            self._path, self._fingerprint, self.is_confirmed = record.path, record.fingerprint, True
            self._look()

    def _look(self) -> None:
        last, now = self._fingerprint, NotebookFingerprint.of(self._path)
        if last and not last.is_same_file(now):
            found = last.find_beside(self._path) or self._ask_server(self._path)
            if found and found.isprintable():
                self._path, now = found, NotebookFingerprint.of(found)
            elif not last.resembles(now):
                # It has gone out of sight, and what has its name now is another notebook.
                now = None
        self._fingerprint, self._signature = now or last, _signature(self._path)

    def _ask_server(self, expected: str) -> str | None:
        paths = jupyter_server.notebooks().get(self.kernel, [])
        if any(os.path.realpath(path) == os.path.realpath(expected) for path in paths):
            return expected
        return next(filter(str.isprintable, paths), None)


def open_notebook() -> OpenNotebook | None:
    """Return this kernel's notebook. nbclassic names only a folder, which can't be followed."""
    path = notebook_path()
    return _followed(str(path)) if path and not path.is_dir() else None


_followed = functools.cache(OpenNotebook)
after_fork(_followed.cache_clear)


def _signature(path: str) -> tuple[int, int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_ino, info.st_size, info.st_ctime_ns


_log = logging.getLogger("nb_sandbox")


class Naming:
    """Only the sandbox that a notebook's front end names after the notebook follows it."""

    def __init__(self, name: str | None, in_notebook: bool, warn: Callable[[Notice], None]) -> None:
        self._name, self._warn = name, warn
        is_the_notebooks = in_notebook and name == str(notebook_path())
        self._notebook = open_notebook() if is_the_notebooks else None
        self._written: NotebookRecord | None = None

    @property
    def name(self) -> str | None:
        """The name to store it under."""
        return self._notebook.path() if self._notebook else self._name

    def find(self, state_dir: str) -> Store:
        self._written = None
        if self._notebook and os.path.isdir(os.path.join(state_dir, "sandboxes")):
            with changing_names(state_dir):
                store = self._owned(state_dir)
                self._take_name(store, self._notebook.path(), state_dir)
                if store:
                    return store
        return Store.of(self.name, state_dir)

    def follow(self, store: Store, state_dir: str, thorough: bool = False) -> None:
        """Take up a save, a rename or a move of the notebook. Needs the store's lock."""
        now = self._notebook.record(thorough) if self._notebook else None
        if now and now != self._written:
            self._written = now
            try:
                with changing_names(state_dir):
                    self._take_name(store, now.path, state_dir)
                    store.write(now)
            except (SandboxError, OSError) as error:
                _log.warning("Could not note which notebook the sandbox belongs to: %s", error)

    def _owned(self, state_dir: str) -> Store | None:
        """Return the notebook's store, by the strongest evidence that there is."""
        notebook = self._notebook
        assert notebook
        known = list(_of_notebooks(state_dir))
        if notebook.kernel and not notebook.is_confirmed:
            for store, last in known:
                if (last.kernel, last.told) == (notebook.kernel, notebook.told):
                    notebook.take_up(last)
                    return store
        now, named = notebook.record(thorough=True), Store.of(notebook.path(), state_dir)
        owner = _notebook_of(named)
        if now:
            if owner and owner.fingerprint.is_same_file(now.fingerprint):
                return named
            for store, last in known:
                if last.fingerprint.is_same_file(now.fingerprint) and _has_left(last):
                    return store
            if owner and _was_replaced_by(owner, now):
                return named
            for store, last in known:
                if _was_moved_to(last, now) and not last.fingerprint.find_beside(last.path):
                    return store
        return named if owner is None and named.exists() else None

    def _take_name(self, store: Store | None, name: str, state_dir: str) -> None:
        other = Store.of(name, state_dir)
        if store and other.folder == store.folder:
            return
        if other.exists():
            self._move_away(other, name, state_dir)
        if store:
            _rename(store, name)

    def _move_away(self, store: Store, name: str, state_dir: str) -> None:
        """Name it after its own notebook if that can be found, and otherwise set it aside."""
        if last := _notebook_of(store):
            served = jupyter_server.notebooks().get(last.kernel, [])
            for path in filter(None, [last.fingerprint.find_beside(last.path), *served]):
                if path.isprintable() and not Store.of(path, state_dir).exists():
                    _rename(store, path)
                    return
        stem = f"{name}.old-{time.strftime('%Y-%m-%d')}"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        aside = next(each for each in names if not Store.of(each, state_dir).exists())
        store.rename(aside)
        text = (
            f"Another notebook had this name before. Its sandbox is set aside as {aside}, with all "
            "its files. Open it by that name, or delete it with nb-sandbox prune."
        )
        self._warn(Notice("sandbox_set_aside", text))


def store_of_notebook(path: str, state_dir: str) -> Store | None:
    """Return the store of this very file, though it was renamed since its last kernel ran."""
    now = NotebookFingerprint.of(path)
    found = (
        store for store, last in _of_notebooks(state_dir) if last.fingerprint.is_same_file(now)
    )
    return next(found, None)


def _notebook_of(store: Store) -> NotebookRecord | None:
    """A sandbox with none that can be read belongs to whichever notebook has its name."""
    try:
        return store.read(NotebookRecord)
    except (SandboxError, OSError):
        return None


def _of_notebooks(state_dir: str) -> Iterator[tuple[Store, NotebookRecord]]:
    for store in Store.all(state_dir):
        if record := _notebook_of(store):
            yield store, record


def _rename(store: Store, path: str) -> None:
    store.rename(path)
    with contextlib.suppress(OSError):
        if last := _notebook_of(store):
            store.write(replace(last, path=path))


def _has_left(last: NotebookRecord) -> bool:
    """A file that is still at its old path has only got a second name, by a link."""
    return not last.fingerprint.is_same_file(NotebookFingerprint.of(last.path))


def _same_kernel(last: NotebookRecord, now: NotebookRecord) -> bool:
    return bool(now.kernel) and last.kernel == now.kernel


def _was_replaced_by(last: NotebookRecord, now: NotebookRecord) -> bool:
    """Whether an editor or git has written the same notebook anew, at the same path."""
    alike = _same_kernel(last, now) or last.fingerprint.resembles(now.fingerprint)
    return alike and not last.fingerprint.find_beside(last.path)


def _was_moved_to(last: NotebookRecord, now: NotebookRecord) -> bool:
    """For another file at another path. Content is not enough: copies of a template share it."""
    before, after = last.fingerprint, now.fingerprint
    untouched = before.modified == after.modified and before.resembles(after)
    if not (_same_kernel(last, now) or untouched):
        return False
    there = NotebookFingerprint.of(last.path)
    return not (before.is_same_file(there) or before.resembles(there))
