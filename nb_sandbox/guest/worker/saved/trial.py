"""Unpickles, in the child that saves, to learn of a variable that would not come back."""

from __future__ import annotations

import contextlib
import io
import os
import pickle
import sys
from typing import Any

from . import builders, reason
from .pickler import Context

MAX_PICKLE, MAX_TOTAL = 1 << 20, 16 << 20
_EFFECTS = ("os.", "shutil.", "subprocess.", "socket.", "sqlite3.", "tempfile.", "signal.")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class Trials:
    """A trial that tries to reach outside this process is cut short, and proves nothing."""

    def __init__(self, context: Context) -> None:
        self.pickles: dict[str, bytes] = {}
        self._context, self._room = context, MAX_TOTAL
        self._refused = False
        self._copies: list[object] = []

    def add(self, name: str, data: bytearray | None) -> None:
        if data is not None and len(data) <= self._room:
            self.pickles[name] = bytes(data)
            self._room -= len(data)

    def seal(self, keep: int) -> None:
        """It can't be undone, so it comes after all the pickling."""
        null = os.open(os.devnull, os.O_RDWR)
        for fd in map(int, os.listdir("/proc/self/fd")):
            if fd != keep:
                with contextlib.suppress(OSError):
                    os.dup2(null, fd)
        sys.addaudithook(self._refuse_effects)

    def failure(self, name: str) -> str:
        context, self._refused = self._context, False

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: Any) -> object:
                if not key:
                    return context.namespace
                return builders.ALL[key[0]] if len(key) == 1 else context.shared[key[0]][key[1]]

        try:
            self._copies.append(Unpickler(io.BytesIO(self.pickles[name])).load())
        except MemoryError:
            pass
        except BaseException as error:
            return "" if self._refused else f"it can't be unpickled ({reason(error)})"
        return ""

    def _refuse_effects(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event.startswith(_EFFECTS) or (event == "open" and arguments[2] & _WRITING):
            self._refused = True
            raise PermissionError(event)
