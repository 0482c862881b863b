"""``WidgetBridge``: carries changes from a sandbox to its mirrors, and events back."""

from __future__ import annotations

import base64
import contextlib
import contextvars
import functools
import json
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...control import interpreter
from ...control.cells.hints import Surroundings
from ...control.cells.renderer import Page, Renderer, notice_markup, show_notice
from ...control.cells.runner import CellRunner
from ...control.cells.throttle import Pace
from ...control.commands import Context
from ...displays.omissions import Omissions
from ...errors import SandboxError
from ...notices import Notice
from ...protocol.widget_messages import BYTES, WidgetChange, WidgetEvent

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from .mirrors import Mirrors

POLL_INTERVAL = 0.1
"""Seconds between two questions, while a thread or a task in the sandbox may change a widget."""
OPENING = 0.25
"""What a new widget counts for, in messages. The server doesn't limit those."""
BURST, RATE = 600, 400
"""Messages, and messages a second. Jupyter's server drops what comes past 1,000 a second."""
INTERVAL = 0.025
"""Seconds between two states of one widget."""
MAX_WAITING = 64 << 20

_GONE = Notice(
    "widget_gone",
    "This widget no longer exists in the sandbox, as after a restart, a load or an undo. "
    "Run its cell again.",
)


class WidgetBridge:
    """The ``WidgetHost`` of a kernel. Any thread may call it. It owns the thread that polls.

    It holds no lock while the sandbox runs, and loads ipywidgets only for the first widget.
    """

    def __init__(self, kernel: Any, new_page: Callable[[], Page], namespace: str) -> None:
        """``namespace`` is that of the display ids of the sandbox's cells."""
        self._kernel, self._new_page, self._namespace = kernel, new_page, namespace
        self._box: Callable[[], Sandbox | None] = lambda: None
        self._lock = threading.RLock()
        self._updates = Updates(lambda name, state: self._mirrors.update(name, state), self._lock)
        self._cell = threading.local()
        self._capturing: list[str] = []
        self._shown: dict[str, Any] = {}
        """What ``Output`` widgets have captured on the page, and the sandbox has yet to hear."""
        self._synchronizing = threading.RLock()
        self._outdated = ""
        """The ``Output`` for which the sandbox has just sent less than the page may have."""
        self._failed: set[str] = set()
        self._in_use = self._asks_again = self._is_polling = False

    def attach(self, box: Sandbox) -> None:
        self._box = weakref.ref(box)

    @functools.cached_property
    def _mirrors(self) -> Mirrors:
        from .mirrors import Mirrors

        self._in_use = True
        return Mirrors(self._on_event)

    # From the sandbox

    @contextlib.contextmanager
    def during_cell(self, catch_up: Callable[[], None]) -> Iterator[None]:
        if self._shown:
            # After the poller's own request, or what was captured would come after the cell's.
            with self._synchronizing:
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
                if self._is_output(name) and isinstance(state, dict):
                    # A standby has taken over. What was output stays, as it does under a cell.
                    updates.send_now(name)
                    state = {key: value for key, value in state.items() if key != "outputs"}
                    self._outdated = name
                updates.drop(name)
                updates.pace.wait(size, 1 if mirrors.find(name) else OPENING)
                mirrors.open(name, change.model, change.module, state)
            elif isinstance(state, dict) and mirrors.find(name):
                if "msg_id" in state:
                    self._capture(name, bool(state["msg_id"]))
                else:
                    updates.add(name, state, size)
            return self._take_notices()

    def outputs_kept(self, name: str) -> str | None:
        with self._lock:
            outdated, self._outdated = self._outdated, ""
            mirror = self._mirrors.find(name)
            if not mirror or name != outdated:
                return None
            outputs = self._mirrors.outputs_for_sandbox(name, mirror.state.get("outputs", []))
            text = json.dumps(outputs)
            self._updates.pace.wait(len(text))
            return text

    def _is_output(self, name: str) -> bool:
        mirror = self._mirrors.find(name)
        return mirror is not None and mirror.model == "OutputModel"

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
        if not mirror or not self._is_output(name) or on == was_on or (on and not catch_up):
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
        box, state = self._box(), data.get("state", {})
        if "outputs" in state:
            # It comes after each thing that is captured, and can wait for the next request.
            with self._lock:
                self._shown[name] = self._mirrors.outputs_for_sandbox(name, state["outputs"])
            return
        if box is None:
            return
        event = WidgetEvent(widget=name, data=_without_buffers(data), shown=self._take_shown())
        page = self._new_page()
        failed, notices = _run_callbacks(box, page, self._namespace, event)
        with self._lock:
            # A failure's note goes when the widget works again. Any other stays until the next.
            if notices or name in self._failed:
                markup = "".join(map(notice_markup, notices))
                if not self._mirrors.annotate(name, markup):
                    for notice in notices:
                        show_notice(page, notice)
            (self._failed.add if failed else self._failed.discard)(name)

    def _take_shown(self) -> dict[str, Any]:
        with self._lock:
            shown, self._shown = self._shown, {}
            return shown

    def _synchronize(self) -> None:
        box = self._box()
        if box and interpreter.is_busy(box):
            self.ask_again()
        elif box:
            # The next cell will meet the same failure, and has a place to show it.
            with contextlib.suppress(SandboxError):
                interpreter.widget_event(Context(box), WidgetEvent(shown=self._take_shown()))

    def _poll(self) -> None:
        while True:
            time.sleep(POLL_INTERVAL)
            with self._lock:
                self._is_polling, self._asks_again = self._asks_again, False
                if not self._is_polling:
                    return
            with self._synchronizing:
                self._synchronize()


