"""Saves variables from a forked child, which may crash, hang or run out of memory in our place."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import sys
import time
from types import FunctionType
from typing import Any, Callable, Mapping, Sequence

from ....protocol import wire
from ....protocol.worker_messages import CRASHES, Saved
from ... import system
from .. import interrupts
from . import child, databases, modules, options

_SET_UP_SECONDS, _TRIAL_SECONDS = 60.0, 2.0


def save(
    namespace: dict[str, Any],
    variables: Mapping[str, Any],
    write: Callable[[bytes], object],
    seconds: float,
    is_rescue: bool = False,
) -> Saved:
    """Write the stream of ``variables``, and return what came of each.

    ``namespace`` holds their functions' globals. Each may take ``seconds``, apart from ``write``.
    One whose reason is ``CRASHES`` is in the stream, and the loader should ``omit`` it.
    """
    names = list(variables)
    if is_rescue:
        write(child.frame("context", modules.dump_context()))
    if "duckdb" in sys.modules:
        variables = {databases.DUCKDB_DEFAULT: None, **variables}
    saver = _VariableSaver(namespace, {**variables, **options.present()}, write, seconds)
    while not saver.finished:
        saver.run_child()
    write(child.frame("end"))
    copies = [name for name in saver.with_copies if name in variables and name not in saver.skipped]
    return Saved(
        variables=names, skipped=saver.skipped, with_copies=copies, largest_pickle=saver.largest
    )


class _VariableSaver:
    def __init__(
        self,
        namespace: dict[str, Any],
        variables: Mapping[str, Any],
        write: Callable[[bytes], object],
        seconds: float,
    ) -> None:
        self.waiting = dict.fromkeys(variables)
        self.skipped: dict[str, str] = {}
        self.with_copies: list[str] = []
        self.largest = 0
        self._held: dict[str, bytes] = {}
        self.finished = self._begun = self._on_trial = False
        self._namespace, self._variables = namespace, variables
        self._write, self._seconds = write, seconds
        self._earlier: dict[str, Sequence[int]] = {}
        self._current: str | None = None
        self._time_left = 0.0

    def run_child(self) -> None:
        """Pass on what one child saves, until it has finished or has failed at a variable."""
        self._current, self._time_left = None, _SET_UP_SECONDS
        self._on_trial = False
        pid, timed_out, status = 0, False, 0
        ours, theirs = os.pipe()
        try:
            with interrupts.allowed(False):
                try:
                    pid = self._fork(ours, theirs)
                finally:
                    os.close(theirs)
            self._relay(ours)
            self.finished = True
            return
        except (EOFError, TimeoutError) as error:
            timed_out = isinstance(error, TimeoutError)
        finally:
            with interrupts.allowed(False):
                os.close(ours)
                if pid:
                    with contextlib.suppress(ProcessLookupError, ChildProcessError):
                        os.kill(pid, signal.SIGKILL)
                        status = os.waitpid(pid, 0)[1]
        self._blame(timed_out, status)

    def _fork(self, ours: int, theirs: int) -> int:
        system.widen_pipe(ours)
        pid = system.fork()
        if not pid:
            try:
                os.close(ours)
                names, first = list(self.waiting), not self._begun
                earlier, held = self._earlier, self._held
                child.run(theirs, self._namespace, self._variables, earlier, held, names, first)
            finally:
                os._exit(1)
        return pid

    def _relay(self, fd: int) -> None:
        """Only whole frames are passed on, so the stream stays sound wherever the child dies."""
        poll = select.poll()
        poll.register(fd, select.POLLIN)

        def read(size: int) -> bytes:
            pieces = []
            while size:
                began = time.monotonic()
                if self._time_left <= 0 or not poll.poll(self._time_left * 1000):
                    raise TimeoutError
                self._time_left -= time.monotonic() - began
                pieces.append(os.read(fd, size))
                if not pieces[-1]:
                    raise EOFError
                size -= len(pieces[-1])
            return b"".join(pieces)

        held, has_copies, pickled = b"", False, 0
        while True:
            count = read(4)
            text = read(wire.COUNT.unpack(count)[0])
            head = wire.load(text)
            kind, payload = head["kind"], read(head["size"])
            if kind == "end":
                return
            if kind == "next":
                self._current, self._time_left = wire.load(payload)["name"], self._seconds
                continue
            if kind == "held":
                held, has_copies = payload, head["copies"]
                continue
            if kind == "trial":
                self._current, self._time_left = wire.load(payload)["name"], _TRIAL_SECONDS
                self._on_trial = True
                continue
            if kind == "verdict":
                if wire.load(payload)["failure"]:
                    self.skipped[str(self._current)] = wire.load(payload)["failure"]
                continue
            self._write(count + text + payload)
            self._begun = True
            pickled = 0 if kind == "variable" else pickled + len(payload) * (kind == "pickle")
            if kind in ("keep", "drop") and self._current is not None:
                del self.waiting[self._current]
                if kind == "keep":
                    self._earlier[self._current] = head["marks"]
                    self._held[self._current] = held
                    self.largest = max(self.largest, pickled)
                    if has_copies:
                        self.with_copies.append(self._current)
                else:
                    self.skipped[self._current] = wire.load(payload)["reason"]

    def _blame(self, timed_out: bool, status: int) -> None:
        name = self._current
        killed = not timed_out and os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGKILL
        if name is None:
            cause = "there is too little memory left" if killed else "it could not be set up"
            raise RuntimeError(f"The process that pickles ended at once: {cause}.")
        if name not in self.waiting:
            self._earlier.pop(name, None)
            if self._on_trial and (killed or timed_out):
                # A fork may hang where a new process wouldn't, so that proves nothing.
                self.finished = True
            elif self._on_trial:
                self.skipped[name] = CRASHES
            return
        data = [n for n in self._earlier if not _is_code(self._variables[n])]
        if killed and data:
            # Each page that the child touches is copied. One that starts here has more room.
            for each in data:
                del self._earlier[each]
            return
        if timed_out:
            why = f"pickling it took more than {self._seconds:.3g} s"
        else:
            why = "pickling it " + ("ran out of memory" if killed else "crashed Python")
        del self.waiting[name]
        self.skipped[name] = why
        self._write(child.frame("drop", wire.dump({"name": name, "reason": why})))


def _is_code(value: object) -> bool:
    return issubclass(type(value), (type, FunctionType))
