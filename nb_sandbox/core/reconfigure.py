"""Changes the settings of a running sandbox, and keeps its variables if that takes a restart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..config.policy import SETTINGS, SandboxPolicy
from .lifecycle import Lifecycle


@dataclass(frozen=True)
class Reconfigured:
    changed: tuple[str, ...]
    restarted: bool
    lost: Mapping[str, str]
    """The variables that could not be carried across the restart, with the reasons."""


def reconfigure(life: Lifecycle, policy: SandboxPolicy) -> Reconfigured:
    """If the new settings are refused, or the variables can't be saved, nothing changes."""
    from .checkpoints import carry_variables

    before, lost = life.policy, dict[str, str]()
    restarted = life.configure(policy, lambda restart: lost.update(carry_variables(life, restart)))
    changed = tuple(name for name in SETTINGS if getattr(policy, name) != getattr(before, name))
    return Reconfigured(changed, restarted, lost)
