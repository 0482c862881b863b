"""``%sandbox panel``: a live view of the kernel's sandboxes, made of stock ipywidgets."""

from __future__ import annotations

from typing import Any

from ...core.sandbox import Sandbox
from .model import PanelModel

__all__ = ["show"]


def show(shell: Any, box: Sandbox) -> None:
    """Display the panel. Where widgets can't be drawn, the status stands in as plain text."""
    model = PanelModel(box)
    text = model.mask(repr(box.status()))
    if getattr(shell, "kernel", None) is None:
        print(text)
        return
    from .view import PanelView

    view = {
        "version_major": 2,
        "version_minor": 0,
        "model_id": PanelView(shell, model).root.model_id,
    }
    # Not by display(), since ipywidgets cuts a widget's plain text to one short line.
    shell.display_pub.publish(
        {"application/vnd.jupyter.widget-view+json": view, "text/plain": text}
    )
