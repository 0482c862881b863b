"""Open files across a fork: recorded in the worker, let go in the standby, and taken up again.

A handle remembers buffers, offsets and pages. If its file has changed since the fork, a write
from that memory would damage the file, so the handle is *sealed*: every use of it fails.
"""

from __future__ import annotations

import contextlib
import fcntl
import io
import os
import sys
import time
from typing import Iterable, NamedTuple

from ... import system
from . import databases, locks, mappings, stamps
from .heap import Heap
from .stamps import Stamp

_KEPT_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_SYNC | os.O_NONBLOCK
_CHANGED = "their files have changed since, or may have"
_UNAVAILABLE = "their files could not be opened or locked again"


class OpenFile(NamedTuple):
    stamp: Stamp
    flags: int
    offset: int
    inheritable: bool
    locks: tuple[locks.Lock, ...]

    @property
    def writes(self) -> bool:
        return self.flags & os.O_ACCMODE != os.O_RDONLY


class OpenFiles:
    """Made in the worker before the fork, where it opens none of the files: closing any
    descriptor of a file would drop the worker's locks on it."""

    def __init__(self, fds: Iterable[int]) -> None:
        self._files: dict[int, OpenFile] = {}
        for fd in fds:
            flags = fcntl.fcntl(fd, fcntl.F_GETFL)
            if not flags & system.O_PATH:
                offset, inheritable = _offset(fd), os.get_inheritable(fd)
                self._files[fd] = OpenFile(Stamp.of(fd), flags, offset, inheritable, locks.held(fd))
        self._checksums: dict[mappings.Mapping, int | None] = {}
        if any(file.flags & os.O_ACCMODE == os.O_RDWR for file in self._files.values()):
            budget = mappings.CHECKSUM_BUDGET
            for mapping in mappings.writable():
                if mapping.end - mapping.start <= budget:
                    budget -= mapping.end - mapping.start
                    self._checksums[mapping] = self._checksum(mapping)
        self._forked_at = time.time_ns()
        dates = [file.stamp.changed for file in self._files.values()]
        if "dbm.dumb" in sys.modules:
            dates.append(self._forked_at)
        if dates:
            stamps.wait_for_tick(min(max(dates), self._forked_at))

    def has_writers(self) -> bool:
        return "dbm.dumb" in sys.modules or any(file.writes for file in self._files.values())

    def has_locks(self) -> bool:
        return any(file.locks for file in self._files.values())

    def release(self) -> None:
        """In the standby: keep track of each file, without the means to write or lock it."""
        for fd, file in list(self._files.items()):
            try:
                is_same = Stamp.of(fd).identity == file.stamp.identity
            except OSError:
                is_same = False
            if is_same:
                _reopen(fd, system.O_PATH, False)
            else:
                # A library has closed its own file in the fork, as matplotlib does its fonts.
                del self._files[fd]

    def take_up(self, heap: Heap) -> list[str]:
        """The old worker must have ended, or its locks are in the way. Returns notes."""
        # Locks come first, so that no other process changes a file after it has been compared.
        unavailable = self._reopen_all()
        sqlite = {self._group(fd) for fd in self._files if databases.is_sqlite(fd)}
        if sqlite and not locks.are_listed():
            unavailable |= sqlite
        mapped = mappings.writable()
        changed = {self._group(fd) for fd in self._files if self._has_changed(fd)}
        changed |= self._changed_mappings(mapped)
        stale = changed | unavailable
        # A plain reader is no danger, and reads the file as it is now.
        sealed = {
            fd: self._group(fd)
            for fd, file in self._files.items()
            if self._group(fd) in (stale if file.writes or file.locks else unavailable)
            or self._group(fd) in stale & sqlite
        }
        named = set(sealed.values())
        stale_mappings = [each for each in mapped if self._group_of_mapping(each) in stale]
        named.update(map(self._group_of_mapping, stale_mappings))
        if named:
            self._seal(sealed, stale_mappings, heap)
        dumb = databases.close_dumb(self._forked_at, heap)
        return [
            *_note([*(named - unavailable), *dumb], _CHANGED),
            *_note(named & unavailable, _UNAVAILABLE),
        ]

    def _group(self, fd: int) -> str:
        """A database and its journals change together, and go by the database's name."""
        return databases.main_file(self._files[fd].stamp.path)

    def _group_of_mapping(self, mapping: mappings.Mapping) -> str:
        # Its path is today's, and the file may have been renamed.
        then = next((each for each in self._checksums if each[:3] == mapping[:3]), mapping)
        return databases.main_file(then.path)

    def _reopen_all(self) -> set[str]:
        """Returns the groups that could not be opened or locked."""
        failed = set()
        first: dict[OpenFile, int] = {}
        for fd, file in self._files.items():
            try:
                if file.locks and first.setdefault(file, fd) != fd:
                    # Duplicates share their flock. Opened apart, each would be in the other's way.
                    os.dup2(first[file], fd, file.inheritable)
                else:
                    _reopen(fd, file.flags & _KEPT_FLAGS, file.inheritable)
                    if file.offset:
                        os.lseek(fd, file.offset, os.SEEK_SET)
            except OSError:
                failed.add(self._group(fd))
        # Only now, as each close above drops this process's POSIX locks on that file.
        for fd, file in self._files.items():
            try:
                for lock in file.locks:
                    lock.take(fd)
            except OSError:
                failed.add(self._group(fd))
        return failed

    def _has_changed(self, fd: int) -> bool:
        then = self._files[fd].stamp
        try:
            now = Stamp.of(fd)
        except OSError:
            return True
        if any(each.path == then.path and _is_shm(each) for each in self._checksums):
            # Readers change its date. Its checksum tells what matters.
            return now.undated() != then.undated()
        return now != then or stamps.is_too_coarse(then.changed, self._forked_at)

    def _changed_mappings(self, mapped: list[mappings.Mapping]) -> set[str]:
        return {
            self._group_of_mapping(mapping)
            for mapping in mapped
            if self._checksums.get(mapping) is None
            or self._checksums[mapping] != self._checksum(mapping)
        }

    def _checksum(self, mapping: mappings.Mapping) -> int | None:
        files = [file for file in self._files.values() if file.stamp.path == mapping.path]
        if not files:
            return None
        starts = {lock.start for file in files for lock in file.locks}
        between_transactions = _is_shm(mapping) and starts <= {databases.ATTACHED_BYTE}
        skip = databases.READ_MARKS if between_transactions else range(0)
        return mapping.checksum(files[0].stamp.size, skip)

    def _seal(self, sealed: dict[int, str], mapped: list[mappings.Mapping], heap: Heap) -> None:
        dead = _dead_descriptor()
        for fd in sealed:
            os.dup2(dead, fd, inheritable=False)
        # A buffered write would seem to succeed, so Python's own files are closed as well.
        handlers = heap.instances("logging", "FileHandler")
        for handler in handlers:
            with contextlib.suppress(AttributeError, OSError, ValueError):
                if handler.stream.fileno() in sealed:
                    handler.stream = _SealedLog(handler.baseFilename)
        for raw in heap.instances("io", "FileIO"):
            if not raw.closed and raw.fileno() in sealed:
                fd = raw.fileno()
                raw.close()
                # Whoever kept the number must not reach the next file that is opened.
                os.dup2(dead, fd, inheritable=False)
        os.close(dead)
        for mapping in filter(_is_shm, mapped):
            mapping.detach()
        databases.close_sqlite(set(sealed.values()), heap)
        others = [mapping for mapping in mapped if not _is_shm(mapping)]
        if others:
            mappings.seal(others, heap)


