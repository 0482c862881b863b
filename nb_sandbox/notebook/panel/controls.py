"""``Controls``: Stop, Restart and Reset."""

from __future__ import annotations

from collections.abc import Callable

from ...cancellation import Scope
from . import parts
from .footer import Footer
from .jobs import Jobs
from .model import PanelModel

STOP_CAME_LATE = (
    "Nothing was stopped: that code had ended when the click arrived. "
    "To stop a cell at once, use Jupyter's interrupt button (■)."
)


class Controls:
    """Owns the header's buttons. ``show`` is for the watcher, and the work runs as jobs."""

    def __init__(self, model: Callable[[], PanelModel], jobs: Jobs, footer: Footer) -> None:
        self._model, self._jobs, self._footer = model, jobs, footer
        self._stop = parts.ButtonSlot()
        self._offered: set[int | Scope] | None = None
        self._start = parts.button("Start", self._begin, icon="play", tooltip="Start the sandbox")
        self._restart = parts.button(
            "Restart",
            self._ask_restart,
            icon="refresh",
            tooltip="End every process, keep the files",
        )
        self._reset = parts.button(
            "Reset", self._ask_reset, icon="trash", tooltip="Start afresh, with no files"
        )
        self.widgets = [self._stop.widget, self._start, self._restart, self._reset]

    def show(self, model: PanelModel) -> None:
        running = model.box.internal.is_running
        self._start.layout.display = "none" if running else None
        self._restart.layout.display = None if running else "none"
        calls, scopes = model.box.internal.running_calls(), self._jobs.scopes
        if self._offered != {*calls, *scopes}:
            self._offered = {*calls, *scopes}
            stop = parts.button(
                "Stop",
                lambda: self._end(calls, scopes),
                icon="stop",
                tooltip="Stop the running code",
                disabled=not self._offered,
            )
            if self._offered:
                parts.styled(stop, "danger")
            # ipykernel 7.4 routes a click to the shell that made the button, behind the running
            # cell, even if the front end sent it to a subshell. Forgetting that shell undoes it.
            vars(stop.comm).pop("_reply_subshell_id", None)
            self._stop.offer(stop)

    def close(self) -> None:
        self._stop.close()

    def _end(self, calls: frozenset[int], scopes: list[Scope]) -> None:
        """Only what was running when this button was drawn."""
        model = self._model()
        live_calls = model.box.internal.interrupt(calls)
        live_scopes = [scope for scope in self._jobs.scopes if scope in scopes]
        self._footer.say(model, "" if live_calls or live_scopes else STOP_CAME_LATE, "warning")
        for scope in live_scopes:
            scope.cancel()

    def _begin(self) -> None:
        model = self._model()
        self._start_job(model, model.box.start, "Starting…", "Started.")

    def _ask_restart(self) -> None:
        model = self._model()
        self._footer.ask(
            model,
            "Restart the sandbox? Its variables and processes will be lost.",
            "Yes, restart",
            lambda: self._start_job(
                model,
                model.box.restart,
                "Restarting…",
                "Restarted. Files, env and cwd are kept.",
            ),
        )

    def _ask_reset(self) -> None:
        model = self._model()
        self._footer.ask(
            model,
            "Reset the sandbox? Its variables, and all files in /workspace and home, will be lost.",
            "Yes, reset",
            lambda: self._start_job(
                model, model.box.reset, "Resetting…", "Reset. Mounts and checkpoints are kept."
            ),
        )

    def _start_job(
        self, model: PanelModel, action: Callable[[], object], doing: str, done: str
    ) -> None:
        def work() -> None:
            action()
            self._footer.say(model, done)

        self._jobs.start(model, doing, work, blocks_cells=True)
