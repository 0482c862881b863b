"""``OpenNotebook``: follows this kernel's notebook, whose path Jupyter tells only at the start."""

from __future__ import annotations

import functools
import os
import threading

from ..config.mounts import notebook_path
from ..storage.fingerprint import NotebookFingerprint
from ..storage.record import NotebookRecord
from ..system import jupyter_server
from ..system.processes import after_fork

_QUICK_TO_READ = 2 << 20


class OpenNotebook:
    """Any thread may call any method."""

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
            if now != before and (thorough or (only_saved or 0) <= _QUICK_TO_READ):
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
