"""``PanelSession``: one view's conversation with the kernel. frontend/src/protocol.ts lists it."""

from __future__ import annotations

import logging
import queue
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...api import registry
from ...api.sandbox import Sandbox
from ...control import choices, lifecycle, overview
from ...control.commands import Context
from ...errors import BuildError, SandboxError
from ...system.cancellation import Cancelled
from ...system.events import Event
from . import requests
from .host import CLICK, CellRun, PanelHost
from .picker import Picker
from .requests import NeedsAnswer, PanelTask

Message = dict[str, Any]

PROTOCOL = 6
CPU_WINDOW = 0.5
"""The least seconds that CPU use is averaged over. The kernel counts it in steps of 10 ms."""
STOP_CAME_LATE = "Nothing was stopped: that code had ended when the click arrived."

MIN_INTERVAL = 0.3
"""Seconds between two redraws, so that a run of quick cells doesn't cost one each."""
MAX_INTERVAL = 30.0
"""Seconds between two looks at a quiet sandbox, where a background job may yet wake up."""
ELSEWHERE_INTERVAL = 0.5
"""The same for one that another program runs or may start, of which no event tells."""
SETTLE_TIME = 0.1
"""Seconds from a change to its redraw, in which a quick call can end without flashing by."""

_log = logging.getLogger("nb_sandbox")
_LOOKS_OF_ANY = ("folder", "file", "changes", "changes_mark", "job_output", "call")
_LOOKS = ("variables", "page", "checkpoints", *_LOOKS_OF_ANY)
_OF_ANY = (*_LOOKS_OF_ANY, "stop", "kill_job", "apply", "discard")
"""All that a view may ask of another program's sandbox."""
_ACTS = (
    *("start", "restart", "reset", "undo", "run", "save", "load", "take_offer", "use_folder"),
    *("answer", "download", "apply", "discard", "send_to_job", "kill_job"),
    *("resume", "choose", "allow_blocked", "withdraw", "more_time", "open_files", "show_scripts"),
)
_QUIET = (*_LOOKS, "begin_upload", "add_to_upload")
"""These change nothing that a view shows."""


