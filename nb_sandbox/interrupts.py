"""Holds Ctrl-C back for a moment, across code that it could cut at a bad place."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def deferred(seconds: float) -> Iterator[None]:
    """An interrupt is raised when the block ends, or within it after ``seconds`` or a second one.

    Raised inside ``Popen``, for one, it would lose a process that has already started.
    """
    main = threading.main_thread()
    if (
        threading.current_thread() is not main
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return
    timers: list[threading.Timer] = []

    def on_interrupt(*_: object) -> None:
        if timers:
            raise KeyboardInterrupt
        timers.append(threading.Timer(seconds, signal.pthread_kill, [main.ident, signal.SIGINT]))
        timers[0].start()

    signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        try:
            for timer in timers:
                timer.cancel()
                timer.join()
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if timers:
        raise KeyboardInterrupt
