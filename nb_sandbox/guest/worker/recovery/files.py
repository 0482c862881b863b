"""Open files across a fork: recorded in the worker, let go in the standby, and taken up again.

A handle remembers buffers, offsets and pages. If its file has changed since the fork, a write
from that memory would damage the file, so the handle is *sealed*: every use of it fails.
"""

from __future__ import annotations

import contextlib
import fcntl
import io
import os
import re
import sys
import time
from typing import Any, Collection, Iterable, Iterator, NamedTuple

from ... import system
from . import file_state
from .file_state import FileLock, FileStamp, MappedFile
from .heap import Heap

_KEPT_FLAGS = os.O_ACCMODE | os.O_APPEND | os.O_SYNC | os.O_NONBLOCK
_CHANGED = "their files have changed since, or may have"
_UNAVAILABLE = "their files could not be opened or locked again"

_READ_MARKS = range(96, 136)
"""The bytes of a -shm file that a mere reader changes: https://sqlite.org/walformat.html"""
_ATTACHED_BYTE = 128
"""The one byte of a -shm file that a connection keeps locked between transactions."""
_COMPANION = re.compile(r"-(journal|wal|shm)(?=( \(deleted\))?$)")
_never_collected: list[Any] = []
"""Connections that refused to be closed, as another thread's do."""


class OpenFile(NamedTuple):
    stamp: FileStamp
    flags: int
    offset: int
    inheritable: bool
    locks: tuple[FileLock, ...]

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
                self._files[fd] = OpenFile(
                    FileStamp.of(fd), flags, offset, inheritable, file_state.locks_held(fd)
                )
        self._checksums: dict[MappedFile, int | None] = {}
        if any(file.flags & os.O_ACCMODE == os.O_RDWR for file in self._files.values()):
            budget = file_state.CHECKSUM_BUDGET
            for mapping in file_state.writable_mappings():
                if mapping.end - mapping.start <= budget:
                    budget -= mapping.end - mapping.start
                    self._checksums[mapping] = self._checksum(mapping)
        self._forked_at = time.time_ns()
        dates = [file.stamp.changed for file in self._files.values()]
        if "dbm.dumb" in sys.modules:
            dates.append(self._forked_at)
        if dates:
            file_state.wait_for_tick(min(max(dates), self._forked_at))

    def has_writers(self) -> bool:
        return "dbm.dumb" in sys.modules or any(file.writes for file in self._files.values())

    def has_locks(self) -> bool:
        return any(file.locks for file in self._files.values())

    def release(self) -> None:
        """In the standby: keep track of each file, without the means to write or lock it."""
        for fd, file in list(self._files.items()):
            try:
                is_same = FileStamp.of(fd).identity == file.stamp.identity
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
        sqlite = {self._group(fd) for fd in self._files if _is_sqlite(fd)}
        if sqlite and not file_state.locks_are_listed():
            unavailable |= sqlite
        mapped = file_state.writable_mappings()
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
        dumb = _close_dumb(self._forked_at, heap)
        return [
            *_note([*(named - unavailable), *dumb], _CHANGED),
            *_note(named & unavailable, _UNAVAILABLE),
        ]

    def _group(self, fd: int) -> str:
        """A database and its journals change together, and go by the database's name."""
        return _main_file(self._files[fd].stamp.path)

    def _group_of_mapping(self, mapping: MappedFile) -> str:
        # Its path is today's, and the file may have been renamed.
        then = next((each for each in self._checksums if each[:3] == mapping[:3]), mapping)
        return _main_file(then.path)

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
            now = FileStamp.of(fd)
        except OSError:
            return True
        if any(each.path == then.path and _is_shm(each) for each in self._checksums):
            # Readers change its date. Its checksum tells what matters.
            return now.undated() != then.undated()
        return now != then or file_state.is_too_coarse(then.changed, self._forked_at)

    def _changed_mappings(self, mapped: list[MappedFile]) -> set[str]:
        return {
            self._group_of_mapping(mapping)
            for mapping in mapped
            if self._checksums.get(mapping) is None
            or self._checksums[mapping] != self._checksum(mapping)
        }

    def _checksum(self, mapping: MappedFile) -> int | None:
        files = [file for file in self._files.values() if file.stamp.path == mapping.path]
        if not files:
            return None
        starts = {lock.start for file in files for lock in file.locks}
        between_transactions = _is_shm(mapping) and starts <= {_ATTACHED_BYTE}
        skip = _READ_MARKS if between_transactions else range(0)
        return mapping.checksum(files[0].stamp.size, skip)

    def _seal(self, sealed: dict[int, str], mapped: list[MappedFile], heap: Heap) -> None:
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
        _close_sqlite(set(sealed.values()), heap)
        others = [mapping for mapping in mapped if not _is_shm(mapping)]
        if others:
            file_state.seal_mappings(others, heap)


