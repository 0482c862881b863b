"""``FrontEnd``: how a sandbox reaches the person who uses it."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from ..client.transcript import WidgetHost
from ..displays import plain
from ..notices import Notice, Wording
from ..results import OnOutput

WIDTH = 79


class ProgressLine:
    """Shows slow work. Each call replaces the line, and an empty one clears it.

    A log gets a line at times.
    """

    def __init__(self, stream: str) -> None:
        self._stream = stream
        self._shown_at: float | None = None

    def __call__(self, line: str) -> None:
        stream, now = getattr(sys, self._stream), time.monotonic()
        redraws = stream.isatty() or "ipykernel" in sys.modules
        since = None if self._shown_at is None else now - self._shown_at
        if line:
            logging.getLogger("nb_sandbox").debug("%s", line)
            if since is None or since > (0.1 if redraws else 10):
                text = " ".join(plain(line).split())[:WIDTH]
                stream.write(f"\r{text:{WIDTH}}" if redraws else f"nb-sandbox: {text}\n")
                stream.flush()
                self._shown_at = now
        elif since is not None:
            if redraws:
                stream.write(f"\r{'':{WIDTH}}\r")
            self._shown_at = None


def log_warning(notice: Notice) -> None:
    logging.getLogger("nb_sandbox").warning("%s", notice)


@dataclass(frozen=True, kw_only=True)
class FrontEnd:
    """Given to a sandbox when it is made. The defaults suit a Python program."""

    wording: Wording = field(default_factory=Wording)
    follows_notebook: bool = False
    """Cells start in the folder of this kernel's notebook, and a sandbox that is named after the
    notebook follows it through a rename or a move."""
    shows_notices: bool = False
    """Each result's notices reach the person, so ``warn`` needn't repeat those of a start."""
    is_visitor: bool = False
    """It is another program's, and is started only for a moment. Whoever wants it waits."""
    recover: bool = False
    """What ``recover="auto"`` means."""
    kernel_packages: bool = False
    """What ``kernel_packages="auto"`` means with the default image, where nobody is asked."""
    progress: Callable[[str], None] = field(default_factory=lambda: ProgressLine("stderr"))
    """Gets a line about slow work, such as a pull, and an empty one when that is over."""
    warn: Callable[[Notice], object] = log_warning
    """Gets the notices that have no ``Result`` to go in."""
    showing: Callable[[], AbstractContextManager[OnOutput]] | None = None
    """Shows the output of one call through a proxy. With none, it is printed."""
    widgets: WidgetHost | None = None
    """With none, a widget is shown as text."""
    has_extension: Callable[[], bool] = bool
    """Whether a page is watching that draws charts, and offers to show outputs that have script."""
    grant_packages: Callable[[str], bool] | None = None
    """Under ``kernel_packages="auto"``, gets the names of the kernel's packages that an import
    needs, while the cell waits with its clock stopped. It tells the person of its own refusals."""

    @classmethod
    def for_notebook(cls, **fields: Any) -> FrontEnd:
        """Return one with the defaults that suit a person at a notebook."""
        return cls(
            follows_notebook=True,
            shows_notices=True,
            recover=True,
            kernel_packages=True,
            **fields,
        )
