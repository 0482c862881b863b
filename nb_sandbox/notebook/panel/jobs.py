"""``Jobs``: what the panel's clicks have started, each on a thread and in a scope of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable

from ...cancellation import Cancelled, Scope
from ...errors import SandboxError
from .footer import Footer
from .model import PanelModel


class Jobs:
    """Owns the running jobs' threads and scopes. Any thread may start one, or list them."""

    def __init__(self, footer: Footer, on_change: Callable[[], object]) -> None:
        self._footer, self._on_change = footer, on_change
        self._scopes: set[Scope] = set()
        self._blocking: set[threading.Thread] = set()

    @property
    def scopes(self) -> list[Scope]:
        return list(self._scopes)

    def start(
        self, model: PanelModel, doing: str, work: Callable[[], object], blocks_cells: bool = False
    ) -> None:
        """``work`` says how it went in the footer. Its failure is said for it."""
        scope = Scope()

        def run() -> None:
            try:
                scope.run(work)
            except Cancelled:
                self._footer.say(model, "Stopped.")
            except (SandboxError, OSError, ValueError) as error:
                self._footer.say(model, _reason(error), "error")
            finally:
                self._scopes.discard(scope)
                self._blocking.discard(thread)
                self._on_change()

        thread = threading.Thread(target=run, name="nb-sandbox-panel-job", daemon=True)
        self._footer.clear()
        self._footer.say(model, doing)
        self._scopes.add(scope)
        if blocks_cells:
            self._blocking.add(thread)
        thread.start()
        self._on_change()

    def wait_for_blocking(self) -> None:
        """Wait out a restart, which would otherwise end a cell that was run after the click."""
        for thread in list(self._blocking):
            thread.join()


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