class PanelSession:
    """Owns a watcher, which sends the state, and a thread for each request.

    One thread at a time calls ``receive`` and ``close``. ``send`` is called from any. Until a
    sandbox is ``picked``, it shows that of the latest cell.
    """

    def __init__(
        self, host: PanelHost, send: Callable[[Message], object], picked: str = ""
    ) -> None:
        self._host, self._send = host, send
        self._picker = Picker(host, picked)
        self._is_watched = False
        self._version = 0
        """Goes up whenever the files or the variables may have changed."""
        self._news: object = None
        """The same, as it is seen of another program's sandbox."""
        self._sent: Message = {}
        self._sample, self._cores = ("", 0.0, 0.0), 0.0
        self._tasks: dict[str, PanelTask] = {}
        self._uploads = uploads = requests.Uploads()
        own = uploads.begin_upload, uploads.add_to_upload, uploads.end_upload
        self._handlers: dict[str, Callable[..., object]] = {
            **{op: getattr(requests, op) for op in (*_LOOKS, *_ACTS)},
            **{each.__name__: each for each in own},
            "stop": self._stop,
        }
        self._followed: Callable[[], Sandbox | None] = lambda: None
        self._leave_sandbox: Callable[[], object] = lambda: None
        self._leave = [each.subscribe(self._on_event) for each in (registry.events, host.events)]
        self._watcher = Watcher(self._publish)
        self._watcher.start()

    def close(self) -> None:
        self._watcher.stop()
        click = self._host.cells.get(CLICK)
        for task in list(self._tasks.values()):
            if not (click and click.scope is task.scope):
                task.scope.cancel()
        for leave in (*self._leave, self._leave_sandbox):
            leave()
        self._uploads.close()

    def receive(self, request: Message, *, wait: bool = False) -> None:
        name, op, args = request["id"], request["op"], request["args"]
        self._send({"type": "accepted", "id": name})
        if op == "watch":
            self._is_watched, self._sent = args["on"], {}
            self._picker.pick(args.get("sandbox"))
            overview.look_for_notebook()
            self._send({"type": "reply", "id": name, "value": None})
            self._watcher.redraw_now()
            return
        try:
            context = self._picker.of_request(request.get("sandbox"))
            if context.elsewhere and op not in _OF_ANY:
                raise SandboxError("Only the program that runs this sandbox can do that.")
            task = PanelTask(self._host, context, request.get("agreed", ()))
        except SandboxError as error:
            self._send({"type": "reply", "id": name, "error": str(error)})
            return
        self._tasks[name] = task
        if op not in _QUIET:
            self._watcher.redraw_soon()
        if wait:
            self._serve(name, task, op, args)
        else:
            work = self._serve, "nb-sandbox-panel-task", (name, task, op, args)
            threading.Thread(None, *work, daemon=True).start()

    def _serve(self, name: str, task: PanelTask, op: str, args: Message) -> None:
        reply: Message
        try:
            reply = {"value": task.scope.run(lambda: self._handlers[op](task, **args))}
        except NeedsAnswer as needed:
            reply = {"question": {"text": needed.question.text, "verb": needed.question.verb}}
        except Cancelled:
            reply = {"error": "Stopped.", "unfinished": True}
        except BuildError as error:
            reply = {"error": requests.lines_of(task.box, str(error)), "unfinished": True}
        except Exception as error:
            if not isinstance(error, SandboxError | OSError | ValueError):
                _log.exception("A request of the panel failed")
            reply = {"error": overview.line(task.box, " ".join(_reason(error).split("\n")), 2000)}
        del self._tasks[name]
        self._send({"type": "reply", "id": name, **reply})
        if op not in _QUIET and "question" not in reply:
            self._version += 1
            self._watcher.redraw_now()

    def _stop(
        self, task: PanelTask, calls: list[int], tasks: list[str], build: bool = False
    ) -> Message:
        """Only what the view had on show, so that a late click harms no later cell."""
        found = [each for name in tasks if (each := self._tasks.get(name))]
        was_building = build and self._host.stop_click()
        was_running = lifecycle.interrupt(task.context, calls, build).value
        is_late = not (was_running or was_building or found)
        for each in found:
            each.scope.cancel()
        return {"text": STOP_CAME_LATE if is_late else "", "warning": is_late}

    def _on_event(self, event: Event) -> None:
        if event in ("state", "history", "policy"):
            self._version += 1
        self._watcher.redraw_soon()

    def _publish(self) -> float:
        """Return the most seconds until the next time."""
        host, longest = self._host, MAX_INTERVAL
        cells = [_describe_cell(host, cell, run) for cell, run in list(host.cells.items())]
        progress = {name: task.progress() for name, task in list(self._tasks.items())}
        shown: Message = {
            "protocol": PROTOCOL,
            "kernel": host.instance,
            "sandboxedKernel": host.on_line is None,
            "onLine": host.on_line() if host.on_line else "",
            "cells": cells,
            "progress": {name: each for name, each in progress.items() if each},
        }
        is_active = bool(progress) or any(cell["running"] for cell in cells)
        if self._is_watched:
            before = self._sent.get("sandbox") or {}
            try:
                shown["sandbox"] = box = self._describe(*self._picker.on_show())
                if box["attached"] or (self._picker.picked and not box["live"]):
                    longest = ELSEWHERE_INTERVAL
                else:
                    # An open connection's byte counts grow with no event.
                    is_active |= bool(
                        box["calls"] or box["cores"] or box["traffic"] != before.get("traffic")
                    )
                    is_active |= any(job["running"] for job in box["jobs"])
            except SandboxError as error:
                shown["problem"] = str(error)
                longest = ELSEWHERE_INTERVAL if self._picker.picked else longest
        if shown != self._sent:
            self._sent = shown
            self._send({"type": "state", "state": shown})
        return MIN_INTERVAL if is_active else longest

    def _describe(self, key: str, context: Context) -> Message:
        box, is_attached = context.box, bool(context.elsewhere)
        if box is not self._followed():
            self._leave_sandbox()
            self._followed = weakref.ref(box)
            self._leave_sandbox = overview.subscribe(box, self._on_event)
        version = self._version
        try:
            shown, settings = overview.overview(context).value, choices.choices(context).value
        except SandboxError as error:
            if not is_attached:
                raise
            # What its record says, so that the picker stays.
            shown, settings = (
                each(Context(box)).value for each in (overview.overview, choices.choices)
            )
            shown |= {"state": "silent", "reason": str(error)}
        if is_attached:
            ended = next((each for each in shown["history"] if each["result"] != "running"), None)
            news = shown["container"], shown["waiting"], ended
            if news != self._news:
                self._news, self._version, version = news, self._version + 1, version + 1
        self._measure_cpu(shown.pop("container"), shown.pop("cpuSeconds"))
        if shown["dormant"]:
            self._host.from_before.add(key)
        is_from_before = key in self._host.from_before
        return {
            **shown,
            "key": key,
            "attached": is_attached,
            "choices": self._picker.choices(key, context),
            "version": version,
            "cores": self._cores,
            "settings": settings,
            "blocked": choices.blocked(context),
            "earlier": {"checkpoints": len(box.checkpoints())} if is_from_before else None,
            "resumable": not is_attached and lifecycle.resumable(context).value,
        }

    def _measure_cpu(self, container: str, cpu_seconds: float) -> None:
        now, (earlier, then, used) = time.monotonic(), self._sample
        if container != earlier:
            self._cores = 0.0
        elif now - then < CPU_WINDOW:
            return
        else:
            self._cores = round(max(cpu_seconds - used, 0) / (now - then), 1)
        self._sample = (container, now, cpu_seconds)


