"""The worker's ``sys.stdout`` and ``sys.stderr``: unbuffered, and in order with each other.

What tasks and threads output while no cell runs is *late*, and the latest of it is held for the
next cell. Any thread may hold output. A forked child holds nothing.
"""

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
from collections import deque
from typing import Any, Callable, Tuple, Union

from ...protocol.worker_messages import ClearOutput, Display

before_write: Callable[[], None] | None = None
"""Sends what must reach the host ahead of any more text."""
_last = 0

MAX_PIECES, MAX_PIECE, MAX_DISPLAYS = 200, 10_000, 10
LateOutput = Union[Tuple[int, str], Display]
"""Text comes with its descriptor."""
holding = False
serving = 0
"""The thread that serves a request, whose output is never held."""
_late: deque[LateOutput] = deque(maxlen=MAX_PIECES)
_is_cut = False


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
        if holding and serving != threading.get_ident() and isinstance(text, str):
            hold_text(self._fd, text)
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


def hold_text(fd: int, text: str) -> None:
    global _is_cut
    _is_cut |= len(text) > MAX_PIECE or len(_late) == MAX_PIECES
    if text:
        _late.append((fd, text[-MAX_PIECE:]))


def hold_display(message: Display | ClearOutput) -> None:
    global _is_cut
    if isinstance(message, ClearOutput):
        take_late()
        return
    held = [each for each in _late.copy() if isinstance(each, Display)]
    same = [each for each in held if (each.kind, each.display_id) == ("update", message.display_id)]
    _is_cut |= len(_late) == MAX_PIECES or (not same and len(held) >= MAX_DISPLAYS)
    for old in same or held[: 1 - MAX_DISPLAYS]:
        try:
            _late.remove(old)
        except (ValueError, IndexError):  # Another thread got there first.
            break
    _late.append(message)


def take_late() -> tuple[list[LateOutput], bool]:
    """Return what is held, and whether more came before it."""
    global _late, _is_cut
    if not _late:
        return [], False
    pieces, was_cut = _late, _is_cut
    _late, _is_cut = deque(maxlen=MAX_PIECES), False
    return list(pieces.copy()), was_cut


def _forget_late() -> None:
    global holding
    holding = False
    take_late()


os.register_at_fork(after_in_child=_forget_late)
