"""``History``: a sandbox's latest calls and blocked connections. A name makes them last."""

from __future__ import annotations

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Generic, TypeVar

from ..client.call import Call
from ..client.network import Visit
from ..displays import PAGE
from ..displays.text import as_terminal_shows
from ..results import Result
from ..storage.record import BlockedRecord, CallKind, CallRecord
from ..storage.store import Store
from ..system.events import Events
from ..system.excerpts import excerpt

Entry = TypeVar("Entry", CallRecord, BlockedRecord)

MAX_ENTRIES = 500
MAX_COMMAND, MAX_OUTPUT = 8000, 4000

_is_noting: ContextVar[bool] = ContextVar("nb_sandbox_noting", default=False)


class _Log(Generic[Entry]):
    """The latest entries. A line of its file replaces an earlier one that has the same key."""

    def __init__(self, kind: type[Entry], store: Store | None) -> None:
        self._kind: type[Entry] = kind
        self._entries: dict[Any, Entry] | None = None
        self._store, self._lines = store, 0

    @property
    def entries(self) -> dict[Any, Entry]:
        if self._entries is None:
            self._entries = {}
            for entry in self._store.lines(self._kind) if self._store else ():
                self._keep(entry)
        return self._entries

    def put(self, entry: Entry) -> None:
        """Make it the latest."""
        self._keep(entry)
        self._write(entry if self._lines <= 3 * MAX_ENTRIES else None)

    def amend(self, entries: Collection[Entry]) -> None:
        """Each keeps its place."""
        if entries:
            self.entries.update((each.key, each) for each in entries)
            self._write(None)

    def _write(self, only: Entry | None) -> None:
        try:
            if self._store and only:
                self._store.append_line(only)
            elif self._store:
                self._store.replace_lines(self._kind, self.entries.values())
                self._lines = len(self.entries)
        except OSError as error:
            logging.getLogger("nb_sandbox").info("Could not write to the log: %s", error)

    def _keep(self, entry: Entry) -> None:
        entries = self.entries
        entries.pop(entry.key, None)
        entries[entry.key] = entry
        self._lines += 1
        if len(entries) > MAX_ENTRIES:
            del entries[next(iter(entries))]