class Watcher:
    """Owns the thread that calls ``draw``, which returns the longest that it may then wait.

    It draws after a change, and otherwise ever more rarely. Any thread may call it.
    """

    def __init__(self, draw: Callable[[], float]) -> None:
        self._draw = draw
        self._changed, self._urgent = True, False
        # Not an Event: a collected sandbox notifies from a finalizer, which may interrupt a thread
        # that holds the Event's lock.
        self._wakeups: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._is_stopped = False

    def start(self) -> None:
        threading.Thread(target=self._run, name="nb-sandbox-panel", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True
        self._wakeups.put(None)

    def redraw_soon(self) -> None:
        if not self._changed:
            self._changed = True
            self._wakeups.put(None)

    def redraw_now(self) -> None:
        """Skip the interval, because a person has clicked and is waiting."""
        self._changed = self._urgent = True
        self._wakeups.put(None)

    def _sleep(self, seconds: float, until: Callable[[], bool]) -> None:
        deadline = time.monotonic() + seconds
        while not (self._is_stopped or until()) and (left := deadline - time.monotonic()) > 0:
            with suppress(queue.Empty):
                self._wakeups.get(timeout=left)

    def _run(self) -> None:
        interval = MIN_INTERVAL
        while not self._is_stopped:
            changed = self._changed
            self._changed = self._urgent = False
            try:
                longest = self._draw()
            except (SandboxError, OSError) as error:
                _log.debug("The panel could not look at the sandbox: %s", error)
                longest = MAX_INTERVAL
            interval = MIN_INTERVAL if changed else min(interval * 3, longest)
            self._sleep(MIN_INTERVAL - SETTLE_TIME, until=lambda: self._urgent)
            self._sleep(interval - MIN_INTERVAL, until=lambda: self._changed)
            self._sleep(SETTLE_TIME, until=lambda: self._urgent)


def _describe_cell(host: PanelHost, cell: str, run: CellRun) -> Message:
    box, question = run.box(), run.question
    context = host.context_of(box) if box and run.is_running else None
    calls = overview.calls(context).value if context else []
    # Its own is the first since it began. A job's or the sidebar's may run beside it.
    calls = [call for call in calls if call["elapsed"] <= time.monotonic() - run.began]
    standing = [each for each in run.offers if box and each.stands(box)]
    return {
        "id": cell,
        "running": run.is_running,
        "clock": {key: calls[0][key] for key in ("number", "elapsed", "limit")} if calls else None,
        "canExtend": bool(context and choices.is_open(context)),
        "offers": [{"key": o.key, "label": o.label, "reruns": o.reruns} for o in standing],
        "question": question and {"key": question.key, "text": question.text},
        "building": overview.building(box) if box and run.scope and run.is_running else "",
        "failure": run.failure,
    }


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
