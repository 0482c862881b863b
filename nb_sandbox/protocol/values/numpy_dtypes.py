"""NumPy dtypes. NumPy's own parser sees only the few spellings that `dtype.str` produces."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from .budget import Budget
from .errors import Unsendable, require
from .nodes import Items, NoneType, Record, Refusal, all_are, builds

# A time unit with a multiplier of zero makes NumPy divide by zero.
_PLAIN = re.compile(
    r"[<>|](b1|[iu][1248]|f(2|4|8|12|16)|c(8|16|24|32)|[SUV]\d{1,9}|O"
    r"|[Mm]8(\[([1-9]\d{0,5})?([YMWDhms]|[munpfa]s)\])?)",
    re.ASCII,
)
_MAX_DIMENSIONS = 64
_MAX_ITEMSIZE = (1 << 31) - 1


def describe(dtype: Any) -> Record:
    if dtype.names is not None:
        fields = [dtype.fields[name] for name in dtype.names]
        return Record(
            "numpy.structured_dtype",
            Items(dtype.names),
            Items([field[0] for field in fields]),
            Items([field[1] for field in fields]),
            Items([field[2] if len(field) > 2 else None for field in fields]),
            dtype.itemsize,
            dtype.isalignedstruct,
        )
    if dtype.subdtype is not None:
        return Record("numpy.subarray_dtype", *dtype.subdtype)
    if not _PLAIN.fullmatch(dtype.str) or np.dtype(dtype.str) != dtype:
        raise Refusal(f"of the NumPy dtype {dtype}", "Convert it with .astype(...)")
    return Record("numpy.dtype", dtype.str)


def is_packed(dtype: Any) -> bool:
    """Whether the fields cover each byte once. A gap can hold a field that a view left out."""
    dtype = dtype.base
    if dtype.names is None:
        return True
    end = 0
    for name in dtype.names:
        field, offset = dtype.fields[name][:2]
        if offset != end or not is_packed(field):
            return False
        end += field.itemsize
    return bool(end == dtype.itemsize)


def count(shape: tuple[Any, ...]) -> int:
    """The number of items in a hostile shape."""
    valid = all(type(size) is int and 0 <= size < 1 << 62 for size in shape)
    require(valid and len(shape) <= _MAX_DIMENSIONS, "a shape is not valid")
    return int(math.prod(shape))


@builds("numpy.dtype", str)
def _plain(budget: Budget, text: str) -> Any:
    require(_PLAIN.fullmatch(text), "a dtype is not valid")
    require(text[1] != "U" or int(text[2:]) <= _MAX_ITEMSIZE // 4, "a dtype is too wide")
    try:
        return np.dtype(text)
    except TypeError:
        advice = "Convert it with .astype(...)"
        raise Unsendable(f"the receiving side's NumPy has no dtype {text}. {advice}") from None


@builds("numpy.subarray_dtype", np.dtype, tuple)
def _subarray(budget: Budget, base: Any, shape: tuple[Any, ...]) -> Any:
    require(0 < count(shape) * base.itemsize <= _MAX_ITEMSIZE, "a field's shape is not valid")
    return np.dtype((base, shape))


@builds("numpy.structured_dtype", list, list, list, list, int, bool)
def _structured(
    budget: Budget,
    names: list[Any],
    formats: list[Any],
    offsets: list[Any],
    titles: list[Any],
    itemsize: int,
    aligned: bool,
) -> Any:
    require(all_are(names, str) and all_are(titles, str, NoneType), "a field's name is not text")
    require(all_are(formats, np.dtype) and all_are(offsets, int), "a field is not valid")
    require(len(names) == len(formats) == len(offsets) == len(titles), "a field is incomplete")
    end = 0
    for offset, size in sorted(zip(offsets, (field.itemsize for field in formats))):
        require(offset >= end, "fields overlap")
        end = offset + size
    require(end <= itemsize <= _MAX_ITEMSIZE, "fields lie outside their record")
    budget.charge(256 * len(names))
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": itemsize}
    if any(title is not None for title in titles):
        layout["titles"] = titles
    return np.dtype(layout, align=aligned)
