"""Shift-Tab in a sandbox's cell, which is answered by that sandbox and never by the notebook."""

from __future__ import annotations

import builtins
import contextlib
import functools
from typing import Any

from ...config.flags import FlagError
from ...errors import SandboxError
from .boxes import Boxes
from .completion import sandbox_cell
from .routing import Router


def register(shell: Any, boxes: Boxes, router: Router) -> None:
    """IPython is told only the name at the cursor, so the kernel's own method is wrapped."""
    kernel = getattr(shell, "kernel", None)
    if kernel is None:
        return
    original = kernel.do_inspect

    @functools.wraps(original)
    def do_inspect(
        code: str, cursor_pos: int, detail_level: int = 0, *args: Any, **more: Any
    ) -> Any:
        text = ""
        with contextlib.suppress(FlagError, SandboxError, OSError):
            cell = sandbox_cell(code, cursor_pos, router)
            if cell is None:
                return original(code, cursor_pos, detail_level, *args, **more)
            header, body, cursor = cell
            if header.language == "python":
                text = _help(shell, boxes.find(header.name), body, cursor, detail_level)
        data = {"text/plain": text} if text else {}
        return {"status": "ok", "found": bool(text), "data": data, "metadata": {}}

    kernel.do_inspect = do_inspect


def _help(shell: Any, box: Any, code: str, cursor: int, detail: int) -> str:
    from IPython.utils.tokenutil import token_at_cursor

    from ...control.cells.completion import can_be_asked

    if can_be_asked(box):
        return str(box.internal.inspect(code, cursor, detail))
    name = token_at_cursor(code, cursor)
    is_built_in = hasattr(builtins, name) and name not in shell.user_ns
    return str(shell.object_inspect_text(name, detail)) if is_built_in else ""
