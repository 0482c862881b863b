"""Finds the objects that one child pickles again after another has saved them.

All children are forks of one worker, so an object has the same address in each.
"""

from __future__ import annotations

import gc
from array import array
from typing import Iterable


def of(objects: Iterable[object]) -> bytes:
    """Nothing can tell a string from its copy."""
    return array("Q", (id(each) for each in objects if type(each) not in (str, bytes))).tobytes()


class Addresses:
    """A set that takes a bit for each, since it is needed when memory is short."""

    def __init__(self, packed: Iterable[bytes]) -> None:
        self._pages: dict[int, int] = {}
        for each in packed:
            for address in memoryview(each).cast("Q"):
                page, bit = _place(address)
                self._pages[page] = self._pages.get(page, 0) | bit

    def has_any(self, objects: list[object]) -> bool:
        if not self._pages or not any(map(self._has, objects)):
            return False
        # What pickling made may lie where the last child's did. All that is older is frozen.
        made = set(map(id, gc.get_objects()))
        return any(id(each) not in made for each in filter(self._has, objects))

    def _has(self, value: object) -> bool:
        page, bit = _place(id(value))
        return bool(self._pages.get(page, 0) & bit)


def _place(address: int) -> tuple[int, int]:
    page, offset = divmod(address, 4096)
    return page, 1 << offset // 8
