"""Reads saved variables into a namespace."""

from __future__ import annotations

import contextlib
import gc
import io
import pickle
import signal
import sys
from pickle import _Unpickler
from types import ModuleType
from typing import Any, Callable, Collection, Iterator

from ....protocol import wire
from ....protocol.worker_messages import CRASHES
from . import builders, databases, load_cloudpickle, modules, options, reason

_OPERANDS = {
    pickle.BINPERSID: 1,
    pickle.BUILD: 2,
    pickle.NEWOBJ: 2,
    pickle.NEWOBJ_EX: 3,
    pickle.REDUCE: 2,
    pickle.STACK_GLOBAL: 2,
}


class _OutOfTime(BaseException):
    pass


def load(
    namespace: dict[str, Any],
    read: Callable[[int], bytes | bytearray],
    omit: Collection[str],
    seconds: float = 0,
    fatal: tuple[type[BaseException], ...] = (MemoryError,),
    announce: Callable[[str], None] = lambda name: None,
    elsewhere: bool = False,
) -> dict[str, str]:
    """Set the variables of a stream, and return those that are missing, with the reasons.

    ``read`` gives exactly so many bytes, or raises. Each variable may take ``seconds``, if given,
    though that can't stop a library's compiled code. An error that is ``fatal`` ends the load.
    ``announce`` gets each name before its value is unpickled, and "" afterwards. If they were saved
    ``elsewhere``, in another sandbox, the random generators are left as they are.
    """
    load_cloudpickle()
    loader = _VariableLoader(namespace, seconds, (KeyboardInterrupt, *fatal))
    ties: dict[str, Any] = {}
    data, filled = io.BytesIO(), 0
    buffers: list[bytearray] = []
    while True:
        head = wire.load(read(wire.COUNT.unpack(read(4))[0]))
        kind, payload = head["kind"], read(head["size"])
        if kind == "context":
            modules.load_context(payload)
        elif kind == "imports":
            described = wire.load(payload)
            loader.foreign = tuple(described["python"]) != sys.version_info[:2]
            modules.prepare(described)
        elif kind == "variable":
            ties, data, buffers = wire.load(payload), io.BytesIO(), []
        elif kind == "pickle":
            data.write(payload)
        elif kind == "buffer":
            buffers.append(bytearray(head["total"]))
            filled = 0
        elif kind == "data":
            buffers[-1][filled : filled + len(payload)] = payload
            filled += len(payload)
        elif kind == "keep" and elsewhere and ties["name"] in options.GENERATORS:
            pass
        elif kind == "keep" and ties["name"] in omit:
            loader.skipped[ties["name"]] = CRASHES
        elif kind == "keep":
            announce(ties["name"])
            loader.load(ties, data, buffers)
            announce("")
        elif kind == "drop":
            dropped = wire.load(payload)
            loader.skipped[dropped["name"]] = dropped["reason"]
        elif kind == "end":
            return loader.skipped


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    def on_alarm(*_: object) -> None:
        raise _OutOfTime

    if not seconds:
        yield
        return
    before = signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, seconds, 0.5)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


class _VariableLoader:
    def __init__(
        self, namespace: dict[str, Any], seconds: float, fatal: tuple[type[BaseException], ...]
    ) -> None:
        self.skipped: dict[str, str] = {}
        self.foreign = False
        """Whether another version of Python saved them."""
        self._namespace, self._seconds, self._fatal = namespace, seconds, fatal
        self._shared: dict[str, list[object]] = {}
        self._failed: dict[str, tuple[io.BytesIO, list[bytearray]]] = {}
        self._salvaged: dict[str, _Salvager] = {}
        self._quick = self._unpickler(pickle.Unpickler)

    def load(self, ties: dict[str, Any], data: io.BytesIO, buffers: list[bytearray]) -> None:
        name, size = ties["name"], data.tell()
        data.seek(0)
        try:
            with _time_limit(self._seconds):
                unpickler = self._quick(data, buffers=buffers)
                value = unpickler.load()
                self._shared[name] = unpickler.load() if data.tell() < size else []
                modules.tie(value, ties)
                if name in options.ALL:
                    options.restore(name, value)
                elif name != databases.DUCKDB_DEFAULT:
                    self._namespace[name] = value
        except self._fatal:
            raise
        except _OutOfTime:
            self.skipped[name] = f"unpickling it took more than {self._seconds:.3g} s"
        except BaseException as error:
            self.skipped[name], self._failed[name] = reason(error), (data, buffers)

    def _unpickler(self, base: Any) -> Any:
        loader = self

        class Unpickler(base):  # type: ignore[misc]
            def persistent_load(self, key: Any) -> object:
                return loader.find(key)

            def find_class(self, module: str, name: str) -> Any:
                if loader.foreign and name in ("_make_function", "_builtin_type"):
                    raise TypeError("its code was compiled by another version of Python")
                try:
                    return super().find_class(module, name)
                except ModuleNotFoundError:
                    if not module.startswith("numpy._core"):
                        raise
                    # NumPy 2 saved it, and NumPy 1 has these under their old name.
                    return super().find_class(module.replace("._core", ".core", 1), name)

        return Unpickler

    def find(self, key: Any) -> object:
        if isinstance(key, str):
            return self._namespace[key] if key else self._namespace
        if len(key) == 1:
            return builders.ALL[key[0]]
        name, index = key
        if name in self._failed:
            data, buffers = self._failed.pop(name)
            data.seek(0)
            self._salvaged[name] = self._unpickler(_Salvager)(data, buffers=buffers)
            with contextlib.suppress(Exception):
                self._salvaged[name].load()
                self._shared[name] = self._salvaged[name].load()
        if name in self._shared:
            value, salvaged = self._shared[name][index], self._salvaged.get(name)
            if not salvaged or salvaged.is_whole(value, self._namespace):
                return value
        raise pickle.UnpicklingError(f"it holds a part of {name} ({self.skipped.get(name)})")


class _Hole:
    """Stands where an object could not be made."""

    def _ignore(self, *_: object) -> None:
        pass

    append = extend = add = __setitem__ = _ignore


def _forgiving(code: bytes, operands: int) -> Callable[[Any], None]:
    step = _Unpickler.dispatch[code[0]]

    def forgiving(self: Any) -> None:
        at = len(self.stack) - operands
        first = self.stack[at]
        try:
            step(self)
        except Exception:
            if code == pickle.BUILD:
                self.broken[id(first)] = first
            self.stack[at:] = [first if code == pickle.BUILD else _Hole()]

    return forgiving


_DISPATCH = {
    **_Unpickler.dispatch,
    **{code[0]: _forgiving(code, operands) for code, operands in _OPERANDS.items()},
}


class _Salvager(_Unpickler):
    """Goes on past each object that fails, to recover those that other variables share."""

    dispatch = _DISPATCH

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.broken: dict[int, object] = {}

    def is_whole(self, value: object, namespace: dict[str, Any]) -> bool:
        seen, pending = {id(namespace)}, [value]
        while pending:
            each = pending.pop()
            kind = type(each)
            if kind is _Hole or id(each) in self.broken:
                return False
            if id(each) not in seen and kind is not ModuleType:
                seen.add(id(each))
                if not issubclass(kind, type) or each.__module__ == "__main__":
                    pending += gc.get_referents(each)
        return True
