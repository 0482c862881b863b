"""``Card``: one of an agent's calls, as a notebook shows it."""

from __future__ import annotations

import html
import sys
import uuid
from typing import Any

from ...system.excerpts import excerpt
from .reply import Reply, as_terminal_shows

MAX_SHOWN = 4000

_PRE = "margin:4px 0 0;white-space:pre-wrap;overflow:auto;max-height:20em"


def wanted(show: bool | None) -> bool:
    """Unasked, calls show only under a kernel: a terminal's output belongs to the program."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell is not None and (hasattr(shell, "kernel") if show is None else show)


class Card:
    """Shows the call at once, and its reply in the same place when that comes."""

    def __init__(self, tool: str, request: str) -> None:
        self._tool, self._request = (
            as_terminal_shows(tool[:80]),
            excerpt(as_terminal_shows(request), MAX_SHOWN),
        )
        self._id = uuid.uuid4().hex
        self._draw("running", "#999", "", update=False)

    def finish(self, reply: Reply) -> None:
        state, colour = ("failed", "#d33") if reply.is_error else ("done", "#3a6")
        self._draw(state, colour, excerpt(as_terminal_shows(reply.text), MAX_SHOWN), update=True)
        # These have been through the sanitiser.
        pictures = [{image.mime_type: image.data} for image in reply.images]
        for bundle in reply.result.displays if reply.result else pictures:
            if set(bundle) != {"text/plain"}:
                _display(bundle)

    def _draw(self, state: str, colour: str, answer: str, update: bool) -> None:
        # Untrusted text stands only in pre and code, where no front end looks for maths.
        blocks = "".join(
            f'<pre style="{_PRE}{style}">{html.escape(text)}</pre>'
            for text, style in ((self._request, ""), (answer, ";border-top:1px solid #9995"))
            if text
        )
        page = (
            f'<details open style="border-left:3px solid {colour};padding-left:8px">'
            f"<summary><code>{html.escape(self._tool)}</code> {state}</summary>{blocks}</details>"
        )
        text = "\n".join(filter(None, [f"{self._tool} ({state})", self._request, answer]))
        _display({"text/html": page, "text/plain": text}, display_id=self._id, update=update)


def _display(bundle: dict[str, Any], **options: Any) -> None:
    from IPython.display import display

    display(bundle, raw=True, **options)
