"""Restarting idle pools in a promoted standby, which has neither their threads nor their pipes."""

# ruff: noqa: SLF001

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from typing import Any

from ...process_stat import ProcessStat
from .heap import Heap

_STANDARD = "concurrent.futures.process"
PROCESS_EXECUTORS = (_STANDARD, "joblib.externals.loky.process_executor", "loky.process_executor")
_TRACKERS = (
    "multiprocessing.resource_tracker",
    "joblib.externals.loky.backend.resource_tracker",
    "loky.backend.resource_tracker",
)


def tracker_descriptors() -> list[int]:
    """The pipes that a standby keeps. At their end, a tracker deletes shared memory and folders."""
    trackers = (getattr(sys.modules.get(name), "_resource_tracker", None) for name in _TRACKERS)
    fds = (getattr(tracker, "_fd", None) for tracker in trackers)
    return [fd for fd in fds if isinstance(fd, int)]


def check_thread_executor(executor: Any) -> None:
    """Raises if it lacks a part that a restart replaces."""
    if not {"_work_queue", "_idle_semaphore", "_threads", "_shutdown_lock"} <= set(vars(executor)):
        raise AttributeError("this ThreadPoolExecutor is of an unknown kind")


def executor_arguments(executor: Any) -> dict[str, Any]:
    """What a process executor was made with. Raises if that can't be told."""
    arguments = {
        "max_workers": executor._max_workers,
        "initializer": executor._initializer,
        "initargs": executor._initargs,
    }
    if hasattr(executor, "_mp_context"):
        arguments["mp_context"] = executor._mp_context
        if sys.version_info >= (3, 11):
            arguments["max_tasks_per_child"] = executor._max_tasks_per_child
    else:
        arguments.update(context=executor._context, timeout=executor._timeout, env=executor._env)
        arguments["job_reducers"] = executor._call_queue._reducers
        arguments["result_reducers"] = executor._result_queue._reducers
    return arguments


class Pools:
    """Made in the worker before the fork."""

    def __init__(self) -> None:
        children = getattr(sys.modules.get("multiprocessing.process"), "_children", ())
        self._births = {child.pid: _birth(child.pid) for child in list(children)}
        self.descriptors: set[int] = set()
        """Those of the pools that were restarted, which nobody will miss."""

    def restart(self, heap: Heap) -> list[str]:
        """Returns notes. If this raises, the standby must not go on."""
        _restart_tqdm()
        self._forget_fork_server()
        for module in ("concurrent.futures.thread", *PROCESS_EXECUTORS):
            # A thread may have taken a task in the instant of the fork.
            for item in heap.instances(module, "_WorkItem"):
                if not item.future.done():
                    item.future.set_exception(RuntimeError("This task was lost with the worker."))
        for executor in heap.instances("concurrent.futures.thread", "ThreadPoolExecutor"):
            if hasattr(executor, "_work_queue"):
                executor._work_queue = type(executor._work_queue)()
                executor._idle_semaphore = threading.Semaphore(0)
                executor._shutdown_lock = threading.Lock()
                executor._threads = set()
        restarted = False
        for module in PROCESS_EXECUTORS:
            for executor in heap.instances(module, "ProcessPoolExecutor"):
                if getattr(executor, "_call_queue", None) is not None:
                    restarted |= self._restart_executor(module, executor)
        for pool in heap.instances("multiprocessing.pool", "Pool"):
            if getattr(pool, "_state", None) == "RUN":
                restarted |= self._restart_pool(pool)
        return ["Idle pools have new worker processes."] if restarted else []

    def _restart_executor(self, module: str, executor: Any) -> bool:
        arguments = executor_arguments(executor)
        self._give_up(executor._call_queue, executor._result_queue)
        self._give_up(getattr(executor, "_executor_manager_thread_wakeup", None))
        ended = self._end(list(executor._processes.values()))
        sys.modules[module].ProcessPoolExecutor.__init__(executor, **arguments)
        # joblib's processes come and go by themselves, so that is no news.
        return ended and module == _STANDARD

    def _restart_pool(self, pool: Any) -> bool:
        self._give_up(pool._inqueue, pool._outqueue, pool._change_notifier)
        ended = self._end([each for each in pool._pool if not isinstance(each, threading.Thread)])
        pool._terminate.cancel()
        arguments = pool._processes, pool._initializer, pool._initargs, pool._maxtasksperchild
        sys.modules["multiprocessing.pool"].Pool.__init__(pool, *arguments, pool._ctx)
        return ended

    def _give_up(self, *queues: Any) -> None:
        for queue in queues:
            for end in ("_reader", "_writer"):
                with contextlib.suppress(AttributeError, OSError):
                    self.descriptors.add(getattr(queue, end).fileno())

    def _end(self, processes: list[Any]) -> bool:
        """They are orphans now, and would wait for work for ever."""
        for process in processes:
            sys.modules["multiprocessing.process"]._children.discard(process)
            with contextlib.suppress(AttributeError, IndexError, TypeError):
                self.descriptors.add(process.sentinel)
                self.descriptors.update(process._popen.finalizer._args)
            # By now its id may be another process's.
            birth = self._births.get(process.pid)
            if birth is not None and birth == _birth(process.pid):
                with contextlib.suppress(OSError):
                    os.kill(process.pid, signal.SIGKILL)
        return bool(processes)

    def _forget_fork_server(self) -> None:
        server: Any = getattr(sys.modules.get("multiprocessing.forkserver"), "_forkserver", None)
        if getattr(server, "_forkserver_pid", None):
            self.descriptors.add(server._forkserver_alive_fd)
            server._forkserver_pid = server._forkserver_address = server._forkserver_alive_fd = None


def _birth(pid: int) -> int | None:
    """When a process started, or nothing if it has gone."""
    stat = ProcessStat(pid)
    return stat.start_time if stat.state else None


def _restart_tqdm() -> None:
    """Its lock is shared between processes, and the old worker may have died holding it."""
    module = sys.modules.get("tqdm.std")
    if not module:
        return
    default = module.TqdmDefaultWriteLock
    if "mp_lock" in vars(default):
        del default.mp_lock
    default.th_lock = threading.RLock()
    kinds = [module.tqdm]
    for kind in kinds:
        kinds += kind.__subclasses__()
        if vars(kind).get("monitor"):
            kind.monitor = None
        if isinstance(vars(kind).get("_lock"), default):
            kind.set_lock(default())
