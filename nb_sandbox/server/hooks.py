"""Changes a server that has loaded: adds steps to its managers' methods, and routes before its own.

Users and other extensions choose the managers' classes, and some replace a manager as they load. So
it is the object that is changed, once all that has happened, and no class is named.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from tornado import web
from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher, Rule

from ..errors import PolicyError, SandboxError

Steps = Generator[None, Any, None]
RequestTest = Callable[[HTTPServerRequest], object]


@contextmanager
def as_http_error() -> Iterator[None]:
    try:
        yield
    except SandboxError as error:
        raise web.HTTPError(403 if isinstance(error, PolicyError) else 500, str(error)) from None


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


def route_first(server: ServerApp, test: RequestTest, handler: type, **arguments: object) -> None:
    """The route comes before all others, whoever has added those."""
    server.web_app.default_router.rules.insert(0, Rule(_RequestMatcher(test), handler, arguments))


def refuse(server: ServerApp, test: RequestTest, reason: str) -> None:
    route_first(server, test, _RefusingHandler, reason=reason)


class _RequestMatcher(Matcher):
    def __init__(self, test: RequestTest) -> None:
        self._test = test

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        return {} if self._test(request) else None


class _RefusingHandler(APIHandler):
    def initialize(self, reason: str) -> None:
        self._why = reason

    @web.authenticated
    def get(self) -> None:
        raise web.HTTPError(403, self._why)

    post = get
