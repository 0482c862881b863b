"""``Leftovers``: the work that a stopped cell has handed to pools and tasks, which would go on.

Pools have no public list of their jobs. One that isn't as expected is left alone, and reported.
"""

from __future__ import annotations

import contextlib
import queue
import sys
import threading
import time
from typing import Any

from .eventloop import CellLoop
from .recovery import threads

SETTLE_TIMEOUT = 0.3
"""Seconds for a thread to finish a job whose process was interrupted with the cell."""


class Leftovers:
    """Made on the main thread as a cell begins, to tell its work from that of earlier cells."""

    def __init__(self, loop: CellLoop) -> None:
        self._loop, self._tasks = loop, loop.tasks()
        self._threads = threading.enumerate()
        alone = len(self._threads) == 1
        self._busy = [] if alone else threads.busy()
        self._queues = [] if alone else [each for each in _queues() if not each.empty()]
        self._futures = set() if alone else set(_process_futures(self._threads))

    def cancel_queued(self) -> None:
        """Before the interrupt is raised, as leaving ``with executor:`` waits for every job."""
        with contextlib.suppress(Exception):
            for each in _queues():
                if each not in self._queues:
                    _empty(each)
            # An executor that this cell began breaks anyway, as its processes are ended.
            for future in _process_futures(self._threads):
                if future not in self._futures:
                    future.cancel()

    def end(self) -> list[str]:
        """Return the names of the threads that are still at work for the cell."""
        self.cancel_queued()
        self._loop.cancel(self._loop.tasks() - self._tasks)
        with contextlib.suppress(Exception):
            self._end_pools()
        deadline = time.monotonic() + SETTLE_TIMEOUT
        while True:
            names = [each.name for each in threads.busy() if each not in self._busy]
            if not names or time.monotonic() > deadline:
                return names
            time.sleep(0.005)

    def _end_pools(self) -> None:
        """A ``multiprocessing`` pool replaces the processes that are ended, and carries on."""
        new = [each for each in threading.enumerate() if each not in self._threads]
        if new and "multiprocessing.pool" in sys.modules:
            from .recovery.heap import Heap

            for pool in Heap().instances("multiprocessing.pool", "Pool"):
                if pool._worker_handler in new and pool._cache:  # noqa: SLF001
                    pool.terminate()


def _queues() -> list[Any]:
    """Those of every ``ThreadPoolExecutor``."""
    queues = getattr(sys.modules.get("concurrent.futures.thread"), "_threads_queues", {})
    return list(set(queues.values()))


def _process_futures(managers: list[threading.Thread]) -> list[Any]:
    tables = (getattr(thread, "pending_work_items", {}) for thread in managers)
    return [item.future for table in tables for item in list(table.values())]


def _empty(jobs: Any) -> None:
    shutting_down = False
    with contextlib.suppress(queue.Empty):
        while True:
            item = jobs.get_nowait()
            if item is None:
                shutting_down = True
            else:
                item.future.cancel()
                item.future.set_running_or_notify_cancel()
    if shutting_down:
        jobs.put(None)
