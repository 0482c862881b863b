"""The arrays behind pandas columns and indexes."""

from __future__ import annotations

from datetime import tzinfo
from typing import Any, Callable

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from .nodes import Budget, Items, NoneType, Record, Refusal, all_are, builds, require
from .numpy_arrays import describe_array, is_vector, object_array
from .pandas_scalars import Offset, has_pandas_unit, zone_from, zone_part

Values = (np.ndarray, ExtensionArray)
_arrays = pd.arrays
_MASKED = {
    "b": _arrays.BooleanArray,
    "i": _arrays.IntegerArray,
    "u": _arrays.IntegerArray,
    "f": _arrays.FloatingArray,
}
_NUMPY_WRAPPER = type(pd.array([], dtype=object))
_ARROW_WRAPPER = getattr(_arrays, "ArrowExtensionArray", None)


def plain(values: Any) -> Any:
    """The NumPy array that says all there is to say about `values`, else `values`."""
    naive = type(values) is _arrays.DatetimeArray and values.tz is None
    if naive or type(values) in (_arrays.TimedeltaArray, _NUMPY_WRAPPER):
        values = np.asarray(values)
    if isinstance(values, np.ndarray):
        return np.asarray(values, values.dtype.newbyteorder("="))
    return values


def part(values: Any, step: Callable[[int], str]) -> object:
    """`values` as a record's part. `step` spells the place of an item that can't cross."""
    values = plain(values)
    return describe_array(values, step) if isinstance(values, np.ndarray) else values


def describe(array: Any) -> Record:
    cls, dtype = type(array), array.dtype
    if isinstance(dtype, pd.StringDtype):
        return _describe_strings(array)
    if plain(array) is not array:
        return Record("pandas.wrapped", plain(array))
    if cls is pd.Categorical:
        categories = array.categories.to_flat_index()
        return Record("pandas.categorical", array.codes, categories, bool(array.ordered))
    if cls in _MASKED.values():
        values = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return Record("pandas.masked", values, array.isna())
    if cls is _arrays.DatetimeArray:
        return Record("pandas.zoned", plain(array.tz_convert(None)), zone_part(array.tz))
    if cls is _arrays.PeriodArray:
        return Record("pandas.periods", array.asi8, array.freq)
    if cls is _arrays.IntervalArray:
        left, right = plain(array.left.array), plain(array.right.array)
        return Record("pandas.intervals", left, right, array.closed)
    if cls is _arrays.SparseArray:
        positions = array.sp_index.to_int_index().indices
        blocks = array.kind == "block"
        values = plain(array.sp_values)
        return Record("pandas.sparse", len(array), positions, values, array.fill_value, blocks)
    if cls is _ARROW_WRAPPER:
        return Record("pandas.arrow", array.__arrow_array__())
    raise Refusal(f"of the pandas dtype {dtype}", "Convert it with .astype(...)")


def describe_dtype(dtype: Any) -> Record:
    """A dtype crosses as an empty array, and so gets the checks of one."""
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories is None:
        return Record("pandas.open_categorical_dtype", bool(dtype.ordered))
    empty = pd.array([], dtype=dtype)
    if isinstance(dtype, pd.DatetimeTZDtype):
        # pandas 2.0 has taken its unit for nanoseconds.
        empty = empty.as_unit(dtype.unit)
    return Record("pandas.dtype", empty)


def check_values(values: Any, dimensions: int = 1) -> None:
    """pandas' compiled code trusts that a NumPy array has a dtype that pandas would have chosen."""
    if isinstance(values, ExtensionArray):
        return
    require(type(values) is np.ndarray and values.ndim == dimensions, "a column's shape is wrong")
    dtype = values.dtype
    usable = has_pandas_unit(dtype) if dtype.kind in "mM" else dtype.kind in "biufcOS"
    require(usable and dtype.isnative, "a column's dtype is not one of pandas")


def check_codes(codes: Any, count: int) -> None:
    require(is_vector(codes, "i"), "codes are not integers")
    require(not len(codes) or -1 <= codes.min() <= codes.max() < count, "a code is out of range")


def charge_labels(budget: Budget, labels: Any) -> None:
    """Charge for categories or a level, which pandas expands and hashes to see that they differ."""
    require(isinstance(labels, pd.Index) and not isinstance(labels, pd.MultiIndex), "bad labels")
    require(not isinstance(labels.dtype, pd.SparseDtype), "labels are sparse")
    arrow = getattr(labels.dtype, "pyarrow_dtype", None)
    if arrow is not None:
        require(not arrow.num_fields, "labels are nested")
        if hasattr(arrow, "index_type"):
            chunks = labels.array.__arrow_array__().chunks
            budget.charge(sum(len(chunk) * chunk.dictionary.nbytes for chunk in chunks))
    if labels.dtype == object:
        budget.charge_table(labels.tolist())
    else:
        budget.charge(48 * len(labels))


