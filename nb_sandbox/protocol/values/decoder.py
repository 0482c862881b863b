"""Bytes, which may be hostile, to a value."""

from __future__ import annotations

import sys
from typing import Any, Callable, Iterator

from . import columns, families, nodes
from .nodes import Budget, Malformed, Unsendable, require
from .stream import NodeReader, allocate

_MAX_KIND = 40
_NO_MORE = object()


def decode(
    read_into: Callable[[memoryview], None],
    *,
    limit: int,
    unpickle: Callable[[bytes], object] | None = None,
    pure_paths: bool = False,
) -> object:
    """Read exactly one value that takes at most about `limit` bytes of memory (0: any size).

    With `pure_paths`, a `Path` arrives as a `PurePosixPath`, whose methods touch no file.
    Raises `Malformed`, `Unsendable` or what `read_into` raises, and then leaves the rest unread.
    """
    failures: list[BaseException] = []

    def read(view: memoryview) -> None:
        try:
            read_into(view)
        except BaseException as error:
            failures.append(error)
            raise

    try:
        return _Decoder(NodeReader(read), Budget(limit), unpickle, pure_paths).run()
    except (Malformed, Unsendable):
        raise
    except Exception as error:
        if failures:
            raise
        if isinstance(error, MemoryError):
            raise Unsendable("there is not enough memory for it. Send a part of it") from None
        # A library's own message may quote hostile text at any length.
        raise Malformed(f"its parts don't make a value ({type(error).__name__})") from error
    finally:
        failures.clear()


class _Decoder:
    def __init__(
        self,
        reader: NodeReader,
        budget: Budget,
        unpickle: Callable[[bytes], Any] | None,
        pure_paths: bool,
    ) -> None:
        self._reader = reader
        self._budget = budget
        self._unpickle = unpickle
        self._pure_paths = pure_paths
        self._unpickled: Iterator[object] = iter(())

    def run(self) -> object:
        value = self._read(0)
        self._reader.expect_boundary()
        return value

    def _read(self, depth: int) -> Any:
        tag, number = self._reader.head()
        if tag == nodes.INT:
            self._budget.charge(32)
            return number
        if tag == nodes.FLOAT:
            self._budget.charge(24)
            return self._reader.last_float()
        if tag == nodes.NONE:
            return None
        if tag == nodes.BOOL:
            return bool(number)
        if number < 0:
            raise Malformed("a size is negative")
        if tag <= nodes.RAW:
            return self._read_sized(tag, number)
        if depth >= nodes.MAX_DEPTH:
            raise Malformed("it is nested too deeply")
        if tag <= nodes.DICT:
            return self._read_container(tag, number, depth + 1)
        if tag == nodes.RECORD:
            return self._read_record(number, depth + 1)
        if tag == nodes.PICKLES and depth == 0:
            self._load_pickles(number)
            return self._read(depth)
        require(tag == nodes.PICKLED, "a node is of no known type")
        value = next(self._unpickled, _NO_MORE)
        require(value is not _NO_MORE, "it refers to a pickle that is not there")
        return value

    def _read_sized(self, tag: int, size: int) -> object:
        self._budget.charge(size + (400 if tag == nodes.RAW else 56))
        if tag == nodes.RAW:
            view = allocate(size)
            self._reader.fill(view)
            return view
        if tag == nodes.BYTEARRAY:
            mutable = bytearray(size)
            with memoryview(mutable) as view:
                self._reader.fill(view)
            return mutable
        data = self._reader.payload(size)
        if tag == nodes.STR:
            self._budget.charge_widening(data)
            return data.decode("utf-8", "surrogatepass")
        return data if tag == nodes.BYTES else int.from_bytes(data, "little", signed=True)

    def _read_container(self, tag: int, count: int, depth: int) -> object:
        items = self._read_items(count, depth)
        if tag == nodes.LIST:
            return items
        if tag == nodes.TUPLE:
            return tuple(items)
        self._budget.charge_table(items)
        if tag == nodes.DICT:
            return dict(zip(items, self._read_items(count, depth)))
        return set(items) if tag == nodes.SET else frozenset(items)

    def _read_items(self, count: int, depth: int) -> list[Any]:
        self._budget.charge(80 + 8 * count)
        if count > 1 and self._reader.skip(nodes.COLUMNS):
            return columns.ColumnReader(self._read, self._read_items, self._budget).unpack(
                count, depth
            )
        return [self._read(depth) for _ in range(count)]

    def _read_record(self, size: int, depth: int) -> object:
        require(size <= _MAX_KIND, "a record is of no known kind")
        kind = self._reader.payload(size).decode("latin-1")
        build, part_types, overhead = families.builder_of(kind)
        self._budget.charge(overhead)
        parts = []
        for part_type in part_types:
            parts.append(self._read(depth))
            if not isinstance(parts[-1], part_type):
                raise Malformed(f"a part of a {kind} has the wrong type")
        if self._pure_paths and kind == "python.path":
            parts[-1] = False
        return build(self._budget, *parts)

    def _load_pickles(self, version: int) -> None:
        if self._unpickle is None:
            raise Malformed("it holds a pickle")
        theirs, ours = divmod(version, 100), sys.version_info[:2]
        if theirs != ours:
            raise Unsendable(
                "it holds functions or objects, which need the same Python on both sides, but the "
                "kernel has {}.{} and the sandbox has {}.{}. ".format(*theirs, *ours)
                + "Define them in the sandbox, or use an image with the kernel's Python"
            )
        pickled = self._read(nodes.MAX_DEPTH)
        try:
            self._unpickled = iter(self._unpickle(pickled))
        except ImportError as error:
            raise Unsendable(
                f"it needs a module that the sandbox lacks ({error}). Install or upload it"
            ) from error
        except Exception as error:
            raise Unsendable(
                f"the sandbox can't rebuild it ({type(error).__name__}: {error}). "
                "Create it there instead"
            ) from error
