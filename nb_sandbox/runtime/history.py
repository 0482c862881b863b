"""``History``: a sandbox's latest calls, in brief. A named one's are in its record."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque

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
        self.open(store)

    def open(self, store: Store | None) -> None:
        with self._lock:
            self._store = store
            self._entries: deque[CallRecord] | None = None

    def add(self, kind: CallKind, command: str, result: Result) -> None:
        """``command`` has been masked."""
        with self._lock:
            entries = self._loaded()
            number = entries[-1].number + 1 if entries else 1
            outcome = result.status, result.returncode, result.elapsed
            entries.append(CallRecord(number, kind, command[:MAX_COMMAND], *outcome, time.time()))
            try:
                if self._store and number % MAX_ENTRIES:
                    self._store.append_call(entries[-1])
                elif self._store:
                    self._store.replace_calls(entries)
            except OSError as error:
                logging.getLogger("nb_sandbox").info("Could not record a call: %s", error)
        self._events.publish("history")

    def entries(self) -> list[CallRecord]:
        with self._lock:
            return list(self._loaded())

    def _loaded(self) -> deque[CallRecord]:
        if self._entries is None:
            self._entries = deque(self._store.calls() if self._store else (), MAX_ENTRIES)
        return self._entries
