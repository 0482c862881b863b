"""NumPy arrays are saved with no copy in memory, and a view stays a view."""

from __future__ import annotations

import sys
from typing import Any, Iterator

from ....protocol import wire


def is_plain(value: Any) -> bool:
    kind = getattr(sys.modules.get("numpy"), "ndarray", None)
    return type(value) is kind and not value.dtype.hasobject and value.nbytes > 0


def base_of(array: Any) -> Any:
    """Return the contiguous array whose memory this one is a view of, or else the array itself."""
    base, step = array, array.base
    while step is not None:
        if is_plain(step) and step.flags.forc:
            base = step
        # as_strided puts an object of its own between the two arrays.
        is_link = is_plain(step) or type(step).__name__ == "DummyArray"
        step = step.base if is_link else None
    return base


def offset(array: Any, base: Any) -> int:
    return int(array.__array_interface__["data"][0] - base.__array_interface__["data"][0])


def order(array: Any) -> str:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def pieces(array: Any) -> Iterator[Any]:
    if array.flags.forc:
        yield array.reshape(-1, order=order(array)).view("u1").data
        return
    count = max(wire.CHUNK // array.itemsize, 1)
    flags = ["external_loop", "buffered"]
    for piece in sys.modules["numpy"].nditer(array, flags, buffersize=count, order="C"):
        for at in range(0, len(piece), count):
            yield piece[at : at + count].tobytes()
