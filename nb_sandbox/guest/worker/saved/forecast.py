"""Which variables a rescue would lose, judged by their types and with nothing pickled.

It looks only a little way into each variable, and only when its name is given a new object.
"""

from __future__ import annotations

import gc
import io
import itertools
import sys
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, Iterable, Mapping

from . import databases, load_cloudpickle
from .modules import Modules

MAX_OBJECTS = 200
"""How many of a variable's parts are looked at."""

_ATOMS = (type(None), type(...), int, float, complex, str, bytes)
_CODE = (type, ModuleType, FunctionType, BuiltinFunctionType)
_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__getnewargs__", "__getnewargs_ex__")
_REFUSING = (("socket", "socket"), ("multiprocessing.pool", "Pool"), ("threading", "Thread"))
"""Types that never pickle, whatever hooks they have."""

_verdicts: dict[tuple[str, int, int], bool] = {}
"""By a variable's name, and the addresses of its value and type."""


def unpicklable(variables: Mapping[str, Any]) -> list[str]:
    earlier = _verdicts.copy()
    _verdicts.clear()
    modules = None
    for name, value in variables.items():
        key = name, id(value), id(type(value))
        verdict = earlier.get(key)
        if verdict is None:
            part = _bad_part(value)
            if part is not None:
                # An import gives back what belongs to a module.
                modules = modules or Modules()
                is_imported = id(value) in modules.of_user or id(value) in modules.of_library
                verdict = not (is_imported or id(part) in modules.of_library)
        _verdicts[key] = bool(verdict)
    return [key[0] for key, verdict in _verdicts.items() if verdict]


def _bad_part(value: object) -> object | None:
    parts = [value]
    for part in parts:
        if not issubclass(type(part), _ATOMS + _CODE):
            try:
                parts += itertools.islice(_parts_of(part), MAX_OBJECTS - len(parts))
            except Exception:
                return part
    return None


def _parts_of(value: Any) -> Iterable[object]:
    """Raises if it can't be pickled. One that has its own way of being pickled is trusted."""
    kind = type(value)
    if kind is dict:
        return list(itertools.islice(value.values(), MAX_OBJECTS))
    if kind in (list, tuple, set, frozenset):
        return list(itertools.islice(value, MAX_OBJECTS))
    if databases.is_connection(value):
        databases.check(value)
        return ()
    if issubclass(kind, io.IOBase):
        if value.closed or issubclass(kind, (io.StringIO, io.BytesIO)):
            return ()
        raise TypeError("an open file")
    if issubclass(kind, getattr(sys.modules.get("logging"), "Handler", ())):
        return ()
    if any(issubclass(kind, getattr(sys.modules.get(m), name, ())) for m, name in _REFUSING):
        raise TypeError("it refuses")
    if kind in load_cloudpickle().Pickler.dispatch_table:
        return ()
    if any(getattr(kind, hook, None) is not getattr(object, hook, None) for hook in _HOOKS):
        return ()
    object.__reduce_ex__(value, 2)
    return () if issubclass(kind, (list, dict)) else gc.get_referents(value)
