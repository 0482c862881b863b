"""``WidgetBridge``: carries changes from a sandbox to its mirrors, and events back."""

from __future__ import annotations

import contextlib
import functools
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...control.cells.page import Page
from ...control.cells.renderer import notice_markup, show_notice
from ...displays.omissions import Omissions
from ...errors import SandboxError
from ...notices import Notice
from ...protocol.widget_messages import WidgetChange, WidgetEvent
from .updates import Updates

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from .mirrors import Mirrors

POLL_INTERVAL = 0.1
"""Seconds between two questions, while a thread or a task in the sandbox may change a widget."""
OPENING = 0.25
"""What a new widget counts for, in messages. The server doesn't limit those."""


class WidgetBridge:
    """The ``WidgetHost`` of a kernel. Any thread may call it. It owns the thread that polls.

    It holds no lock while the sandbox runs, and loads ipywidgets only for the first widget.
    """

    def __init__(self, kernel: Any, new_page: Callable[[], Page]) -> None:
        self._kernel, self._new_page = kernel, new_page
        self._box: Callable[[], Sandbox | None] = lambda: None
        self._namespace = ""
        self._lock = threading.RLock()
        self._updates = Updates(lambda name, state: self._mirrors.update(name, state), self._lock)
        self._cell = threading.local()
        self._capturing: list[str] = []
        self._shown: dict[str, Any] = {}
        """What ``Output`` widgets have captured on the page, and the sandbox has yet to hear."""
        self._failed: set[str] = set()
        self._in_use = self._asks_again = self._is_polling = False

    def attach(self, box: Sandbox, namespace: str) -> None:
        """``namespace`` is that of the display ids of this sandbox's cells."""
        self._box, self._namespace = weakref.ref(box), namespace

    @functools.cached_property
    def _mirrors(self) -> Mirrors:
        from .mirrors import Mirrors

        self._in_use = True
        return Mirrors(self._on_event)

    # From the sandbox

    @contextlib.contextmanager
    def during_cell(self, catch_up: Callable[[], None]) -> Iterator[None]:
        if self._shown:
            self._synchronize()
        self._cell.catch_up = catch_up
        try:
            yield
        finally:
            self._cell.catch_up = None

    def take(self, change: WidgetChange, size: int) -> Sequence[Notice]:
        name, state = change.widget, change.state
        with self._lock:
            mirrors, updates = self._mirrors, self._updates
            if change.closed:
                updates.drop(name)
                updates.pace.wait(0)
                self._shown.pop(name, None)
                mirrors.close(name)
            elif change.model:
                updates.drop(name)
                updates.pace.wait(size, 1 if mirrors.find(name) else OPENING)
                mirrors.open(name, change.model, change.module, state)
            elif isinstance(state, dict) and mirrors.find(name):
                if "msg_id" in state:
                    self._capture(name, bool(state["msg_id"]))
                else:
                    updates.add(name, state, size)
            return self._take_notices()

    def view(self, name: str) -> str:
        with self._lock:
            self._updates.send_some()
            view = self._mirrors.view(name)
            for output in self._capturing:
                self._mirrors.show_within(output, name)
            return view

    def settle(self) -> Sequence[Notice]:
        if not self._in_use:
            return ()
        with self._lock:
            while self._capturing:
                self._capture(self._capturing[-1], False)
            self._updates.send_some()
            return self._take_notices()

    def ask_again(self) -> None:
        with self._lock:
            self._asks_again = self._in_use
            if self._asks_again and not self._is_polling:
                self._is_polling = True
                threading.Thread(target=self._poll, name="nb-sandbox widgets", daemon=True).start()

    def _capture(self, name: str, on: bool) -> None:
        """The page itself moves this request's output into the widget, as for a plain kernel."""
        mirror, catch_up = self._mirrors.find(name), getattr(self._cell, "catch_up", None)
        was_on = name in self._capturing
        if was_on and not on:
            self._capturing.remove(name)
        if not mirror or mirror.model != "OutputModel" or on == was_on or (on and not catch_up):
            return
        if catch_up:
            catch_up()
        self._updates.send_now(name)
        self._updates.pace.wait(0)
        request = self._kernel.get_parent("shell").get("header", {}).get("msg_id", "")
        mirror.update({"msg_id": request if on else ""})
        if on:
            self._capturing.append(name)

    def _take_notices(self) -> Sequence[Notice]:
        omissions, self._mirrors.omissions = self._mirrors.omissions, Omissions()
        return omissions.notices()

    # To the sandbox

    def _on_event(self, name: str, data: dict[str, Any]) -> None:
        from . import callbacks

        box, state = self._box(), data.get("state", {})
        if "outputs" in state:
            # It comes after each thing that is captured, and can wait for the next request.
            with self._lock:
                self._shown[name] = self._mirrors.outputs_for_sandbox(name, state["outputs"])
            return
        if box is None:
            return
        data = callbacks.without_buffers(data)
        event = WidgetEvent(widget=name, data=data, shown=self._take_shown())
        page = self._new_page()
        ending = callbacks.run(box, page, self._namespace, event)
        with self._lock:
            # A failure's note goes when the widget works again. Any other stays until the next.
            if ending.notices or name in self._failed:
                markup = "".join(map(notice_markup, ending.notices))
                if not self._mirrors.annotate(name, markup):
                    for notice in ending.notices:
                        show_notice(page, notice)
            (self._failed.add if ending.failed else self._failed.discard)(name)

    def _take_shown(self) -> dict[str, Any]:
        with self._lock:
            shown, self._shown = self._shown, {}
            return shown

    def _synchronize(self) -> None:
        box = self._box()
        if box and box.internal.worker_is_busy:
            self.ask_again()
        elif box:
            # The next cell will meet the same failure, and has a place to show it.
            with contextlib.suppress(SandboxError):
                box.internal.widget_event(WidgetEvent(shown=self._take_shown()), None)

    def _poll(self) -> None:
        while True:
            time.sleep(POLL_INTERVAL)
            with self._lock:
                self._is_polling, self._asks_again = self._asks_again, False
                if not self._is_polling:
                    return
            self._synchronize()
