"""The two ends of a rescue: a standby writes its variables, and a new worker reads them."""

from __future__ import annotations

import contextlib
import importlib
import linecache
import os
import pickle
import sys
from typing import Any, Mapping

from ..saved import loader, saver
from . import obstacles

_SECONDS, _BYTES_A_SECOND, _MAX_SECONDS = 5, 10 << 20, 60
"""The time to pickle one variable, which grows with the data that there is."""
_GENERATORS = {"random": ("getstate", "setstate"), "numpy.random": ("get_state", "set_state")}


def dump(namespace: dict[str, Any], variables: Mapping[str, Any], fd: int) -> None:
    """The reader learns of a failure from a stream that ends early."""
    seconds = min(_SECONDS + max(obstacles.data_size(), 0) // _BYTES_A_SECOND, _MAX_SECONDS)
    with contextlib.suppress(Exception), open(fd, "wb") as stream:

        def write(data: bytes) -> None:
            stream.write(data)
            stream.flush()

        pickle.dump(_surroundings(), stream)
        stream.flush()
        saver.save(namespace, variables, write, seconds)


def absorb(
    namespace: dict[str, Any], fd: int, progress: int, seconds: float, omit: Mapping[str, str]
) -> dict[str, str]:
    """Return what was lost, with the reasons. ``progress`` has the name that is being loaded."""

    def announce(name: str) -> None:
        os.ftruncate(progress, 0)
        os.pwrite(progress, name.encode(errors="replace"), 0)

    with open(fd, "rb") as stream:

        def read(size: int) -> bytes:
            data = stream.read(size)
            if len(data) < size:
                os._exit(1)
            return data

        _take_up(*pickle.load(stream))
        lost = loader.load(namespace, read, seconds, (), omit, announce)
    os.close(progress)
    return {**lost, **omit}


def _surroundings() -> tuple[dict[str, Any], dict[str, object]]:
    """The cells' source, which tracebacks and ``inspect`` need, and where the seeds have got to."""
    sources = {
        name: entry
        for name, entry in linecache.cache.items()
        if isinstance(name, str) and len(entry) == 4 and entry[1] is None
    }
    states = {}
    for name, (get, _) in _GENERATORS.items():
        with contextlib.suppress(Exception):
            states[name] = getattr(sys.modules[name], get)()
    return sources, states


def _take_up(sources: dict[str, Any], states: dict[str, object]) -> None:
    linecache.cache.update(sources)
    for name, state in states.items():
        with contextlib.suppress(Exception):
            getattr(importlib.import_module(name), _GENERATORS[name][1])(state)
