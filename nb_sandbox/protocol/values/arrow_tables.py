"""Arrow tables, arrays and types. An array crosses buffer by buffer.

Arrow's IPC format is not used, so a stream has no way to ask for decompression, to point two
columns at the same bytes or to call an extension's deserialiser: each buffer is read and charged
by itself. A slice is trimmed, so the rows around it stay where they are.
"""

from __future__ import annotations

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .nodes import (
    Budget,
    Items,
    NoneType,
    Raw,
    Record,
    Refusal,
    Unsendable,
    all_are,
    builds,
    require,
)
from .standard import is_zone_name

# Views can all point at the same bytes, so they travel as plain strings.
_UNVIEWED = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}

_PLAIN = (
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("null", "bool_", "float16", "float32", "float64", "date32", "date64"),
    *("string", "large_string", "string_view", "binary", "large_binary", "binary_view"),
    *("month_day_nano_interval", "uuid", "json_", "bool8"),
)
_PLAIN_NAMES = {str(getattr(pa, name)()): name for name in _PLAIN if hasattr(pa, name)}
# The only functions of pyarrow that a stream can name, with the types of their arguments.
_FACTORIES: dict[str, tuple[Any, ...]] = {
    **dict.fromkeys(_PLAIN, ()),
    **dict.fromkeys(("time32", "time64", "duration"), (str,)),
    **dict.fromkeys(("decimal32", "decimal64", "decimal128", "decimal256"), (int, int)),
    "timestamp": (str, (str, NoneType)),
    "binary": (int,),
    "list_": (pa.Field, int),
    "large_list": (pa.Field,),
    "map_": (pa.Field, pa.Field, bool),
    "struct": (list,),
    "dictionary": (pa.DataType, pa.DataType, bool),
}
_OFFSET = re.compile(r"[+-]\d\d:?\d\d", re.ASCII)
_MAX_SCALE = 1000


def describe(value: Any) -> Record | None:
    if isinstance(value, (pa.Table, pa.RecordBatch)):
        names = value.schema.names
        columns = Items(value.columns, lambda at: f"[{names[at]!r}]")
        batch = isinstance(value, pa.RecordBatch)
        return Record("pyarrow.table", columns, value.schema, value.num_rows, batch)
    if not isinstance(value, (pa.Array, pa.ChunkedArray, pa.Scalar)):
        return _describe_type(value)
    _check_supported(value.type)
    if isinstance(value, pa.Array):
        return _describe_array(value)
    if isinstance(value, pa.Scalar):
        return Record("pyarrow.scalar", pa.repeat(value, 1))
    return Record("pyarrow.chunked", value.type, Items(value.chunks))


@builds("pyarrow.scalar", pa.Array)
def _scalar(budget: Budget, array: Any) -> Any:
    return array[0]


@builds("pyarrow.chunked", pa.DataType, list)
def _chunked(budget: Budget, kind: Any, chunks: list[Any]) -> Any:
    fits = all_are(chunks, pa.Array) and all(chunk.type == kind for chunk in chunks)
    require(fits, "a chunk has the wrong type")
    return pa.chunked_array(chunks, kind)


@builds("pyarrow.table", list, pa.Schema, int, bool)
def _table(budget: Budget, columns: list[Any], schema: Any, rows: int, batch: bool) -> Any:
    require(all_are(columns, pa.Array if batch else pa.ChunkedArray), "a column is not an array")
    require([column.type for column in columns] == schema.types, "columns don't fit their schema")
    require(rows >= 0 and all(len(column) == rows for column in columns), "columns are ragged")
    cls = pa.RecordBatch if batch else pa.Table
    if columns:
        return cls.from_arrays(columns, schema=schema)
    budget.charge(rows)
    nulls = pa.Array.from_buffers(pa.null(), rows, [None])
    return cls.from_arrays([nulls], ["_"], metadata=schema.metadata).select([])


def _offset_width(kind: Any) -> int:
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        return 4
    if pa.types.is_list(kind) or pa.types.is_map(kind):
        return 4
    large = pa.types.is_large_string(kind) or pa.types.is_large_binary(kind)
    return 8 if large or pa.types.is_large_list(kind) else 0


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


def _describe_array(array: Any) -> Record:
    kind = array.type
    if _stand_in(kind) is not None:
        plain = array.storage if hasattr(array, "storage") else _recast(array, _stand_in(kind))
        return Record("pyarrow.stand_in", kind, _describe_array(plain))
    if pa.types.is_dictionary(kind):
        return Record(
            "pyarrow.dictionary",
            _describe_array(array.indices),
            _describe_array(array.dictionary),
            kind.ordered,
        )
    buffers, children = layout(array)
    described = [_describe_array(child) for child in children]
    return Record("pyarrow.array", kind, len(array), Items(buffers), Items(described))


