"""One event from the page, run in the sandbox as a cell would be."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

from ...api.internal import WidgetIsGone
from ...api.sandbox import Sandbox
from ...control.cells.hints import Surroundings
from ...control.cells.page import Page
from ...control.cells.renderer import Renderer
from ...control.cells.runner import CellRunner
from ...errors import SandboxError
from ...notices import Notice
from ...protocol.widget_messages import BYTES, WidgetEvent

_GONE = Notice(
    "widget_gone",
    "This widget no longer exists in the sandbox, as after a restart, a load or an undo. "
    "Run its cell again.",
)


@dataclass(frozen=True)
class Ending:
    failed: bool
    notices: list[Notice]


class _CallbackRenderer(Renderer):
    """JupyterLab shows a callback's output only in its log, which is no place for a notice."""

    def __init__(self, page: Page, namespace: str) -> None:
        super().__init__(page, namespace)
        self.told: list[Notice] = []

    def tell(self, notice: Notice) -> None:
        self.told.append(notice)


def run(box: Sandbox, page: Page, namespace: str, event: WidgetEvent) -> Ending:
    renderer = _CallbackRenderer(page, namespace)
    runner = CellRunner(box, renderer, Surroundings())
    try:
        outcome = runner.call(lambda on_output: box.internal.widget_event(event, on_output))
    except WidgetIsGone:
        return Ending(True, [*renderer.told, _GONE])
    except SandboxError as error:
        return Ending(True, [*renderer.told, Notice("widget_failed", str(error))])
    notices = renderer.told
    if error_report := outcome.error:
        if outcome.result.status == "error":
            page.write("stderr", "\n".join(error_report.traceback) + "\n")
            text = f"Its callback raised {error_report.name}: {error_report.message[:1000]}"
            notices.append(Notice("widget_failed", text))
        notices += error_report.notices
    page.flush()
    return Ending(outcome.error is not None, notices)


def without_buffers(value: Any) -> Any:
    """An upload's bytes, in a form that JSON has."""
    if isinstance(value, memoryview | bytes):
        return {BYTES: base64.b64encode(value).decode()}
    if isinstance(value, dict):
        return {key: without_buffers(each) for key, each in value.items()}
    return [without_buffers(each) for each in value] if isinstance(value, list) else value
