"""``%sandbox panel``: one output, of which each front end draws the best form that it knows."""

from __future__ import annotations

from typing import Any

from ...api.sandbox import Sandbox
from .host import PanelHost
from .state import key_of, mask

MIME_TYPE = "application/vnd.nb-sandbox.panel+json"


def show(shell: Any, host: PanelHost, box: Sandbox) -> None:
    text = mask(box, repr(box.status()))
    if getattr(shell, "kernel", None) is None:
        print(text)
        return
    from .widget import open_widget

    model = open_widget(shell, host, box, text).model_id
    view = {"version_major": 2, "version_minor": 0, "model_id": model}
    ours = {"kernel": host.instance, "sandbox": key_of(box), "comm": model, "relay": host.is_served}
    bundle = {"application/vnd.jupyter.widget-view+json": view, MIME_TYPE: ours}
    # Not by display(), since ipywidgets cuts a widget's plain text to one short line.
    shell.display_pub.publish({**bundle, "text/plain": text})
