"""What one decoded value may cost in memory and in key comparisons."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any, Sequence

from .errors import Unsendable

FEW_KEYS = 8
_SPARE_COMPARISONS = 2_000_000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_LATIN_1_BYTES = bytes(range(0xC4))
_TWO_BYTE_LEADS = bytes(range(0xC4, 0xF0))


class Budget:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._left = limit or 1 << 62
        self._comparisons = _SPARE_COMPARISONS

    def charge(self, size: int) -> None:
        """Call before allocating `size` bytes."""
        self._left -= size
        if self._left >= 0:
            return
        if not self._limit:
            raise MemoryError
        raise Unsendable(
            f"it takes more than {self._limit:,} bytes of memory (the limit). "
            "Raise max_value, or send a part of it"
        )

    def charge_widening(self, utf8: bytes) -> None:
        """Charge what text takes beyond its UTF-8: one emoji makes every character four bytes."""
        if utf8.isascii():
            return
        wide = utf8.translate(None, _LATIN_1_BYTES)
        if wide:
            width = 4 if wide.translate(None, _TWO_BYTE_LEADS) else 2
            characters = len(utf8.translate(None, _CONTINUATION_BYTES))
            self.charge(max(0, characters * width - len(utf8)))

    def charge_safe_tables(self, tables: int, keys: int) -> None:
        """Charge hash tables that can't be flooded: their keys are text, or each has few."""
        self.charge(200 * tables + 64 * keys)

    def charge_table(self, keys: Sequence[Any]) -> None:
        """Charge a hash table. Numbers hash predictably, and equal hashes take quadratic time."""
        self.charge_safe_tables(1, len(keys))
        if len(keys) <= FEW_KEYS or (types := set(map(type, keys))) <= {str, bytes}:
            return
        if types == {int} and max(map(abs, keys)) < sys.hash_info.modulus:
            return  # Each is its own hash.
        if len(keys) - len(set(map(hash, keys))) <= FEW_KEYS:
            return
        sizes = Counter(map(hash, keys)).values()
        self._comparisons -= sum(size * size for size in sizes if size > FEW_KEYS)
        if self._comparisons < 0:
            raise Unsendable("too many of its keys have the same hash. Send them as a list")
