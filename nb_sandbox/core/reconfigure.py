"""Changes the settings of a running sandbox, and keeps its variables if that takes a restart."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..client.client import Client
from ..config.policy import SETTINGS, SandboxPolicy
from ..errors import SandboxError
from ..notices import Notice
from .lifecycle import Lifecycle, RestartUnder


@dataclass(frozen=True)
class Reconfigured:
    changed: tuple[str, ...]
    restarted: bool
    lost: Mapping[str, str]
    """The variables that could not be carried across the restart, with the reasons."""


class _Carried(Exception):
    """The variables are in place under the new settings, so the way back isn't needed."""


def reconfigure(life: Lifecycle, policy: SandboxPolicy) -> Reconfigured:
    """If the new settings are refused or fail, or the variables can't be saved, the old hold."""
    before, lost = life.policy, dict[str, str]()
    restarted = life.configure(policy, lambda under: lost.update(_carry(life, policy, under)))
    changed = tuple(name for name in SETTINGS if getattr(policy, name) != getattr(before, name))
    return Reconfigured(changed, restarted, lost)


def _carry(life: Lifecycle, policy: SandboxPolicy, under: RestartUnder) -> Mapping[str, str]:
    """The outer carrying holds a copy of the variables, in case the inner one fails."""
    from .checkpoints import carry_variables

    before, first = life.policy, life.running()
    lost: dict[str, str] = {}
    failures: list[BaseException] = []

    def try_or_go_back() -> Client:
        try:
            lost.update(carry_variables(life, lambda: under(policy)))
        except (SandboxError, OSError, KeyboardInterrupt) as error:
            if life.running() is first:
                raise
            failures.append(error)
            return under(before)
        raise _Carried

    try:
        lost = dict(carry_variables(life, try_or_go_back))
    except _Carried:
        return lost
    (failure,) = failures
    if lost:
        names = "; ".join(f"{name} ({reason})" for name, reason in list(lost.items())[:20])
        life.warn(Notice("variable_skipped", f"These variables could not be kept: {names}"))
    text = "The sandbox is back under its old settings, with its variables."
    if isinstance(failure, SandboxError):
        failure.args = (f"{failure}\n{text}",)
    raise failure
