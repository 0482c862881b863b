"""``Session``: one view's conversation with the kernel. frontend/src/protocol.ts lists it."""

from __future__ import annotations

import logging
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from ...api import registry
from ...api.sandbox import Sandbox
from ...api.status import Status
from ...errors import SandboxError
from ...system.cancellation import Cancelled
from ...system.events import Event
from . import changes, controls, files, jobs, state
from .host import PanelHost
from .task import NeedsAnswer, Task, said
from .watcher import Watcher

Message = dict[str, Any]

PROTOCOL = 2
CPU_WINDOW = 0.5
"""The least seconds that CPU use is averaged over. The kernel counts it in steps of 10 ms."""
STOP_CAME_LATE = "Nothing was stopped: that code had ended when the click arrived."

_LOOKS = (controls.variables, controls.checkpoints, files.folder, changes.changes, jobs.job_output)
_ACTS = (
    *(controls.start, controls.restart, controls.reset, controls.undo, controls.run),
    *(controls.save, controls.load, controls.take_offer, controls.use_folder, controls.answer),
    *(files.download, changes.apply, changes.discard, jobs.send_to_job, jobs.kill_job),
)


class Session:
    """Owns a watcher, which sends the state, and a thread for each request.

    One thread at a time calls ``receive`` and ``close``. ``send`` is called from any. With no
    ``box``, it shows the sandbox of the latest cell.
    """

    def __init__(
        self, host: PanelHost, send: Callable[[Message], object], box: Sandbox | None = None
    ) -> None:
        self._host, self._send = host, send
        self._picked = state.key_of(box) if box else ""
        self._is_watched = False
        self._version = 0
        """Goes up whenever the files or the variables may have changed."""
        self._sent: Message = {}
        self._sample, self._cores = ("", 0.0, 0.0), 0.0
        self._tasks: dict[str, Task] = {}
        self._uploads = uploads = files.Uploads()
        self._quiet = (*_LOOKS, uploads.begin_upload, uploads.add_to_upload)
        self._handlers: dict[str, Callable[..., object]] = {
            each.__name__: each for each in (*self._quiet, *_ACTS, uploads.end_upload)
        }
        self._followed: Callable[[], Sandbox | None] = lambda: None
        self._leave_sandbox: Callable[[], object] = lambda: None
        self._leave = [each.subscribe(self._on_event) for each in (registry.events, host.events)]
        self._watcher = Watcher(self._publish)
        self._watcher.start()

    def close(self) -> None:
        self._watcher.stop()
        for task in list(self._tasks.values()):
            task.scope.cancel()
        for leave in (*self._leave, self._leave_sandbox):
            leave()
        self._uploads.close()

    def receive(self, request: Message, *, wait: bool = False) -> None:
        name, op, args = request["id"], request["op"], request["args"]
        self._send({"type": "accepted", "id": name})
        if op == "watch":
            self._is_watched, self._picked = args["on"], args.get("sandbox") or self._picked
            self._sent = {}
            self._send({"type": "reply", "id": name, "value": None})
            self._watcher.redraw_now()
            return
        try:
            task = Task(
                self._host, self._sandbox(request.get("sandbox")), request.get("agreed", ())
            )
        except SandboxError as error:
            self._send({"type": "reply", "id": name, "error": str(error)})
            return
        handler = self._stop if op == "stop" else self._handlers[op]
        self._tasks[name] = task
        if handler not in self._quiet:
            self._watcher.redraw_soon()
        if wait:
            self._serve(name, task, handler, args)
        else:
            work = self._serve, "nb-sandbox-panel-task", (name, task, handler, args)
            threading.Thread(None, *work, daemon=True).start()

    def _serve(self, name: str, task: Task, handler: Callable[..., object], args: Message) -> None:
        reply: Message
        try:
            reply = {"value": task.scope.run(lambda: handler(task, **args))}
        except NeedsAnswer as question:
            reply = {"question": {"text": question.text, "verb": question.verb}}
        except Cancelled:
            reply = {"error": "Stopped."}
        except Exception as error:
            if not isinstance(error, SandboxError | OSError | ValueError):
                logging.getLogger("nb_sandbox").exception("A request of the panel failed")
            reply = {"error": state.line(task.box, " ".join(_reason(error).split("\n")), 2000)}
        del self._tasks[name]
        self._send({"type": "reply", "id": name, **reply})
        if handler not in self._quiet and "question" not in reply:
            self._version += 1
            self._watcher.redraw_now()

    def _stop(self, task: Task, calls: list[int], tasks: list[str]) -> Message:
        """Only what the view had on show, so that a late click harms no later cell."""
        found = [each for name in tasks if (each := self._tasks.get(name))]
        is_late = not task.box.internal.interrupt(calls) and not found
        for each in found:
            each.scope.cancel()
        return said(warnings=[STOP_CAME_LATE] if is_late else [])

    def _sandbox(self, key: str | None) -> Sandbox:
        """A request names the one that its view had on show, and is never meant for another."""
        boxes = {state.key_of(box): box for box in registry.all_sandboxes()}
        if key:
            if key not in boxes:
                raise SandboxError("That sandbox no longer exists.")
            return boxes[key]
        latest = [run.box() for run in list(self._host.cells.values())[-1:]]
        return (
            boxes.get(self._picked) or next(filter(None, latest), None) or self._host.own_sandbox()
        )

    def _on_event(self, event: Event) -> None:
        if event in ("state", "history", "policy"):
            self._version += 1
        self._watcher.redraw_soon()

    def _publish(self) -> bool:
        """Return whether anything is still going on."""
        host = self._host
        cells = [state.of_cell(cell, run) for cell, run in list(host.cells.items())]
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
                shown["sandbox"] = box = self._describe(self._sandbox(None))
                # An open connection's byte counts grow with no event.
                is_active |= bool(
                    box["calls"] or box["cores"] or box["traffic"] != before.get("traffic")
                )
                is_active |= any(job["running"] for job in box["jobs"])
            except SandboxError as error:
                shown["problem"] = str(error)
        if shown != self._sent:
            self._sent = shown
            self._send({"type": "state", "state": shown})
        return is_active

    def _describe(self, box: Sandbox) -> Message:
        if box is not self._followed():
            self._leave_sandbox()
            self._followed, self._leave_sandbox = (
                weakref.ref(box),
                box.internal.subscribe(self._on_event),
            )
        version, status = self._version, box.status()
        self._measure_cpu(status)
        others = registry.all_sandboxes()
        return {
            **state.of_sandbox(box, status),
            "key": state.key_of(box),
            "choices": [{"key": state.key_of(o), "name": state.short_name(o)} for o in others],
            "jobs": jobs.listed(box),
            "version": version,
            "cores": self._cores,
            "canUseFolder": not box.policy.project and self._host.folder_offer(box) is not None,
        }

    def _measure_cpu(self, status: Status) -> None:
        now, (container, then, used) = time.monotonic(), self._sample
        if container != status.container:
            self._cores = 0.0
        elif now - then < CPU_WINDOW:
            return
        else:
            self._cores = round(max(status.cpu_seconds - used, 0) / (now - then), 1)
        self._sample = (status.container, now, status.cpu_seconds)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
