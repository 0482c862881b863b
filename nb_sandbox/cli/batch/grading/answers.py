"""Catches the answers that would pass a comparison without being right.

``np.array([]) == pytest.approx(3)`` is true, and so is ``(empty == 3).all()``. pandas leaves
missing values out of ``all`` and ``sum``. Such an answer has no element that could differ.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NoReturn

import pytest

MAX_RANGE = 10_000_000
"""A range costs nothing to send, whatever it costs to use."""

_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow")


class BadAnswer(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """Not an ``Exception``, so that neither a test nor a library takes it for another failure."""


class BlankAnswer(BadAnswer):
    def __init__(self) -> None:
        super().__init__("The answer is empty, or all of it is missing.")


class _EmptyList(list[Any]):
    """Equal to any empty list, but NumPy can't spread it over an expected number."""

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        # The test may have added to it since.
        if not self:
            raise BlankAnswer
        import numpy

        return numpy.array(list(self), *args, **kwargs)

    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return list, (list(self),)


class _EmptyTuple(tuple[Any, ...]):
    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise BlankAnswer

    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return tuple, ()


def checked(answer: Any, allow_empty: bool) -> Any:
    """Return the answer, or raise ``BadAnswer``. The decoder has bounded its size and depth."""
    kind = type(answer)
    if kind in (int, float, str, bool):
        return answer
    if kind.__name__ in ("range", "RangeIndex") and len(answer[MAX_RANGE : MAX_RANGE + 1]):
        raise BadAnswer(f"The answer is a range of over {MAX_RANGE:,} numbers.")
    if kind in (list, tuple) and not answer and not allow_empty:
        return _EmptyList() if kind is list else _EmptyTuple()
    if kind in (list, tuple):
        return kind(checked(item, allow_empty) for item in answer)
    if issubclass(kind, dict):
        for key, item in answer.items():
            answer[key] = checked(item, allow_empty)
    elif not allow_empty and kind.__module__.partition(".")[0] in _LIBRARIES and _is_blank(answer):
        raise BlankAnswer
    return answer


def _is_blank(value: Any) -> bool:
    import numpy

    if isinstance(value, numpy.generic | numpy.dtype) or not hasattr(type(value), "__len__"):
        return False
    if numpy.ma.isMaskedArray(value):
        return _is_blank(value.compressed())
    if 0 in getattr(value, "shape", ()):
        return True
    if hasattr(type(value), "isna"):
        return bool(numpy.asarray(value.isna()).all())
    array = numpy.asarray(value)
    if array.dtype == object:
        return all(_is_missing(item) for item in array.flat)
    return not array.size or (array.dtype.kind in "fcmM" and bool(numpy.isnan(array).all()))


def _is_missing(item: object) -> bool:
    if type(item).__module__.partition(".")[0] in _LIBRARIES and _is_blank(item):
        return True
    return item is None or (isinstance(item, float) and math.isnan(item))
