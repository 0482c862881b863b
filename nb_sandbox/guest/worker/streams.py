"""The worker's ``sys.stdout`` and ``sys.stderr``: unbuffered, and in order with each other."""

from __future__ import annotations

import contextlib
import fcntl
import io
import os
import select
import sys
import termios
import threading
import time
from typing import Any, Callable

from . import late

before_write: Callable[[], None] | None = None
"""Sends what must reach the host ahead of any more text."""
_last = 0


class _WholeWriter(io.FileIO):
    """A signal cuts a long write short, and a ``TextIOWrapper`` would drop the rest."""

    def write(self, data: Any) -> int:
        send_first = before_write
        if send_first and data:
            send_first()
        written = super().write(data) or 0
        if type(data) is not bytes or written < len(data):
            data = bytes(data)
            while written < len(data):
                # A program that shares the pipe may have made it non-blocking.
                select.select((), (self,), ())
                written += super().write(memoryview(data)[written:]) or 0
        return written


class OrderedStream(io.TextIOWrapper):
    def __init__(self, fd: int) -> None:
        raw = _WholeWriter(fd, "w", closefd=False)
        raw.name = "<stdout>" if fd == 1 else "<stderr>"
        super().__init__(raw, encoding="utf-8", errors="backslashreplace", write_through=True)
        vars(self)["mode"] = "w"
        self._fd = fd

    def write(self, text: str) -> int:
        global _last
        if late.holding and late.serving != threading.get_ident() and isinstance(text, str):
            late.hold_text(self._fd, text)
            return len(text)
        if _last != self._fd:
            if _last:
                _wait_until_read(_last)
            _last = self._fd
        return super().write(text)


def _wait_until_read(fd: int) -> None:
    """Two pipes have no order, unless one is empty when the other is written."""
    with contextlib.suppress(OSError):
        for _ in range(200):
            if fcntl.ioctl(fd, termios.FIONREAD, b"\0\0\0\0") == b"\0\0\0\0":
                return
            time.sleep(0.00005)


def connect(null: int, stdout: int, stderr: int) -> None:
    """Give a cell its own pipes, and mend what an earlier one closed."""
    global _last
    _last = 0
    for source, target in ((null, 0), (stdout, 1), (stderr, 2)):
        os.dup2(source, target)
    for name, fd in (("stdout", 1), ("stderr", 2)):
        if _is_closed(getattr(sys, f"__{name}__", None), OrderedStream):
            setattr(sys, f"__{name}__", OrderedStream(fd))
            setattr(sys, name, getattr(sys, f"__{name}__"))
        elif _is_closed(getattr(sys, name, None), object):
            setattr(sys, name, getattr(sys, f"__{name}__"))
    if _is_closed(getattr(sys, "stdin", None), object):
        sys.stdin = open(0, encoding="utf-8", closefd=False)  # noqa: SIM115


def flush() -> None:
    """Empty what a cell's own wrappers hold. C's stdio is unbuffered, by PYTHONUNBUFFERED."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()


def _is_closed(stream: object, kind: type) -> bool:
    try:
        return stream is None or not isinstance(stream, kind) or bool(getattr(stream, "closed", 0))
    except ValueError:
        return True
