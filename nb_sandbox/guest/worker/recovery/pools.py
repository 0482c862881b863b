"""Threads and pools: which are at work, and how a pool is stopped, or restarted after a fork.

No library has a public way to do these, so this is the one module that uses their private parts.
A thread that isn't exactly as expected counts as busy, and the user is told of it.
"""

# ruff: noqa: SLF001

from __future__ import annotations

import contextlib
import os
import queue
import signal
import sys
import threading
import time
from types import FrameType
from typing import Any

from ...system import ProcessStat
from ..eventloop import CellLoop
from .heap import Heap

SETTLE_TIMEOUT = 0.25
"""Seconds for a pool's threads to go back to waiting after they have delivered a result."""

_IDLE, _SETTLING, _BUSY = range(3)
_FUTURES = "concurrent.futures.thread"

FINISH_TIMEOUT = 0.3
"""Seconds for a thread to finish a job whose process was interrupted with the cell."""

_STANDARD = "concurrent.futures.process"
_PROCESS_EXECUTORS = (_STANDARD, "joblib.externals.loky.process_executor", "loky.process_executor")
_TRACKERS = (
    "multiprocessing.resource_tracker",
    "joblib.externals.loky.backend.resource_tracker",
    "loky.backend.resource_tracker",
)


def busy_threads() -> list[threading.Thread]:
    """The threads that may be doing something now."""
    return [thread for thread, state in _thread_states().items() if state != _IDLE]


def name_of_surely_busy() -> str:
    return next((thread.name for thread, state in _thread_states().items() if state == _BUSY), "")


def name_of_busy() -> str:
    """The name of a thread that is at work, or nothing if all of them only wait."""
    deadline = time.monotonic() + SETTLE_TIMEOUT
    while True:
        states = _thread_states()
        worst = max(states.values(), default=_IDLE)
        if worst != _SETTLING or time.monotonic() > deadline:
            break
        time.sleep(0.001)
    if worst != _IDLE:
        return next(thread.name for thread, state in states.items() if state == worst)
    known = {threading.get_ident(), *(thread.ident for thread in states)}
    return "one without a name" if set(sys._current_frames()) - known else ""


def _thread_states() -> dict[threading.Thread, int]:
    me = threading.current_thread()
    states = {thread: _BUSY for thread in threading.enumerate() if thread is not me}
    if not states:
        return states
    stacks = {ident: _stack(frame) for ident, frame in sys._current_frames().items()}
    for thread in list(states):
        with contextlib.suppress(Exception):
            states.update(_judge(thread, stacks.get(thread.ident or 0, [])))
    return states


def _stack(frame: FrameType | None) -> list[tuple[str, str]]:
    """The module and function of each frame, innermost first."""
    stack = []
    while frame:
        stack.append((frame.f_globals.get("__name__", ""), frame.f_code.co_name))
        frame = frame.f_back
    return stack


def _judge(thread: Any, stack: list[tuple[str, str]]) -> dict[threading.Thread, int]:
    """The state of this thread, and of those that it manages."""
    kind = type(thread).__module__, type(thread).__name__
    target: Any = getattr(thread, "_target", None)
    runs = getattr(target, "__module__", ""), getattr(target, "__name__", "")
    if kind == ("threading", "_DummyThread"):
        # A library's own thread, such as pyarrow's, that once called Python.
        return {thread: _BUSY if stack else _IDLE}
    if kind == ("tqdm._monitor", "TMonitor"):
        return {thread: _IDLE if stack[0] == ("threading", "wait") else _SETTLING}
    if runs == (_FUTURES, "_worker"):
        return {thread: _thread_executor(thread, stack)}
    if kind[1] == "_ExecutorManagerThread" and kind[0] in _PROCESS_EXECUTORS:
        return _process_executor(thread, stack)
    if runs == ("multiprocessing.pool", "_handle_workers"):
        return _pool_threads(thread)
    if runs in (
        ("multiprocessing.pool", "_handle_tasks"),
        ("multiprocessing.pool", "_handle_results"),
    ):
        return {thread: _jobs(thread._args[-1])}
    return {}


def _thread_executor(thread: Any, stack: list[tuple[str, str]]) -> int:
    executor = thread._args[0]()
    functions = {name for module, name in stack if module.startswith("concurrent.futures")}
    if "run" in functions and not functions & {"set_result", "set_exception"}:
        return _BUSY
    if executor is None:
        return _SETTLING
    _check_thread_executor(executor)
    waits = stack[0] == (_FUTURES, "_worker") and executor._work_queue.empty()
    return _IDLE if waits else _SETTLING


