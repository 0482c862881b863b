"""``Notebooks``: the host's record of a server's notebooks, and the page's way to it."""

from __future__ import annotations

import hmac
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from tornado import web

from ..config.policy import user_state_dir
from ..errors import PolicyError, SandboxError
from ..storage.known_notebooks import KnownNotebooks
from .kernels import Kernels


@contextmanager
def as_http_error() -> Iterator[None]:
    try:
        yield
    except SandboxError as error:
        raise web.HTTPError(403 if isinstance(error, PolicyError) else 500, str(error)) from None


class Notebooks:
    """Only ``file`` takes a client's path. The other methods take what it returns."""

    def __init__(self, server: ServerApp, kernels: Kernels) -> None:
        self._contents, self.kernels = server.contents_manager, kernels
        self.known = KnownNotebooks(user_state_dir())

    def file(self, path: str | None) -> str:
        # Before version 4, jupyter-collaboration put its drive in the path of each session.
        parts = (path or "").removeprefix("RTC:").split("/")
        return os.path.abspath(os.path.join(self._contents.root_dir, *parts))

    def kernel(self, file: str) -> str:
        """Return the sandboxed kernel that it must run in, or nothing."""
        return self.known.find(file).kernel

    def set_kernel(self, file: str, kernel: str) -> None:
        self.known.keep(file, replace(self.known.find(file), kernel=kernel))

    @cached_property
    def stamp(self) -> str:
        """Proves that a mark is from this server or its page. It is never written to a file."""
        return hmac.digest(self._contents.notary.secret, b"nb-sandbox marks", "sha256").hex()[:32]


class NotebookHandler(APIHandler):
    """A page asks whether a notebook is sandboxed, and ends that once the person has confirmed."""

    auth_resource = "kernels"

    def initialize(self, notebooks: Notebooks) -> None:
        self._notebooks = notebooks

    @web.authenticated
    @authorized("read")  # type: ignore[untyped-decorator]
    def get(self, path: str) -> None:
        notebooks = self._notebooks
        with as_http_error():
            is_sandboxed = notebooks.kernels.is_enforced or notebooks.kernel(notebooks.file(path))
        self.finish({"sandboxed": bool(is_sandboxed), "stamp": notebooks.stamp})

    @web.authenticated
    @authorized("execute")  # type: ignore[untyped-decorator]
    def delete(self, path: str) -> None:
        with as_http_error():
            if self._notebooks.kernels.is_enforced:
                raise PolicyError("This server runs code only in sandboxes.")
            self._notebooks.set_kernel(self._notebooks.file(path), "")
        self.set_status(204)
        self.finish()
