"""Takes over Ctrl-C for a while, in code that it could otherwise cut at a bad place."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import waiting


@contextmanager
def handled_by(handler: Callable[[], object]) -> Iterator[None]:
    """Call ``handler`` on Ctrl-C, if this is the main thread and nobody else has a handler."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if ours:
        signal.signal(signal.SIGINT, lambda *_: handler())
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def deferred(seconds: float) -> Iterator[None]:
    """An interrupt is raised when the block ends, or within it after ``seconds`` or a second one.

    Raised inside ``Popen``, for one, it would lose a process that has already started.
    """
    timers: list[threading.Timer] = []

    def on_interrupt() -> None:
        if timers:
            raise KeyboardInterrupt
        timers.append(threading.Timer(seconds, waiting.interrupt_main_thread))
        timers[0].start()

    with handled_by(on_interrupt):
        try:
            yield
        finally:
            for timer in timers:
                timer.cancel()
                timer.join()
    if timers:
        raise KeyboardInterrupt
