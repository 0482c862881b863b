"""``Remembered``: where the person's choices for one sandbox are kept."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from pathlib import Path

from ..config.mounts import notebook_path
from ..runtime.lifecycle import Runtime
from ..runtime.naming import open_notebook
from ..storage.record import Grants, NotebookRecord
from ..storage.store import Store, changing_names
from ..system.formats import DamagedFormat, NewerFormat

FOLDER = "chosen"


class Remembered:
    """They are in the sandbox's record, which it gets at its first start.

    Until then they wait in a folder that is named for the notebook's very file, so that they follow
    a rename and no other notebook gets them. With no name, they end with the kernel. Any thread may
    call any method.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime, self._lock = runtime, threading.RLock()
        self._unnamed = Grants()
        self._has_moved_in = False
        self.problem = ""
        """Why the last ``read`` gave nothing."""

    def read(self) -> Grants:
        """What can't be read grants nothing."""
        try:
            grants, self.problem = self._read(), ""
        except (DamagedFormat, NewerFormat, OSError) as error:
            grants, self.problem = Grants(had_folder=True), str(error)
        return grants

    def check_writable(self) -> None:
        with contextlib.suppress(DamagedFormat):
            self._read()

    def edit(self, change: Callable[[Grants], Grants]) -> None:
        """It replaces a damaged record, and leaves a newer release's alone."""

        def changed() -> Grants:
            try:
                return change(self._read())
            except DamagedFormat:
                return change(Grants(had_folder=True))

        with self._lock:
            if self._runtime.name is None:
                self._unnamed = changed()
            else:
                store = self._store()
                store.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Or another kernel of the notebook could write back what this one withdraws.
                with changing_names(self._runtime.policy.state_dir):
                    store.folder.mkdir(mode=0o700, exist_ok=True)
                    store.write(changed())
        self._runtime.events.publish("policy")

    def notebook_was_overwritten(self) -> bool:
        """Whether its file holds another notebook than when the sandbox was last used."""
        with contextlib.suppress(DamagedFormat, NewerFormat, OSError):
            last, notebook = self._runtime.store.read(NotebookRecord), open_notebook()
            if last and last.fingerprint.sources and notebook and (now := notebook.record()):
                return not last.fingerprint.resembles(now.fingerprint)
        return False

    def forget(self) -> None:
        """For a sandbox that was removed, with its record."""
        self._unnamed = Grants()
        self._clear_waiting()

    def _read(self) -> Grants:
        if self._runtime.name is None:
            return self._unnamed
        with self._lock:
            return self._store().read(Grants) or Grants()

    def _store(self) -> Store:
        store, is_running = self._runtime.store, bool(self._runtime.running())
        if is_running and self._has_moved_in:
            return store
        waiting = self._waiting()
        is_waiting = os.path.exists(waiting.folder / Grants.FILE)
        # Not sooner, since a first start that fails deletes the record.
        if is_running and is_waiting:
            os.replace(waiting.folder / Grants.FILE, store.folder / Grants.FILE)
            self._clear_waiting()
        self._has_moved_in = is_running
        return store if is_running or (store.exists() and not is_waiting) else waiting

    def _waiting(self) -> Store:
        return Store(Path(self._runtime.policy.state_dir, FOLDER, self._key))

    def _clear_waiting(self) -> None:
        waiting = self._waiting()
        with contextlib.suppress(FileNotFoundError):
            waiting.clear(Grants)
            waiting.folder.rmdir()

    @functools.cached_property
    def _key(self) -> str:
        name = self._runtime.name
        notebook = open_notebook() if name == str(notebook_path()) else None
        file = record.fingerprint if notebook and (record := notebook.record()) else None
        # An inode is used again, so it counts only with its time of birth, or else with the name.
        known_by = (file.inode, file.born or name) if file else name
        return hashlib.sha256(ascii(known_by).encode()).hexdigest()[:32]
