"""Undo: back to before a cell, and the words for what it did or why it can't."""

from __future__ import annotations

from dataclasses import dataclass

from ..client import explanations, shortage
from ..client.client import Client
from ..errors import SandboxError
from ..notices import ChangeSetting, Notice
from ..protocol.messages import UndoReport
from ..runtime.history import History
from ..runtime.lifecycle import NotRunning, Runtime

_LIMITS = {
    "start": "no earlier cell has run since the sandbox started",
    "load": "undo doesn't reach back past a load",
    "depth": "earlier states are not kept",
    "memory": "earlier states were given up to leave their memory to the cells",
    "processes": "earlier states were given up to stay within the process limit",
    "data": "the data in memory took more than a quarter of the memory limit, so no copy was kept",
    "ended": "the copy of the variables was ended, to free its memory or by a signal",
    "failed": "the copy of the variables could not be made or used",
}


@dataclass(frozen=True, repr=False)
class Undone:
    """What ``undo`` did. Printed, it is a short report."""

    cells: tuple[str, ...]
    """The first line of each cell, the latest first."""
    lost: tuple[str, ...] = ()
    """The variables that could not be brought back."""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        if len(self.cells) == 1:
            lines = [f"Undid the cell: {self.cells[0]}"]
        else:
            lines = [f"Undid {len(self.cells)} cells:", *(f"  {cell}" for cell in self.cells)]
        said = "Variables, env and cwd are as they were before; files stay as they are."
        return "\n".join([*lines, said, *self.notes])


def undo(runtime: Runtime, count: int) -> Undone:
    if isinstance(count, bool) or not isinstance(count, int) or count < 1:
        raise ValueError(f"undo takes a number of cells, 1 or more, not {count!r:.40}.")
    wording = runtime.front_end.wording
    if not runtime.recovers:
        text = "Can't undo, because recovery is off. Nothing was changed."
        advice = "Turn it on for later cells with {}."
        raise SandboxError(
            Notice("no_undo", text, ChangeSetting("recover", True), advice).worded(wording)
        )
    try:
        with runtime.worker(start=False, refresh=False) as client:
            return _undo_on(client, count, runtime.history)
    except NotRunning:
        raise SandboxError("There is no cell to undo: the sandbox is not running.") from None


def _undo_on(client: Client, count: int, history: History) -> Undone:
    report = client.undo(min(count, 1 << 30))
    if not report.cells:
        raise SandboxError(_refusal(client, count, report).worded(client.wording))
    history.mark_undone(report.cells)
    notes = explanations.recovery_notes(report)
    if report.jobs:
        notes.append("Background jobs that were started since are still running.")
    cells = tuple(client.cells.first_line(number) for number in report.cells)
    return Undone(cells, tuple(report.lost), tuple(notes))


def reach(depth: int, limit: str) -> str:
    """How far back undo goes, for the status."""
    if not depth:
        return f"nothing to undo: {_LIMITS[limit]}"
    return f"{_cells(depth)} back"


def _refusal(client: Client, count: int, report: UndoReport) -> Notice:
    policy, why = client.policy, _LIMITS[report.limit]
    text = f"Can't undo {'the last cell' if count == 1 else _cells(count)}: {why}."
    if report.depth:
        text += f" Undo goes {_cells(report.depth)} back."
    text += " Nothing was changed."
    fix = shortage.more_memory(policy, client.machine_memory)
    if report.limit in ("memory", "data", "ended") and fix:
        return Notice("no_undo", text, fix, "For later cells, allow more with {}.")
    if report.limit == "processes":
        fix = ChangeSetting("pids", str(policy.pids * 2))
        return Notice("no_undo", text, fix, "For later cells, allow more with {}.")
    return Notice("no_undo", f"{text} To go back further, save a checkpoint and load it.")


def _cells(count: int) -> str:
    return "1 cell" if count == 1 else f"{count} cells"
