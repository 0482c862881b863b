"""A connection to a SQLite database in memory is saved with that database.

``reduce`` changes the connection, so it is only for the forked child.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import sys
import tempfile
from typing import Any


def is_connection(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("sqlite3"), "Connection", None)


def check(connection: Any) -> None:
    """Raise if it can't be saved."""
    if _is_closed(connection):
        return
    try:
        databases = _rows(connection, "PRAGMA database_list")
    except sys.modules["sqlite3"].OperationalError:
        raise TypeError("its database is a file, so connect again") from None
    for _, *texts in databases:
        # The connection's text_factory has made them.
        name, path = (text if isinstance(text, str) else os.fsdecode(bytes(text)) for text in texts)
        if path:
            raise TypeError(f"its database is the file {path}, so connect again")
        if name != "main" and _rows(connection, f'SELECT 1 FROM "{name}".sqlite_master'):
            raise TypeError("it has temporary tables or attached databases")


def reduce(connection: Any) -> Any:
    check(connection)
    if _is_closed(connection):
        return sqlite_connection, (None, {}, 0)
    names = ("isolation_level", "row_factory", "text_factory")
    attributes = {name: getattr(connection, name) for name in names}
    foreign_keys = _rows(connection, "PRAGMA foreign_keys")[0][0]
    if connection.in_transaction:
        # A backup waits for ever for a transaction of its own connection.
        _rows(connection, "COMMIT")
    with tempfile.NamedTemporaryFile() as file:
        with contextlib.closing(sys.modules["sqlite3"].connect(file.name)) as copy:
            connection.backup(copy)
        return sqlite_connection, (pickle.PickleBuffer(file.read()), attributes, foreign_keys)


def sqlite_connection(database: Any, attributes: dict[str, object], foreign_keys: int) -> Any:
    """A builder. With no database, the connection is closed."""
    sqlite = importlib.import_module("sqlite3")
    # Whether the saved one served other threads can't be told.
    connection = sqlite.connect(":memory:", check_same_thread=False)
    if database is None:
        connection.close()
        return connection
    with tempfile.NamedTemporaryFile() as file:
        file.write(database)
        file.flush()
        with contextlib.closing(sqlite.connect(file.name)) as copy:
            copy.backup(connection)
    connection.execute(f"PRAGMA foreign_keys = {int(foreign_keys)}")
    for name, value in attributes.items():
        setattr(connection, name, value)
    return connection


def _is_closed(connection: Any) -> bool:
    try:
        return connection.in_transaction is None
    except sys.modules["sqlite3"].ProgrammingError:
        return True


def _rows(connection: Any, query: str) -> list[Any]:
    """A plain cursor, which doesn't take the connection's ``row_factory``."""
    return list(sys.modules["sqlite3"].Cursor(connection).execute(query))