class Updates:
    """Passes changes on to the mirrors, no faster than a page can take them.

    It owns the changes that wait, and a timer thread. A later value takes an earlier one's place.
    Its caller holds ``lock``, which the timer takes too.
    """

    def __init__(self, apply: Callable[[str, object], object], lock: threading.RLock) -> None:
        self.pace = Pace(BURST, RATE)
        self._apply, self._lock = apply, lock
        self._waiting: dict[str, tuple[dict[str, Any], int]] = {}
        self._size = 0
        self._sent_at = 0.0
        self._timer: threading.Timer | None = None

    def add(self, name: str, state: dict[str, Any], size: int) -> None:
        earlier, before = self._waiting.get(name, ({}, 0))
        total = size if earlier.keys() <= state.keys() else before + size
        self._waiting[name] = earlier | state, total
        self._size += total - before
        while self._size > MAX_WAITING:
            self.send_now(next(iter(self._waiting)))
        if time.monotonic() - self._sent_at > INTERVAL:
            self.send_some()
        else:
            self._schedule(INTERVAL)

    def send_now(self, name: str) -> None:
        if name in self._waiting:
            state, size = self._waiting[name]
            self.drop(name)
            self.pace.wait(size)
            self._apply(name, state)

    def drop(self, name: str) -> None:
        self._size -= self._waiting.pop(name, ({}, 0))[1]

    def send_some(self) -> None:
        """It never waits, so that a cell that is being stopped is heard to its end."""
        if self._waiting:
            while self._waiting and not self.pace.delay():
                self.send_now(next(iter(self._waiting)))
            self._sent_at = time.monotonic()
        if self._waiting:
            self._schedule(max(self.pace.delay(), INTERVAL))

    def _schedule(self, seconds: float) -> None:
        if self._timer is None:
            # ipykernel finds the request that a message belongs to through a context variable.
            self._timer = threading.Timer(seconds, contextvars.copy_context().run, [self._on_timer])
            self._timer.daemon = True
            self._timer.start()

    def _on_timer(self) -> None:
        with self._lock:
            self._timer = None
            self.send_some()


class _CallbackRenderer(Renderer):
    """JupyterLab shows a callback's output only in its log, which is no place for a notice."""

    def __init__(self, page: Page, namespace: str) -> None:
        super().__init__(page, namespace)
        self.told: list[Notice] = []

    def tell(self, notice: Notice) -> None:
        self.told.append(notice)


def _run_callbacks(
    box: Sandbox, page: Page, namespace: str, event: WidgetEvent
) -> tuple[bool, list[Notice]]:
    """Run them as a cell would be. Return whether they failed, and what to tell of it."""
    renderer = _CallbackRenderer(page, namespace)
    runner = CellRunner(box, renderer, Surroundings())
    try:
        outcome = runner.call(
            lambda on_output: (
                interpreter.widget_event(Context(box, on_output=on_output), event).value
            )
        )
    except interpreter.WidgetIsGone:
        return True, [*renderer.told, _GONE]
    except SandboxError as error:
        return True, [*renderer.told, Notice("widget_failed", str(error))]
    notices = renderer.told
    if error_report := outcome.error:
        if outcome.result.status == "error":
            page.write("stderr", "\n".join(error_report.traceback) + "\n")
            text = f"Its callback raised {error_report.name}: {error_report.message[:1000]}"
            notices.append(Notice("widget_failed", text))
        notices += error_report.notices
    page.flush()
    return outcome.error is not None, notices


def _without_buffers(value: Any) -> Any:
    """An upload's bytes, in a form that JSON has."""
    if isinstance(value, memoryview | bytes):
        return {BYTES: base64.b64encode(value).decode()}
    if isinstance(value, dict):
        return {key: _without_buffers(each) for key, each in value.items()}
    return [_without_buffers(each) for each in value] if isinstance(value, list) else value
