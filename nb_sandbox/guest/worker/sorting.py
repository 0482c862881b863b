"""Sorts away from the worker's main thread, so that a sort can be given up at once.

A library's sort answers no interrupt, and a worker that doesn't answer is killed, variables and
all. ``go_on`` is asked again and again while a sort runs.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import select
import signal
import threading
from typing import Any, Callable

from ...protocol.worker_messages import SORT_BEAT
from .. import system
from . import interrupts

_GIVEN_UP = "It took too long."
_DONE = b"."


class NotSorted(Exception):
    """Its text says why."""


def in_a_fork(sort: Callable[[], Any], rows: int, go_on: Callable[[], bool]) -> Any:
    """There, a value's own comparison changes nothing, and a lack of memory ends only the sort."""
    import numpy

    dtype = numpy.min_scalar_type(rows)
    order = numpy.frombuffer(mmap.mmap(-1, rows * dtype.itemsize), dtype)
    (ours, theirs), pid = os.pipe(), 0
    try:
        with interrupts.allowed(False):
            try:
                pid = system.fork()
                if not pid:
                    _fill(order, sort, theirs)
            finally:
                os.close(theirs)
        poll = select.poll()
        poll.register(ours, select.POLLIN)
        while not poll.poll(SORT_BEAT * 1000):
            if not go_on():
                raise NotSorted(_GIVEN_UP)
        said = os.read(ours, select.PIPE_BUF)
    finally:
        with interrupts.allowed(False):
            os.close(ours)
            if pid:
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
    if said != _DONE:
        raise NotSorted(said.decode(errors="ignore") or "It crashed, or ran out of memory.")
    return order


def _fill(order: Any, sort: Callable[[], Any], fd: int) -> None:
    try:
        system.rank(os.getpid(), 1000)
        order[:] = sort()
        os.write(fd, _DONE)
    except Exception as error:
        os.write(fd, _reason(error).encode(errors="replace")[: select.PIPE_BUF])
    finally:
        os._exit(0)


def in_a_thread(sort: Callable[[], Any], go_on: Callable[[], bool]) -> Any:
    """For a library that runs no Python as it sorts. A sort that is given up ends by itself."""
    outcome: list[Any] = []

    def run() -> None:
        try:
            outcome.append(sort())
        except BaseException as error:  # A panic of Rust's is no Exception.
            outcome.append(NotSorted(_reason(error)))

    thread = threading.Thread(target=run, name="a table's sort", daemon=True)
    thread.start()
    thread.join(SORT_BEAT)
    while thread.is_alive():
        if not go_on():
            raise NotSorted(_GIVEN_UP)
        thread.join(SORT_BEAT)
    if isinstance(outcome[0], NotSorted):
        raise outcome.pop()
    return outcome[0]


def _reason(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