class _SealedLog(io.TextIOBase):
    """Fails each record, but lets its handler be closed, as ``basicConfig(force=True)`` does."""

    def __init__(self, path: str) -> None:
        self._path = path

    def write(self, text: str) -> int:
        raise OSError(f"{self._path} changed while this handler was rolled back. Make a new one.")


def _is_shm(mapping: mappings.Mapping) -> bool:
    return mapping.path.endswith(("-shm", "-shm (deleted)"))


def _offset(fd: int) -> int:
    try:
        return os.lseek(fd, 0, os.SEEK_CUR)
    except OSError:
        return 0


def _reopen(fd: int, flags: int, inheritable: bool) -> None:
    copy = os.open(f"/proc/self/fd/{fd}", flags)
    os.dup2(copy, fd, inheritable)
    os.close(copy)


def _dead_descriptor() -> int:
    """It can't be read, written, synced or locked."""
    fd = system.memory_file()
    # SQLite deletes a journal that seems empty, and leaves one that it fails to read.
    os.ftruncate(fd, 1 << 20)
    _reopen(fd, system.O_PATH, False)
    return fd


def _note(paths: Iterable[str], reason: str) -> list[str]:
    """One line of at most 500 characters, which is what a note may have."""
    names = [path if len(path) <= 120 else f"...{path[-117:]}" for path in sorted(paths)]
    if not names:
        return []
    shown = len(names)
    while sum(len(name) + 2 for name in names[:shown]) > 340:
        shown -= 1
    rest = f" and {len(names) - shown} more" if shown < len(names) else ""
    listed = ", ".join(names[:shown]) + rest
    listed = listed.encode(errors="replace").decode()
    return [f"The handles on {listed} can no longer write, as {reason}. Open them again."]
