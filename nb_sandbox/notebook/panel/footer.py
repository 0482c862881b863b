"""``Footer``: the one line where the panel reports, and asks before it destroys anything."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Literal

from . import parts
from .model import PanelModel

Tone = Literal["plain", "warning", "error"]

QUESTION_WITHDRAWN = "Nothing was done: the question was out of date when the click arrived."


class Footer:
    """A question hides a message, and a message hides the line at rest. Any thread may write."""

    def __init__(self) -> None:
        self._text, self._yes, self._no = (
            parts.markup("grow"),
            parts.ButtonSlot(),
            parts.ButtonSlot(),
        )
        self.widget = parts.row([self._text, self._yes.widget, self._no.widget], "footer")
        self._lock = threading.RLock()
        self._resting = self._message = self._question = ""
        self._asked = 0

    def rest(self, markup: str) -> None:
        with self._lock:
            self._resting = markup
            self._draw()

    def say(self, model: PanelModel, text: str, tone: Tone = "plain") -> None:
        with self._lock:
            self._message = _toned(model, text, tone) if text else ""
            self._draw()

    def ask(self, model: PanelModel, text: str, verb: str, action: Callable[[], object]) -> None:
        with self._lock:
            self._asked = number = self._asked + 1

            def answer(yes: bool) -> None:
                with self._lock:
                    current = bool(self._question) and number == self._asked
                    if current:
                        self.clear()
                if yes and current:
                    action()
                elif yes:
                    self.say(model, QUESTION_WITHDRAWN, "warning")

            self._question = _toned(model, text, "warning")
            self._yes.offer(parts.styled(parts.button(verb, lambda: answer(True)), "danger"))
            self._no.offer(parts.button("Cancel", lambda: answer(False)))
            self._draw()

    def clear(self) -> None:
        """Drop the message, and withdraw the question: a yes that is on its way won't count."""
        with self._lock:
            self._message = self._question = ""
            self._yes.clear()
            self._no.clear()
            self._draw()

    def close(self) -> None:
        self._yes.close()
        self._no.close()

    def _draw(self) -> None:
        self._text.value = self._question or self._message or self._resting


def _toned(model: PanelModel, text: str, tone: Tone) -> str:
    words = model.html(" ".join(model.mask(text).split("\n")), 1500)
    return f'<div class="nbs-message nbs-{tone}" role="status">{words}</div>'
