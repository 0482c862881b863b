"""When SIGINT raises in the worker: inside a request, and never in the middle of a message."""

from __future__ import annotations

import contextlib
import signal
import threading
from typing import Callable, Iterator

_armed = False
_pending = False
_has_come = False
_first: Callable[[], None] | None = None

why_stopped: Callable[[], str] = str
"""The supervisor's reason for the signal, if it was the supervisor's."""


class _LimitExceeded(KeyboardInterrupt):
    """As one of those it passes ``except Exception``, and libraries know to stop for it."""

    def __reduce__(self) -> tuple[object, ...]:
        """A pool's process may send it to the worker."""
        return KeyboardInterrupt, self.args


# A traceback names any other module.
class TimeLimitExceeded(_LimitExceeded):
    __module__ = "__main__"


class DiskLimitExceeded(_LimitExceeded):
    __module__ = "__main__"


def exception() -> KeyboardInterrupt:
    """What stops the code, which says why."""
    reason = why_stopped()
    if reason == "timeout":
        return TimeLimitExceeded("The time ran out here.")
    if reason == "disk":
        return DiskLimitExceeded("The files had passed the disk limit.")
    return KeyboardInterrupt()


def _on_interrupt(*_: object) -> None:
    global _pending, _has_come
    _has_come = True
    if _first:
        _first()
    if _armed:
        raise exception()
    _pending = True


def wake_on_nudges() -> None:
    """The supervisor follows SIGINT with SIGURG, in case another thread took it."""
    signal.signal(signal.SIGURG, lambda *_: None)


def install() -> None:
    """Also undoes whatever the last cell did to the signal."""
    global _armed, _pending, _has_come, _first
    _armed = _pending = _has_come = False
    _first = None
    signal.signal(signal.SIGINT, _on_interrupt)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def has_come() -> bool:
    """Since ``install``, even if the cell has caught it."""
    return _has_come


def do_first(action: Callable[[], None] | None) -> None:
    """Call this as soon as an interrupt comes."""
    global _first
    _first = action


@contextlib.contextmanager
def allowed(allow: bool) -> Iterator[None]:
    """An interrupt that comes while none is allowed is raised as soon as one is."""
    global _armed
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before, _armed = _armed, allow
    try:
        _catch_up()
        yield
    finally:
        _armed = before
    _catch_up()


def defer() -> None:
    """Until ``resume``: for code that would swallow the exception, and leave the cell running."""
    global _armed
    _armed = False


def resume() -> None:
    global _armed
    _armed = True
    _catch_up()


def _catch_up() -> None:
    global _pending
    if _armed and _pending:
        _pending = False
        raise exception()