def _process_executor(thread: Any, stack: list[tuple[str, str]]) -> dict[threading.Thread, int]:
    if thread.pending_work_items:
        return {}
    executor = thread.executor_reference()
    state = _SETTLING
    if executor is not None and executor._call_queue is not None:
        _executor_arguments(executor)
        if any(name == "wait_result_broken_or_wakeup" for _, name in stack):
            state = _IDLE
    feeder = thread.call_queue._thread
    return {thread: state, feeder: state} if feeder else {thread: state}


def _pool_threads(thread: Any) -> dict[threading.Thread, int]:
    jobs, workers = thread._args[0], thread._args[5]
    if not isinstance(workers, list):
        return {}
    threads = [worker for worker in workers if isinstance(worker, threading.Thread)]
    return dict.fromkeys([thread, *threads], _jobs(jobs) if thread._state == "RUN" else _BUSY)


def _jobs(jobs: dict[int, Any]) -> int:
    if not all(job.ready() for job in list(jobs.values())):
        return _BUSY
    return _SETTLING if jobs else _IDLE


class CellWork:
    """The work that a cell hands to pools and tasks, which would go on after it is stopped.

    It is made on the main thread as the cell begins, to tell its work from that of earlier cells.
    """

    def __init__(self, loop: CellLoop) -> None:
        self._loop, self._tasks = loop, loop.tasks()
        self._threads = threading.enumerate()
        alone = len(self._threads) == 1
        self._busy = [] if alone else busy_threads()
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
        deadline = time.monotonic() + FINISH_TIMEOUT
        while True:
            names = [each.name for each in busy_threads() if each not in self._busy]
            if not names or time.monotonic() > deadline:
                return names
            time.sleep(0.005)

    def _end_pools(self) -> None:
        """A ``multiprocessing`` pool replaces the processes that are ended, and carries on."""
        new = [each for each in threading.enumerate() if each not in self._threads]
        if new and "multiprocessing.pool" in sys.modules:
            for pool in Heap().instances("multiprocessing.pool", "Pool"):
                if pool._worker_handler in new and pool._cache:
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


def tracker_descriptors() -> list[int]:
    """The pipes that a standby keeps. At their end, a tracker deletes shared memory and folders."""
    trackers = (getattr(sys.modules.get(name), "_resource_tracker", None) for name in _TRACKERS)
    fds = (getattr(tracker, "_fd", None) for tracker in trackers)
    return [fd for fd in fds if isinstance(fd, int)]


def _check_thread_executor(executor: Any) -> None:
    """Raises if it lacks a part that a restart replaces."""
    if not {"_work_queue", "_idle_semaphore", "_threads", "_shutdown_lock"} <= set(vars(executor)):
        raise AttributeError("this ThreadPoolExecutor is of an unknown kind")


def _executor_arguments(executor: Any) -> dict[str, Any]:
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


class IdlePools:
    """Made before the fork, to restart pools in a standby that has neither threads nor pipes."""

    def __init__(self) -> None:
        children = getattr(sys.modules.get("multiprocessing.process"), "_children", ())
        self._births = {child.pid: _birth(child.pid) for child in list(children)}
        self.descriptors: set[int] = set()
        """Those of the pools that were restarted, which nobody will miss."""

    def restart(self, heap: Heap) -> list[str]:
        """Returns notes. If this raises, the standby must not go on."""
        _restart_tqdm()
        self._forget_fork_server()
        for module in ("concurrent.futures.thread", *_PROCESS_EXECUTORS):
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
        for module in _PROCESS_EXECUTORS:
            for executor in heap.instances(module, "ProcessPoolExecutor"):
                if getattr(executor, "_call_queue", None) is not None:
                    restarted |= self._restart_executor(module, executor)
        for pool in heap.instances("multiprocessing.pool", "Pool"):
            if getattr(pool, "_state", None) == "RUN":
                restarted |= self._restart_pool(pool)
        return ["Idle pools have new worker processes."] if restarted else []

    def _restart_executor(self, module: str, executor: Any) -> bool:
        arguments = _executor_arguments(executor)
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
        for each in queues:
            for end in ("_reader", "_writer"):
                with contextlib.suppress(AttributeError, OSError):
                    self.descriptors.add(getattr(each, end).fileno())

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
