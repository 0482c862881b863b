"""Which threads are at work. A fork has none of them, but a pool that only waits can be restarted.

This reads the private parts of each library. A thread that isn't exactly as expected is busy.
"""

# ruff: noqa: SLF001

from __future__ import annotations

import contextlib
import sys
import threading
import time
from types import FrameType
from typing import Any

from . import pools

SETTLE_TIMEOUT = 0.25
"""Seconds for a pool's threads to go back to waiting after they have delivered a result."""

_IDLE, _SETTLING, _BUSY = range(3)
_FUTURES = "concurrent.futures.thread"


def busy() -> list[threading.Thread]:
    """The threads that may be doing something now."""
    return [thread for thread, state in _states().items() if state != _IDLE]


def name_of_surely_busy() -> str:
    return next((thread.name for thread, state in _states().items() if state == _BUSY), "")


def name_of_busy() -> str:
    """The name of a thread that is at work, or nothing if all of them only wait."""
    deadline = time.monotonic() + SETTLE_TIMEOUT
    while True:
        states = _states()
        worst = max(states.values(), default=_IDLE)
        if worst != _SETTLING or time.monotonic() > deadline:
            break
        time.sleep(0.001)
    if worst != _IDLE:
        return next(thread.name for thread, state in states.items() if state == worst)
    known = {threading.get_ident(), *(thread.ident for thread in states)}
    return "one without a name" if set(sys._current_frames()) - known else ""


def _states() -> dict[threading.Thread, int]:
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
    if kind[1] == "_ExecutorManagerThread" and kind[0] in pools.PROCESS_EXECUTORS:
        return _process_executor(thread, stack)
    if runs == ("multiprocessing.pool", "_handle_workers"):
        return _pool(thread)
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
    pools.check_thread_executor(executor)
    waits = stack[0] == (_FUTURES, "_worker") and executor._work_queue.empty()
    return _IDLE if waits else _SETTLING


def _process_executor(thread: Any, stack: list[tuple[str, str]]) -> dict[threading.Thread, int]:
    if thread.pending_work_items:
        return {}
    executor = thread.executor_reference()
    state = _SETTLING
    if executor is not None and executor._call_queue is not None:
        pools.executor_arguments(executor)
        if any(name == "wait_result_broken_or_wakeup" for _, name in stack):
            state = _IDLE
    feeder = thread.call_queue._thread
    return {thread: state, feeder: state} if feeder else {thread: state}


def _pool(thread: Any) -> dict[threading.Thread, int]:
    jobs, workers = thread._args[0], thread._args[5]
    if not isinstance(workers, list):
        return {}
    threads = [worker for worker in workers if isinstance(worker, threading.Thread)]
    return dict.fromkeys([thread, *threads], _jobs(jobs) if thread._state == "RUN" else _BUSY)


def _jobs(jobs: dict[int, Any]) -> int:
    if not all(job.ready() for job in list(jobs.values())):
        return _BUSY
    return _SETTLING if jobs else _IDLE
