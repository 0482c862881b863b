"""A connection to a database in memory is saved with that database: DuckDB's, and SQLite's.

DuckDB's also keeps its temporary tables and views.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import sys
import tempfile
from typing import Any, Iterator

DUCKDB_DEFAULT = "duckdb.default_connection()"
"""The name under which the connection of ``duckdb.sql`` is saved, though it is no variable."""

_COPY, _MARK = "nb_sandbox_copy", "nb_sandbox_mark_"

_marked: dict[str, Any] = {}
"""The first connection to each instance, by the name of an empty database attached to mark it."""


def is_connection(value: object) -> bool:
    return _is_duckdb(value) or _is_sqlite(value)


def check(connection: Any) -> None:
    """Raise if it can't be saved."""
    (_check_duckdb if _is_duckdb(connection) else _check_sqlite)(connection)


def reduce(connection: Any) -> Any:
    """It changes the connection, so it is only for the forked child."""
    return (_reduce_duckdb if _is_duckdb(connection) else _reduce_sqlite)(connection)


def duckdb_default() -> Any:
    found = importlib.import_module("duckdb").default_connection
    # Older versions have the connection itself there, and newer ones a function.
    return found if _is_duckdb(found) else found()


def _is_duckdb(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("duckdb"), "DuckDBPyConnection", None)


def _check_duckdb(connection: Any) -> dict[str, str | None]:
    """Return its databases with their files, or none if closed."""
    try:
        # A cursor of our own, which leaves the connection's result and transaction alone.
        cursor = connection.cursor()
    except sys.modules["duckdb"].ConnectionException:
        return {}
    with cursor:
        try:
            has_spilled = bool(cursor.execute("FROM duckdb_temporary_files()").fetchall())
        except sys.modules["duckdb"].IOException:
            has_spilled = True
        if has_spilled:
            # Reading a part back would delete it from the worker's file.
            raise TypeError("DuckDB has moved a part of it to disk, for lack of memory")
        query = "SELECT database_name, path FROM duckdb_databases() WHERE NOT internal"
        databases = dict(cursor.execute(query).fetchall())
        path = databases.get(cursor.execute("SELECT current_database()").fetchall()[0][0])
    if path:
        raise TypeError(f"its database is the file {path}, so connect again")
    return databases


def _lift_memory_limit(connection: Any) -> None:
    """At its limit, any query makes DuckDB write among the worker's temporary files.

    The sandbox's own limit still holds the child.
    """
    with contextlib.suppress(sys.modules["duckdb"].Error), connection.cursor() as cursor:
        cursor.execute("SET memory_limit = '-1'")


def _reduce_duckdb(connection: Any) -> Any:
    """DuckDB's threads are missing in the child, and the thread that asks does all the work."""
    _lift_memory_limit(connection)
    databases = _check_duckdb(connection)
    if not databases:
        return duckdb_connection, (False, None, None)
    mark = next((name for name in databases if name in _marked), None)
    if not any(databases.values()):
        with contextlib.suppress(sys.modules["duckdb"].TransactionException):
            connection.execute("COMMIT")
    if not mark:
        with contextlib.suppress(sys.modules["duckdb"].Error):
            # The child would leave its files behind.
            connection.execute("SET temp_directory = ''")
        mark = f"{_MARK}{len(_marked)}"
        connection.execute(f"ATTACH ':memory:' AS {mark}")
        _marked[mark] = connection
    if _marked[mark] is not connection:
        return duckdb_cursor, (_marked[mark], _own_part(connection))
    own = _own_part(connection)
    names = [name for name, path in databases.items() if not path and name != mark]
    copies = {name: _copy_of(connection, name) for name in names}
    return duckdb_connection, (connection is duckdb_default(), copies, own)


