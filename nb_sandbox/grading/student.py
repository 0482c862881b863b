"""``Student``: makes the fixture's proxy, and watches what becomes of each use of it."""

from __future__ import annotations

import builtins
import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..api.proxy import watched
from ..api.remote import RemoteAttributeError, built_ins_of
from ..api.sandbox import Sandbox
from ..cli.batch.attempt import Attempt
from ..errors import CellError, RemoteError, SandboxDeadError
from ..system.cancellation import Scope, check_cancelled, on_cancel
from . import answers

_GIVE_ANSWERS = ("getattr", "getitem", "call", "next", "array")
_CATCHABLE = (
    *("ValueError", "TypeError", "KeyError", "IndexError", "LookupError", "AssertionError"),
    *("ZeroDivisionError", "OverflowError", "ArithmeticError", "RuntimeError", "RecursionError"),
    *("NotImplementedError", "FileNotFoundError", "OSError"),
)
"""``pytest.raises`` knows these by their own classes. None of them steers Python or pytest."""


class Student:
    """One submission's, for the thread that runs its tests."""

    def __init__(self, box: Sandbox, attempt: Attempt) -> None:
        self._box, self._attempt = box, attempt
        self._has_lost_variables = attempt.lost_variables
        self._scope, self._allow_empty = Scope(), False
        self.timed_out: float | None = None
        """The limit that the present test has met. It then fails, whatever it catches."""
        self.crashed = False

    def get_ready(self) -> None:
        """Before a test, and off its clock: bring back the variables if a crash took them."""
        check_cancelled()
        if self._has_lost_variables or not self._box.internal.is_running:
            self._attempt.replay()
            self._has_lost_variables = False
        check_cancelled()

    @contextmanager
    def during_test(self, timeout: float, allow_empty: bool) -> Iterator[None]:
        scope = self._scope = Scope()
        self._allow_empty, self.timed_out, self.crashed = allow_empty, None, False

        def stop() -> None:
            self.timed_out = timeout
            scope.cancel()

        timer = threading.Timer(min(timeout, threading.TIMEOUT_MAX), stop)
        if timeout:
            timer.start()
        try:
            with on_cancel(scope.cancel):
                yield
        finally:
            timer.cancel()
        check_cancelled()

    def proxy(self) -> Any:
        return watched(self._watch("find", self._box.proxy), self._watch)

    def _watch(self, action: str, ask: Callable[[], Any]) -> Any:
        __tracebackhide__ = True
        try:
            answer = self._scope.run(ask)
        except RemoteError as error:
            known = [name for name in built_ins_of(error) if name in _CATCHABLE]
            if known and not isinstance(error, RemoteAttributeError):
                raise _both(known[0])(error.name, error.message, error.traceback) from None
            raise
        except CellError as error:
            self._has_lost_variables |= error.result.state_lost
            if error.result.status == "timeout":
                self.timed_out = self._box.policy.timeout
            self.crashed = True
            raise
        except SandboxDeadError:
            self._has_lost_variables = self.crashed = True
            raise
        return answers.checked(answer, self._allow_empty) if action in _GIVE_ANSWERS else answer


@functools.cache
def _both(name: str) -> type[RemoteError]:
    return type("RemoteError", (RemoteError, getattr(builtins, name)), {})
