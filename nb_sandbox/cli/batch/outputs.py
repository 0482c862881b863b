"""``Outputs``: what a file's cells show, in nbformat's form and within the file's room."""

from __future__ import annotations

import json
from collections import deque
from typing import Any

from ...config.policy import DISPLAY_FACTOR
from ...displays import plain
from ...results import Failure, Output
from .submission import Cell

_ITEM = 200
"""What an output counts for beside its content, which bounds their number."""
_MAX_TRACEBACK = 20_000


class Outputs:
    """Takes one cell's output at a time, from ``begin`` to ``end``.

    A file keeps ``room`` characters of text, and a cell ``share`` of them as its head and tail, so
    that one flood leaves room for the cells after it.
    """

    def __init__(self, room: int, share: int) -> None:
        self.truncated = False
        self._text_left, self._share = room or 1 << 62, share or 1 << 62
        self._displays_left = self._text_left * DISPLAY_FACTOR
        self._named: dict[str, list[dict[str, Any]]] = {}

    def begin(self, cell: Cell) -> None:
        self._cell = cell
        self._notices: list[str] = []
        self._text_at_start = self._text_left
        self._clear()

    def take(self, output: Output) -> None:
        if output.kind == "notice":
            return  # They come with the result, which knows what has to be said of a whole file.
        if output.kind == "clear":
            self._clear_next = True
        if self._clear_next and not (output.wait or output.kind == "update"):
            self._displays_left += sum(_size(each) for each in self._cell.outputs if "data" in each)
            self._clear()
        if output.kind in ("stdout", "stderr"):
            self._write(output.kind, output.text)
        elif output.kind != "clear":
            self._display(output)

    def end(self, error: Failure | None, notices: list[str]) -> None:
        if self._left_out:
            self.truncated = True
            self._stream("stderr", f"\n[... {self._left_out:,} characters left out ...]\n")
        for name, text in self._tail:
            self._text_left -= len(text) + _ITEM * self._stream(name, text)
        if error:
            self._error(error)
        for text in dict.fromkeys([*self._notices, *notices]):
            if self._text_left > -_MAX_TRACEBACK:
                self._text_left -= len(text)
                self._stream("stderr", f"nb-sandbox: {text}\n", line=True)
        for each in self._cell.outputs:
            if "text" in each:
                each["text"] = plain("".join(each["text"]))

    def _clear(self) -> None:
        for each in self._cell.outputs:
            each.clear()
        self._cell.outputs = []
        self._text_left = self._text_at_start
        self._head_left = self._half = max(min(self._share, self._text_left), 0) // 2
        self._tail: deque[tuple[str, str]] = deque()
        self._tail_size = self._left_out = 0
        self._clear_next = False

    def _write(self, name: str, text: str) -> None:
        if self._head_left > 0:
            head, text = text[: self._head_left], text[self._head_left :]
            cost = len(head) + _ITEM * self._stream(name, head)
            self._head_left -= cost
            self._text_left -= cost
        if text and self._tail and self._tail[-1][0] == name and len(self._tail[-1][1]) < 4096:
            self._tail[-1] = name, self._tail[-1][1] + text
        elif text:
            self._tail.append((name, text))
        self._tail_size += len(text)
        while (excess := self._tail_size + _ITEM * len(self._tail) - self._half) > 0:
            name, text = self._tail.popleft()
            if excess < len(text):
                self._tail.appendleft((name, text[excess:]))
                text = text[:excess]
            self._tail_size -= len(text)
            self._left_out += len(text)

    def _stream(self, name: str, text: str, line: bool = False) -> bool:
        """Returns whether that took a new output."""
        outputs = self._cell.outputs
        if outputs and outputs[-1].get("name") == name:
            pieces = outputs[-1]["text"]
            pieces.append("\n" * (line and not pieces[-1].endswith("\n")) + text)
            return False
        outputs.append({"output_type": "stream", "name": name, "text": [text]})
        return True

    def _display(self, output: Output) -> None:
        content = {"data": dict(output.data), "metadata": dict(output.metadata)}
        name = output.display_id
        # One that was cleared is empty.
        earlier = [each for each in self._named.get(name or "", ()) if each]
        new, size = output.kind != "update", _size(content)
        cost = size * new + sum(size - _size(each) for each in earlier)
        if cost > self._displays_left:
            self.truncated = True
            self._notices = ["Further displays were left out, as this file has shown so many."]
            return
        self._displays_left -= cost
        for each in earlier:
            each.update(content)
        if not new:
            return
        if output.kind == "value":
            shown = {
                "output_type": "execute_result",
                "execution_count": self._cell.count,
                **content,
            }
        else:
            shown = {"output_type": "display_data", **content}
        self._cell.outputs.append(shown)
        if name:
            self._named[name] = [*earlier[-100:], shown]

    def _error(self, error: Failure) -> None:
        room = max(min(self._text_left, _MAX_TRACEBACK), 200)
        traceback = plain((error.coloured_traceback or f"{error.name}: {error.message}")[-room:])
        message = plain(error.message[:room])
        self._text_left -= len(traceback) + len(message)
        self._cell.outputs.append(
            {
                "output_type": "error",
                "ename": error.name,
                "evalue": message,
                "traceback": [traceback],
            }
        )


def _size(output: dict[str, Any]) -> int:
    return _ITEM + sum(
        len(each if isinstance(each, str) else json.dumps(each)) for each in output["data"].values()
    )
