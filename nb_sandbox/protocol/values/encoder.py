"""A value to bytes."""

from __future__ import annotations

import reprlib
import sys
from itertools import compress
from operator import not_
from typing import Any, Callable, Optional, Sequence

from . import columns, families, nodes
from .nodes import Items, Raw, Record, Refusal, Tangled, Unsendable
from .stream import FLOAT_HEAD, NodeWriter

_SEQUENCES: dict[type, int] = {list: nodes.LIST, tuple: nodes.TUPLE}
_SETS: dict[type, int] = {set: nodes.SET, frozenset: nodes.FROZENSET}
_SCALARS = frozenset({nodes.NoneType, bool, int, float, str, bytes})

Step = Callable[[int], str]
SetAside = Callable[[object], None]
Refer = Callable[[object], Optional[int]]


def encode(
    value: object, *, pickler: Callable[[object], bytes] | None = None, refer: Refer | None = None
) -> list[bytes | memoryview]:
    """The pieces of one self-delimiting stream. They may share memory with `value`.

    What has no safe description goes through `pickler`, or is `Unsendable` without one.
    `refer` gives the number of the sandbox's own object that a part stands for, or None.
    """
    try:
        return _with_pickles(value, pickler, refer) if pickler else _data(value, refer)
    except Refusal as refusal:
        subject = f"the value at {refusal.place}" if refusal.place else "it"
        raise Unsendable(f"{subject} is {refusal.what}. {refusal.advice}") from None


def _data(value: object, refer: Refer | None) -> list[bytes | memoryview]:
    try:
        return _Encoder(None, refer).run(value)
    except Refusal:
        _Locator(None, refer).run(value)
        raise


def _with_pickles(
    value: object, pickler: Callable[[object], bytes], refer: Refer | None
) -> list[bytes | memoryview]:
    # One pickle holds every such object, so they keep what they share and a class is sent once.
    objects: list[object] = []
    try:
        body = _Encoder(objects.append, refer).run(value)
    except Tangled:
        objects = [value]
        writer = NodeWriter()
        writer.head(nodes.PICKLED)
        body = writer.finish()
    if not objects:
        return body
    try:
        pickled = pickler(objects)
    except Exception as error:
        what = f"of type {_type_name(value)}, which can't be pickled ({error})"
        raise Refusal(what, "Create it inside the sandbox instead") from error
    writer = NodeWriter()
    writer.head(nodes.PICKLES, sys.version_info[0] * 100 + sys.version_info[1])
    writer.sized(nodes.BYTES, pickled)
    return writer.finish() + body


def _type_name(value: object) -> str:
    cls = type(value)
    hidden = cls.__module__ in ("builtins", "__main__")
    return cls.__qualname__ if hidden else f"{cls.__module__}.{cls.__qualname__}"


def _unknown(value: object) -> Refusal:
    bases = (dict, list, tuple, set, str, bytes, int, float)
    base = next((base.__name__ for base in bases if isinstance(value, base)), None)
    if base is None and hasattr(type(value), "__array__"):
        base = "numpy.asarray"
    if base is None and hasattr(type(value), "__next__"):
        base = "list"
    if base is None:
        advice = "Convert it to plain data (a dict, list, string, number, array or DataFrame)"
        advice += ", or save it to a file and download that"
    else:
        advice = f"Convert it with {base}(...)"
    return Refusal(f"of type {_type_name(value)}, which can't leave a sandbox safely", advice)


