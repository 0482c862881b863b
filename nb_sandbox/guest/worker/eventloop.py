"""``CellLoop``: the one asyncio loop of all cells, whose tasks also run between them.

In ipykernel a loop is running during every cell, which makes ``asyncio.run`` fail. Here it runs
only while a cell awaits and between requests, and the functions that would miss it are wrapped.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import threading
import traceback
from types import TracebackType
from typing import Any, Callable, Coroutine

from . import interrupts
from .import_hooks import after_import

CANCEL_TIMEOUT = 0.5
"""Seconds for cancelled tasks to clean up."""


class CellLoop:
    """For the worker's main thread. There is no loop until something imports asyncio."""

    def __init__(self) -> None:
        self._asyncio: Any = None
        self._loop: Any = None
        self._inherited: set[Any] = set()
        self._pid = os.getpid()
        after_import("asyncio", self._set_up)

    def prepare(self) -> None:
        """Before a cell. ``asyncio.run`` leaves no current loop, and a cell may close ours."""
        if self._asyncio:
            with contextlib.suppress(RuntimeError):
                if self._loop and not self._asyncio.get_event_loop().is_closed():
                    return
            self._asyncio.set_event_loop(self._usable())

    def tasks(self) -> set[Any]:
        return self._asyncio.all_tasks(self._loop) if self._is_ours() else set()

    def has_work(self) -> bool:
        return bool(self.tasks()) or bool(getattr(self._loop, "_scheduled", ()))

    def descriptors(self) -> list[int]:
        """The sockets by which threads wake the loop. asyncio has no way to replace them."""
        ends = (getattr(self._loop, name, None) for name in ("_ssock", "_csock"))
        return [end.fileno() for end in ends if end]

    def wait_for(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """Run a cell that awaits."""
        import asyncio

        if not self._asyncio:
            self._set_up(asyncio)
        loop = self._usable()
        asyncio.set_event_loop(loop)
        cell = loop.create_task(coroutine)
        try:
            return loop.run_until_complete(cell)
        except KeyboardInterrupt as stop:
            if not _was_in_a_callback(stop):
                stop.__traceback__ = _where_it_waits(coroutine)
            self.cancel({cell})
            # Before Python 3.11, a bare raise would bring the first traceback back.
            raise stop

    def cancel(self, tasks: set[Any]) -> None:
        for task in tasks:
            task.cancel()
        if tasks:
            self._loop.run_until_complete(self._asyncio.wait(tasks, timeout=CANCEL_TIMEOUT))

    def start_tasks(self) -> None:
        """After a cell, so that what its tasks do before they first wait is part of it."""
        if self.tasks():
            self._loop.call_soon(self._loop.stop)
            self._loop.run_forever()

    def run_until_readable(self, fd: int, is_readable: Callable[[], bool]) -> bool:
        """Between requests. Returns whether an interrupt had to stop a task that was in the way."""
        stopped = False
        if self._loop:
            interrupts.install()
        while self._is_ours():
            loop = self._loop
            loop.add_reader(fd, loop.stop)
            try:
                with interrupts.allowed(True):
                    loop.run_forever()
            except (KeyboardInterrupt, SystemExit) as error:
                stopped = interrupts.has_come() and _was_in_a_callback(error)
            finally:
                if os.getpid() != self._pid:
                    os._exit(0)
                loop.remove_reader(fd)
            if is_readable():
                break
        return stopped

    def before_fork(self) -> None:
        """From Python 3.14, a fork can no longer list the tasks that it has inherited."""
        self._inherited = self.tasks()

    def after_fork_in_parent(self) -> None:
        self._inherited = set()

    def take_over(self) -> list[str]:
        """In a promoted standby. Its tasks would do again what they have done since the fork."""
        self._pid = os.getpid()
        tasks, self._inherited = self._inherited, set()
        for task in tasks:
            task.cancel()
        if self._is_ours():
            self._asyncio.set_event_loop(self._loop)
        return ["Running asyncio tasks were cancelled."] if tasks else []

    def _is_ours(self) -> bool:
        """A cell may have closed it, or given it to a thread."""
        return bool(self._loop) and not (self._loop.is_closed() or self._loop.is_running())

    def _usable(self) -> Any:
        if not self._is_ours():
            import selectors

            # Unlike epoll, poll keeps nothing in the kernel that a standby would share.
            self._loop = self._asyncio.SelectorEventLoop(selectors.PollSelector())
            self._loop.set_exception_handler(_log_unless_stopped)
        return self._loop

    def _is_between_awaits(self) -> bool:
        return (
            self._asyncio.events._get_running_loop() is None  # noqa: SLF001
            and threading.current_thread() is threading.main_thread()
            and os.getpid() == self._pid
        )

    def _set_up(self, asyncio: Any) -> None:
        self._asyncio = asyncio
        _replace(asyncio, "create_task", self._create_task)
        _replace(asyncio, "all_tasks", self._all_tasks)
        _replace(asyncio, "get_running_loop", self._get_running_loop)
        if sys.version_info < (3, 12):
            # A child must not run its parent's loop: https://github.com/python/cpython/issues/66285
            os.register_at_fork(
                after_in_child=lambda: asyncio.set_event_loop_policy(
                    type(asyncio.get_event_loop_policy())()
                )
            )
        if self._is_between_awaits():
            asyncio.set_event_loop(self._usable())

    def _create_task(self, original: Any, *args: Any, **options: Any) -> Any:
        create = self._usable().create_task if self._is_between_awaits() else original
        return create(*args, **options)

    def _all_tasks(self, original: Any, loop: Any = None) -> Any:
        return original(self._usable() if loop is None and self._is_between_awaits() else loop)

    def _get_running_loop(self, original: Any) -> Any:
        """Only a cell's own code is given it. A library asks to learn whether it may block."""
        if self._is_between_awaits() and sys._getframe(2).f_globals.get("__name__") == "__main__":  # noqa: SLF001
            return self._usable()
        return original()


def _replace(module: Any, name: str, method: Callable[..., Any]) -> None:
    original = getattr(module, name)

    @functools.wraps(original)
    def wrapper(*args: Any, **options: Any) -> Any:
        return method(original, *args, **options)

    # This is where pickle looks for it.
    wrapper.__module__, wrapper.__qualname__ = module.__name__, name
    setattr(module, name, wrapper)


def _log_unless_stopped(loop: Any, context: dict[str, Any]) -> None:
    """The cell that was stopped has told of that already."""
    if not isinstance(context.get("exception"), KeyboardInterrupt):
        loop.default_exception_handler(context)


def _was_in_a_callback(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    return any(frame.f_globals.get("__name__") == "asyncio.events" for frame, _ in frames)


def _where_it_waits(coroutine: Any) -> TracebackType | None:
    frames = []
    while getattr(coroutine, "cr_frame", None):
        frames.append(coroutine.cr_frame)
        coroutine = coroutine.cr_await
    step = None
    for frame in reversed(frames):
        step = TracebackType(step, frame, frame.f_lasti, frame.f_lineno)
    return step
