"""``Tabs``: all that the panel shows of one sandbox, under its meters."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress

import ipywidgets as widgets

from ...cancellation import Scope
from ...core.status import Status
from ...errors import SandboxError
from . import parts, tables
from .checkpoints_tab import CheckpointsTab
from .files_tab import FilesTab
from .footer import Footer
from .jobs import Jobs
from .model import PanelModel
from .run_tab import RunTab


class Tabs:
    """Owns the tabs and the threads that list their contents. Called under the panel's lock.

    Hidden tabs are kept fresh too: while a cell runs, the kernel hears of no change of tab.
    """

    def __init__(
        self, model: PanelModel, jobs: Jobs, footer: Footer, refresh: Callable[[], object]
    ) -> None:
        self.model = model
        self._protections, self._variables, self._env, self._history, self._traffic = (
            parts.markup("tab", "scroll") for _ in range(5)
        )
        self._files = FilesTab(model, jobs, footer, refresh)
        self._checkpoints = CheckpointsTab(model, jobs, footer)
        self._run = RunTab(model, jobs)
        self._variables.value = tables.empty("They are listed when Python is idle.")
        self._scope = Scope()
        self._listers: dict[str, threading.Thread] = {}
        pages = {
            "Protections": self._protections,
            "Variables": self._variables,
            "Files": self._files.widget,
            "Environment": self._env,
            "History": self._history,
            "Network": self._traffic,
            "Checkpoints": self._checkpoints.widget,
            "Run": self._run.widget,
        }
        self.widget = parts.styled(widgets.Tab(list(pages.values())), "tabs")
        for index, title in enumerate(pages):
            self.widget.set_title(index, title)

    def show(self, status: Status) -> None:
        model, api = self.model, self.model.box.internal
        self._protections.value = tables.protections(model, status)
        self._env.value = tables.environment(model, status)
        self._traffic.value = tables.traffic(model, status, api.traffic())
        self._history.value = tables.history(model, api.history())
        self._run.show()

    def list_stored(self) -> bool:
        """Begin to list the files and checkpoints. False if it must be asked for again."""
        return self._begin("stored", self._checkpoints.show, self._files.show)

    def list_variables(self) -> bool:
        busy = self.model.box.internal.worker_is_busy
        return not busy and self._begin("names", self._show_variables)

    def close(self) -> None:
        self._scope.cancel()
        parts.close(self.widget)

    def _begin(self, name: str, *steps: Callable[[], None]) -> bool:
        """On a thread, since a cell may take Python first and the meters must not wait for it."""
        if name in self._listers and self._listers[name].is_alive():
            return False

        def run() -> None:
            for step in steps:
                # What was last known stays. If the sandbox has died, its state says so.
                with suppress(SandboxError, OSError):
                    self._scope.run(step)

        self._listers[name] = threading.Thread(
            target=run, name="nb-sandbox-panel-list", daemon=True
        )
        self._listers[name].start()
        return True

    def _show_variables(self) -> None:
        self._variables.value = tables.variables(self.model, self.model.box.internal.variables())
