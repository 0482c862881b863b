"""Reads saved variables into a namespace."""

from __future__ import annotations

import contextlib
import io
import pickle
import signal
import sys
from typing import Any, Callable, Collection, Iterator

from ....protocol import wire
from ....protocol.worker_messages import CRASHES
from ..pickling import load_cloudpickle
from . import builders, duckdb_connections, modules, reason, salvage


class _OutOfTime(BaseException):
    pass


def load(
    namespace: dict[str, Any],
    read: Callable[[int], bytes | bytearray],
    seconds: float = 0,
    fatal: tuple[type[BaseException], ...] = (MemoryError,),
    omit: Collection[str] = (),
    announce: Callable[[str], None] = lambda name: None,
) -> dict[str, str]:
    """Set the variables of a stream, and return those that are missing, with the reasons.

    ``read`` gives exactly so many bytes, or raises. Each variable may take ``seconds``, if given,
    though that can't stop a library's compiled code. An error that is ``fatal`` ends the load.
    ``announce`` gets each name before its value is unpickled, and "" afterwards.
    """
    load_cloudpickle()
    loader = _Loader(namespace, seconds, (KeyboardInterrupt, *fatal))
    ties: dict[str, Any] = {}
    data, filled = io.BytesIO(), 0
    buffers: list[bytearray] = []
    while True:
        head = wire.load(read(wire.COUNT.unpack(read(4))[0]))
        kind, payload = head["kind"], read(head["size"])
        if kind == "imports":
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


class _Loader:
    def __init__(
        self, namespace: dict[str, Any], seconds: float, fatal: tuple[type[BaseException], ...]
    ) -> None:
        self.skipped: dict[str, str] = {}
        self.foreign = False
        """Whether another version of Python saved them."""
        self._namespace, self._seconds, self._fatal = namespace, seconds, fatal
        self._shared: dict[str, list[object]] = {}
        self._failed: dict[str, tuple[io.BytesIO, list[bytearray]]] = {}
        self._salvaged: dict[str, salvage.Unpickler] = {}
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
            if name != duckdb_connections.DEFAULT:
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
            self._salvaged[name] = self._unpickler(salvage.Unpickler)(data, buffers=buffers)
            with contextlib.suppress(Exception):
                self._salvaged[name].load()
                self._shared[name] = self._salvaged[name].load()
        if name in self._shared:
            value, salvaged = self._shared[name][index], self._salvaged.get(name)
            if not salvaged or salvaged.is_whole(value, self._namespace):
                return value
        raise pickle.UnpicklingError(f"it holds a part of {name} ({self.skipped.get(name)})")