class _Encoder:
    """It packs items in columns, where their places are lost. `_Locator` finds one again."""

    def __init__(self, set_aside: SetAside | None, refer: Refer | None) -> None:
        self._writer = NodeWriter()
        self._set_aside, self._refer = set_aside, refer
        self._open: set[int] = set()
        self._packed: set[int] = set()

    def run(self, value: object) -> list[bytes | memoryview]:
        self._write(value, 0)
        return self._writer.finish()

    def _write(self, value: Any, depth: int) -> None:
        cls, writer = type(value), self._writer
        if cls is str:
            writer.sized(nodes.STR, value.encode("utf-8", "surrogatepass"))
        elif cls is int:
            if -(1 << 63) <= value < 1 << 63:
                writer.head(nodes.INT, value)
            else:
                size = value.bit_length() // 8 + 1
                writer.sized(nodes.BIG_INT, value.to_bytes(size, "little", signed=True))
        elif cls is float:
            writer.head(nodes.FLOAT, value, FLOAT_HEAD)
        elif value is None:
            writer.head(nodes.NONE)
        elif cls is bool:
            writer.head(nodes.BOOL, value)
        elif cls is bytes:
            writer.sized(nodes.BYTES, value)
        elif cls is bytearray:
            writer.sized(nodes.BYTEARRAY, memoryview(value))
        elif cls is memoryview:
            writer.sized(nodes.BYTES, value.tobytes())
        elif cls is Raw:
            writer.sized(nodes.RAW, value.view)
        else:
            if id(value) in self._open:
                raise Tangled("a container that holds itself", "Remove the cycle")
            if depth >= nodes.MAX_DEPTH:
                raise Tangled.too_deep()
            self._open.add(id(value))
            self._write_compound(value, depth + 1)
            self._open.remove(id(value))

    def _write_compound(self, value: Any, depth: int) -> None:
        cls = type(value)
        if cls in _SEQUENCES:
            self._writer.head(_SEQUENCES[cls], len(value))
            self._write_items(value, depth, "[{}]".format)
        elif cls is dict:
            keys, items = list(value), list(value.values())
            self._writer.head(nodes.DICT, len(keys))
            self._write_items(keys, depth, ".keys()[{}]".format)
            self._write_items(items, depth, lambda at: f"[{reprlib.repr(keys[at])}]")
        elif cls in _SETS:
            self._writer.head(_SETS[cls], len(value))
            self._write_items(list(value), depth, lambda _: "{...}")
        elif cls is Items:
            self._writer.head(nodes.LIST, len(value.items))
            self._write_items(value.items, depth, value.step)
        else:
            record = value if cls is Record else self._describe(value)
            if record is None:
                self._writer.head(nodes.PICKLED)
                return
            self._writer.sized(nodes.RECORD, record.kind.encode())
            for part in record.parts:
                self._write(part, depth)

    def _write_items(self, items: Sequence[Any], depth: int, step: Step = str) -> None:
        if columns.are_worth_packing(items):
            self._writer.head(nodes.COLUMNS)
            columns.ColumnWriter(self._write, self._write_items, self._packed).pack(items, depth)
        else:
            for item in items:
                self._write(item, depth)

    def _describe(self, value: object) -> Record | None:
        """The record for `value`, or None once it is set aside for the pickle."""
        number = self._refer(value) if self._refer else None
        if number is not None:
            return Record(nodes.REFERENCE, number)
        try:
            record = families.record_of(value)
            if record is None:
                raise _unknown(value)
            if self._set_aside is None or record.kind != nodes.NEAREST:
                return record
        except Refusal:
            if self._set_aside is None:
                raise
        except Exception as error:  # A version of a library that keeps its data in another way.
            if self._set_aside is None:
                what = f"of type {_type_name(value)}, and reading it failed ({error!r})"
                raise Refusal(what, "Convert it to plain data, or save it to a file") from error
        self._set_aside(value)
        return None


class _Locator(_Encoder):
    """Visits one item at a time, to say where a refusal is. What it writes is of no use."""

    def _write_items(self, items: Sequence[Any], depth: int, step: Step = str) -> None:
        suspects = map(not_, map(_SCALARS.__contains__, map(type, items)))
        for position in compress(range(len(items)), suspects):
            try:
                self._write(items[position], depth)
            except Refusal as refusal:
                refusal.place = step(position) + refusal.place
                raise
