"""Arrow types, fields and schemas."""

from __future__ import annotations

import re
from typing import Any

import pyarrow as pa

from .budget import Budget
from .errors import Unsendable, require
from .nodes import Items, NoneType, Record, Refusal, all_are, builds
from .times import is_zone_name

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
    "run_end_encoded": (pa.DataType, pa.DataType),
}
_OFFSET = re.compile(r"[+-]\d\d:?\d\d", re.ASCII)
_MAX_SCALE = 1000


def describe(value: Any) -> Record | None:
    if isinstance(value, pa.DataType):
        name, *arguments = _factory_call(value)
        return Record("pyarrow.type", name, Items(arguments))
    if isinstance(value, pa.Field):
        return Record("pyarrow.field", value.name, value.type, value.nullable, value.metadata)
    if isinstance(value, pa.Schema):
        return Record("pyarrow.schema", Items(list(value)), value.metadata)
    return None


def is_valid_zone(zone: str | None) -> bool:
    return zone is None or is_zone_name(zone) or bool(_OFFSET.fullmatch(zone))


def _factory_call(kind: Any) -> tuple[Any, ...]:
    types = pa.types
    if types.is_binary(kind) or (types.is_fixed_size_binary(kind) and not types.is_decimal(kind)):
        return "binary", -1 if types.is_binary(kind) else kind.byte_width
    if not kind.num_fields and str(kind) in _PLAIN_NAMES:
        return (_PLAIN_NAMES[str(kind)],)
    if types.is_timestamp(kind) and is_valid_zone(kind.tz):
        return "timestamp", kind.unit, kind.tz
    if types.is_time(kind):
        return f"time{kind.bit_width}", kind.unit
    if types.is_duration(kind):
        return "duration", kind.unit
    if types.is_decimal(kind):
        return f"decimal{kind.bit_width}", kind.precision, kind.scale
    if types.is_map(kind):
        return "map_", kind.key_field, kind.item_field, kind.keys_sorted
    if types.is_list(kind) or types.is_fixed_size_list(kind):
        return "list_", kind.value_field, getattr(kind, "list_size", -1)
    if types.is_large_list(kind):
        return "large_list", kind.value_field
    if types.is_struct(kind):
        return "struct", Items(list(kind))
    if types.is_dictionary(kind):
        return "dictionary", kind.index_type, kind.value_type, kind.ordered
    if str(kind).startswith("run_end_encoded"):
        return "run_end_encoded", kind.run_end_type, kind.value_type
    advice = "Cast it to a list, struct, string or number type"
    raise Refusal(f"of the Arrow type {kind}, which can't leave a sandbox", advice)


def check_supported(kind: Any) -> None:
    """Refuse a type of which any part can't cross."""
    for argument in _factory_call(kind)[1:]:
        for part in argument.items if isinstance(argument, Items) else [argument]:
            if isinstance(part, (pa.Field, pa.DataType)):
                check_supported(getattr(part, "type", part))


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
        require(is_valid_zone(arguments[1]), "a time zone's name is not valid")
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
