"""``FrontEnd``: how a sandbox reaches the person who uses it."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from ..notices import Notice, Wording
from .progress import ProgressLine


def _log_warning(notice: Notice) -> None:
    logging.getLogger("nb_sandbox").warning("%s", notice)


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    """Given to a sandbox when it is made. The defaults suit a Python program."""

    wording: Wording = field(default_factory=Wording)
    in_notebook: bool = False
    """Each result's notices are shown with its cell, and ``recover="auto"`` is on."""
    progress: Callable[[str], None] = field(default_factory=lambda: ProgressLine("stderr"))
    """Gets a line about slow work, such as a pull, and an empty one when that is over."""
    warn: Callable[[Notice], object] = _log_warning
    """Gets the notices that have no ``Result`` to go in."""
