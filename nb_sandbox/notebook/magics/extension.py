"""Registers ``%%sandbox`` and ``%sandbox``. What runs a sandbox is imported at its first use."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand
from traitlets import Any as AnyTrait
from traitlets.config import Configurable

from ...config.flags import FlagError
from ...config.policy import SETTINGS
from ...control.cells import parser
from ...errors import SandboxError
from ..panel import service
from ..panel.host import PanelHost, cell_id
from . import completion, grammar, reminder
from .boxes import Boxes
from .routing import Router, typed_body, typed_cell

NAMES = ("sandbox", "nb_sandbox")


def register(shell: Any) -> None:
    """Loading again keeps the running sandboxes."""
    known = vars(shell).get("_nb_sandbox")
    boxes, router, panel = vars(shell)["_nb_sandbox"] = known or _new_parts(shell)

    @no_var_expand
    def cell_magic(line: str, body: str) -> None:
        from .cell import conclude, run_cell

        with _without_host_traceback():
            header = grammar.parse_cell(line)
            named, code = boxes.use(header.name), typed_body(shell, body)
            # A cell that only calls the magic has run on the host, and gets no mark.
            is_whole = router.flags is not None or parser.split(typed_cell(shell))
            cell = cell_id(shell.kernel) if panel.is_served and is_whole else ""
            if cell:
                # In the reply, which no output can write to. The page marks the cell by it.
                shell.payload_manager.write_payload({"source": "nb-sandbox"})
            with panel.running_cell(cell, named.box) as run:
                longer = router.longer(line)
                named.settings.start()
                named.settings.check_built()
                outcome = run_cell(shell, named, header, code, longer)
                if cell and outcome.notices:
                    from ...control.offers import for_notices

                    run.offers = for_notices(boxes.context_of(named.box), outcome.notices)
                    run.allow_longer = longer and partial(router.allow_longer, longer)
                conclude(shell, named, header, outcome)

    @no_var_expand
    def line_magic(line: str) -> None:
        with _without_host_traceback(), panel.taking_turn():
            command, name, arguments = grammar.parse_line(line)
            if command == "on":
                router.turn_on(name, **arguments)
                print("Cells now run in the sandbox, until a cell with only: %sandbox off")
            elif command == "off":
                router.turn_off()
                print("Cells now run in the notebook's own kernel.")
            else:
                from .commands import LineMagic

                LineMagic(shell, boxes, panel, name).run(command, arguments)
        panel.events.publish("state")

    cell_magic.__doc__, line_magic.__doc__ = grammar.cell_help(), grammar.line_help()
    for name in NAMES:
        shell.register_magic_function(cell_magic, "cell", name)
        shell.register_magic_function(line_magic, "line", name)
    completion.register(shell, boxes, router)
    if not known:
        completion.register_help(shell, boxes, router)
        reminder.load_ipython_extension(shell)
        shell.configurables.append(_configurable_settings()(parent=shell))
        shell.events.register("post_run_cell", _NameGuard(shell))
        shell.events.register("post_run_cell", boxes.explain_name_error)


def _new_parts(shell: Any) -> tuple[Boxes, Router, PanelHost]:
    boxes, router = Boxes(shell, lambda: bool(panel.pages)), Router(shell)
    panel: PanelHost = PanelHost(boxes.own, boxes.context_of, lambda: router.line)
    service.serve(panel)
    return boxes, router, panel


@contextmanager
def _without_host_traceback() -> Iterator[None]:
    """IPython shows what an exception's ``_render_traceback_`` returns in place of its frames."""
    try:
        yield
    except FlagError as error:
        raise UsageError(str(error)) from None
    except (SandboxError, OSError, KeyboardInterrupt) as error:
        if not hasattr(error, "_render_traceback_"):
            from ...control.cells.runner import exception_report

            lines = exception_report(error).lines
            vars(error)["_render_traceback_"] = lambda: lines
        raise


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
