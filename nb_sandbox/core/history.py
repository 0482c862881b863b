"""``History``: a sandbox's latest calls, in brief, for the panel."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import dataclass
from typing import Literal

from ..results import Outcome, Result

Kind = Literal["python", "shell", "exec", "file"]

KEPT = 100
BRIEF = 2000


@dataclass(frozen=True)
class Entry:
    number: int
    kind: Kind
    command: str
    status: Outcome
    returncode: int
    elapsed: float
    ended: float


class History:
    def __init__(self) -> None:
        self._entries: deque[Entry] = deque(maxlen=KEPT)
        self.count = 0

    def add(self, kind: Kind, result: Result) -> None:
        self.count += 1
        self._entries.append(
            Entry(
                self.count,
                kind,
                result.command[:BRIEF],
                result.status,
                result.returncode,
                result.elapsed,
                time.time(),
            )
        )

    def entries(self) -> list[Entry]:
        return list(self._entries)
