"""Changes the settings of a running sandbox, and keeps its variables if that takes a restart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from ..config.policy import SETTINGS, SandboxPolicy
from ..runtime.lifecycle import Lifecycle, RestartUnder


@dataclass(frozen=True)
class Reconfigured:
    changed: tuple[str, ...]
    restarted: bool
    lost: Mapping[str, str]
    """The variables that could not be carried across the restart, with the reasons."""


def reconfigure(life: Lifecycle, policy: SandboxPolicy) -> Reconfigured:
    """If the new settings are refused or fail, or the variables can't be saved, the old hold."""
    before, lost = life.policy, dict[str, str]()

    def carry(restart_under: RestartUnder) -> None:
        from ..checkpoints.saving import carry_variables

        restart, go_back = partial(restart_under, policy), partial(restart_under, before)
        lost.update(carry_variables(life, restart, go_back))

    restarted = life.configure(policy, carry)
    changed = tuple(name for name in SETTINGS if getattr(policy, name) != getattr(before, name))
    return Reconfigured(changed, restarted, lost)
