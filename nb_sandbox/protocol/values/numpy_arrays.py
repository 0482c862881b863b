"""NumPy arrays and scalars."""

from __future__ import annotations

import sys
from typing import Any, Callable

import numpy as np

from . import numpy_dtypes
from .budget import Budget
from .errors import Unsendable, require
from .nodes import Items, NoneType, Raw, Record, all_are, builds

# These scalars often fill long lists, so they have a short record.
_NUMBERS = {dtype.str: dtype for dtype in map(np.dtype, "bBhHiIlLefdFD")}
_SPELLINGS = {dtype.type: spelling for spelling, dtype in _NUMBERS.items()}


def describe(value: Any) -> Record | None:
    cls = type(value)
    if cls in (np.ndarray, np.memmap):
        return describe_array(np.asarray(value))
    if cls in _SPELLINGS:
        return Record("numpy.number", _SPELLINGS[cls], bytes(value.data))
    if isinstance(value, np.generic):
        return Record("numpy.scalar", describe_array(np.asarray(value)))
    if isinstance(value, np.dtype):
        return numpy_dtypes.describe(value)
    if cls is np.recarray:
        return Record("numpy.recarray", describe_array(np.asarray(value)))
    if value is np.ma.masked:
        return Record("numpy.masked_constant")
    if cls is np.ma.MaskedArray:
        mask = None if value.mask is np.ma.nomask else np.asarray(value.mask)
        fill = None if value._fill_value is None else np.asarray(value._fill_value)
        return Record("numpy.masked", np.asarray(value.data), mask, fill, bool(value.hardmask))
    return None


def describe_array(array: Any, step: Callable[[int], str] | None = None) -> Record:
    """`step` spells the place of the item at a flat position, for an error."""
    dtype, shape = array.dtype, array.shape

    def index(position: int) -> str:
        return f"[{', '.join(map(str, np.unravel_index(position, shape))) or '()'}]"

    if dtype.kind == "O":
        return Record("numpy.objects", shape, Items(array.ravel().tolist(), step or index))
    if dtype.kind == "T":
        missing = [dtype.na_object] if hasattr(dtype, "na_object") else []
        return Record("numpy.strings", describe_array(array.astype(object)), missing)
    described = numpy_dtypes.describe(dtype)
    if dtype.hasobject or not numpy_dtypes.is_packed(dtype):
        fields = Items([array[name] for name in dtype.names], lambda at: f"[{dtype.names[at]!r}]")
        return Record("numpy.fields", described, shape, fields)
    fortran = bool(array.flags.f_contiguous and not array.flags.c_contiguous)
    flat = np.ascontiguousarray(array.T if fortran else array).reshape(-1)
    data = Raw(flat.view("u1") if flat.nbytes else b"")
    return Record("numpy.array", described, shape, fortran, data)


def object_array(items: list[Any]) -> Any:
    """A flat array of these very items: NumPy must not look inside one that is a sequence."""
    try:
        return np.fromiter(items, object, len(items))
    except ValueError:  # Before NumPy 1.23.
        array = np.empty(len(items), object)
        for position, item in enumerate(items):
            array[position] = item
        return array


def is_vector(value: Any, kinds: str) -> bool:
    """Whether compiled code can take `value` as a flat array of one of these dtype kinds."""
    if type(value) is not np.ndarray:
        return False
    return bool(value.ndim == 1 and value.dtype.kind in kinds and value.dtype.isnative)


def _count(budget: Budget, shape: tuple[Any, ...], itemsize: int) -> int:
    count = numpy_dtypes.count(shape)
    if not count * itemsize:
        # It holds no data, but anything that walks it takes a step for each row.
        budget.charge(numpy_dtypes.count(tuple(size or 1 for size in shape)))
    return count


