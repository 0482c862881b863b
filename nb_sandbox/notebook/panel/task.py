"""``Task``: one request of a view, from its arrival to its reply."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...api.sandbox import Sandbox
from ...system.cancellation import Scope
from .host import PanelHost


class NeedsAnswer(Exception):
    """The view puts this to the person, and sends the request again if they agree."""

    def __init__(self, text: str, verb: str) -> None:
        super().__init__(text)
        self.text, self.verb = text, verb


class Task:
    """It has a thread of its own. The watcher reads ``progress``, and Stop cancels ``scope``."""

    def __init__(self, host: PanelHost, box: Sandbox, agreed: Sequence[str]) -> None:
        self.host, self.box, self._agreed = host, box, agreed
        self.scope = Scope()
        self.progress: Callable[[], object] = lambda: None

    def confirm(self, text: str, verb: str) -> None:
        """A yes counts only for the very words that it was given to."""
        if text not in self._agreed:
            raise NeedsAnswer(text, verb)

    def count(self, done: int, total: int) -> None:
        self.progress = lambda: {"done": done, "total": total}


def said(*sentences: str, warnings: Sequence[str] = ()) -> dict[str, object]:
    """The reply of a request that has only something to report."""
    return {"text": " ".join(filter(None, [*sentences, *warnings])), "warning": bool(warnings)}
