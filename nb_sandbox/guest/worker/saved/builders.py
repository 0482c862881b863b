"""What stored pickles call to rebuild an object. A name and its arguments never change."""

from __future__ import annotations

import functools
import importlib
import io
from typing import Any, Callable

from .databases import duckdb_connection, duckdb_cursor, sqlite_connection


def attribute(module: str, name: str) -> Any:
    return getattr(importlib.import_module(module), name)


def container(module: str, name: str, kind: type) -> Any:
    """Return a module's own list, dict or set, which ``refill`` then gives its saved contents."""
    try:
        owner = importlib.import_module(module)
    except Exception:
        return kind()
    if type(getattr(owner, name, None)) is not kind:
        setattr(owner, name, kind())
    return getattr(owner, name)


def refill(target: Any, contents: Any) -> None:
    target.clear()
    (target.extend if isinstance(target, list) else target.update)(contents)


def cached(function: Callable[..., Any], maxsize: int | None, typed: bool) -> Any:
    return functools.lru_cache(maxsize, typed)(function)


def closed_file(name: object, mode: object) -> Any:
    file = io.StringIO()
    vars(file).update(name=name, mode=mode)
    file.close()
    return file


def log_handler(kind: type) -> Any:
    """One with a lock, and as yet none of its saved attributes."""
    handler: Any = object.__new__(kind)
    importlib.import_module("logging").Handler.__init__(handler)
    return handler


def array(data: Any, dtype: Any, shape: Any, order: str, writeable: bool) -> Any:
    made = importlib.import_module("numpy").ndarray(shape, dtype, data, order=order)
    made.flags.writeable = writeable
    return made


def view(base: Any, dtype: Any, shape: Any, offset: int, strides: Any, writeable: bool) -> Any:
    made = type(base)(shape, dtype, base.reshape(-1, order="A").view("u1"), offset, strides)
    made.flags.writeable = writeable and base.flags.writeable
    return made


ALL: dict[str, object] = {
    each.__name__: each
    for each in (
        *(attribute, container, refill, cached, closed_file, log_handler, array, view),
        *(duckdb_connection, duckdb_cursor, sqlite_connection),
    )
}