class _SealedLog(io.TextIOBase):
    """Fails each record, but lets its handler be closed, as ``basicConfig(force=True)`` does."""

    def __init__(self, path: str) -> None:
        self._path = path

    def write(self, text: str) -> int:
        raise OSError(f"{self._path} changed while this handler was rolled back. Make a new one.")


def _is_shm(mapping: MappedFile) -> bool:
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


def _main_file(path: str) -> str:
    """The database that a journal, WAL or -shm file belongs to. Any other path is its own."""
    return _COMPANION.sub("", path)


def _is_sqlite(fd: int) -> bool:
    try:
        return os.pread(fd, 16, 0) == b"SQLite format 3\0"
    except OSError:
        return False


def _close_sqlite(paths: Collection[str], heap: Heap) -> None:
    """Close the connections to these files, whose descriptors must be sealed already.

    SQLite deletes and rewrites files by name as it closes them, which must not happen now. It
    shares locks between a process's connections, so an open one would block its successor.
    """
    connections = heap.instances("sqlite3", "Connection")
    cursors = heap.instances("sqlite3", "Cursor")
    # SQLite puts a close off for as long as one of the connection's statements is alive.
    heap.forget()
    for connection in connections:
        sqlite = sys.modules["sqlite3"]
        try:
            if _uses(connection, paths):
                with _keeping_journals(paths):
                    for cursor in cursors:
                        if cursor.connection is connection:
                            sqlite.Cursor.close(cursor)
                    sqlite.Connection.close(connection)
        except (sqlite.Error, OSError):
            _never_collected.append(connection)


def _uses(connection: Any, paths: Collection[str]) -> bool:
    sqlite = sys.modules["sqlite3"]
    try:
        rows = sqlite.Cursor(connection).execute("PRAGMA database_list").fetchall()
    except sqlite.OperationalError as error:
        return "I/O" in str(error)
    return any(name and os.path.realpath(os.fsdecode(name)) in paths for _, _, name in rows)


@contextlib.contextmanager
def _keeping_journals(paths: Collection[str]) -> Iterator[None]:
    """A connection with an exclusive lock deletes a WAL that it remembers as empty."""

    def put_back(spare: str, journal: str) -> None:
        with contextlib.suppress(FileExistsError):
            os.link(spare, journal)
        os.unlink(spare)

    with contextlib.ExitStack() as stack:
        for journal in (path + suffix for path in paths for suffix in ("-journal", "-wal")):
            if os.path.exists(journal) and os.access(os.path.dirname(journal), os.W_OK):
                spare = f"{journal}.{os.getpid()}.kept"
                os.link(journal, spare)
                stack.callback(put_back, spare, journal)
        yield


def _close_dumb(forked_at: int, heap: Heap) -> list[str]:
    """Close each one whose files have changed, without writing its old index. Returns the paths."""
    closed = []
    for database in heap.instances("dbm.dumb", "_Database"):
        if getattr(database, "_index", None) is not None:
            files = database._datfile, database._dirfile  # noqa: SLF001
            if any(file_state.changed_since(path, forked_at) for path in files):
                database._index = None  # noqa: SLF001
                closed.append(os.path.abspath(os.fsdecode(files[0])))
    return closed
