"""Finding the objects of a kind, wherever a cell has put them."""

from __future__ import annotations

import gc
import sys
from typing import Any


class Heap:
    """The objects that exist, kept alive until ``forget``. Looking runs none of their code."""

    def __init__(self) -> None:
        self._objects: list[Any] = []
        self._types: set[type] = set()

    def forget(self) -> None:
        self._objects.clear()
        self._types.clear()

    def _find(self) -> None:
        if not self._objects:
            # The collector doesn't list what it has frozen, which the cells' namespace is.
            self._objects = [
                *gc.get_objects(),
                getattr(sys.modules.get("__main__"), "__dict__", {}),
            ]
            self._types = set(map(type, self._objects))

    def add_untracked(self) -> None:
        """The collector leaves out objects that can't be in a cycle, such as some ``mmap``s."""
        self._find()
        seen: set[int] = set()
        layer = self._objects
        while layer:
            found = {id(each): each for each in gc.get_referents(*layer) if not gc.is_tracked(each)}
            layer = [each for key, each in found.items() if key not in seen]
            seen.update(found)
            self._objects += layer
        self._types = set(map(type, self._objects))

    def instances(self, module: str, name: str) -> list[Any]:
        """There are none if the module was never imported."""
        base = getattr(sys.modules.get(module), name, None)
        if not isinstance(base, type):
            return []
        self._find()
        kinds = {kind for kind in self._types if type.__subclasscheck__(base, kind)}
        return [each for each in self._objects if type(each) in kinds] if kinds else []


def thread_locals() -> list[Any]:
    """Every thread's local values. A fork frees those of other threads unless they are held."""
    heap = Heap()
    tables = gc.get_referents(*heap.instances("_thread", "_local"))
    heap.forget()
    return gc.get_referents(*tables)
