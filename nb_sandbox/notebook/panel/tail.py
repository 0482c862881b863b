"""``OutputTail``: the end of a call's output, as the sidebar's Run shows it."""

from __future__ import annotations

import threading
from collections import deque

from ...control.overview import Json
from ...displays.text import TextFilter, as_terminal_shows
from ...results import Output, Result

MAX_TAIL = 20_000
"""Characters of output that are kept. All of them are sent again whenever more arrive."""
MAX_PIECES, MAX_IMAGE = 200, 2 << 20


class OutputTail:
    """The end of one call's output, already masked. One thread adds to it, and another reads."""

    def __init__(self) -> None:
        self.image = ""
        """The latest PNG, in base64."""
        self._pieces: deque[tuple[str, str]] = deque()
        self._filters = {"stdout": TextFilter(), "stderr": TextFilter()}
        self._cut = self._clear_next = False
        self._lock = threading.Lock()

    def take(self, output: Output) -> None:
        if self._clear_next or (output.kind == "clear" and not output.wait):
            with self._lock:
                self._pieces.clear()
            self.image, self._cut = "", False
        self._clear_next = output.kind == "clear" and output.wait
        png = output.data.get("image/png")
        if output.kind in self._filters:
            self._add(output.kind, self._filters[output.kind].feed(output.text))
        elif isinstance(png, str) and len(png) <= MAX_IMAGE:
            self.image = png
        elif output.text:
            self._add_line("notice" if output.kind == "notice" else "stdout", output.text)

    def end(self, result: Result) -> None:
        error, took = result.error, f"{result.elapsed:.2f} s"
        if result.success:
            self._add_line("dim", f"Done in {took}.")
        elif result.status == "error" and error:
            self._add_line("stderr", error.text)
        elif result.status == "error":
            self._add_line("dim", f"Exited with status {result.returncode} after {took}.")

    def shown(self) -> Json:
        with self._lock:
            pieces = [(kind, as_terminal_shows(text)) for kind, text in self._pieces]
        if self._cut:
            pieces.insert(0, ("dim", "Earlier output is left out.\n"))
        return {"pieces": pieces, "image": self.image}

    def _add_line(self, kind: str, text: str) -> None:
        line = TextFilter().feed(text).rstrip("\n") + "\n"
        if self._pieces and not self._pieces[-1][1].endswith("\n"):
            line = "\n" + line
        self._add(kind, line)

    def _add(self, kind: str, text: str) -> None:
        with self._lock:
            pieces = self._pieces
            if pieces and pieces[-1][0] == kind:
                text = pieces.pop()[1] + text
            self._cut |= len(text) > MAX_TAIL
            pieces.append((kind, text[-MAX_TAIL:]))
            while len(pieces) > MAX_PIECES or sum(len(part) for _, part in pieces) > 2 * MAX_TAIL:
                self._cut = True
                pieces.popleft()
