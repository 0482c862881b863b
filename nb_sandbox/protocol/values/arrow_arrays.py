"""Arrow arrays, buffer by buffer.

Arrow's IPC format is not used, so a stream has no way to ask for decompression, to point two
columns at the same bytes or to call an extension's deserialiser: each buffer is read and charged
by itself. A slice is trimmed, so the rows around it stay where they are.
"""

from __future__ import annotations

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .budget import Budget
from .errors import require
from .nodes import Items, NoneType, Raw, Record, all_are, builds

_types = pa.types
# Views can all point at the same bytes, so they travel as plain strings.
_UNVIEWED = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


def _offset_width(kind: Any) -> int:
    if _types.is_string(kind) or _types.is_binary(kind):
        return 4
    if _types.is_list(kind) or _types.is_map(kind):
        return 4
    large = _types.is_large_string(kind) or _types.is_large_binary(kind)
    return 8 if large or _types.is_large_list(kind) else 0


def _stand_in(kind: Any) -> Any:
    """The type that travels in the place of `kind`, if any."""
    if isinstance(kind, pa.BaseExtensionType):
        return kind.storage_type
    return _UNVIEWED.get(str(kind)) if type(kind) is pa.DataType else None


def _recast(array: Any, kind: Any, budget: Budget | None = None) -> Any:
    """To a view type or from one, which pyarrow can't cast before version 18."""
    try:
        return array.cast(kind)
    except pa.ArrowNotImplementedError:
        if budget is not None:
            budget.charge(88 * len(array) + 5 * array.nbytes)
        return pa.array(array.to_pylist(), kind)


def _is_run_end(kind: Any) -> bool:
    return type(kind).__name__ == "RunEndEncodedType"


def describe(array: Any) -> Record:
    kind = array.type
    if _stand_in(kind) is not None:
        plain = array.storage if hasattr(array, "storage") else _recast(array, _stand_in(kind))
        return Record("pyarrow.stand_in", kind, describe(plain))
    if _types.is_dictionary(kind):
        return Record(
            "pyarrow.dictionary", describe(array.indices), describe(array.dictionary), kind.ordered
        )
    if _is_run_end(kind):
        array = pa.concat_arrays([array]) if len(array) else pa.array([], kind)
        return Record("pyarrow.runs", describe(array.run_ends), describe(array.values))
    buffers, children = layout(array)
    described = [describe(child) for child in children]
    return Record("pyarrow.array", kind, len(array), Items(buffers), Items(described))


def layout(array: Any) -> tuple[list[Raw | None], list[Any]]:
    """The array's own buffers and its children, cut to its rows."""
    kind, start, length = array.type, array.offset, len(array)
    if _types.is_null(kind):
        return [None], []
    validity = _bits(array.is_valid()) if array.null_count else None
    if _types.is_struct(kind):
        return [validity], [array.field(at) for at in range(kind.num_fields)]
    if _types.is_fixed_size_list(kind):
        return [validity], [array.values.slice(start * kind.list_size, length * kind.list_size)]
    if _types.is_boolean(kind):
        return [validity, _bits(array)], []
    buffers = array.buffers()
    width = _offset_width(kind)
    if not width:
        size = kind.bit_width // 8
        return [validity, _cut(buffers[1], start * size, length * size)], []
    offsets, first, last = Raw(bytes(width)), 0, 0
    if length:
        integer = pa.int32() if width == 4 else pa.int64()
        ends = pa.Array.from_buffers(integer, length + 1, [None, buffers[1]], offset=start)
        first, last = ends[0].as_py(), ends[-1].as_py()
        if first:
            ends = pc.subtract(ends, ends[0])
        offsets = _cut(ends.buffers()[1], ends.offset * width, (length + 1) * width)
    if kind.num_fields:
        return [validity, offsets], [array.values.slice(first, last - first)]
    return [validity, offsets, _cut(buffers[2], first, last - first)], []


def _cut(buffer: Any, start: int, size: int) -> Raw:
    return Raw(buffer.slice(start, size) if size else b"")


def _bits(flags: Any) -> Raw:
    return _cut(pa.concat_arrays([flags]).buffers()[1], 0, (len(flags) + 7) // 8)


@builds("pyarrow.array", pa.DataType, int, list, list)
def build(budget: Budget, kind: Any, length: int, buffers: list[Any], children: list[Any]) -> Any:
    # Arrow aborts the process on some wrong layouts before it can be asked to validate them.
    special = _stand_in(kind) is not None or _types.is_dictionary(kind) or _is_run_end(kind)
    require(not special and 0 <= length < 1 << 56, "an Arrow array's type or length is not valid")
    require(len(buffers) == kind.num_buffers, "an Arrow array has the wrong number of buffers")
    valid = all_are(buffers[:1], memoryview, NoneType) and all_are(buffers[1:], memoryview)
    require(valid, "an Arrow buffer is missing")
    require(len(children) == kind.num_fields, "an Arrow array has the wrong number of children")
    for at, child in enumerate(children):
        fits = isinstance(child, pa.Array) and child.type == kind.field(at).type
        require(fits, "an Arrow array's child has the wrong type")
        require(len(child) == length or not _types.is_struct(kind), "a struct's fields are ragged")
    if buffers[0] is not None:
        require(len(buffers[0]) * 8 >= length, "an Arrow array's validity is too short")
        require(not _types.is_null(kind), "a null array has a buffer")
    if _types.is_map(kind):
        entries = children[0]
        require(not entries.null_count and not entries.field(0).null_count, "a map has null keys")
    if not any(buffers[1:]) and not any(len(child) for child in children):
        budget.charge(length)  # Its rows take no memory until something touches them.
    wrapped = [None if buffer is None else pa.py_buffer(buffer) for buffer in buffers]
    array = pa.Array.from_buffers(kind, length, wrapped, children=children or None)
    array.validate(full=True)
    return array


@builds("pyarrow.stand_in", pa.DataType, pa.Array)
def _restore(budget: Budget, kind: Any, plain: Any) -> Any:
    stand_in = _stand_in(kind)
    require(stand_in is not None and plain.type == stand_in, "an Arrow array has the wrong type")
    if isinstance(kind, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(kind, plain)
    budget.charge(16 * len(plain))
    return _recast(plain, kind, budget)


@builds("pyarrow.dictionary", pa.Array, pa.Array, bool)
def _dictionary(budget: Budget, indices: Any, values: Any, ordered: bool) -> Any:
    require(_types.is_integer(indices.type), "a dictionary's indices are not integers")
    array = pa.DictionaryArray.from_arrays(indices, values, ordered=ordered)
    array.validate(full=True)
    return array


@builds("pyarrow.runs", pa.Array, pa.Array)
def _runs(budget: Budget, ends: Any, values: Any) -> Any:
    require(str(ends.type) in ("int16", "int32", "int64"), "run ends are not integers")
    require(len(ends) == len(values) and not ends.null_count, "runs don't fit their values")
    length = ends[-1].as_py() if len(ends) else 0
    require(length >= 0, "a run's end is negative")
    budget.charge(length)
    kind = pa.run_end_encoded(ends.type, values.type)
    array = pa.RunEndEncodedArray.from_buffers(kind, length, [None], 0, 0, [ends, values])
    array.validate(full=True)
    return array
