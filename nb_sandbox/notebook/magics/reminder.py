"""``%sandbox on`` ends with its kernel. This keeps the next from running a cell outside unawares.

While it is on, a marker for the notebook lists the cells that ran on the host, which Run All may
run there again. IPython's config file loads this extension only in a kernel that has a marker.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from IPython.core.error import InputRejected

from ...config.mounts import notebook_path
from ...config.policy import user_state_dir
from ...system import atomic

_SWITCH = re.compile(r"^\s*%(?:nb_)?sandbox[ \t]+(on|off)\b", re.MULTILINE)
_HEADER = re.compile(r"\s*%%(?:nb_)?sandbox\b")
_HARMLESS = re.compile(r"\s*(?:#|%(?:nb_)?sandbox\b|%(?:re)?load_ext\s+nb_sandbox\s*$|$)")
_WAS_ON = "%sandbox on was in force in this notebook, and ended when its kernel did."


def load_ipython_extension(shell: Any) -> None:
    marker = _marker()
    if marker and os.path.isfile(marker) and "_nb_sandbox_reminder" not in vars(shell):
        reminder = vars(shell)["_nb_sandbox_reminder"] = _Reminder(marker)
        shell.events.register("pre_run_cell", reminder.before_cell)
        shell.events.register("post_run_cell", reminder.after_cell)
        shell.ast_transformers.append(reminder)


def remember_on(shell: Any, line: str, host_cells: Iterable[str]) -> None:
    """``line`` is the one that turned it on."""
    _disarm(shell)
    if not (marker := _marker()):
        return
    record = {"format": 1, "line": line, "host_cells": sorted(set(map(_digest, host_cells)))}
    try:
        marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        atomic.write(marker, json.dumps(record).encode(), mode=0o600)
    except OSError as error:
        print(
            f"Can't write to {marker.parent}: {error.strerror}. After a kernel restart, cells "
            "will run outside the sandbox with no warning.",
            file=sys.stderr,
        )


def forget_on(shell: Any) -> None:
    _disarm(shell)
    if marker := _marker():
        with contextlib.suppress(OSError):
            marker.unlink()


def _disarm(shell: Any) -> None:
    if reminder := vars(shell).get("_nb_sandbox_reminder"):
        reminder.is_armed = False


def _marker() -> Path | None:
    """The config file finds the same path, and does so before any config of the user's is read."""
    notebook = notebook_path()
    # nbclassic names only the folder, which other notebooks share.
    if notebook is None or os.path.isdir(notebook):
        return None
    name = hashlib.sha256(os.fsencode(notebook)).hexdigest()
    return user_state_dir() / "left-on" / name


def _digest(source: str) -> str:
    return hashlib.sha256(source.strip().encode(errors="replace")).hexdigest()


class SandboxIsOff(InputRejected):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class _Reminder:
    """An event can't stop a cell, so it judges the cell there and refuses as an AST transformer."""

    def __init__(self, marker: Path) -> None:
        self.is_armed = True
        self._marker, self._refusing = marker, False
        self._line, self._host_cells, self._since = "%sandbox on", set[str](), float("inf")
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            record = json.loads(marker.read_bytes())
            self._line, self._host_cells = str(record["line"]), set(record["host_cells"])
            self._since = marker.stat().st_mtime

    def before_cell(self, info: Any) -> None:
        source = info.raw_cell
        # A front end's own requests, and what a magic runs, are kept out of the history.
        if not (self.is_armed and info.store_history) or self._is_meant_for_host(source):
            return
        saved = _saved_host_cells()
        if saved is None and self._was_saved_since():
            # The line was taken out, or this is a new notebook with an old one's name.
            self._end()
            print(f"{_WAS_ON} This cell runs outside the sandbox.", file=sys.stderr)
        elif not {_digest(source), getattr(info, "cell_id", None)} & (saved or set()):
            self._refusing = True

    def after_cell(self, result: object = None) -> None:
        self._refusing = False

    def visit(self, node: Any) -> Any:
        if not self._refusing:
            return node
        self._refusing = False
        self._end()
        raise SandboxIsOff(
            f"This cell was not run. {_WAS_ON}\n"
            "To run it outside the sandbox, run it again. To go on in the sandbox, first run:\n"
            f"{self._line}"
        )

    def _is_meant_for_host(self, source: str) -> bool:
        is_ours = _HEADER.match(source) or all(map(_HARMLESS.match, source.splitlines()))
        return bool(is_ours) or _digest(source) in self._host_cells

    def _was_saved_since(self) -> bool:
        with contextlib.suppress(OSError):
            return os.stat(notebook_path() or "").st_mtime > self._since
        return False

    def _end(self) -> None:
        self.is_armed = False
        with contextlib.suppress(OSError):
            self._marker.unlink()


def _saved_host_cells() -> set[str] | None:
    """Return the ids and digests of the saved cells that Run All runs on the host.

    None means that the notebook can't be read, or has no ``%sandbox on``.
    """
    found, is_on, has_on = set(), False, False
    try:
        for cell in json.loads(Path(notebook_path() or "").read_bytes())["cells"]:
            if cell["cell_type"] != "code":
                continue
            source = "".join(cell["source"])
            if not is_on:
                found |= {_digest(source), str(cell.get("id", ""))} - {""}
            for switch in _SWITCH.findall(source):
                # While it is on, only a cell that holds nothing else reaches the host.
                if not is_on or len(source.strip().splitlines()) == 1:
                    is_on, has_on = switch == "on", has_on or switch == "on"
    except (OSError, ValueError, LookupError, TypeError):
        return None
    return found if has_on else None
