"""pandas string columns, which cross whether or not each side has pyarrow or pandas 3's `str`."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .budget import Budget
from .errors import require
from .nodes import Items, NoneType, Record, all_are, builds
from .numpy_arrays import object_array


def _dtype(storage: str | None, uses_nan: bool) -> Any:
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


def describe(array: Any) -> Record:
    dtype = array.dtype
    uses_nan = dtype.na_value is not pd.NA
    storage = "pyarrow" if _is_arrow(dtype) else "python"
    chosen = None if dtype == _dtype(None, uses_nan) else storage
    if storage == "python":
        items = array.to_numpy(object, na_value=None).tolist()
        if not set(map(type, items)) <= {str, NoneType}:
            items = [None if item is None else str.__str__(item) for item in items]
        return Record("pandas.strings", chosen, uses_nan, Items(items))
    from .arrow_arrays import layout

    chunks = array.__arrow_array__().cast("large_string").chunks
    buffers = [Items([len(chunk), *layout(chunk)[0]]) for chunk in chunks]
    return Record("pandas.string_buffers", chosen, uses_nan, Items(buffers))


def _checked_dtype(storage: str | None, uses_nan: bool) -> Any:
    require(storage in (None, "python", "pyarrow"), "a string column's storage is not valid")
    return _dtype(storage, uses_nan)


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
        return _from_items(items, _dtype("python", uses_nan))


@builds("pandas.string_buffers", (str, NoneType), bool, list)
def _string_buffers(budget: Budget, storage: str | None, uses_nan: bool, chunks: list[Any]) -> Any:
    dtype = _checked_dtype(storage, uses_nan)
    for chunk in chunks:
        require(type(chunk) is list and type(chunk[0]) is int, "a string chunk is not valid")
    if not _is_arrow(dtype):
        return _from_items([item for chunk in chunks for item in _split(budget, *chunk)], dtype)
    import pyarrow as pa

    from .arrow_arrays import build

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