class History:
    """Any thread may use it. With no store, nothing is written.

    A call is written as it begins too, so the log has the one during which its owner was killed.
    """

    def __init__(
        self, events: Events, store: Store | None, mask: Callable[[str], str] = str
    ) -> None:
        self._events, self._mask, self._lock = events, mask, threading.Lock()
        self._running: dict[int, tuple[CallRecord, Call | None]] = {}
        self._cells: deque[tuple[int, int]] = deque(maxlen=MAX_ENTRIES)
        """For each of this process's cells, the number that undo knows it by, and its call's."""
        self.last = 0
        """The number of the latest call that this process has begun."""
        self.open(store)

    def open(self, store: Store | None) -> None:
        with self._lock:
            self._calls, self._blocked = _Log(CallRecord, store), _Log(BlockedRecord, store)

    def begin(self, kind: CallKind, command: str, call: Call | None = None) -> int:
        """Return the number to ``end`` it by. Until then, its output is read from ``call``."""
        command = excerpt(self._mask(command), MAX_COMMAND)
        with self._lock:
            number = max(self.last, max(self._calls.entries, default=0)) + 1
            entry = CallRecord(number, kind, command, "running", 0, 0.0, time.time())
            self._calls.put(entry)
            self.last, self._running[number] = number, (entry, call)
        return number

    def end(self, number: int, result: Result, cells: Collection[int] = ()) -> None:
        output = self._shown(_text_of(result, self._mask))
        with self._lock:
            entry, now = self._running.pop(number)[0], time.time()
            outcome = result.status, result.returncode, result.elapsed or now - entry.ended
            self._calls.put(CallRecord(number, entry.kind, entry.command, *outcome, now, output))
            self._cells.extend((cell, number) for cell in cells)
        self._events.publish("history")

    def fail(self, number: int, error: BaseException) -> None:
        """End a call that has raised, and so has no result."""
        if isinstance(error, Exception):
            self.end(number, _outcome(self._mask(str(error)), success=False))
        else:
            self.end(number, Result(status="interrupted", returncode=130))

    @contextmanager
    def noting(self, kind: CallKind, command: str) -> Iterator[Callable[[str, bool], None]]:
        """For a call that has no ``Result``. Those that it makes on the way are part of it.

        The block may give its output, and whether it succeeded, to the function that this yields.
        """
        result = _outcome("", success=True)

        def conclude(output: str, success: bool) -> None:
            nonlocal result
            result = _outcome(self._mask(output), success)

        if _is_noting.get():
            yield conclude
            return
        number, token = self.begin(kind, command), _is_noting.set(True)
        try:
            yield conclude
        except BaseException as error:
            self.fail(number, error)
            raise
        finally:
            _is_noting.reset(token)
        self.end(number, result)

    def mark_undone(self, cells: Collection[int]) -> None:
        numbers = {number for cell, number in self._cells.copy() if cell in cells}
        self._mark_undone(lambda entry: entry.number in numbers)

    def mark_undone_after(self, number: int) -> None:
        """A job's entry may be about an earlier one, which goes on."""
        self._mark_undone(lambda each: each.number > number and each.kind not in ("job", "turn"))

    def _mark_undone(self, is_meant: Callable[[CallRecord], bool]) -> None:
        with self._lock:
            meant = filter(is_meant, self._calls.entries.values())
            self._calls.amend([replace(each, status="undone") for each in meant])
        self._events.publish("history")

    def add_blocked(self, visit: Visit) -> None:
        host, reason = self._mask(visit.host), self._mask(visit.reason)
        with self._lock:
            earlier = self._blocked.entries.get((host, visit.port))
            count = earlier.count + 1 if earlier else 1
            self._blocked.put(BlockedRecord(host, visit.port, reason, count, visit.time))

    def blocked(self) -> list[BlockedRecord]:
        with self._lock:
            return list(self._blocked.entries.values())

    def entries(self) -> list[CallRecord]:
        """In the order in which they ended, and then those that run, with their output so far."""
        with self._lock:
            running = dict(self._running)
            ended = [each for each in self._calls.entries.values() if each.number not in running]
        found = [replace(e, status="cut off") if e.status == "running" else e for e in ended]
        for entry, call in running.values():
            output = self._shown(call.transcript.latest(MAX_OUTPUT)) if call else ""
            found.append(replace(entry, elapsed=time.time() - entry.ended, output=output))
        return found

    def _shown(self, text: str) -> str:
        """Masked again: a value that colours had split, as grep's do, is whole without them."""
        return self._mask(as_terminal_shows(text))


def _outcome(output: str, success: bool) -> Result:
    return Result(status="ok" if success else "error", returncode=int(not success), output=output)


def _words_of(bundle: dict[str, Any]) -> str:
    """Only a short page is read for its words, since this is on the way of every call."""
    if PAGE not in bundle and 0 < len(bundle.get("text/html", "")) < 5 * MAX_OUTPUT:
        from ..displays.words import words  # It brings the HTML sanitiser, which a start needn't.

        return words(bundle)
    return bundle.get("text/plain") or f"[{', '.join(bundle)}]"


def _text_of(result: Result, mask: Callable[[str], str]) -> str:
    """Each part has been masked before the cut, which so splits no private value."""
    shown = [mask(_words_of(each)) for each in result.displays]
    is_shown = any(each.get("text/plain") == result.value_repr for each in result.displays)
    value = [] if is_shown else [result.value_repr]
    failure = result.error.text if result.error and result.status == "error" else ""
    parts = [result.output, *shown, *value, failure, *(f"[{each}]" for each in result.notices)]
    return excerpt("\n".join(part.removesuffix("\n") for part in parts if part), MAX_OUTPUT)
