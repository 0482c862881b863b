"""The messages between a widget in the worker and its mirror on the host."""

from __future__ import annotations

from .schema import Message, boolean, document, label, unchecked
from .worker_messages import WorkerQuestion

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Mapping

VIEW = "application/vnd.jupyter.widget-view+json"
REFERENCE = "IPY_MODEL_"
BYTES = "$bytes"
"""The only key of an object that stands for bytes, in base64, in what the host sends."""


class WidgetChange(WorkerQuestion):
    """Part of a widget's state. With ``model``, all of it, after that of the widgets it holds."""

    widget: str = label(100)
    model: str = label(100, default="")
    module: str = label(100, default="")
    state: Any = document()
    closed: bool = boolean(default=False)


class WidgetsLive(Message):
    """A thread or a task may change a widget after this request, so the host should ask."""


class WidgetEvent(Message):
    """What the page sent to a widget. Replies with ``Finished`` or ``NoSuchWidget``.

    With no ``widget``, it only collects changes. ``shown`` has what ``Output`` widgets now hold.
    """

    widget: str = unchecked(default="")
    data: Any = unchecked(default=None)
    shown: Mapping[str, Any] = unchecked(default={})


class NoSuchWidget(Message):
    pass