@builds("pandas.dtype", Values)
def _dtype(budget: Budget, values: Any) -> Any:
    return values.dtype


@builds("pandas.open_categorical_dtype", bool)
def _open_categorical_dtype(budget: Budget, ordered: bool) -> Any:
    return pd.CategoricalDtype(ordered=ordered)


@builds("pandas.wrapped", np.ndarray)
def _wrapped(budget: Budget, values: Any) -> Any:
    check_values(values)
    return pd.array(values, dtype=values.dtype, copy=False)


@builds("pandas.categorical", np.ndarray, pd.Index, bool)
def _categorical(budget: Budget, codes: Any, categories: Any, ordered: bool) -> Any:
    charge_labels(budget, categories)
    check_codes(codes, len(categories))
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(categories, ordered))


@builds("pandas.masked", np.ndarray, np.ndarray)
def _masked(budget: Budget, values: Any, mask: Any) -> Any:
    fits = is_vector(values, "biuf") and is_vector(mask, "b") and len(values) == len(mask)
    require(fits and values.dtype.char not in "eg", "a nullable column is not valid")
    return _MASKED[values.dtype.kind](values, mask)


@builds("pandas.zoned", np.ndarray, (tzinfo, str))
def _zoned(budget: Budget, instants: Any, zone: tzinfo | str) -> Any:
    require(is_vector(instants, "M") and has_pandas_unit(instants.dtype), "bad instants")
    dtype = pd.DatetimeTZDtype(np.datetime_data(instants.dtype)[0], zone_from(budget, zone))
    naive = pd.DatetimeIndex(instants, copy=False).array
    if pd.__version__.startswith("2.0.") and dtype.unit != "ns":
        # Its view takes every unit for nanoseconds. This makes a copy.
        budget.charge(instants.nbytes)
        return naive.tz_localize("UTC").tz_convert(dtype.tz)
    return naive.view(dtype)


@builds("pandas.periods", np.ndarray, Offset)
def _periods(budget: Budget, ordinals: Any, freq: Any) -> Any:
    require(is_vector(ordinals, "i") and ordinals.itemsize == 8, "periods are not integers")
    require(freq.n > 0, "a period's length is not positive")
    return _arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(freq))


@builds("pandas.intervals", Values, Values, str)
def _intervals(budget: Budget, left: Any, right: Any, closed: str) -> Any:
    for bounds in (left, right):
        check_values(bounds)
        lazy = isinstance(bounds.dtype, pd.SparseDtype)
        require(bounds.dtype.kind in "iufmM" and not lazy, "an interval's bound is not a number")
    require(left.dtype == right.dtype, "an interval's bounds differ in type")
    return _arrays.IntervalArray.from_arrays(left, right, closed)


@builds("pandas.sparse", int, np.ndarray, np.ndarray, object, bool)
def _sparse(
    budget: Budget, length: int, positions: Any, values: Any, fill: Any, blocks: bool
) -> Any:
    check_values(values)
    check_codes(positions, length)
    ordered = (positions[:1] >= 0).all() and (positions[:-1] < positions[1:]).all()
    require(ordered and len(positions) == len(values), "a sparse column's positions are not valid")
    require(0 <= length < 1 << 31 and pd.api.types.is_scalar(fill), "a sparse column is not valid")
    budget.charge(length)  # Its gaps take no memory until something touches them.
    dtype = pd.SparseDtype(values.dtype, fill)
    require(dtype.subtype == values.dtype, "a sparse column is not valid")
    kind = "block" if blocks else "integer"
    if hasattr(_arrays.SparseArray, "from_indices"):  # Since pandas 3.1.
        return _arrays.SparseArray.from_indices(values, positions, length, fill, kind)
    present = np.zeros(length, bool)
    present[positions] = True
    index = _arrays.SparseArray(present, kind=kind).sp_index
    return _arrays.SparseArray(values, sparse_index=index, dtype=dtype)


@builds("pandas.arrow", object)
def _arrow(budget: Budget, chunked: Any) -> Any:
    cls = type(chunked)
    require((cls.__module__, cls.__name__) == ("pyarrow.lib", "ChunkedArray"), "no Arrow column")
    return _arrays.ArrowExtensionArray(chunked)


