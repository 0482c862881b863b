"""The executed copy of a submission: a notebook in which a browser finds nothing to act on."""

from __future__ import annotations

import json
import re
import time
from html import escape, unescape
from typing import Any
from urllib.parse import unquote

from ...displays import markdown, sanitize
from ...displays.omissions import Refused
from .submission import Cell

FORMAT_VERSION = 1
MARK = b'"nb_sandbox": {'
"""Near the end of every copy."""

# The copy names the sandboxed kernel, so that Run All on it doesn't run its code on the host.
_KERNEL = {"name": "nb-sandbox", "display_name": "Python (sandboxed)", "language": "python"}
# Without these, Markdown has no HTML, link, image, TeX command, directive or diagram.
_ACTIVE = re.compile(r"[<\\]|\][(:\[]|!\[|&#?\w+;|(?:```|~~~)(?! *(?:python|bash|text)?\n|\Z)")
_ATTACHMENT = re.compile(r'src="attachment:([^"]{1,500})"')
_MAX_CPU_SECONDS = 10.0
_MAX_ATTACHED = 16_000_000


def notebook(cells: list[Cell]) -> bytes:
    cleaner = _MarkdownCleaner()
    document = {
        "cells": [_cell(cell, cleaner) for cell in cells],
        "metadata": {
            "kernelspec": _KERNEL,
            "language_info": {"name": "python"},
            "nb_sandbox": {"format_version": FORMAT_VERSION},
        },
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(document, indent=1, ensure_ascii=False).encode(errors="replace") + b"\n"


def _cell(cell: Cell, cleaner: _MarkdownCleaner) -> dict[str, Any]:
    metadata: dict[str, Any] = {"tags": cell.tags} if cell.tags else {}
    made = {"cell_type": cell.kind, "id": cell.id, "metadata": metadata, "source": cell.source}
    if cell.kind == "code":
        return {**made, "execution_count": cell.count, "outputs": cell.outputs}
    if cell.kind == "markdown":
        return {**made, "source": cleaner.clean(cell)}
    # nbconvert puts a raw cell of no format into a page as it is.
    metadata.update(format="text/plain", raw_mimetype="text/plain")
    return made


class _MarkdownCleaner:
    """Makes one notebook's Markdown safe, within budgets of time and size. For one thread."""

    def __init__(self) -> None:
        self._deadline, self._attachment_budget = (
            time.thread_time() + _MAX_CPU_SECONDS,
            _MAX_ATTACHED,
        )

    def clean(self, cell: Cell) -> str:
        """Return the source if it is harmless, else one line of safe HTML that looks the same."""
        if not _ACTIVE.search(cell.source):
            return cell.source
        try:
            html = self._html(cell)
        except Refused:
            html = f"<pre>{escape(cell.source)}</pre>"
        # A front end reads this as Markdown again, so it must find no blank line and no maths.
        return re.sub(r"[\n\r$\\`]", lambda match: f"&#{ord(match[0])};", html)

    def _html(self, cell: Cell) -> str:
        def attached(match: re.Match[str]) -> str:
            url = cell.attachments.get(unquote(unescape(match[1])), "")
            self._attachment_budget -= len(url)
            return f'src="{escape(url)}"' if url and self._attachment_budget >= 0 else match[0]

        if time.thread_time() > self._deadline:
            raise Refused
        rendered = _ATTACHMENT.sub(attached, markdown.render(cell.source))
        safe = sanitize({"text/html": rendered}, {}, interactive_html=False)
        html: str = safe.data.get("text/html", "")
        if not html:
            raise Refused
        notices = "".join(f"<p><code>{escape(str(text))}</code></p>" for text in safe.notices)
        return f"<div>{html.rpartition('</style>')[2]}{notices}</div>"
