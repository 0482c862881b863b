"""The vocabulary that the encoder, the decoder and the families share."""

from __future__ import annotations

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


Builder = TypeVar("Builder", bound=Callable[..., Any])
BUILDERS: dict[str, tuple[Callable[..., Any], tuple[Any, ...]]] = {}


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
