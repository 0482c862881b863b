"""``%%sandbox`` and ``%sandbox``: parse the line, call ``Sandbox``, render."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from IPython.core.magic import no_var_expand
from traitlets import Any as AnyTrait
from traitlets.config import Configurable

from ...config.policy import SETTINGS
from ...control.cells import parser
from ...notices import ChangeSetting, Notice
from ..panel import service
from ..panel.host import PanelHost, cell_id
from . import completion, grammar, inspection, reminder
from .boxes import Boxes
from .errors import without_host_traceback
from .routing import Router, typed_body, typed_cell

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox
    from ..panel.offers import Offer

NAMES = ("sandbox", "nb_sandbox")


def register(shell: Any) -> None:
    """Loading again keeps the running sandboxes."""
    known = vars(shell).get("_nb_sandbox")
    boxes, router, panel = vars(shell)["_nb_sandbox"] = known or _new_parts(shell)

    @no_var_expand
    def cell_magic(line: str, body: str) -> None:
        from .cell import run_cell

        def offer(notices: list[Notice]) -> None:
            if cell and notices:
                from .buttons import Buttons

                run.offers = Buttons(boxes, router, box, line).for_notices(notices)

        with without_host_traceback():
            header = grammar.parse_cell(line)
            box, code = boxes.get(header.name), typed_body(shell, body)
            count = max(shell.displayhook.prompt_count, 0)
            # A cell that only calls the magic has run on the host, and gets no mark.
            is_whole = router.flags is not None or parser.split(typed_cell(shell))
            cell = cell_id(shell.kernel) if panel.is_served and is_whole else ""
            if cell:
                # In the reply, which no output can write to. The page marks the cell by it.
                shell.payload_manager.write_payload({"source": "nb-sandbox"})
            with panel.running_cell(cell, box) as run, box.internal.counted(count):
                run_cell(shell, box, header, code, router.longer(line), offer)

    @no_var_expand
    def line_magic(line: str) -> None:
        from .commands import Commands

        with without_host_traceback(), panel.taking_turn():
            command, args = grammar.parse_line(line)
            getattr(Commands(shell, boxes, router, panel), command)(args)
        panel.events.publish("state")

    cell_magic.__doc__, line_magic.__doc__ = grammar.cell_help(), grammar.line_help()
    for name in NAMES:
        shell.register_magic_function(cell_magic, "cell", name)
        shell.register_magic_function(line_magic, "line", name)
    completion.register(shell, boxes, router)
    if not known:
        inspection.register(shell, boxes, router)
        reminder.load_ipython_extension(shell)
        shell.configurables.append(_configurable_settings()(parent=shell))
        shell.events.register("post_run_cell", _NameGuard(shell))


def _new_parts(shell: Any) -> tuple[Boxes, Router, PanelHost]:
    boxes, router = Boxes(shell), Router(shell)

    def folder_offer(box: Sandbox) -> Offer | None:
        from .buttons import Buttons

        fix = ChangeSetting("project", True)
        return Buttons(boxes, router, box).offer(fix) if boxes.has(box) else None

    panel = PanelHost(boxes.own, folder_offer, lambda: router.line)
    service.serve(panel)
    return boxes, router, panel


def _configurable_settings() -> type[Configurable]:
    """Lets ``%config SandboxPolicy`` list the settings. The policy itself reads the config."""
    traits = {
        name: AnyTrait(setting.default, help=setting.help).tag(config=True)
        for name, setting in SETTINGS.items()
    }
    return type("SandboxPolicy", (Configurable,), traits)


class _NameGuard:
    """The sandbox-widget package also registers ``%%sandbox``, and isolates nothing.

    IPython calls this after each cell, and it warns once for each magic that takes the name.
    """

    def __init__(self, shell: Any) -> None:
        self._magics = shell.magics_manager.magics["cell"]
        self._warned: object = None

    def __call__(self, result: object = None) -> None:
        present = self._magics.get("sandbox")
        if present not in (self._magics.get("nb_sandbox"), self._warned):
            self._warned = present
            print(
                f"Careful: {getattr(present, '__module__', 'another package')} has taken the name "
                "%%sandbox, and its cells may NOT be isolated. Use %%nb_sandbox, or take the name "
                "back with %reload_ext nb_sandbox.",
                file=sys.stderr,
            )
