"""Pickles one variable at a time, so that one that fails costs no other.

An object that an earlier variable holds is saved as a reference to it.
"""

from __future__ import annotations

import functools
import io
import pickle
import sys
import typing
from types import CodeType, FunctionType, ModuleType
from typing import Any, Iterable, Mapping, Protocol

from ..pickling import load_cloudpickle
from . import arrays, builders, duckdb_connections, sqlite_connections
from .modules import Modules

SMALL = 4096
"""Bytes of a string that isn't worth sharing, and of a buffer that stays in its pickle."""

_ATOMS = frozenset((type(None), bool, int, float, complex))
_CACHED = type(functools.lru_cache(None)(len))
_cloudpickle = load_cloudpickle()


class Output(Protocol):
    def write(self, data: Any) -> object: ...

    def buffer(self, total: int, pieces: Iterable[Any]) -> None: ...


class Context:
    """What the picklers of one namespace have in common."""

    def __init__(self, namespace: dict[str, Any], variables: Mapping[str, Any]) -> None:
        self.namespace, self.modules = namespace, Modules()
        self.known: dict[int, object] = {id(f): (name,) for name, f in builders.ALL.items()}
        """The persistent id of each object that needs no pickling."""
        self.known[id(namespace)] = ""
        self.named = {id(value) for value in variables.values()}
        self.whole = {
            id(arrays.base_of(value))
            for value in variables.values()
            if arrays.is_plain(value) and value.nbytes >= arrays.base_of(value).nbytes
        }
        """The arrays of which a variable shows all."""
        self.shared: dict[str, list[object]] = {}
        for module in self.modules.unimportable:
            _cloudpickle.register_pickle_by_value(module)
        self.one_owner = 0
        """The reference count that a pickler sees of an object which only one other holds."""
        while len(Pickler(self, io.BytesIO()).run([[]])) > 1:  # type: ignore[arg-type]
            self.one_owner += 1

    def share(self, name: str, objects: list[object]) -> None:
        self.shared[name] = objects
        for index, each in enumerate(objects):
            self.known[id(each)] = name, index


class Reference:
    """Is pickled as a module's attribute."""

    def __init__(self, owner: tuple[str, str]) -> None:
        self._owner = owner

    def __reduce__(self) -> Any:
        return builders.attribute, self._owner


class _Container:
    def __init__(self, owner: tuple[str, str], value: Any) -> None:
        self._owner, self._value = owner, value

    def __reduce__(self) -> Any:
        arguments = (*self._owner, type(self._value))
        return builders.container, arguments, self._value.copy(), None, None, builders.refill


class Pickler(_cloudpickle.Pickler):  # type: ignore[misc,name-defined]
    def __init__(self, context: Context, output: Output) -> None:
        self._buffers = buffers = _Buffers(output)
        super().__init__(output, 5, buffers.take)
        self.globals_ref[id(context.namespace)] = context.namespace
        self.has_own_objects = False
        """Whether it met an object whose way of being unpickled is a cell's doing."""
        self._context, self._known, self._one_owner = context, context.known, context.one_owner
        self._shared: dict[int, object] = {}
        self._met_frame = False

    def run(self, value: object) -> list[object]:
        """Pickle the value, and then the list of its objects that another variable may hold."""
        owner = self._context.modules.of_user.get(id(value))
        if owner and type(value) in (dict, list, set) and id(value) not in self._known:
            self._shared[id(value)] = value
            stand_in = _Container(owner, value)
            self.dump(stand_in)
            shared = list(self._shared.values())
            self.dump([stand_in, *shared[1:]])
        else:
            self.dump(value)
            shared = list(self._shared.values())
            self.dump(shared)
        return shared

    def persistent_id(self, value: Any) -> object:
        kind = type(value)
        if kind in _ATOMS or ((kind is str or kind is bytes) and len(value) < SMALL):
            return None
        if self._met_frame and self._is_part_of_frame(value):
            return None
        key = id(value)
        found = self._known.get(key)
        if found is None and sys.getrefcount(value) > self._one_owner and _has_identity(value):
            self._shared[key] = value
        return found

    def _is_part_of_frame(self, value: object) -> bool:
        """pandas lets frames share memory until one is written to, and a pickle forgets that."""
        kind = type(value)
        return (
            str(kind.__module__).startswith(("numpy", "pandas"))
            and id(value) not in self._context.named
            and not _is_frame(kind)
        )

    def reducer_override(self, value: Any) -> Any:
        kind, context = type(value), self._context
        owner = context.modules.of_library.get(id(value))
        if owner and kind.__name__ != "builtin_function_or_method":
            return builders.attribute, owner
        if owner and not isinstance(value.__self__, (ModuleType, type(None), type)):
            return builders.attribute, owner
        if arrays.is_plain(value):
            return self._reduce_array(value)
        for connections in (duckdb_connections, sqlite_connections):
            if connections.is_connection(value):
                return connections.reduce(value)
        self._met_frame = self._met_frame or _is_frame(kind)
        self.has_own_objects |= kind.__module__ == "__main__" or issubclass(kind, BaseException)
        reduced = _reduce_standard(value) or super().reducer_override(value)
        is_ours = kind is FunctionType and value.__globals__ is context.namespace
        if is_ours and isinstance(reduced, tuple):
            # It gets the live namespace back, not a copy of the names that it uses.
            reduced[2][1]["__globals__"] = {}
        return reduced

    def _reduce_array(self, array: Any) -> Any:
        base, form, writeable = arrays.base_of(array), array.shape, array.flags.writeable
        is_needed = id(base) in self._context.whole or id(base) in self._known
        is_apart = self._met_frame and id(array) not in self._context.named
        if base is not array and not is_apart and (is_needed or array.nbytes >= base.nbytes):
            place = arrays.offset(array, base), array.strides
            return builders.view, (base, array.dtype, form, *place, writeable)
        if array.nbytes < SMALL:
            return NotImplemented
        data = self._buffers.stand_in(array)
        return builders.array, (data, array.dtype, form, arrays.order(array), writeable)


