"""A value to bytes."""

from __future__ import annotations

import reprlib
import sys
from typing import Any, Callable, Iterable, Sequence

from . import families, nodes, runs
from .errors import Unsendable
from .nodes import Items, Raw, Record, Refusal
from .stream import FLOAT_HEAD, Writer

_SEQUENCES: dict[type, int] = {list: nodes.LIST, tuple: nodes.TUPLE}
_SETS: dict[type, int] = {set: nodes.SET, frozenset: nodes.FROZENSET}


class _Tangled(Refusal):
    """The fault is in the value's shape, so pickling one part of it would not help."""


def encode(
    value: object, *, pickler: Callable[[object], bytes] | None = None
) -> list[bytes | memoryview]:
    """The pieces of one self-delimiting stream. They may share memory with `value`.

    What has no safe description goes through `pickler`, or is `Unsendable` without one.
    """
    try:
        return _Encoder().run(value) if pickler is None else _with_pickles(value, pickler)
    except Refusal as refusal:
        subject = f"the value at {refusal.place}" if refusal.place else "it"
        raise Unsendable(f"{subject} is {refusal.what}. {refusal.advice}") from None


def _with_pickles(value: object, pickler: Callable[[object], bytes]) -> list[bytes | memoryview]:
    # One pickle holds every such object, so they keep what they share and a class is sent once.
    objects: list[object] = []
    try:
        body = _Encoder(objects.append).run(value)
    except _Tangled:
        objects = [value]
        writer = Writer()
        writer.head(nodes.PICKLED)
        body = writer.finish()
    if not objects:
        return body
    try:
        pickled = pickler(objects)
    except Exception as error:
        _blame(value, pickler)
        raise _unpicklable(value, error) from error
    writer = Writer()
    writer.head(nodes.PICKLES, sys.version_info[0] * 100 + sys.version_info[1])
    writer.sized(nodes.BYTES, pickled)
    return writer.finish() + body


def _blame(value: object, pickler: Callable[[object], bytes]) -> None:
    """Raise a refusal that names the first part of `value` that can't be pickled."""

    def attempt(part: object) -> None:
        try:
            pickler(part)
        except Exception as error:
            raise _unpicklable(part, error) from error

    try:
        _Encoder(attempt).run(value)
    except _Tangled:
        return


def _unpicklable(value: object, error: Exception) -> Refusal:
    what = f"of type {_type_name(value)}, which can't be pickled ({error})"
    return Refusal(what, "Create it inside the sandbox instead")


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
    def __init__(self, set_aside: Callable[[object], None] | None = None) -> None:
        self._writer = Writer()
        self._set_aside = set_aside
        self._open: set[int] = set()

    def run(self, value: object) -> list[bytes | memoryview]:
        self._write(value)
        return self._writer.finish()

    def _write(self, value: Any) -> None:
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
                raise _Tangled("a container that holds itself", "Remove the cycle")
            if len(self._open) >= nodes.MAX_DEPTH:
                raise _Tangled(f"nested more than {nodes.MAX_DEPTH} deep", "Flatten it")
            self._open.add(id(value))
            self._write_compound(value)
            self._open.remove(id(value))

    def _write_compound(self, value: Any) -> None:
        cls = type(value)
        if cls in _SEQUENCES:
            self._writer.head(_SEQUENCES[cls], len(value))
            self._write_items(value, "[{}]".format)
        elif cls is dict:
            keys = list(value)
            self._writer.head(nodes.DICT, len(keys))
            self._write_items(keys, ".keys()[{}]".format)
            self._write_items(list(value.values()), lambda at: f"[{reprlib.repr(keys[at])}]")
        elif cls in _SETS:
            self._writer.head(_SETS[cls], len(value))
            self._write_items(list(value), lambda _: "{...}")
        elif cls is Items:
            self._writer.head(nodes.LIST, len(value.items))
            self._write_items(value.items, value.step)
        else:
            record = value if cls is Record else self._describe(value)
            if record is None:
                self._writer.head(nodes.PICKLED)
                return
            self._writer.sized(nodes.RECORD, record.kind.encode())
            for part in record.parts:
                self._write(part)

    def _write_items(self, items: Sequence[Any], step: Callable[[int], str]) -> None:
        positions: Iterable[int] = range(len(items))
        if len(items) >= runs.LONG:
            parts, positions = runs.pack(items)
            for part in parts:
                self._write(part)
        for position in positions:
            try:
                self._write(items[position])
            except Refusal as refusal:
                refusal.place = step(position) + refusal.place
                raise

    def _describe(self, value: object) -> Record | None:
        """The record for `value`, or None once it is set aside for the pickle."""
        try:
            record = families.describe(value)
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
