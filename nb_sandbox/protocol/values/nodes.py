"""What the encoder, the decoder and the families share: nodes, errors and the budget."""

from __future__ import annotations

import sys
from collections import Counter
from typing import Any, Callable, Sequence, TypeVar

# A node starts with one of these tags and a number: its value, size or count.
NONE, BOOL, INT, BIG_INT, FLOAT, STR, BYTES, BYTEARRAY, RAW = range(9)
LIST, TUPLE, SET, FROZENSET, DICT, RECORD, PICKLES, PICKLED, COLUMNS = range(9, 18)
# The kind of a record whose one part stands in for a value where there is no pickler.
NEAREST = "python.nearest"
# The kind of a record that names an object of the sandbox's. Only the sandbox can build one.
REFERENCE = "python.reference"
MAX_DEPTH = 100
NoneType = type(None)

Builder = TypeVar("Builder", bound=Callable[..., Any])
BUILDERS: dict[str, tuple[Callable[..., Any], tuple[Any, ...]]] = {}

FEW_KEYS = 8
_SPARE_COMPARISONS = 2_000_000
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))
_LATIN_1_BYTES = bytes(range(0xC4))
_TWO_BYTE_LEADS = bytes(range(0xC4, 0xF0))


class Unsendable(Exception):
    """The value can't cross, or can't be rebuilt here. The message follows "Can't get 'x': "."""


class Malformed(Exception):
    """The bytes are not a valid value. The message never quotes them."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Malformed(problem)


class Record:
    """A value described by the arguments of the builder that is registered for `kind`."""

    def __init__(self, kind: str, *parts: object) -> None:
        self.kind = kind
        self.parts = parts


class Items:
    """A part that arrives as a list. `step` spells an item's place in the user's own terms."""

    def __init__(self, items: Sequence[Any], step: Callable[[int], str] = lambda _: "") -> None:
        self.items = items
        self.step = step


class Raw:
    """A part that is sent without a copy, and arrives as a writable, aligned memoryview."""

    def __init__(self, buffer: Any) -> None:
        view = memoryview(buffer)
        self.view = view.cast("B") if view.nbytes else memoryview(b"")


class Refusal(Exception):
    """A value has no safe description. The encoder adds where it is, or pickles it instead."""

    def __init__(self, what: str, advice: str) -> None:
        super().__init__(what, advice)
        self.what = what
        self.advice = advice
        self.place = ""


class Tangled(Refusal):
    """The fault is in the value's shape, so pickling one part of it would not help."""

    @classmethod
    def too_deep(cls) -> Tangled:
        return cls(f"nested more than {MAX_DEPTH} deep", "Flatten it")


def builds(kind: str, *part_types: Any) -> Callable[[Builder], Builder]:
    """Register `builder(budget, *parts)`, to be called only with parts of these types.

    The parts are hostile. A builder charges the budget before it allocates more than they take,
    and passes no unchecked part to a library: a `range` costs nothing until something iterates it.
    """

    def register(builder: Builder) -> Builder:
        BUILDERS[kind] = (builder, part_types)
        return builder

    return register


def all_are(items: Any, *types: Any) -> bool:
    return all(isinstance(item, types) for item in items)


class Budget:
    """What one decoded value may cost in memory and in key comparisons."""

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
