"""``Student``: the fixture's proxy, and the checks on each answer that comes through it.

Some answers would pass a comparison without being right. ``np.array([]) == pytest.approx(3)`` is
true, and so is ``(empty == 3).all()``. pandas leaves missing values out of ``all`` and ``sum``.
Such an answer has no element that could differ.
"""

from __future__ import annotations

import builtins
import functools
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from ..api.proxy import RemoteAttributeError, built_ins_of, watched
from ..api.sandbox import Sandbox
from ..errors import CellError, RemoteError, SandboxDeadError
from ..system.cancellation import Scope, check_cancelled, on_cancel

_GIVE_ANSWERS = ("getattr", "getitem", "call", "next", "array")
_CATCHABLE = (
    *("ValueError", "TypeError", "KeyError", "IndexError", "LookupError", "AssertionError"),
    *("ZeroDivisionError", "OverflowError", "ArithmeticError", "RuntimeError", "RecursionError"),
    *("NotImplementedError", "FileNotFoundError", "OSError"),
)
"""``pytest.raises`` knows these by their own classes. None of them steers Python or pytest."""

MAX_RANGE = 10_000_000
"""A range costs nothing to send, whatever it costs to use."""

_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow")


class Student:
    """One submission's, for the thread that runs its tests. ``replay`` makes its variables anew."""

    def __init__(self, box: Sandbox, replay: Callable[[], None], has_lost_variables: bool) -> None:
        self._box, self._replay = box, replay
        self._has_lost_variables = has_lost_variables
        self._scope, self._allow_empty = Scope(), False
        self.timed_out: float | None = None
        """The limit that the present test has met. It then fails, whatever it catches."""
        self.crashed = False

    def get_ready(self) -> None:
        """Before a test, and off its clock: bring back the variables if a crash took them."""
        check_cancelled()
        if self._has_lost_variables or self._box.status().state not in ("idle", "busy"):
            self._replay()
            self._has_lost_variables = False
        check_cancelled()

    @contextmanager
    def during_test(self, timeout: float, allow_empty: bool) -> Iterator[None]:
        scope = self._scope = Scope()
        self._allow_empty, self.timed_out, self.crashed = allow_empty, None, False

        def stop() -> None:
            self.timed_out = timeout
            scope.cancel()

        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), stop)
        if timeout:
            timer.start()
        try:
            with on_cancel(scope.cancel):
                yield
        finally:
            timer.cancel()
        check_cancelled()

    def proxy(self) -> Any:
        return watched(self._watch("find", self._box.proxy), self._watch)

    def _watch(self, action: str, ask: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        try:
            answer = self._scope.run(ask)
        except RemoteError as error:
            known = [name for name in built_ins_of(error) if name in _CATCHABLE]
            if known and not isinstance(error, RemoteAttributeError):
                raise _both(known[0])(error.name, error.message, error.traceback) from None
            raise
        except CellError as error:
            self._has_lost_variables |= error.result.state_lost
            if error.result.status == "timeout":
                self.timed_out = self._box.policy.timeout
            self.crashed = True
            raise
        except SandboxDeadError:
            self._has_lost_variables = self.crashed = True
            raise
        return checked(answer, self._allow_empty) if action in _GIVE_ANSWERS else answer


@functools.cache
def _both(name: str) -> type[RemoteError]:
    return type("RemoteError", (RemoteError, getattr(builtins, name)), {})


class BadAnswer(pytest.fail.Exception):  # type: ignore[misc,name-defined]
    """Not an ``Exception``, so that neither a test nor a library takes it for another failure."""


class BlankAnswer(BadAnswer):
    def __init__(self) -> None:
        super().__init__("The answer, or an array in it, is empty, masked or all missing.")


class _WasEmpty:
    """Equal to any empty one of its kind, but NumPy can't spread it over an expected number."""

    def __array__(self: Any, *args: Any, **kwargs: Any) -> Any:
        # The test may have added to it since.
        if not self:
            raise BlankAnswer
        import numpy

        return numpy.array(list(self), *args, **kwargs)


class _EmptyList(_WasEmpty, list[Any]):
    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return list, (list(self),)


class _EmptyDeque(_WasEmpty, deque[Any]):
    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return deque, (list(self), self.maxlen)


class _EmptyTuple(_WasEmpty, tuple[Any, ...]):
    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return tuple, ()


class _EmptyRange(_EmptyTuple):
    """``range`` itself can't be subclassed."""

    __hash__ = tuple.__hash__

    def __eq__(self, other: Any) -> bool:
        return not other if isinstance(other, range | _EmptyRange) else NotImplemented

    def __ne__(self, other: Any) -> bool:
        return bool(other) if isinstance(other, range | _EmptyRange) else NotImplemented

    def __reduce_ex__(self, protocol: object) -> tuple[Callable[..., object], tuple[object, ...]]:
        return range, (0,)


_EMPTY: dict[type, type] = {list: _EmptyList, tuple: _EmptyTuple, range: _EmptyRange}


def checked(answer: Any, allow_empty: bool) -> Any:
    """Return the answer, or raise ``BadAnswer``. The decoder has bounded its size and depth."""
    kind = type(answer)
    if kind in (int, float, str, bool):
        return answer
    if kind.__name__ in ("range", "RangeIndex") and len(answer[MAX_RANGE : MAX_RANGE + 1]):
        raise BadAnswer(f"The answer is a range of over {MAX_RANGE:,} numbers.")
    if kind in _EMPTY and not answer and not allow_empty:
        return _EMPTY[kind]()
    if kind in (list, tuple):
        return kind(checked(item, allow_empty) for item in answer)
    if kind is deque:
        items = (checked(item, allow_empty) for item in answer)
        return (deque if answer or allow_empty else _EmptyDeque)(items, answer.maxlen)
    if issubclass(kind, dict):
        for key, item in answer.items():
            answer[key] = checked(item, allow_empty)
    elif not allow_empty and _is_blank(answer):
        raise BlankAnswer
    return answer


def _is_blank(value: Any) -> bool:
    """Whether it is an array with nothing to compare, or has a masked element or such an array."""
    if type(value) in (bytearray, memoryview):
        return not value
    if type(value).__module__.partition(".")[0] not in _LIBRARIES:
        return False
    import numpy

    if isinstance(value, numpy.dtype | numpy.character) or not hasattr(type(value), "__len__"):
        return False
    # Even numpy.testing takes a masked element to equal anything.
    if numpy.ma.isMaskedArray(value) and 1 in numpy.ma.getmaskarray(value).tobytes():
        return True
    if 0 in getattr(value, "shape", ()):
        return True
    # A MultiIndex has isna, but it raises.
    if hasattr(type(value), "isna") and type(value).__name__ != "MultiIndex":
        columns = (column for _, column in value.items()) if value.ndim == 2 else [value]
        objects = (list(column) for column in columns if "object" in str(column.dtype))
        return bool(numpy.asarray(value.isna()).all()) or any(map(_holds_blank, objects))
    array = numpy.asarray(value)
    if array.dtype.hasobject:
        items = array.ravel().tolist()
        return _holds_blank(items) or all(map(_is_missing, items))
    return not array.size or (array.dtype.kind in "fcmM" and bool(numpy.isnan(array).all()))


def _holds_blank(value: Any) -> bool:
    """For the items of an array, which stay as they are: pandas' assertions compare their types."""
    if isinstance(value, list | tuple | deque | dict):
        return any(map(_holds_blank, value.values() if isinstance(value, dict) else value))
    return _is_blank(value)


def _is_missing(item: object) -> bool:
    return item is None or (isinstance(item, float) and math.isnan(item))
