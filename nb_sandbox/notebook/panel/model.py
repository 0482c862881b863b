"""``PanelModel``: the sandbox on show, and the one way that its text gets into a widget."""

from __future__ import annotations

import html
import os

from ...core.sandbox import Sandbox
from ...protocol.text import one_line


class PanelModel:
    def __init__(self, box: Sandbox) -> None:
        self.box = box

    def mask(self, text: str) -> str:
        # The sandbox cuts long names and values short, and may have cut through a secret.
        return self.box.internal.mask(text, cut_short=True)[0]

    def line(self, text: str, limit: int = 300) -> str:
        """For an option of a list. Never for a ``description``, where ``$...$`` is typeset."""
        text = self.mask(text)
        return one_line(text if len(text) <= limit else text[: limit - 1] + "…", limit)

    def html(self, text: str, limit: int = 300) -> str:
        return html.escape(self.line(text, limit))


def short_name(box: Sandbox) -> str:
    """A notebook's own sandbox is named by the notebook's whole path."""
    if box.name is None:
        return "this notebook" if box.internal.front_end.in_notebook else "unnamed"
    return os.path.basename(box.name) if os.path.isabs(box.name) else box.name
