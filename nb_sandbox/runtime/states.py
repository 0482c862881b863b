"""The states of a sandbox, and every move between them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Literal

State = Literal["stopped", "held", "starting", "running", "dead"]
"""In all but ``stopped``, this process holds the lock of the sandbox's store. ``held`` has no
container, and ``dead`` has one that ended without being asked to."""

Move = Literal["hold", "launch", "ready", "die", "end", "release"]

MOVES: dict[State, dict[Move, State]] = {
    "stopped": {"hold": "held", "end": "stopped", "release": "stopped"},
    "held": {"launch": "starting", "end": "held", "release": "stopped"},
    # A container that dies as it starts is the starter's to deal with: it may try another engine.
    "starting": {"ready": "running", "die": "starting", "end": "held"},
    "running": {"die": "dead", "end": "held"},
    "dead": {"die": "dead", "end": "held"},
}


class StateMachine:
    """Nothing but ``move`` changes the state. Any thread may read it, or move it.

    ``on_change`` is called with no lock held.
    """

    def __init__(self, on_change: Callable[[], object]) -> None:
        self.state: State = "stopped"
        self._on_change = on_change
        self._lock = threading.Lock()

    def move(self, move: Move, only_if: Callable[[], bool] = lambda: True) -> None:
        """A move that the table lacks is a mistake of ours, and changes nothing."""
        with self._lock:
            before = self.state
            if not only_if():
                return
            if move not in MOVES[before]:
                raise RuntimeError(f"A sandbox that is {before} has no move {move!r}.")
            self.state = after = MOVES[before][move]
        if after != before:
            self._on_change()
