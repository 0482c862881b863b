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
from typing import Any, Iterable, Iterator, Mapping, Protocol

from ....protocol import wire
from . import builders, databases, load_cloudpickle
from .modules import Modules

SMALL = 4096
"""Bytes of a string that isn't worth sharing, and of a buffer that stays in its pickle."""

_ATOMS = frozenset((type(None), bool, int, float, complex))
_CACHED = type(functools.lru_cache(None)(len))
_cloudpickle = load_cloudpickle()


class PickleOutput(Protocol):
    def write(self, data: Any) -> object: ...

    def buffer(self, total: int, pieces: Iterable[Any]) -> None: ...


class PickleContext:
    """What the picklers of one namespace have in common."""

    def __init__(self, namespace: dict[str, Any], variables: Mapping[str, Any]) -> None:
        self.namespace, self.modules = namespace, Modules()
        self.known: dict[int, object] = {id(f): (name,) for name, f in builders.ALL.items()}
        """The persistent id of each object that needs no pickling."""
        self.known[id(namespace)] = ""
        self.named = {id(value) for value in variables.values()}
        self.whole = {
            id(_base_of(value))
            for value in variables.values()
            if _is_plain_array(value) and value.nbytes >= _base_of(value).nbytes
        }
        """The arrays of which a variable shows all."""
        self.shared: dict[str, list[object]] = {}
        for module in self.modules.unimportable:
            _cloudpickle.register_pickle_by_value(module)
        self.one_owner = 0
        """The reference count that a pickler sees of an object which only one other holds."""
        while len(VariablePickler(self, io.BytesIO()).run([[]])) > 1:  # type: ignore[arg-type]
            self.one_owner += 1

    def share(self, name: str, objects: list[object]) -> None:
        self.shared[name] = objects
        for index, each in enumerate(objects):
            self.known[id(each)] = name, index


class ModuleAttribute:
    """Is pickled as a module's attribute."""

    def __init__(self, owner: tuple[str, str]) -> None:
        self._owner = owner

    def __reduce__(self) -> Any:
        return builders.attribute, self._owner


class _ModuleContainer:
    def __init__(self, owner: tuple[str, str], value: Any) -> None:
        self._owner, self._value = owner, value

    def __reduce__(self) -> Any:
        arguments = (*self._owner, type(self._value))
        return builders.container, arguments, self._value.copy(), None, None, builders.refill


class VariablePickler(_cloudpickle.Pickler):  # type: ignore[misc,name-defined]
    def __init__(self, context: PickleContext, output: PickleOutput) -> None:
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
            stand_in = _ModuleContainer(owner, value)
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
        if _is_plain_array(value):
            return self._reduce_array(value)
        if databases.is_connection(value):
            return databases.reduce(value)
        self._met_frame = self._met_frame or _is_frame(kind)
        self.has_own_objects |= kind.__module__ == "__main__" or issubclass(kind, BaseException)
        reduced = _reduce_standard(value) or super().reducer_override(value)
        is_ours = kind is FunctionType and value.__globals__ is context.namespace
        if is_ours and isinstance(reduced, tuple):
            # It gets the live namespace back, not a copy of the names that it uses.
            reduced[2][1]["__globals__"] = {}
        return reduced

    def _reduce_array(self, array: Any) -> Any:
        """It is saved with no copy in memory, and a view stays a view."""
        base, form, writeable = _base_of(array), array.shape, array.flags.writeable
        is_needed = id(base) in self._context.whole or id(base) in self._known
        is_apart = self._met_frame and id(array) not in self._context.named
        if base is not array and not is_apart and (is_needed or array.nbytes >= base.nbytes):
            place = _offset(array, base), array.strides
            return builders.view, (base, array.dtype, form, *place, writeable)
        if array.nbytes < SMALL:
            return NotImplemented
        data = self._buffers.stand_in(array)
        return builders.array, (data, array.dtype, form, _order(array), writeable)


class _Buffers:
    def __init__(self, output: PickleOutput) -> None:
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
            self._output.buffer(array.nbytes, _pieces(array))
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
    return (
        kind not in (pickle.PickleBuffer, ModuleType, type(len), _ModuleContainer) and not is_dtype
    )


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
    logging = sys.modules.get("logging")
    if logging and issubclass(kind, logging.Handler):
        state = {key: each for key, each in vars(value).items() if key != "lock"}
        if issubclass(kind, logging.FileHandler):
            # It opens its file at the next record, and must not empty it then.
            state.update(stream=None, mode="a")
        return builders.log_handler, (kind,), state
    if issubclass(kind, io.IOBase):
        if value.closed:
            return builders.closed_file, (getattr(value, "name", ""), getattr(value, "mode", ""))
        if not issubclass(kind, (io.StringIO, io.BytesIO)):
            raise TypeError("an open file can't be saved")
    return None


def _is_plain_array(value: Any) -> bool:
    kind = getattr(sys.modules.get("numpy"), "ndarray", None)
    return type(value) is kind and not value.dtype.hasobject and value.nbytes > 0


def _base_of(array: Any) -> Any:
    """Return the contiguous array whose memory this one is a view of, or else the array itself."""
    base, step = array, array.base
    while step is not None:
        if _is_plain_array(step) and step.flags.forc:
            base = step
        # as_strided puts an object of its own between the two arrays.
        is_link = _is_plain_array(step) or type(step).__name__ == "DummyArray"
        step = step.base if is_link else None
    return base


def _offset(array: Any, base: Any) -> int:
    return int(array.__array_interface__["data"][0] - base.__array_interface__["data"][0])


def _order(array: Any) -> str:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def _pieces(array: Any) -> Iterator[Any]:
    if array.flags.forc:
        yield array.reshape(-1, order=_order(array)).view("u1").data
        return
    count = max(wire.CHUNK // array.itemsize, 1)
    flags = ["external_loop", "buffered"]
    for piece in sys.modules["numpy"].nditer(array, flags, buffersize=count, order="C"):
        for at in range(0, len(piece), count):
            yield piece[at : at + count].tobytes()
