"""``Table``: hostile text in rows, for a notebook and for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from ..protocol.text import one_line

MAX_ROWS = 40

_COLOURS = {"passed": "#2e8540", "failed": "#d1383d", "error": "#d1383d", "not run": "#d1383d"}


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        rows = self._shown()
        widths = [min(max(map(len, column)), 70) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(filter(None, [self.title, self.note, *lines, self._rest()]))

    def html(self) -> str:
        # MathJax leaves <code> and <pre> alone, so an id with dollar signs stays text as well.
        left = "text-align:left"
        head = "".join(f'<th style="{left}">{name}</th>' for name in self.head)
        body = "".join(
            f'<tr><td style="{left};color:{_COLOURS.get(outcome, "inherit")}">'
            + f"{escape(outcome)}</td>"
            + "".join(f'<td style="{left}"><code>{escape(cell)}</code></td>' for cell in cells)
            + "</tr>"
            for outcome, *cells in self._shown()
        )
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return "".join(
            [
                f"<p><b>{escape(self.title)}</b></p>",
                f"<pre>{escape(self.note)}</pre>" if self.note else "",
                table if body else "",
                f"<p>{self._rest()}</p>" if self._rest() else "",
            ]
        )

    def _shown(self) -> list[list[str]]:
        return [[one_line(cell, 300) for cell in row] for row in self.rows[:MAX_ROWS]]

    def _rest(self) -> str:
        rest = len(self.rows) - MAX_ROWS
        return f"... and {rest:,} more" if rest > 0 else ""
