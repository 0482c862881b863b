"""``Subject``: the sandbox on show, and the one way that its text gets into a widget."""

from __future__ import annotations

import html
import os
from contextlib import suppress

from ...client import fields
from ...client.client import Guest
from ...client.masks import MASK, Masks
from ...config import environment
from ...core.sandbox import Sandbox, _everyone
from ...errors import PolicyError

TELLING = 12
"""The start of a secret is masked too, from so many characters."""


class Subject:
    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self._masks = Masks()
        # The history of a stopped sandbox can hold a secret too.
        with suppress(PolicyError):
            self._masks = Masks(environment.gather(box.policy).secrets.values())

    @property
    def guest(self) -> Guest | None:
        """Only one that runs already: looking starts nothing."""
        return self.box._life.running()

    def mask(self, text: str) -> str:
        if guest := self.box._life.guest:
            self._masks = guest.masks
        text = str(self._masks.apply(text))
        # The sandbox cuts long names and values short, and may have cut through a secret.
        for secret in map(os.fsdecode, self._masks.encoded):
            at = text.find(secret[:TELLING])
            while at >= 0 and not secret.startswith(text[at:]):
                at = text.find(secret[:TELLING], at + 1)
            if at >= 0:
                text = text[:at] + MASK
        return text

    def line(self, text: str, most: int = 300) -> str:
        """For an option of a list. Never for a ``description``, where ``$...$`` is typeset."""
        text = self.mask(text)
        return fields.line(text if len(text) <= most else text[: most - 1] + "…", most)

    def html(self, text: str, most: int = 300) -> str:
        return html.escape(self.line(text, most))


def everyone() -> list[Sandbox]:
    # One atomic copy, since other threads make sandboxes meanwhile.
    return [box for reference in _everyone.valuerefs() if (box := reference())]


def short_name(box: Sandbox) -> str:
    """A notebook's own sandbox is named by the notebook's whole path."""
    if box.name is None:
        return "this notebook" if box._life.notebook else "unnamed"
    return os.path.basename(box.name) if os.path.isabs(box.name) else box.name
