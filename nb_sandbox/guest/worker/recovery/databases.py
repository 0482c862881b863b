"""SQLite and ``dbm.dumb``, which delete and rewrite files by name as they are closed."""

# ruff: noqa: SLF001

from __future__ import annotations

import contextlib
import os
import re
import sys
from typing import Any, Collection, Iterator

from . import stamps
from .heap import Heap

READ_MARKS = range(96, 136)
"""The bytes of a -shm file that a mere reader changes: https://sqlite.org/walformat.html"""
ATTACHED_BYTE = 128
"""The one byte of a -shm file that a connection keeps locked between transactions."""

_COMPANION = re.compile(r"-(journal|wal|shm)(?=( \(deleted\))?$)")
_never_collected: list[Any] = []
"""Connections that refused to be closed, as another thread's do."""


def main_file(path: str) -> str:
    """The database that a journal, WAL or -shm file belongs to. Any other path is its own."""
    return _COMPANION.sub("", path)


def is_sqlite(fd: int) -> bool:
    try:
        return os.pread(fd, 16, 0) == b"SQLite format 3\0"
    except OSError:
        return False


def close_sqlite(paths: Collection[str], heap: Heap) -> None:
    """Close the connections to these files, whose descriptors must be sealed already.

    SQLite shares locks between a process's connections, so an open one would block its successor.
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


def close_dumb(forked_at: int, heap: Heap) -> list[str]:
    """Close each one whose files have changed, without writing its old index. Returns the paths."""
    closed = []
    for database in heap.instances("dbm.dumb", "_Database"):
        if getattr(database, "_index", None) is not None:
            files = database._datfile, database._dirfile
            if any(stamps.changed_since(path, forked_at) for path in files):
                database._index = None
                closed.append(os.path.abspath(os.fsdecode(files[0])))
    return closed
