"""What a restart, a save or a load can't keep, and how that is told."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..client.client import Client
from ..errors import SandboxError
from ..notices import Notice
from ..protocol.job_messages import ListTransients, Transients
from ..protocol.worker_messages import ListUnsaved, Saved, Unsaved

MAX_SHOWN = 20
_AFRESH = "modules are imported afresh"


class WouldLose(SandboxError):
    """A restart was not begun. ``losses`` has all that it would lose, with the reasons."""

    def __init__(self, losses: Mapping[str, str]) -> None:
        super().__init__(f"That takes a restart, which would lose: {_explained(losses)}")
        self.losses = losses


def of_restart(client: Client, saved: Saved | None) -> tuple[dict[str, str], dict[str, str]]:
    """Return what a restart is known to lose, and what it may lose, about which nobody is asked.

    ``saved`` is from the variables that are to cross it. What comes and goes has one name for its
    kind, so that an answer still holds a moment later.
    """
    unsaved = Unsaved(running=(), modules=(), assigned=())
    if saved:
        unsaved = client.ask_worker("Can't tell what a restart loses", ListUnsaved(), [Unsaved])
    found = client.request(ListTransients(), Transients)
    kinds = {
        "all files": "" if client.container.keeps_files else "they end with the container",
        "running threads and tasks": listed(unsaved.running),
        "running processes": listed(found.commands, found.command_count),
        "temporary files": listed(found.files, found.file_count),
    }
    # These come first, since a list is cut short.
    known = {kind: names for kind, names in kinds.items() if names}
    known |= saved.skipped if saved else {}
    known |= dict.fromkeys(unsaved.assigned, f"a cell set it, and {_AFRESH}")
    possible = {}
    if unsaved.modules:
        possible[f"any change made inside {listed(unsaved.modules)}"] = _AFRESH
    if not client.policy.read_only:
        possible["any change outside /workspace and home"] = "the container is a new one"
    return known, possible


def lost_variables(
    reasons: Mapping[str, str], lead: str = "These could not be kept"
) -> list[Notice]:
    return [Notice("variable_skipped", f"{lead}: {_explained(reasons)}")] if reasons else []


def listed(names: Sequence[str], total: int = 0, separator: str = ", ") -> str:
    """Return the first of them, and how many more there are."""
    shown = list(names[:MAX_SHOWN])
    more = max(total, len(names)) - len(shown)
    return separator.join([*shown, f"and {more:,} more"] if more else shown)


def _explained(reasons: Mapping[str, str]) -> str:
    return listed([f"{name} ({reason})" for name, reason in reasons.items()], separator="; ")
