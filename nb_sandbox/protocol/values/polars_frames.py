"""Polars frames and series. They cross as Arrow arrays, for pyarrow to validate."""

from __future__ import annotations

from typing import Any

import polars as pl

from .nodes import Budget, Items, Malformed, Record, Refusal, Unsendable, all_are, builds, require

_PLAIN = (
    *(f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)),
    *("Float16", "Float32", "Float64", "Boolean", "String", "Binary", "Date", "Time", "Null"),
    "Categorical",
)


def describe(value: Any) -> Record | None:
    if type(value) is pl.DataFrame:
        names = value.columns
        return Record("polars.frame", Items(value.get_columns(), lambda at: f"[{names[at]!r}]"))
    if type(value) is pl.LazyFrame:
        raise Refusal("a Polars LazyFrame", "Call .collect() first")
    if isinstance(value, pl.DataType):
        return Record("polars.dtype", pl.Series(dtype=value))
    if type(value) is pl.Schema:
        return Record("polars.schema", pl.DataFrame(schema=value))
    if type(value) is not pl.Series:
        return None
    spelling = _spell(value.dtype)
    try:
        array = value.alias("").cast(_dtype(spelling, as_text=True)).to_arrow()
    except ImportError:
        raise Refusal("Polars data, which crosses as Arrow", "Install pyarrow") from None
    return Record("polars.series", value.name, spelling, array)


def _spell(dtype: Any) -> tuple[Any, ...]:
    name = dtype.base_type().__name__
    if name in _PLAIN:
        return (name,)
    if name == "Datetime":
        return name, dtype.time_unit, dtype.time_zone
    if name == "Duration":
        return name, dtype.time_unit
    if name == "Decimal":
        return name, dtype.precision, dtype.scale
    if name == "Enum":
        return name, dtype.categories.to_list()
    if name == "List":
        return name, _spell(dtype.inner)
    if name == "Array":
        return name, _spell(dtype.inner), dtype.size
    if name == "Struct":
        if any("\0" in field.name for field in dtype.fields):
            raise Refusal("a Polars struct with a NUL in a field's name", "Rename the field")
        return name, {field.name: _spell(field.dtype) for field in dtype.fields}
    raise Refusal(f"of the Polars dtype {name}", "Convert it with .cast(...)")


def _dtype(spelling: Any, as_text: bool) -> Any:
    """`as_text` puts strings in the place of categories, whose Arrow form varies by version."""
    require(type(spelling) is tuple and type(spelling[0]) is str, "a Polars dtype is not valid")
    name, *arguments = spelling
    if as_text and name in ("Categorical", "Enum"):
        return pl.String()
    if name == "List":
        return pl.List(_dtype(arguments[0], as_text))
    if name == "Array":
        require(type(arguments[1]) is int, "a Polars array's size is not valid")
        return pl.Array(_dtype(arguments[0], as_text), arguments[1])
    if name == "Struct":
        require(type(arguments[0]) is dict and all_are(arguments[0], str), "bad Polars fields")
        require("\0" not in "".join(arguments[0]), "a Polars field's name has a NUL")
        return pl.Struct({key: _dtype(field, as_text) for key, field in arguments[0].items()})
    if name == "Enum":
        require(type(arguments[0]) is list and all_are(arguments[0], str), "bad Polars categories")
        return pl.Enum(arguments[0])
    known = name in ("Datetime", "Duration", "Decimal") or (name in _PLAIN and not arguments)
    require(known and all_are(arguments, str, int, type(None)), "a Polars dtype is not valid")
    require("\0" not in "".join(map(str, arguments)), "a Polars dtype is not valid")
    return getattr(pl, name)(*arguments)


@builds("polars.series", str, tuple, object)
def _series(budget: Budget, name: str, spelling: tuple[Any, ...], array: Any) -> Any:
    try:
        import pyarrow as pa
    except ImportError:
        raise Unsendable("Polars data crosses as Arrow. Install pyarrow on both sides") from None
    require(isinstance(array, pa.Array), "a Polars series holds no array")
    try:
        # Polars is given only the Arrow type that it would have made itself.
        expected = pl.Series([], dtype=_dtype(spelling, as_text=True)).to_arrow().type
        require(array.type == expected, "a Polars series doesn't fit its dtype")
        budget.charge(_growth(array))
        text = pl.Series(array.view(expected))
        series = text.cast(_dtype(spelling, as_text=False))
        # Polars 1.8 casts the strings in a list to null categories, and says nothing.
        nested_categories = expected.num_fields and series.dtype != text.dtype
        if nested_categories and not series.cast(text.dtype).equals(text):
            raise Unsendable("the receiving side's Polars loses nested categories. Upgrade it")
        return series.alias(name)
    except pl.exceptions.PanicException as error:  # It is not an Exception.
        raise Malformed("Polars can't read a series") from error


def _growth(array: Any) -> int:
    """The bytes that Polars adds to an array: a view for each string."""
    kind = array.type
    if not kind.num_fields:
        return 16 * len(array) if kind.num_buffers == 3 else 0
    if hasattr(array, "values"):
        return _growth(array.values)
    return sum(_growth(array.field(at)) for at in range(kind.num_fields))


@builds("polars.dtype", pl.Series)
def _dtype_of(budget: Budget, series: Any) -> Any:
    return series.dtype


@builds("polars.schema", pl.DataFrame)
def _schema_of(budget: Budget, frame: Any) -> Any:
    return frame.schema


@builds("polars.frame", list)
def _frame(budget: Budget, columns: list[Any]) -> Any:
    require(all_are(columns, pl.Series), "a Polars frame's column is not a series")
    require(len({len(column) for column in columns}) <= 1, "columns are ragged")
    names = [column.name for column in columns]
    require(len(set(names)) == len(names), "Polars columns share a name")
    return pl.DataFrame(dict(zip(names, columns)))
