"""``Notebooks``: the host's record of a server's notebooks, and the page's way to it."""

from __future__ import annotations

import hmac
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from jupyter_core.utils import ensure_async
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


def _local(path: str | None) -> str:
    """Earlier versions of jupyter-collaboration put their drive in the path of each session."""
    return (path or "").removeprefix("RTC:")


class Notebooks:
    """A ``path`` is a client's, and a ``file`` is what the record knows it by."""

    def __init__(self, server: ServerApp, kernels: Kernels) -> None:
        self._contents: Any = server.contents_manager
        self.kernels = kernels
        self.known = KnownNotebooks(user_state_dir())

    def file(self, path: str | None) -> str:
        return os.path.abspath(os.path.join(self._contents.root_dir, *_local(path).split("/")))

    async def exists(self, path: str | None) -> bool:
        """The manager is asked, since it may keep its files elsewhere than on this disk."""
        with suppress(web.HTTPError):
            return bool(await ensure_async(self._contents.file_exists(_local(path))))
        return False

    def kernel(self, path: str | None) -> str:
        """Return the sandboxed kernel that it must run in, or nothing."""
        return self.known.find(self.file(path)).kernel

    def set_kernel(self, path: str | None, kernel: str) -> None:
        file = self.file(path)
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
            is_sandboxed = notebooks.kernels.is_enforced or notebooks.kernel(path)
        self.finish({"sandboxed": bool(is_sandboxed), "stamp": notebooks.stamp})

    @web.authenticated
    @authorized("execute")  # type: ignore[untyped-decorator]
    def delete(self, path: str) -> None:
        with as_http_error():
            if self._notebooks.kernels.is_enforced:
                raise PolicyError("This server runs code only in sandboxes.")
            self._notebooks.set_kernel(path, "")
        self.set_status(204)
        self.finish()
