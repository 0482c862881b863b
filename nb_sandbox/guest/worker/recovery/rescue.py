"""The two ends of a rescue: a standby writes its variables, and a new worker reads them."""

from __future__ import annotations

import contextlib
import os
from typing import Any, Mapping

from ..saved import loader, saver
from . import obstacles

_SECONDS, _BYTES_A_SECOND, _MAX_SECONDS = 5, 10 << 20, 60
"""The time to pickle one variable, which grows with the data that there is."""


def dump(namespace: dict[str, Any], variables: Mapping[str, Any], fd: int) -> None:
    """The reader learns of a failure from a stream that ends early."""
    seconds = min(_SECONDS + max(obstacles.data_size(), 0) // _BYTES_A_SECOND, _MAX_SECONDS)
    with contextlib.suppress(Exception), open(fd, "wb") as stream:

        def write(data: bytes) -> None:
            stream.write(data)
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

        lost = loader.load(namespace, read, seconds, (), omit, announce)
    os.close(progress)
    return {**lost, **omit}
