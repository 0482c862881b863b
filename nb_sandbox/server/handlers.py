"""What the page's extension asks of the server: a record, a library, and a way to a kernel."""

from __future__ import annotations

import asyncio
import contextlib
import hmac
import json
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from tornado import web, websocket

from ..control.notebooks import NotebookRecords
from ..errors import PolicyError
from ..notebook.panel.service import GREETING_TIMEOUT, MAX_LINE, address_file
from .documents import stamp_of
from .hooks import as_http_error

RETRY_INTERVAL = 0.25
"""Seconds between two looks for a kernel's service, which begins with its first magic."""


class NotebookHandler(APIHandler):
    """A page asks whether a notebook is sandboxed, and ends that once the person has confirmed."""

    auth_resource = "kernels"

    def initialize(self, notebooks: NotebookRecords, is_enforced: bool) -> None:
        self._notebooks, self._is_enforced = notebooks, is_enforced

    @web.authenticated
    @authorized("read")  # type: ignore[untyped-decorator]
    def get(self, path: str) -> None:
        with as_http_error():
            is_sandboxed = self._is_enforced or self._notebooks.kernel(path)
        self.finish({"sandboxed": bool(is_sandboxed), "stamp": stamp_of(self.contents_manager)})

    @web.authenticated
    @authorized("execute")  # type: ignore[untyped-decorator]
    def delete(self, path: str) -> None:
        with as_http_error():
            if self._is_enforced:
                raise PolicyError("This server runs code only in sandboxes.")
            self._notebooks.set_kernel(path, "")
        self.set_status(204)
        self.finish()


class LibraryHandler(APIHandler):
    """The script that draws a chart. It is sent as JSON, so that nothing runs it in this origin."""

    auth_resource = "contents"

    @web.authenticated
    @authorized("read")  # type: ignore[untyped-decorator]
    async def get(self, name: str) -> None:
        from ..control import charts

        with as_http_error():
            self.finish({"script": await asyncio.to_thread(charts.library, name)})


class RelayHandler(WebSocketMixin, websocket.WebSocketHandler, JupyterHandler):
    """Joins a view's WebSocket to its kernel's service, for those who may run code there anyway."""

    _writer: asyncio.StreamWriter | None = None
    _task: asyncio.Task[None] | None = None

    @web.authenticated
    @authorized("execute", resource="kernels")  # type: ignore[untyped-decorator]
    async def get(self, kernel_id: str) -> None:  # type: ignore[override]
        self._address = address_file(
            Path(self.kernel_manager.get_kernel(kernel_id).connection_file)
        )
        await super().get(kernel_id)

    def open(self, *args: str, **options: str) -> None:
        super().open(*args, **options)
        self._task = asyncio.ensure_future(self._follow())

    async def on_message(self, message: str | bytes) -> None:
        if self._writer and isinstance(message, str):
            with contextlib.suppress(OSError):
                self._writer.write(message.encode() + b"\n")
                await self._writer.drain()

    def on_close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _follow(self) -> None:
        """A kernel that restarts keeps its id, and leaves a new address."""
        tried = b""
        with contextlib.suppress(websocket.WebSocketClosedError):
            await self.write_message({"type": "absent"})
            while True:
                with contextlib.suppress(OSError, ValueError, asyncio.TimeoutError):
                    if (address := self._address.read_bytes()) != tried:
                        tried = address
                        await self._pass_on(json.loads(address))
                await asyncio.sleep(RETRY_INTERVAL)

    async def _pass_on(self, address: dict[str, Any]) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", address["port"], limit=MAX_LINE)
        with contextlib.closing(writer):
            writer.write(address["server"].encode() + b"\n")
            # A cell can keep the kernel's threads waiting, so this is patient.
            proof = await asyncio.wait_for(reader.readline(), 100 * GREETING_TIMEOUT)
            if not hmac.compare_digest(proof.strip(), address["kernel"].encode()):
                return
            self._writer = writer
            await self.write_message({"type": "connected"})
            try:
                while (line := await reader.readline()).endswith(b"\n"):
                    await self.write_message(line.decode())
            finally:
                self._writer = None
                if self.ws_connection:
                    self.write_message({"type": "gone"})