def _string_dtype(storage: str | None, uses_nan: bool) -> Any:
    """The nearest dtype that this pandas has. A storage of None asks for its default."""
    options = {"na_value": np.nan} if uses_nan else {}
    try:
        return pd.StringDtype(storage, **options)
    except ImportError:
        return pd.StringDtype("python", **options)
    except TypeError:  # Before pandas 2.3, such strings are objects.
        return np.dtype(object)


def _is_arrow(dtype: Any) -> bool:
    return str(getattr(dtype, "storage", "")).startswith("pyarrow")


def _describe_strings(array: Any) -> Record:
    """They cross whether or not each side has pyarrow or pandas 3's `str`."""
    dtype = array.dtype
    uses_nan = dtype.na_value is not pd.NA
    storage = "pyarrow" if _is_arrow(dtype) else "python"
    chosen = None if dtype == _string_dtype(None, uses_nan) else storage
    if storage == "python":
        items = array.to_numpy(object, na_value=None).tolist()
        if not set(map(type, items)) <= {str, NoneType}:
            items = [None if item is None else str.__str__(item) for item in items]
        return Record("pandas.strings", chosen, uses_nan, Items(items))
    from .arrow_tables import layout

    chunks = array.__arrow_array__().cast("large_string").chunks
    buffers = [Items([len(chunk), *layout(chunk)[0]]) for chunk in chunks]
    return Record("pandas.string_buffers", chosen, uses_nan, Items(buffers))


def _checked_dtype(storage: str | None, uses_nan: bool) -> Any:
    require(storage in (None, "python", "pyarrow"), "a string column's storage is not valid")
    return _string_dtype(storage, uses_nan)


def _from_items(items: list[Any], dtype: Any) -> Any:
    values = object_array(items)
    if isinstance(dtype, np.dtype):
        values[pd.isna(values)] = np.nan
        return values
    return pd.array(values, dtype=dtype, copy=False)


@builds("pandas.strings", (str, NoneType), bool, list)
def _strings(budget: Budget, storage: str | None, uses_nan: bool, items: list[Any]) -> Any:
    require(set(map(type, items)) <= {str, NoneType}, "a string column holds something else")
    try:
        return _from_items(items, _checked_dtype(storage, uses_nan))
    except UnicodeEncodeError:  # Arrow can't hold a lone surrogate.
        return _from_items(items, _string_dtype("python", uses_nan))


@builds("pandas.string_buffers", (str, NoneType), bool, list)
def _string_buffers(budget: Budget, storage: str | None, uses_nan: bool, chunks: list[Any]) -> Any:
    dtype = _checked_dtype(storage, uses_nan)
    for chunk in chunks:
        require(type(chunk) is list and type(chunk[0]) is int, "a string chunk is not valid")
    if not _is_arrow(dtype):
        return _from_items([item for chunk in chunks for item in _split(budget, *chunk)], dtype)
    import pyarrow as pa

    from .arrow_tables import build

    arrays = [build(budget, pa.large_string(), length, buffers, []) for length, *buffers in chunks]
    chunked = pa.chunked_array(arrays, pa.large_string())
    # Before 2.2, pandas takes only Arrow's smaller string type.
    kind = pd.array([], dtype=dtype).__arrow_array__().type
    if kind != chunked.type:
        budget.charge(4 * len(chunked))
        chunked = chunked.cast(kind)
    return dtype.__from_arrow__(chunked)


def _split(budget: Budget, length: int, validity: Any, offsets: Any, data: Any) -> list[str | None]:
    """Read Arrow's layout for strings without pyarrow."""
    valid = all_are([offsets, data], memoryview) and isinstance(validity, (memoryview, NoneType))
    require(valid, "a string buffer is missing")
    ends = np.frombuffer(offsets, "<i8")
    fits = len(ends) == length + 1 and ends[0] == 0 and ends[-1] == len(data)
    require(fits and (ends[:-1] <= ends[1:]).all(), "a string column's offsets are not valid")
    budget.charge(72 * length)
    utf8 = bytes(data)
    budget.charge_widening(utf8)
    present = [1] * length
    if validity is not None:
        require(len(validity) * 8 >= length, "a string column's validity is too short")
        present = np.unpackbits(
            np.frombuffer(validity, "u1"), count=length, bitorder="little"
        ).tolist()
    bounds = ends.tolist()
    return [
        utf8[start:stop].decode() if there else None
        for start, stop, there in zip(bounds, bounds[1:], present)
    ]
