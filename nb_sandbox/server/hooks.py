"""Adds steps to a method of one of the server's managers.

Users and other extensions choose the managers' classes, and some replace a manager as they load. So
it is the object that is changed, once all that has happened, and no class is named.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

from jupyter_core.utils import ensure_async

from .notebooks import as_http_error

Steps = Generator[None, Any, None]


def around(manager: object, name: str) -> Callable[[Callable[..., Steps]], None]:
    """The generator gets the method's arguments, and its one ``yield`` gives the method's result.

    The method stays a plain or an async one, as it was.
    """
    method = getattr(manager, name)

    def install(make_steps: Callable[..., Steps]) -> None:
        def advance(steps: Steps, result: object = None) -> object:
            with as_http_error(), suppress(StopIteration):
                steps.send(result)
            return result

        def plain(*args: object, **options: object) -> object:
            advance(steps := make_steps(*args, **options))
            return advance(steps, method(*args, **options))

        async def awaited(*args: object, **options: object) -> object:
            advance(steps := make_steps(*args, **options))
            return advance(steps, await method(*args, **options))

        chosen = awaited if inspect.iscoroutinefunction(method) else plain
        setattr(manager, name, functools.wraps(method)(chosen))

    return install


def instead_of(manager: object, name: str) -> Callable[[Callable[..., Any]], None]:
    """The async function gets the method, to await, and then the method's arguments."""
    method = getattr(manager, name)

    async def original(*args: object, **options: object) -> object:
        return await ensure_async(method(*args, **options))

    def install(replacement: Callable[..., Any]) -> None:
        async def replaced(*args: object, **options: object) -> object:
            with as_http_error():
                return await replacement(original, *args, **options)

        setattr(manager, name, replaced)

    return install
