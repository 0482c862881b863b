"""The tools that mark a point, show what has changed since, and go back to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...errors import StaleTurnError
from ...project.changes import summarize
from .reply import Reply, for_model
from .wording import mask_notes, with_notes

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from ...api.turns.turn import Turn

MAX_LISTED = 50


class TurnTools:
    """Each method of ``by_name`` takes a tool's checked arguments. Any thread may call it."""

    def __init__(self, box: Sandbox, limit: int) -> None:
        self._box, self._limit = box, limit
        self._turn: Turn | None = None
        self.by_name: dict[str, Callable[..., Reply]] = {
            "mark_point": self._mark,
            "show_changes": self._show,
            "go_back": lambda: self._answer(lambda turn: str(turn.rollback())),
        }

    def _mark(self) -> Reply:
        self._turn = self._box.turn()
        return Reply("Marked. go_back returns here, until you mark another point.")

    def _show(self, paths: Sequence[str] = ()) -> Reply:
        return self._answer(lambda turn: _changes(turn, paths))

    def _answer(self, say: Callable[[Turn], str]) -> Reply:
        try:
            if not self._turn:
                raise StaleTurnError
            text = for_model(self._box, say(self._turn))
        except StaleTurnError:
            return Reply("No point is marked now. Mark one with mark_point.", is_error=True)
        return Reply(with_notes(text, mask_notes(self._box.policy, text), self._limit))


def _changes(turn: Turn, paths: Sequence[str]) -> str:
    """The list comes first, since a long diff loses its middle."""
    listed = "" if paths else summarize(turn.changes(), MAX_LISTED)
    text = "\n".join(filter(None, [listed, turn.diff(*paths).removesuffix("\n")]))
    return text or "No file has changed since the point."