def layout(array: Any) -> tuple[list[Raw | None], list[Any]]:
    """The array's own buffers and its children, cut to its rows."""
    kind, start, length = array.type, array.offset, len(array)
    if pa.types.is_null(kind):
        return [None], []
    validity = _bits(array.is_valid()) if array.null_count else None
    if pa.types.is_struct(kind):
        return [validity], [array.field(at) for at in range(kind.num_fields)]
    if pa.types.is_fixed_size_list(kind):
        return [validity], [array.values.slice(start * kind.list_size, length * kind.list_size)]
    if pa.types.is_boolean(kind):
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
    special = _stand_in(kind) is not None or pa.types.is_dictionary(kind)
    require(not special and 0 <= length < 1 << 56, "an Arrow array's type or length is not valid")
    require(len(buffers) == kind.num_buffers, "an Arrow array has the wrong number of buffers")
    valid = all_are(buffers[:1], memoryview, NoneType) and all_are(buffers[1:], memoryview)
    require(valid, "an Arrow buffer is missing")
    require(len(children) == kind.num_fields, "an Arrow array has the wrong number of children")
    for at, child in enumerate(children):
        fits = isinstance(child, pa.Array) and child.type == kind.field(at).type
        require(fits, "an Arrow array's child has the wrong type")
        require(
            len(child) == length or not pa.types.is_struct(kind), "a struct's fields are ragged"
        )
    if buffers[0] is not None:
        require(len(buffers[0]) * 8 >= length, "an Arrow array's validity is too short")
        require(not pa.types.is_null(kind), "a null array has a buffer")
    if pa.types.is_map(kind):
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
    require(pa.types.is_integer(indices.type), "a dictionary's indices are not integers")
    array = pa.DictionaryArray.from_arrays(indices, values, ordered=ordered)
    array.validate(full=True)
    return array


def _describe_type(value: Any) -> Record | None:
    if isinstance(value, pa.DataType):
        name, *arguments = _factory_call(value)
        return Record("pyarrow.type", name, Items(arguments))
    if isinstance(value, pa.Field):
        return Record("pyarrow.field", value.name, value.type, value.nullable, value.metadata)
    if isinstance(value, pa.Schema):
        return Record("pyarrow.schema", Items(list(value)), value.metadata)
    return None


def _is_valid_zone(zone: str | None) -> bool:
    return zone is None or is_zone_name(zone) or bool(_OFFSET.fullmatch(zone))


def _factory_call(kind: Any) -> tuple[Any, ...]:
    if pa.types.is_binary(kind) or (
        pa.types.is_fixed_size_binary(kind) and not pa.types.is_decimal(kind)
    ):
        return "binary", -1 if pa.types.is_binary(kind) else kind.byte_width
    if not kind.num_fields and str(kind) in _PLAIN_NAMES:
        return (_PLAIN_NAMES[str(kind)],)
    if pa.types.is_timestamp(kind) and _is_valid_zone(kind.tz):
        return "timestamp", kind.unit, kind.tz
    if pa.types.is_time(kind):
        return f"time{kind.bit_width}", kind.unit
    if pa.types.is_duration(kind):
        return "duration", kind.unit
    if pa.types.is_decimal(kind):
        return f"decimal{kind.bit_width}", kind.precision, kind.scale
    if pa.types.is_map(kind):
        return "map_", kind.key_field, kind.item_field, kind.keys_sorted
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return "list_", kind.value_field, getattr(kind, "list_size", -1)
    if pa.types.is_large_list(kind):
        return "large_list", kind.value_field
    if pa.types.is_struct(kind):
        return "struct", Items(list(kind))
    if pa.types.is_dictionary(kind):
        return "dictionary", kind.index_type, kind.value_type, kind.ordered
    advice = "Cast it to a list, struct, string or number type"
    raise Refusal(f"of the Arrow type {kind}, which can't leave a sandbox", advice)


def _check_supported(kind: Any) -> None:
    """Refuse a type of which any part can't cross."""
    for argument in _factory_call(kind)[1:]:
        for part in argument.items if isinstance(argument, Items) else [argument]:
            if isinstance(part, (pa.Field, pa.DataType)):
                _check_supported(getattr(part, "type", part))


def _metadata(metadata: dict[Any, Any] | None) -> dict[bytes, bytes] | None:
    if metadata is None:
        return None
    require(all_are(metadata, bytes) and all_are(metadata.values(), bytes), "bad Arrow metadata")
    # Once saved and read back, these keys would choose a deserialiser and feed it.
    return {key: data for key, data in metadata.items() if not key.startswith(b"ARROW:extension:")}


@builds("pyarrow.type", str, list)
def _type(budget: Budget, name: str, arguments: list[Any]) -> Any:
    expected = _FACTORIES[name]
    fits = len(arguments) == len(expected) and all(map(isinstance, arguments, expected))
    require(fits, "an Arrow type has the wrong arguments")
    if name == "struct":
        require(all_are(arguments[0], pa.Field), "a struct's field is not valid")
    elif name == "timestamp":
        require(_is_valid_zone(arguments[1]), "a time zone's name is not valid")
    elif name in ("binary", "list_"):
        require(-1 <= arguments[-1] < 1 << 28, "an Arrow type's width is not valid")
    elif name.startswith("decimal"):
        require(abs(arguments[1]) <= _MAX_SCALE, "a decimal's scale is not valid")
    if not hasattr(pa, name):
        raise Unsendable(f"the receiving side's pyarrow has no {name} type. Upgrade it")
    return getattr(pa, name)(*arguments)


@builds("pyarrow.field", str, pa.DataType, bool, (dict, NoneType))
def _field(budget: Budget, name: str, kind: Any, nullable: bool, metadata: Any) -> Any:
    return pa.field(name, kind, nullable, _metadata(metadata))


@builds("pyarrow.schema", list, (dict, NoneType))
def _schema(budget: Budget, fields: list[Any], metadata: Any) -> Any:
    require(all_are(fields, pa.Field), "a schema's field is not valid")
    return pa.schema(fields, _metadata(metadata))
