"""``Person``: whoever sits at the notebook, who alone can say yes."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ...api.sandbox import Sandbox
from ...control.cells.renderer import Renderer
from ...notices import Notice
from ...storage.record import Refusals
from ...storage.store import Store

MAX_REFUSALS = 3


@dataclass(frozen=True)
class Question:
    """Every word is the host's, but for names that have been made safe to show."""

    key: str
    """What a refusal is remembered by."""
    what: str
    """Ends the sentence "The sandbox asked to ..."."""
    lines: Sequence[str]
    """The question, then what a yes would mean."""
    seconds: float = 60.0
    """How long it waits at an input prompt, which a client may accept and never show."""


Put = Callable[[Question], bool | None]
"""Shows a question and waits. Returns None if no answer came."""


class Asker(Protocol):
    """A way to put a question to the person: at the prompt, or at a button."""

    has_refused: bool

    def tell(self, code: str, text: str) -> None: ...

    def agrees(self, question: Question) -> bool: ...


class Person:
    """Made anew for each request. ``put`` is None where the front end can show no question."""

    def __init__(self, box: Sandbox, renderer: Renderer, put: Put | None) -> None:
        self._box, self._renderer, self._put = box, renderer, put
        self._told: set[str] = set()
        self.has_refused = False

    def tell(self, code: str, text: str) -> None:
        if text not in self._told:
            self._told.add(text)
            self._renderer.tell(Notice(code, text))

    def agrees(self, question: Question, show_first: Callable[[], object] = lambda: None) -> bool:
        """If the answer is no, this has said why."""
        if why := self._why_not_ask(question):
            self.tell("not_asked", f"The sandbox asked to {question.what}. {why}")
            return False
        assert self._put
        self._renderer.catch_up()
        show_first()
        answer = self._put(question)
        if answer:
            return True
        self.has_refused = True
        if answer is None:
            # Nobody is there, so the cell's other questions would wait in vain too.
            self._put = None
            text = "No answer came, so it is no this time. Run the cell again to be asked again."
            self.tell("not_answered", f"The sandbox asked to {question.what}. {text}")
            return False
        refused = [*self.refusals(), question.key]
        Store(self._box.internal.state_folder).write(Refusals(tuple(refused)))
        again = "That won't be asked again" if len(refused) < MAX_REFUSALS else "Asking has ended"
        self.tell("refused", f"Refused. {again} for this notebook. {self.how_to_lift()}")
        return False

    def refusals(self) -> list[str]:
        return list((Store(self._box.internal.state_folder).read(Refusals) or Refusals()).refused)

    def how_to_lift(self) -> str:
        """No line of a cell does it, or code could nag."""
        path = self._box.internal.state_folder / Refusals.FILE
        return f"To change your mind, run this in a terminal:\nrm {shlex.quote(str(path))}"

    def _why_not_ask(self, question: Question) -> str:
        if self._box.policy.ask is not True:
            return "This kernel's settings turn asking off, so the answer is no."
        refused = self.refusals()
        if question.key in refused:
            return f"You refused that earlier. {self.how_to_lift()}"
        if len(refused) >= MAX_REFUSALS:
            return f"After {MAX_REFUSALS} refusals, the answer is no. {self.how_to_lift()}"
        if self._put is None:
            return "There is no prompt to ask you at, so the answer is no this time."
        return ""
