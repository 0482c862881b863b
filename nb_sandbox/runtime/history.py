"""``History``: a sandbox's latest calls, in brief. A named one's are in its record."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Collection
from dataclasses import replace

from ..results import Result
from ..storage.record import CallKind, CallRecord
from ..storage.store import Store
from ..system.events import Events

MAX_ENTRIES = 100
MAX_COMMAND = 2000


class History:
    """Any thread may use it. With no store, nothing is written."""

    def __init__(self, events: Events, store: Store | None) -> None:
        self._events, self._lock = events, threading.Lock()
        self._cells: deque[tuple[int, CallRecord]] = deque(maxlen=MAX_ENTRIES)
        """The entries of this process's cells, each with the number that undo knows it by."""
        self.open(store)

    def open(self, store: Store | None) -> None:
        with self._lock:
            self._store = store
            self._entries: deque[CallRecord] | None = None

    def add(
        self, kind: CallKind, command: str, result: Result, cells: Collection[int] = ()
    ) -> None:
        """``command`` has been masked."""
        with self._lock:
            entries = self._loaded()
            number = entries[-1].number + 1 if entries else 1
            outcome = result.status, result.returncode, result.elapsed
            entries.append(CallRecord(number, kind, command[:MAX_COMMAND], *outcome, time.time()))
            self._cells.extend((cell, entries[-1]) for cell in cells)
            self._write(only_last=bool(number % MAX_ENTRIES))
        self._events.publish("history")

    def mark_undone(self, cells: Collection[int]) -> None:
        with self._lock:
            undone = [entry for cell, entry in self._cells if cell in cells]
            marked = (replace(e, status="undone") if e in undone else e for e in self._loaded())
            self._entries = deque(marked, MAX_ENTRIES)
            self._write(only_last=False)
        self._events.publish("history")

    def entries(self) -> list[CallRecord]:
        with self._lock:
            return list(self._loaded())

    def _write(self, only_last: bool) -> None:
        try:
            if self._store and only_last:
                self._store.append_call(self._loaded()[-1])
            elif self._store:
                self._store.replace_calls(self._loaded())
        except OSError as error:
            logging.getLogger("nb_sandbox").info("Could not record a call: %s", error)

    def _loaded(self) -> deque[CallRecord]:
        if self._entries is None:
            self._entries = deque(self._store.calls() if self._store else (), MAX_ENTRIES)
        return self._entries
