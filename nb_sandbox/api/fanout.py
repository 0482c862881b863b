"""``Fanout``: one run of ``SandboxPool.map``."""

from __future__ import annotations

import contextvars
import inspect
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from ..errors import EngineError, SandboxDeadError
from ..system import waiting
from ..system.cancellation import Cancelled, Scope, check_cancelled, on_cancel
from .sandbox import Sandbox, parts_of

RETRY_DELAYS = (0.25, 1.0)
"""Seconds before each further try at a start, when no other item is running."""


class Fanout:
    def __init__(
        self,
        get: Callable[[], Sandbox],
        function: Callable[[Sandbox, Any], object],
        items: list[Any],
        keep_going: bool,
    ) -> None:
        if not callable(function):
            raise TypeError("map takes a function of a sandbox and an item, then the items.")
        if inspect.iscoroutinefunction(function):
            raise TypeError("For an async function, use await pool.amap(...).")
        self._get, self._function, self._keep_going = get, function, keep_going
        self._waiting = deque(enumerate(items))
        self._results: list[Any] = [None] * len(items)
        self._scope = Scope()
        self._changed = waiting.Condition()
        self._lanes = self._running = self._ended = 0
        self._failure: BaseException | None = None
        self._start_failure: Exception | None = None
        """Why no sandbox can be had. The items that are left don't try again."""

    def run(self, width: int) -> list[Any]:
        with on_cancel(self._stop):
            try:
                for _ in range(min(width, len(self._results))):
                    self._open_lane()
                self._join()
            except BaseException:
                self._stop()
                self._join()
                raise
        check_cancelled()
        if self._failure:
            raise self._failure
        if self._start_failure and not self._ended:
            raise self._start_failure
        return self._results

    def _open_lane(self) -> None:
        context = contextvars.copy_context()
        lane = threading.Thread(
            target=context.run, args=(self._lane,), name="nb-sandbox map", daemon=True
        )
        with self._changed:
            lane.start()
            self._lanes += 1

    def _join(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._lanes <= 0)

    def _stop(self, failure: BaseException | None = None) -> None:
        with self._changed:
            self._failure = self._failure or failure or Cancelled()
            self._waiting.clear()
            self._changed.notify_all()
        self._scope.cancel()

    def _lane(self) -> None:
        try:
            while taken := self._take():
                try:
                    self._results[taken[0]] = self._scope.run(lambda: self._do(taken[1]))
                except Exception as error:
                    if not self._keep_going:
                        raise
                    self._results[taken[0]] = error
        except BaseException as error:
            self._stop(error)
        finally:
            with self._changed:
                self._lanes -= 1
                self._changed.notify_all()

    def _take(self) -> tuple[int, Any] | None:
        with self._changed:
            return self._waiting.popleft() if self._waiting else None

    def _do(self, item: object) -> object:
        box = self._sandbox()
        with self._changed:
            self._running += 1
        try:
            return self._function(box, item)
        except Exception as error:
            # Before the slow stop below, during which more items would begin.
            if not self._keep_going:
                self._stop(error)
            raise
        finally:
            parts_of(box).stop_quietly()
            with self._changed:
                self._running -= 1
                self._ended += 1
                self._changed.notify_all()

    def _sandbox(self) -> Sandbox:
        delays = list(RETRY_DELAYS)
        while not self._start_failure:
            ended = self._ended
            try:
                return self._get()
            except (EngineError, SandboxDeadError) as error:
                self._wait_for_capacity(error, ended, delays)
            except Exception as error:
                self._start_failure = error
        raise self._start_failure.with_traceback(None)

    def _wait_for_capacity(self, error: Exception, ended: int, delays: list[float]) -> None:
        """An engine that is full, as under a quota, has room again once another item ends."""
        with self._changed:
            if self._running or self._ended > ended:
                self._changed.wait_for(lambda: self._ended > ended or self._failure)
            elif delays:
                self._changed.wait_for(lambda: self._failure, delays.pop(0))
            else:
                self._start_failure = error
