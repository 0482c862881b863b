"""``Renderer``: the sink of a cell in a notebook. It puts each ``Output`` on a page."""

from __future__ import annotations

import contextvars
import html
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any, Protocol

from ...displays import TextFilter
from ...notices import Notice
from ...results import Output
from .throttle import Pace, Piece, Throttle

Bundle = Mapping[str, Any]

FLUSH_INTERVAL = 0.05
"""Text is flushed at once, unless the last flush was less than this many seconds ago."""
NOTICE_DELAY = 0.25
"""Seconds that a notice is held, in case the cell fails and it belongs after the traceback."""
DISPLAY_BURST, DISPLAY_RATE = 200, 200
"""Displays beyond the burst are slowed to so many a second, a large one counting as several."""

_NOTICE = (
    '<pre style="margin:2px 0;padding:3px 8px;white-space:pre-wrap;word-break:normal;'
    "font-family:var(--jp-ui-font-family,sans-serif);font-size:var(--jp-ui-font-size1,13px);"
    'border-left:3px solid var(--jp-warn-color1,#e69500);background:rgba(128,128,128,.1)">{}</pre>'
)


class Page(Protocol):
    """Where a cell's output goes. It takes only what has been sanitised."""

    def write(self, stream: str, text: str) -> None:
        """Add to ``stdout`` or ``stderr``. It may wait for ``flush``, but not for long."""

    def flush(self) -> None: ...

    def display(self, data: Bundle, metadata: Bundle, name: str | None, update: bool) -> None: ...

    def value(self, data: Bundle, metadata: Bundle) -> None: ...

    def clear(self, wait: bool) -> None: ...


class ShellPage:
    """The output of the cell that an IPython shell is running. For one thread at a time."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._unflushed: Any = None

    def write(self, stream: str, text: str) -> None:
        file = getattr(sys, stream)
        if file is not self._unflushed:
            self.flush()
        file.write(text)
        self._unflushed = file

    def flush(self) -> None:
        file, self._unflushed = self._unflushed, None
        if file:
            file.flush()

    def display(self, data: Bundle, metadata: Bundle, name: str | None, update: bool) -> None:
        extras = {"transient": {"display_id": name}, "update": update} if name else {}
        self._shell.display_pub.publish(data=dict(data), metadata=dict(metadata), **extras)

    def value(self, data: Bundle, metadata: Bundle) -> None:
        hook = self._shell.displayhook
        if id(sys.displayhook) != id(hook):
            self.display(data, metadata, None, update=False)
            return
        # Not by calling the hook, which would put a stand-in for the value in `_` and `Out`.
        hook.start_displayhook()
        hook.write_output_prompt()
        hook.write_format_data(dict(data), dict(metadata))
        hook.finish_displayhook()

    def clear(self, wait: bool) -> None:
        self._shell.display_pub.clear_output(wait)


def notice_markup(notice: Notice) -> str:
    # In a <pre>, MathJax leaves alone whatever of the sandbox's text the notice quotes.
    return _NOTICE.format(html.escape(str(notice)))


def show_notice(page: Page, notice: Notice) -> None:
    data = {"text/plain": str(notice), "text/html": notice_markup(notice)}
    page.display(data, {}, None, update=False)


def show_text(page: Page, text: str) -> None:
    """As a display, since Jupyter drops printed text that comes too fast."""
    page.display({"text/plain": text}, {}, None, update=False)


class Renderer:
    """Owns one cell's held-back output, and a timer thread that shows it. Any thread may call it.

    ``namespace`` keeps a sandbox's display ids apart from the host's and from each other's.
    """

    def __init__(self, page: Page, namespace: str) -> None:
        self._page, self._namespace = page, namespace
        self._throttle = Throttle(time.monotonic())
        self._filters = {"stdout": TextFilter(), "stderr": TextFilter()}
        self._notices: list[Notice] = []
        self._lock = threading.RLock()
        self._timer: threading.Timer | None = None
        self._timer_due: float | None = None
        self._flushed_at = 0.0
        self._pace = Pace(DISPLAY_BURST, DISPLAY_RATE)

    def take(self, output: Output) -> None:
        with self._lock:
            if output.notice:
                self._notices.append(output.notice)
                self._schedule(time.monotonic() + NOTICE_DELAY)
                return
            self._show_notices()
            if output.kind in self._filters:
                text = self._filters[output.kind].feed(output.text)
                if text:
                    self._show(self._throttle.feed(output.kind, text, time.monotonic()))
                    self._schedule(self._throttle.due)
                return
            self.catch_up()
            self._limit_display_rate(output)
            if output.kind == "clear":
                self._page.clear(output.wait)
            elif output.kind == "value":
                self._page.value(output.data, output.metadata)
            else:
                name = output.display_id and f"{self._namespace}-{output.display_id}"
                self._page.display(output.data, output.metadata, name, output.kind == "update")

    def catch_up(self) -> None:
        """Show all that is held back, as before a prompt."""
        with self._lock:
            self._show(self._throttle.release(time.monotonic()))
            self._page.flush()

    def finish(self) -> list[Notice]:
        """End the cell. Returns its last notices, to go after the traceback if there is one."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._timer = None
            self._show(self._throttle.release(time.monotonic()), flush=False)
            notices, self._notices = self._notices, []
            return notices

    def tell(self, notice: Notice) -> None:
        with self._lock:
            self._page.flush()
            show_notice(self._page, notice)

    def _show_notices(self) -> None:
        if self._notices:
            self.catch_up()
        while self._notices:
            self.tell(self._notices.pop(0))

    def _show(self, pieces: list[Piece], flush: bool = True) -> None:
        for stream, text in pieces:
            if stream == "notice":
                self.tell(Notice("output_left_out", text))
            else:
                self._page.write(stream, text)
        if pieces and flush and time.monotonic() - self._flushed_at > FLUSH_INTERVAL:
            self._page.flush()
            self._flushed_at = time.monotonic()

    def _limit_display_rate(self, output: Output) -> None:
        """The worker waits for each display to be shown, so waiting here slows its loop."""
        parts = (
            form.values() if isinstance(form, dict) else [form] for form in output.data.values()
        )
        self._pace.wait(sum(len(each) for part in parts for each in part if isinstance(each, str)))

    def _schedule(self, due: float | None) -> None:
        if due is None or (self._timer and self._timer_due and self._timer_due <= due):
            return
        if self._timer:
            self._timer.cancel()
        # ipykernel finds the cell that output belongs to through a context variable.
        context = contextvars.copy_context()
        self._timer = threading.Timer(due - time.monotonic(), context.run, [self._on_timer])
        self._timer.daemon, self._timer_due = True, due
        self._timer.start()

    def _on_timer(self) -> None:
        with self._lock:
            if self._timer is threading.current_thread():
                self._timer = None
                self.catch_up()
                self._show_notices()
