"""The bridge between an event loop and the threads on which a sandbox's calls block."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import inspect
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

from ..client.call import STOP_TIMEOUT
from ..runtime.gate import lending_turns
from ..system.cancellation import Cancelled, Scope, check_cancelled, on_cancel

T = TypeVar("T")

CANCEL_TIMEOUT = STOP_TIMEOUT + 2
"""By then cancelled code has certainly ended. What goes on is the host's own work, like a build."""


_loop: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("nb_sandbox_loop")
"""The loop that waits for this thread."""


async def in_thread(work: Callable[[], T]) -> T:
    """Do blocking work. Cancelling stops the work's calls, and waits until they have ended.

    Each gets a thread of its own: in a shared executor, long cells would starve short ones.
    """
    loop, scope = asyncio.get_running_loop(), Scope()
    outcome: concurrent.futures.Future[T] = concurrent.futures.Future()
    ended = asyncio.Event()

    def run() -> None:
        _loop.set(loop)
        try:
            outcome.set_result(scope.run(work))
        except BaseException as error:
            outcome.set_exception(error)
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(ended.set)

    context = copy_context()
    threading.Thread(target=context.run, args=(run,), name="nb-sandbox call", daemon=True).start()
    try:
        await ended.wait()
    except asyncio.CancelledError:
        scope.cancel()
        await _outlast(ended)
        raise
    return outcome.result()


async def _outlast(ended: asyncio.Event) -> None:
    alarm = asyncio.get_running_loop().call_later(CANCEL_TIMEOUT, ended.set)
    # Unless shielded in its own way, anyio cancels again at every turn of the loop.
    anyio = sys.modules.get("anyio")
    with anyio.CancelScope(shield=True) if anyio else contextlib.nullcontext():
        while not ended.is_set():
            with contextlib.suppress(asyncio.CancelledError):
                await ended.wait()
    alarm.cancel()


def on_loop(work: Callable[[], Any], give_up: Callable[[], bool] = lambda: False) -> Any:
    """From within ``in_thread``: do ``work`` on the loop, awaiting it if need be.

    It is cancelled with the thread's scope, or once ``give_up()``, and then raises ``Cancelled``.
    """
    check_cancelled()
    loop = _loop.get(None)
    if loop is None:
        raise RuntimeError("An async function can serve only a call that is awaited.")

    tasks: list[asyncio.Task[Any]] = []
    ended = threading.Event()

    async def run() -> Any:
        _loop.set(None)
        with lending_turns():
            result = work()
            return await result if inspect.isawaitable(result) else result

    def begin() -> None:
        tasks.append(loop.create_task(run()))
        tasks[0].add_done_callback(lambda _: ended.set())

    def cancel() -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(lambda: tasks[0].cancel())

    loop.call_soon_threadsafe(begin)
    given_up = False
    with on_cancel(cancel):
        while not ended.wait(0.05) and not loop.is_closed():
            if not given_up and (given_up := give_up()):
                cancel()
    if not ended.is_set() or tasks[0].cancelled():
        raise Cancelled
    return tasks[0].result()