class _Buffers:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._arrays: dict[int, Any] = {}

    def stand_in(self, array: Any) -> pickle.PickleBuffer:
        buffer = pickle.PickleBuffer(bytearray())
        self._arrays[id(buffer)] = array
        return buffer

    def take(self, buffer: pickle.PickleBuffer) -> bool:
        """Returns whether it stays in the pickle."""
        array = self._arrays.pop(id(buffer), None)
        if array is not None:
            self._output.buffer(array.nbytes, arrays.pieces(array))
        elif buffer.raw().nbytes < SMALL:
            return True
        else:
            self._output.buffer(buffer.raw().nbytes, [buffer.raw()])
        return False


def _is_frame(kind: type) -> bool:
    return issubclass(kind, getattr(sys.modules.get("pandas.core.generic"), "NDFrame", ()))


def _has_identity(value: Any) -> bool:
    """Whether to unpickle it twice would make two objects, where that could matter."""
    kind = type(value)
    if kind is FunctionType or issubclass(kind, type):
        return not _is_importable(value)
    if kind is tuple:
        return bool(value)
    is_dtype = kind.__module__ == "numpy.dtypes"
    return kind not in (pickle.PickleBuffer, ModuleType, type(len), _Container) and not is_dtype


def _is_importable(value: Any) -> bool:
    name = getattr(value, "__module__", None)
    found: object = None if name in (None, "__main__") else sys.modules.get(str(name))
    for part in getattr(value, "__qualname__", "?").split("."):
        found = getattr(found, part, None)
    return found is value


def _reduce_standard(value: Any) -> Any:
    """For the objects of the standard library that cloudpickle gets wrong."""
    kind = type(value)
    if kind is _CACHED and not _is_importable(value):
        state = dict(vars(value))
        typed = state.pop("cache_parameters", dict)().get("typed", False)
        return builders.cached, (value.__wrapped__, value.cache_info().maxsize, typed), state
    if kind is CodeType:
        # It drops the file's name, by which a traceback finds the source.
        make, arguments = _cloudpickle.Pickler.dispatch_table[kind](value)
        return make, tuple(
            value.co_filename if type(each) is str and each == "<dynamic-code>" else each
            for each in arguments
        )
    if kind is functools.cached_property:
        return kind, (value.func,), {"attrname": value.attrname}
    if kind is typing.NewType and value.__module__ == "__main__":
        return kind, (value.__name__, value.__supertype__), {"__module__": "__main__"}
    if issubclass(kind, io.IOBase):
        if value.closed:
            return builders.closed_file, (getattr(value, "name", ""), getattr(value, "mode", ""))
        if not issubclass(kind, (io.StringIO, io.BytesIO)):
            raise TypeError("an open file can't be saved")
    return None
