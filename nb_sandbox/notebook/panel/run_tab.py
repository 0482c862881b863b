"""``RunTab``: the Run tab, for a little Python or a command."""

from __future__ import annotations

import html
import re
import threading
from collections import deque

import ipywidgets as widgets

from ...displays import TextFilter
from ...results import Output, Result
from . import formats, parts
from .jobs import Jobs
from .model import PanelModel

MAX_TAIL = 20_000
"""Characters of output that are kept. All of them are sent again whenever more arrive."""
MAX_PIECES, MAX_IMAGE = 200, 2 << 20

_ESCAPE = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]|\x08")


class RunTab:
    """Owns the latest run's output, which a job adds to and the watcher shows."""

    def __init__(self, model: PanelModel, jobs: Jobs) -> None:
        self._model, self._jobs = model, jobs
        # Sent key by key, the text can lag behind the click, and half a command would run.
        self._code = widgets.Textarea(placeholder="Code or a command", continuous_update=False)
        self._language = widgets.Dropdown(options=["Python", "bash"])
        self._run = parts.button("Run", self._start, icon="play", tooltip="Run it in the sandbox")
        self._text, self._image = parts.markup("output"), parts.markup("output")
        self._tail = OutputTail()
        side = parts.column([self._language, parts.styled(self._run, "primary")], "side")
        screen = parts.column([parts.column([self._text, self._image])], "screen")
        entry = parts.row([parts.styled(self._code, "grow"), side], "entry")
        self.widget = parts.column([entry, screen], "tab")

    def show(self) -> None:
        self._text.value, self._image.value = self._tail.markup(), self._tail.image

    def _start(self) -> None:
        box, code = self._model.box, self._code.value
        if self._run.disabled or not code.strip():
            return
        self._run.disabled = True
        self._tail = tail = OutputTail()
        call = box.run if self._language.value == "Python" else box.shell

        def work() -> None:
            try:
                tail.end(call(code, on_output=tail.take))
            finally:
                self._run.disabled = False

        self._jobs.start(self._model, "", work)


class OutputTail:
    """The end of one call's output, already masked. One thread adds to it, and another reads."""

    def __init__(self) -> None:
        self.image = ""
        """The latest one, as HTML."""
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
            self.image = f'<img alt="Output" src="data:image/png;base64,{html.escape(png)}">'
        elif output.text:
            self._add_line("notice" if output.kind == "notice" else "stdout", output.text)

    def end(self, result: Result) -> None:
        error, took = result.error, formats.duration(result.elapsed)
        if result.success:
            self._add_line("dim", f"Done in {took}.")
        elif result.status == "error" and error:
            self._add_line("stderr", error.traceback or f"{error.name}: {error.message}")
        elif result.status == "error":
            self._add_line("dim", f"Exited with status {result.returncode} after {took}.")

    def markup(self) -> str:
        with self._lock:
            pieces = list(self._pieces)
        if self._cut:
            pieces.insert(0, ("dim", "Earlier output is left out.\n"))
        spans = (
            f'<span class="nbs-{kind}">{html.escape(_final_text(text))}</span>'
            for kind, text in pieces
        )
        return f"<pre>{''.join(spans)}</pre>" if pieces else ""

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


def _final_text(text: str) -> str:
    """With no colours, and of a line that was redrawn only its last state."""
    lines = _ESCAPE.sub("", text).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
