"""Routes that come before all others of the server, whoever has added those."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from tornado import web
from tornado.httputil import HTTPServerRequest
from tornado.routing import Matcher, Rule

Test = Callable[[HTTPServerRequest], object]


def put_first(server: ServerApp, test: Test, handler: type, **arguments: object) -> None:
    server.web_app.default_router.rules.insert(0, Rule(_Where(test), handler, arguments))


def refuse(server: ServerApp, test: Test, reason: str) -> None:
    put_first(server, test, _Refusal, reason=reason)


def is_notebook_as_media(request: HTTPServerRequest) -> bool:
    """An image in Markdown is a request with the person's login, and takes no click.

    At an address of nbconvert's or Voila's, it would have the host export or run a notebook.
    """
    is_media = request.headers.get("Sec-Fetch-Mode") == "no-cors"
    return is_media and unquote(request.path).rstrip("/").lower().endswith(".ipynb")


class _Where(Matcher):
    def __init__(self, test: Test) -> None:
        self._test = test

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        return {} if self._test(request) else None


class _Refusal(APIHandler):
    def initialize(self, reason: str) -> None:
        self._why = reason

    @web.authenticated
    def get(self) -> None:
        raise web.HTTPError(403, self._why)

    post = get