def duckdb_connection(is_default: bool, databases: dict[str, Any] | None, own: Any) -> Any:
    """A builder. With no databases, the connection is closed."""
    connection = duckdb_default() if is_default else importlib.import_module("duckdb").connect()
    if databases is None:
        connection.close()
        return connection
    for name, data in databases.items():
        connection.execute(f"ATTACH IF NOT EXISTS ':memory:' AS {_quoted(name)}")
        with _attached(connection, data):
            connection.execute(f"COPY FROM DATABASE {_COPY} TO {_quoted(name)}")
    _restore_own_part(connection, own)
    return connection


def duckdb_cursor(first: Any, own: Any) -> Any:
    """A builder, of another connection to the databases of ``first``."""
    cursor = first.cursor()
    _restore_own_part(cursor, own)
    return cursor


def _copy_of(connection: Any, name: str) -> pickle.PickleBuffer:
    data = bytearray()
    with _attached(connection, data):
        connection.execute(f"COPY FROM DATABASE {_quoted(name)} TO {_COPY}")
    return pickle.PickleBuffer(data)


def _own_part(connection: Any) -> dict[str, Any]:
    """What belongs to one connection, and ``COPY FROM DATABASE`` leaves out."""
    query = "SELECT table_name, sql FROM duckdb_tables() WHERE temporary ORDER BY table_oid"
    tables, rows = dict(connection.execute(query).fetchall()), bytearray()
    if tables:
        with _attached(connection, rows):
            for name in map(_quoted, tables):
                connection.execute(f"CREATE TABLE {_COPY}.{name} AS FROM temp.{name}")
    query = "SELECT view_name, sql FROM duckdb_views() WHERE temporary AND NOT internal"
    views, frames = [], {}
    for name, sql in connection.execute(f"{query} ORDER BY view_oid").fetchall():
        if sql and "pandas_scan(" not in sql and "arrow_scan(" not in sql:
            views.append(sql)
        else:
            # It was made by ``register``.
            relation = connection.sql(f"FROM temp.{_quoted(name)}")
            frames[name] = relation.to_arrow_table() if "pyarrow" in sys.modules else relation.df()
    place = connection.execute("SELECT current_database(), current_schema()").fetchall()[0]
    rows_buffer = pickle.PickleBuffer(rows)
    return {"tables": tables, "rows": rows_buffer, "frames": frames, "views": views, "place": place}


def _restore_own_part(connection: Any, own: dict[str, Any]) -> None:
    duckdb = sys.modules["duckdb"]
    # Neither an attached file nor a view of something that is gone may cost the tables.
    with contextlib.suppress(duckdb.Error):
        connection.execute(f"USE {'.'.join(map(_quoted, own['place']))}")
    if own["tables"]:
        with _attached(connection, own["rows"]):
            for name, sql in own["tables"].items():
                connection.execute(sql)
                connection.execute(f"INSERT INTO temp.{_quoted(name)} FROM {_COPY}.{_quoted(name)}")
    for name, frame in own["frames"].items():
        connection.register(name, frame)
    for sql in own["views"]:
        with contextlib.suppress(duckdb.Error):
            connection.execute(sql)


@contextlib.contextmanager
def _attached(connection: Any, data: Any) -> Iterator[None]:
    """Attach a database file with these bytes. An empty ``bytearray`` gets those of a new one."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/copy.duckdb"
        if data:
            with open(path, "wb") as file:
                file.write(data)
        literal = path.replace("'", "''")
        connection.execute(f"ATTACH '{literal}' AS {_COPY}{' (READ_ONLY)' if data else ''}")
        try:
            yield
        finally:
            connection.execute(f"DETACH {_COPY}")
        if not data:
            with open(path, "rb") as copy:
                data += copy.read()


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _is_sqlite(value: object) -> bool:
    return type(value) is getattr(sys.modules.get("sqlite3"), "Connection", None)


def _check_sqlite(connection: Any) -> None:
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


def _reduce_sqlite(connection: Any) -> Any:
    _check_sqlite(connection)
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
