"""``WidgetHost``: what a front end offers if its page can show widgets."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from ..notices import Notice
from ..protocol.widget_messages import WidgetChange


class WidgetHost(Protocol):
    """Any thread may call it. A change is hostile, and so is a widget's name."""

    def during_cell(self, catch_up: Callable[[], None]) -> AbstractContextManager[None]:
        """This thread's output goes to a page. ``catch_up`` shows the text that is held back."""

    def take(self, change: WidgetChange, size: int) -> Sequence[Notice]:
        """``size`` is that of the message, in bytes."""

    def view(self, name: str) -> str:
        """Return the id by which the page shows this widget, or raise ``Refused``."""

    def settle(self) -> Sequence[Notice]:
        """A request to the worker has ended."""

    def ask_again(self) -> None:
        """The widgets may change with no request, or a standby has taken over."""
