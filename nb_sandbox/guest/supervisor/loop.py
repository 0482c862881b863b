"""The supervisor's event loop. asyncio would double its start time, and it starts threads."""

from __future__ import annotations

import os
import select
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Coroutine, Generator

    Callback = Callable[[], object]

_poll = select.poll()
_readers: dict[int, Callback] = {}
_writers: dict[int, Callback] = {}
_timers: dict[Timer, float] = {}
_ready: list[Callback] = []


def _register(fd: int) -> None:
    mask = select.POLLIN * (fd in _readers) | select.POLLOUT * (fd in _writers)
    _poll.register(fd, mask)
    if not mask:
        _poll.unregister(fd)


def _set(table: dict[int, Callback], fd: int, callback: Callback | None) -> None:
    if callback:
        table[fd] = callback
    elif not table.pop(fd, None):
        return
    _register(fd)


def on_readable(fd: int, callback: Callback | None) -> None:
    _set(_readers, fd, callback)


def on_writable(fd: int, callback: Callback | None) -> None:
    _set(_writers, fd, callback)


def close(fd: int) -> None:
    on_readable(fd, None)
    on_writable(fd, None)
    os.close(fd)


class Timer:
    def __init__(self, seconds: float, callback: Callback) -> None:
        self.callback = callback
        _timers[self] = time.monotonic() + seconds

    def cancel(self) -> None:
        _timers.pop(self, None)


class Event:
    """Awaiting it waits for the next ``fire``, so a waiter checks its condition in a loop."""

    def __init__(self) -> None:
        self.waiters: list[Callback] = []

    def fire(self) -> None:
        _ready.extend(self.waiters)
        self.waiters.clear()

    def __await__(self) -> Generator[Event, None, None]:
        yield self


class Task:
    def __init__(self, coroutine: Coroutine[Any, Any, None]) -> None:
        self._coroutine: Coroutine[Any, Any, None] | None = coroutine
        self._step()

    def cancel(self) -> None:
        """Unwind it now. Its ``finally`` blocks run, and must not await."""
        coroutine, self._coroutine = self._coroutine, None
        if coroutine:
            coroutine.close()

    def _step(self) -> None:
        if self._coroutine:
            try:
                self._coroutine.send(None).waiters.append(self._step)
            except StopIteration:
                self._coroutine = None


async def sleep(seconds: float) -> None:
    event = Event()
    Timer(seconds, event.fire)
    await event


async def _wait(table: dict[int, Callback], fd: int) -> None:
    event = Event()
    _set(table, fd, event.fire)
    try:
        await event
    finally:
        _set(table, fd, None)


async def writable(fd: int) -> None:
    await _wait(_writers, fd)


async def read(fd: int, size: int) -> bytes:
    while True:
        try:
            return os.read(fd, size)
        except BlockingIOError:
            await _wait(_readers, fd)


async def write(fd: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(fd, view) :]
        except BlockingIOError:
            await writable(fd)


def run(before_sleep: Callback) -> None:
    while True:
        while _ready:
            _ready.pop(0)()
        before_sleep()
        if _ready:
            continue
        wait = max(min(_timers.values()) - time.monotonic(), 0) * 1000 if _timers else None
        for fd, mask in _poll.poll(wait):
            if mask & ~select.POLLOUT and fd in _readers:
                _readers[fd]()
            if mask & ~select.POLLIN and fd in _writers:
                _writers[fd]()
        now = time.monotonic()
        for timer in [timer for timer, due in _timers.items() if due <= now]:
            if _timers.pop(timer, None) is not None:
                timer.callback()
