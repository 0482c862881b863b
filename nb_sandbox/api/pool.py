"""``SandboxPool``: sandboxes that are started before they are needed, and used once."""

from __future__ import annotations

import contextvars
import inspect
import threading
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from ..checkpoints.handles import Checkpoint, source_of
from ..client.call import WORKER_START_TIMEOUT
from ..config.policy import SandboxPolicy, policy_from
from ..errors import BuildError, EngineError, PolicyError, SandboxDeadError
from ..notices import Notice
from ..system import waiting
from ..system.cancellation import Cancelled, Scope, check_cancelled, on_cancel
from .sandbox import Sandbox, parts_of

if TYPE_CHECKING:
    from .asynchronous import AsyncSandbox

Item = TypeVar("Item")
T = TypeVar("T")

# A first cell takes several times as long as the next. This one then strikes itself from the count.
_FIRST_CELL = """
if "get_ipython" in dir():
    get_ipython().display_formatter.format(0)
    get_ipython().execution_count -= 1
    del In[1:], get_ipython().history_manager.input_hist_raw[1:]
"""


class SandboxPool:
    """Keeps ``size`` unnamed sandboxes warm. Each is handed out once, and replaced at once.

    ``settings`` are those of ``SandboxPolicy``, and win over ``policy``. With a ``checkpoint``,
    each has loaded that before it is handed out. The pool keeps a copy of its own.
    """

    def __init__(
        self,
        size: int,
        policy: SandboxPolicy | None = None,
        *,
        checkpoint: Checkpoint | None = None,
        **settings: object,
    ) -> None:
        if not isinstance(size, int) or isinstance(size, bool) or size < 1:
            raise PolicyError(f"A pool's size is a whole number, 1 or more, not {size!r:.80}.")
        self._size = size
        self._policy = policy_from(policy, settings)
        if checkpoint is not None:
            source_of(checkpoint).keep()
        self._checkpoint = checkpoint
        self._changed = waiting.Condition()
        self._warm: deque[Sandbox] = deque()
        self._given: weakref.WeakSet[Sandbox] = weakref.WeakSet()
        self._starting = 0
        self._failure: Exception | None = None
        self._closed = False
        self._starts = Scope()
        self._building, self._built = threading.Lock(), False
        self._unbuilt: BuildError | None = None
        self._fill()

    def __enter__(self) -> SandboxPool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> SandboxPool:
        return self

    async def __aexit__(self, *_: object) -> None:
        from .bridge import in_thread

        await in_thread(self.close)

    def __repr__(self) -> str:
        state = "closed" if self._closed else f"{self.ready} ready"
        return f"<SandboxPool of {self._size}, {state}>"

    @property
    def size(self) -> int:
        return self._size

    @property
    def policy(self) -> SandboxPolicy:
        return self._policy

    @property
    def ready(self) -> int:
        """How many sandboxes ``get`` can give with no wait."""
        with self._changed:
            return sum(bool(parts_of(box).runtime.running()) for box in self._warm)

    def get(self) -> Sandbox:
        """A sandbox that nobody has used. Stop it when done: ``with pool.get() as box``.

        Waits if none is warm, and raises the engine's error if none can be started.
        """
        with on_cancel(self._wake), self._changed:
            self._fill()
            while True:
                check_cancelled()
                if self._closed:
                    raise PolicyError("The pool is closed. Make a new one.")
                if self._warm:
                    # One that has died is dropped, and the collector clears up after it.
                    box = self._warm.popleft()
                    self._fill()
                    if parts_of(box).runtime.running():
                        self._given.add(box)
                        return box
                elif self._failure and not self._starting:
                    raise self._failure.with_traceback(None)
                else:
                    self._changed.wait()

    async def aget(self) -> AsyncSandbox:
        """``get`` for async code: ``async with await pool.aget() as box``."""
        from .asynchronous import as_async
        from .bridge import in_thread

        return as_async(await in_thread(self.get))

    @overload
    def map(
        self,
        function: Callable[[Sandbox, Item], T],
        items: Iterable[Item],
        *,
        return_exceptions: Literal[False] = False,
    ) -> list[T]: ...

    @overload
    def map(
        self,
        function: Callable[[Sandbox, Item], T],
        items: Iterable[Item],
        *,
        return_exceptions: bool,
    ) -> list[T | Exception]: ...

    def map(
        self,
        function: Callable[[Sandbox, Item], Any],
        items: Iterable[Item],
        *,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """Call ``function(box, item)`` for each item in a fresh sandbox, ``size`` at a time.

        The results are in the items' order. The first exception stops the rest and is raised; with
        ``return_exceptions`` it takes that item's place instead. ``function`` runs on the host,
        on threads, and never twice for an item: only the start of a sandbox is tried again.
        """
        return _MapRun(self.get, function, return_exceptions).run(list(items), self._size)

    async def amap(
        self,
        function: Callable[[AsyncSandbox, Item], Awaitable[Any]],
        items: Iterable[Item],
        *,
        return_exceptions: bool = False,
    ) -> list[Any]:
        """``map`` for an async function, which is given an ``AsyncSandbox``."""
        from .asynchronous import as_async
        from .bridge import in_thread, on_loop

        def call(box: Sandbox, item: Item) -> object:
            return on_loop(lambda: function(as_async(box), item))

        listed = list(items)
        return await in_thread(lambda: self.map(call, listed, return_exceptions=return_exceptions))

    def close(self) -> None:
        """Stop every sandbox of the pool, also those that were handed out."""
        with self._changed:
            self._closed = True
            # Only one that was handed out can hold work.
            ends = [partial(parts_of(box).stop_quietly, discard=True) for box in self._warm]
            ends += [partial(parts_of(box).stop_quietly, discard=False) for box in self._given]
            self._warm.clear()
            self._changed.notify_all()
        self._starts.cancel()
        stops = [threading.Thread(target=end) for end in ends]
        for thread in stops:
            thread.start()
        for thread in stops:
            thread.join()
        with self._changed:
            self._changed.wait_for(lambda: not self._starting)
            self._checkpoint = None

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def _fill(self) -> None:
        """Only a caller's ``get`` leads here, so an engine that fails is not tried in a loop."""
        with self._changed:
            while not self._closed and len(self._warm) + self._starting < self._size:
                threading.Thread(target=self._add, name="nb-sandbox pool", daemon=True).start()
                self._starting += 1

    def _add(self) -> None:
        box, failure = Sandbox(policy=self._policy), None
        try:
            self._starts.run(lambda: self._warm_up(box))
        except Exception as error:
            failure = error
        with self._changed:
            if not failure and not self._closed:
                self._warm.append(box)
                self._starting -= 1
                self._changed.notify_all()
                return
        parts_of(box).stop_quietly(discard=True)
        with self._changed:
            self._failure = failure
            self._starting -= 1
            self._changed.notify_all()

    def _warm_up(self, box: Sandbox) -> None:
        # One finds the engine and builds the image, while the others wait for it.
        earlier = self._unbuilt
        with self._building:
            check_cancelled()
            # Those that waited for a build that failed don't repeat it.
            if self._unbuilt and self._unbuilt is not earlier:
                raise self._unbuilt
            if not self._built:
                try:
                    box.start()
                except BuildError as error:
                    self._unbuilt = error
                    raise
                self._built = True
        box.start()
        if checkpoint := self._checkpoint:
            for name, reason in box.load(checkpoint).skipped.items():
                if name not in checkpoint.skipped:
                    text = f"The pool's sandbox has no {name}: {reason}"
                    parts_of(box).runtime.warn(Notice("variable_skipped", text))
        if self._policy.allow_commands is None:
            with parts_of(box).runtime.worker(refresh=False) as client:
                result = client.run_cell(_FIRST_CELL, WORKER_START_TIMEOUT, is_the_users=False)
                client.backlog.put_back(result)
            if result.status not in ("ok", "error"):
                raise EngineError(" ".join(["A sandbox's Python did not start.", *result.notices]))


RETRY_DELAYS = (0.25, 1.0)
"""Seconds before each further try at a start, when no other item is running."""


class _MapRun:
    """One run of ``SandboxPool.map``."""

    def __init__(
        self,
        get: Callable[[], Sandbox],
        function: Callable[[Sandbox, Any], object],
        keep_going: bool,
    ) -> None:
        if not callable(function):
            raise TypeError("map takes a function of a sandbox and an item, then the items.")
        if inspect.iscoroutinefunction(function):
            raise TypeError("For an async function, use await pool.amap(...).")
        self._get, self._function, self._keep_going = get, function, keep_going
        self._scope = Scope()
        self._changed = waiting.Condition()
        self._running = self._ended = 0
        self._failure: BaseException | None = None
        self._start_failure: Exception | None = None
        """Why no sandbox can be had. The items that are left don't try again."""

    def run(self, items: list[Any], width: int) -> list[Any]:
        with on_cancel(self._stop), ThreadPoolExecutor(width, "nb-sandbox map") as lanes:
            try:
                pending = [
                    lanes.submit(contextvars.copy_context().run, self._outcome, item)
                    for item in items
                ]
                results = [waiting.result(each) for each in pending]
            except BaseException:
                self._stop()
                raise
        check_cancelled()
        if self._failure:
            raise self._failure
        if self._start_failure and not self._ended:
            raise self._start_failure
        return results

    def _stop(self, failure: BaseException | None = None) -> None:
        with self._changed:
            self._failure = self._failure or failure or Cancelled()
            self._changed.notify_all()
        self._scope.cancel()

    def _outcome(self, item: object) -> object:
        try:
            return None if self._failure else self._scope.run(lambda: self._do(item))
        except BaseException as error:
            if not (self._keep_going and isinstance(error, Exception)):
                self._stop(error)
            return error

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
            parts_of(box).stop_quietly(discard=True)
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
