"""``PanelHost``: what one kernel knows that its views show, beside the sandboxes themselves."""

from __future__ import annotations

import os
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...errors import BuildError, SandboxError
from ...system import waiting
from ...system.cancellation import Scope, check_cancelled
from ...system.events import Events

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from ...control.commands import Context
    from ...control.offers import Offer

MAX_CELLS = 1000
CLICK = ""
"""In place of a cell's id, for the latest click that may build packages."""
RELOAD_TIME = 20.0
"""Seconds that a question outlasts the last page."""


def cell_id(kernel: Any) -> str:
    """What the front end calls the cell that is being run, or nothing."""
    request = kernel.get_parent("shell") if kernel else {}
    found = (request.get("metadata") or {}).get("cellId")
    return found if isinstance(found, str) else ""


def key_of(box: Sandbox) -> str:
    """What a view calls a sandbox."""
    return f"{id(box):x}"


@dataclass
class OpenQuestion:
    text: str
    key: str = field(default_factory=lambda: os.urandom(8).hex())
    answer: bool | None = None


@dataclass
class CellRun:
    """The latest run of one cell of the notebook in a sandbox."""

    box: weakref.ref[Sandbox]
    is_running: bool = True
    began: float = field(default_factory=time.monotonic)
    offers: list[Offer] = field(default_factory=list)
    question: OpenQuestion | None = None
    allow_longer: Callable[[int], str] | None = None
    """For a cell whose time limit is not the sandbox's. It may return a new ``%%sandbox`` line."""
    scope: Scope | None = None
    """Of a click. It lasts longer than its page."""
    failure: str = ""


class PanelHost:
    """The kernel's thread reports its cells, and the sessions' threads read them.

    ``own_sandbox`` gives the notebook's, and ``context_of`` the context of a sandbox's cells.
    ``on_line`` gives the ``%sandbox on`` line that is in force, or is None in the sandboxed kernel.
    """

    def __init__(
        self,
        own_sandbox: Callable[[], Sandbox],
        context_of: Callable[[Sandbox], Context],
        on_line: Callable[[], str] | None = None,
    ) -> None:
        self.own_sandbox, self.context_of, self.on_line = own_sandbox, context_of, on_line
        self.instance = os.urandom(8).hex()
        """Tells this kernel from the one that a saved output came from."""
        self.events = Events()
        self.is_served = False
        self.pages: set[object] = set()
        """The connections of pages that have the extension."""
        self.cells: dict[str, CellRun] = {}
        self.saving: list[Sandbox] = []
        """Those for which a click on Save has not finished."""
        self.from_before: set[str] = set()
        """The keys of the sandboxes that views have found as an earlier kernel left them."""
        self.only_for_files = ExitStack()
        """Closed before any code runs. It stops the sandboxes that were started only for a look."""
        self._turn = waiting.Condition()
        self._cells_running, self._is_acting = 0, False
        self._clicks_waiting = 0

    @contextmanager
    def running_cell(self, cell: str, box: Sandbox) -> Iterator[CellRun]:
        """With no ``cell``, nothing is shown of it."""
        run = CellRun(weakref.ref(box))
        try:
            with self.taking_turn():
                self.cells.pop(CLICK, None)
                if cell:
                    self.cells.pop(cell, None)
                    self.cells[cell] = run
                    if len(self.cells) > MAX_CELLS:
                        del self.cells[next(iter(self.cells))]
                    self.events.publish("calls")
                yield run
        except BuildError as error:
            self.offer_ways_on(run, box, error)
            raise
        except KeyboardInterrupt:
            # The cell may have been waiting for it.
            self.stop_click()
            raise
        finally:
            run.is_running = False
            self.events.publish("history")

    def offer_ways_on(self, run: CellRun, box: Sandbox, error: BuildError) -> None:
        from ...control.offers import for_notices

        notices = [each for each in error.args if not isinstance(each, str)]
        run.offers = for_notices(self.context_of(box), notices)

    def stop_click(self) -> bool:
        """Stop the build that a click began, and say whether there was one."""
        run = self.cells.get(CLICK)
        if run and run.scope and run.is_running:
            run.scope.cancel()
            return True
        return False

    def ask(self, run: CellRun, text: str) -> bool | None:
        """Show a question under a running cell. Return None if no page is left to answer it."""
        run.question = question = OpenQuestion(text)
        self.events.publish("calls")
        try:
            seen = time.monotonic()
            while question.answer is None and time.monotonic() < seen + RELOAD_TIME:
                time.sleep(waiting.SLICE)
                seen = time.monotonic() if self.pages else seen
            return question.answer
        finally:
            run.question = None

    @contextmanager
    def taking_turn(self) -> Iterator[None]:
        """For a cell or a magic's line, which never overlaps what is done ``between_cells``."""
        with self._turn:
            # One magic may be called from within another, whose end the click waits for.
            self._turn.wait_for(
                lambda: self._cells_running or not (self._is_acting or self._clicks_waiting)
            )
            self._cells_running += 1
        try:
            self.only_for_files.close()
            yield
        finally:
            with self._turn:
                self._cells_running -= 1
                self._turn.notify_all()
            self.from_before.clear()

    @contextmanager
    def between_cells(self, *, wait: bool = False) -> Iterator[None]:
        """For what a cell must not meddle with. A cell or another click waits meanwhile.

        During a cell it is refused, since the click was about what that cell may change. With
        ``wait``, it comes after that cell and before the next.
        """
        with self._turn:
            self._clicks_waiting += 1
            try:
                self._turn.wait_for(lambda: not (self._is_acting or (wait and self._cells_running)))
            finally:
                self._clicks_waiting -= 1
                self._turn.notify_all()
            check_cancelled()
            if self._cells_running:
                raise SandboxError("A cell is running. Wait for it or stop it, then try again.")
            self._is_acting = True
        try:
            yield
        finally:
            with self._turn:
                self._is_acting = False
                self._turn.notify_all()
