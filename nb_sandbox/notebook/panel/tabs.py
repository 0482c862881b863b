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
from .browser import Browser
from .console import Console
from .footer import Footer
from .jobs import Jobs
from .shelf import Shelf
from .subject import Subject


class Tabs:
    """Hidden tabs are kept fresh too: while a cell runs, the kernel hears of no change of tab."""

    def __init__(
        self, subject: Subject, jobs: Jobs, footer: Footer, refresh: Callable[[], object]
    ) -> None:
        self.subject = subject
        self._protections, self._variables, self._env, self._history, self._traffic = (
            parts.markup("tab", "scroll") for _ in range(5)
        )
        self._browser = Browser(subject, jobs, footer, refresh)
        self._shelf = Shelf(subject, jobs, footer)
        self._console = Console(subject, jobs)
        self._variables.value = tables.empty("They are listed when Python is idle.")
        self._scope = Scope()
        self._listers: dict[str, threading.Thread] = {}
        pages = {
            "Protections": self._protections,
            "Variables": self._variables,
            "Files": self._browser.widget,
            "Environment": self._env,
            "History": self._history,
            "Network": self._traffic,
            "Checkpoints": self._shelf.widget,
            "Run": self._console.widget,
        }
        self.widget = parts.styled(widgets.Tab(list(pages.values())), "tabs")
        for index, title in enumerate(pages):
            self.widget.set_title(index, title)

    def show(self, status: Status) -> None:
        subject, api = self.subject, self.subject.box.internal
        self._protections.value = tables.protections(subject, status)
        self._env.value = tables.environment(subject, status)
        self._traffic.value = tables.traffic(subject, status, api.traffic())
        self._history.value = tables.history(subject, api.history())
        self._console.show()

    def list_stored(self) -> bool:
        """Begin to list the files and checkpoints. False if it must be asked for again."""
        return self._begin("stored", self._shelf.show, self._browser.show)

    def list_variables(self) -> bool:
        busy = self.subject.box.internal.worker_is_busy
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
        self._variables.value = tables.variables(
            self.subject, self.subject.box.internal.variables()
        )