def _check_items(array: Any) -> None:
    """Compiled code assumes that a bool is 0 or 1 and that a character is in Unicode."""
    dtype = array.dtype
    if not array.nbytes:
        return
    for name in dtype.names or ():
        _check_items(array[name])
    if dtype.kind == "b" and array.view("u1").max() > 1:
        np.minimum(array.view("u1"), 1, out=array.view("u1"))
    elif dtype.kind == "U":
        points = array.view(np.dtype((f"{dtype.str[0]}u4", (dtype.itemsize // 4,))))
        require(points.max() <= sys.maxunicode, "a string array holds no valid text")


@builds("numpy.array", np.dtype, tuple, bool, memoryview)
def _array(budget: Budget, dtype: Any, shape: tuple[Any, ...], fortran: bool, data: Any) -> Any:
    require(not dtype.hasobject and not dtype.shape, "raw bytes can't have this dtype")
    size = _count(budget, shape, dtype.itemsize) * dtype.itemsize
    require(size == len(data), "an array's data doesn't fit its shape")
    array = np.ndarray(shape, dtype, data, order="F" if fortran else "C")
    _check_items(array)
    return array


@builds("numpy.objects", tuple, list)
def _objects(budget: Budget, shape: tuple[Any, ...], items: list[Any]) -> Any:
    require(_count(budget, shape, 8) == len(items), "an array's items don't fit its shape")
    return object_array(items).reshape(shape)


@builds("numpy.fields", np.dtype, tuple, list)
def _fields(budget: Budget, dtype: Any, shape: tuple[Any, ...], fields: list[Any]) -> Any:
    require(dtype.names is not None and len(dtype.names) == len(fields), "a field is missing")
    for name, field in zip(dtype.names, fields):
        fits = type(field) is np.ndarray and field.shape == shape + dtype[name].shape
        require(fits and field.dtype == dtype[name].base, "a field doesn't fit its array")
    budget.charge(_count(budget, shape, dtype.itemsize) * dtype.itemsize)
    array = np.zeros(shape, dtype)
    for name, field in zip(dtype.names, fields):
        array[name] = field
    return array


@builds("numpy.strings", np.ndarray, list)
def _strings(budget: Budget, items: Any, missing: list[Any]) -> Any:
    if not hasattr(getattr(np, "dtypes", None), "StringDType"):
        raise Unsendable("StringDType needs NumPy 2 on both sides. Convert it with .astype(object)")
    require(type(items) is np.ndarray and items.dtype == object, "strings are not valid")
    plain = all_are(missing, str, float, NoneType) or type(missing[0]).__name__ == "NAType"
    require(plain and len(missing) <= 1, "a missing string's marker is not valid")
    options = {"na_object": missing[0]} if missing else {}
    require(all_are(items.flat, str, *map(type, missing)), "strings are not valid")
    return items.astype(np.dtypes.StringDType(**options))


@builds("numpy.number", str, bytes)
def _number(budget: Budget, dtype: str, data: bytes) -> Any:
    return np.frombuffer(data, _NUMBERS[dtype], 1)[0]


@builds("numpy.scalar", np.ndarray)
def _scalar(budget: Budget, array: Any) -> Any:
    require(array.ndim == 0, "a scalar has a shape")
    return array[()]


@builds("numpy.recarray", np.ndarray)
def _recarray(budget: Budget, array: Any) -> Any:
    return array.view(np.recarray)


@builds("numpy.masked_constant")
def _masked_constant(budget: Budget) -> Any:
    return np.ma.masked


@builds("numpy.masked", np.ndarray, (np.ndarray, NoneType), (np.ndarray, NoneType), bool)
def _masked(budget: Budget, data: Any, mask: Any, fill: Any, hard: bool) -> Any:
    ma: Any = np.ma
    require(type(data) is np.ndarray, "a masked array's data is not a plain array")
    mask_dtype = ma.make_mask_descr(data.dtype)
    fits = mask is None or (mask.shape == data.shape and mask.dtype == mask_dtype)
    require(fits, "a mask doesn't fit its array")
    # A fill value is as wide as an item, even where the array has none.
    budget.charge(1024 + 4 * data.dtype.itemsize)
    array = ma.MaskedArray(data, ma.nomask if mask is None else mask, hard_mask=hard)
    if fill is not None:
        require(type(fill) is np.ndarray and fill.ndim == 0, "a fill value is not a scalar")
        plain = not fill.dtype.hasobject and fill.dtype.names is data.dtype.names is None
        require(plain or fill.dtype == data.dtype, "a fill value doesn't fit its array")
        # Not through the setter: the default of 999999 is kept even where the dtype can't hold it.
        array._fill_value = fill
    return array
