"""``History``: a sandbox's latest calls, in brief, for the panel."""

from __future__ import annotations

import itertools
import time
from collections import deque
from dataclasses import dataclass
from typing import Literal

from ..results import Outcome, Result
from ..system.events import Events

Kind = Literal["python", "shell", "exec", "file"]

MAX_ENTRIES = 100
MAX_COMMAND = 2000


@dataclass(frozen=True)
class HistoryEntry:
    number: int
    kind: Kind
    command: str
    status: Outcome
    returncode: int
    elapsed: float
    ended: float


class History:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._entries: deque[HistoryEntry] = deque(maxlen=MAX_ENTRIES)
        self._numbers = itertools.count(1)

    def add(self, kind: Kind, result: Result) -> None:
        self._entries.append(
            HistoryEntry(
                next(self._numbers),
                kind,
                result.command[:MAX_COMMAND],
                result.status,
                result.returncode,
                result.elapsed,
                time.time(),
            )
        )
        self._events.publish("history")

    def entries(self) -> list[HistoryEntry]:
        return list(self._entries)
