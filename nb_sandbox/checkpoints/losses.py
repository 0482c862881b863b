"""What a restart, a save or a load can't keep, and how that is told."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..errors import SandboxError
from ..notices import Notice

MAX_SHOWN = 20


class WouldLose(SandboxError):
    """A restart was not begun. ``losses`` has all that it would lose, with the reasons."""

    def __init__(self, losses: Mapping[str, str]) -> None:
        super().__init__(f"That takes a restart, which would lose: {_explained(losses)}")
        self.losses = losses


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
