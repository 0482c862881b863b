"""``IOPubPage``: the output of one request to the sandboxed kernel, as Jupyter's messages."""

from __future__ import annotations

import io
import threading
from typing import Any

from ...control.cells.renderer import Bundle
from ...control.cells.runner import ErrorReport

FLUSH_DELAY = 0.1
"""Seconds that text waits for more text, unless it is flushed."""


class IOPubPage:
    """Owns the text that waits to be sent. Any thread may use it. A ``silent`` one sends none."""

    def __init__(self, kernel: Any, silent: bool) -> None:
        self._kernel, self.silent = kernel, silent
        self._parent, self.count = kernel.get_parent("shell"), kernel.execution_count
        self._lock = threading.RLock()
        self._stream = ""
        self._waiting: list[str] = []
        self._flush_is_due = False

    def write(self, stream: str, text: str) -> None:
        with self._lock:
            if stream != self._stream:
                self.flush()
            self._stream = stream
            self._waiting.append(text)
            if not self._flush_is_due:
                loop = self._kernel.iopub_thread.io_loop
                loop.add_callback(loop.call_later, FLUSH_DELAY, self._on_timer)
                self._flush_is_due = True

    def flush(self) -> None:
        with self._lock:
            text, self._waiting = "".join(self._waiting), []
            if text:
                self._send("stream", {"name": self._stream, "text": text})

    def display(self, data: Bundle, metadata: Bundle, name: str | None, update: bool) -> None:
        self.publish(
            "update_display_data" if update else "display_data",
            data=dict(data),
            metadata=dict(metadata),
            transient={"display_id": name} if name else {},
        )

    def value(self, data: Bundle, metadata: Bundle) -> None:
        self.publish(
            "execute_result", data=dict(data), metadata=dict(metadata), execution_count=self.count
        )

    def clear(self, wait: bool) -> None:
        self.publish("clear_output", wait=wait)

    def error(self, report: ErrorReport) -> None:
        self.publish("error", ename=report.name, evalue=report.message, traceback=report.lines)

    def publish(self, kind: str, **content: object) -> None:
        with self._lock:
            self.flush()
            self._send(kind, content)

    def _on_timer(self) -> None:
        with self._lock:
            self._flush_is_due = False
            self.flush()

    def _send(self, kind: str, content: Bundle) -> None:
        if not self.silent:
            self._kernel.session.send(self._kernel.iopub_socket, kind, content, self._parent)


class PageFile(io.StringIO):
    """A page's ``stdout``, for what writes to a file."""

    def __init__(self, page: IOPubPage) -> None:
        super().__init__()
        self._page = page

    def write(self, text: str) -> int:
        self._page.write("stdout", text)
        return len(text)
