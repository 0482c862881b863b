"""A change of one sandbox's settings: in place, or by a restart that carries the variables."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ..checkpoints.checkpoints import Checkpoints
from ..client.client import Client
from ..config.hosts import entries_of
from ..config.policy import SETTINGS, SandboxPolicy
from ..errors import PolicyError
from ..project.project import Project
from ..runtime.lifecycle import Runtime

Change = Callable[[SandboxPolicy], SandboxPolicy]

LIVE_SETTINGS = (
    "network",
    "ports",
    "timeout",
    "max_output",
    "max_value",
    "allow_commands",
    "project",
    "kernel_packages",
    "ask",
    "secrets",
    "key_files",
)
"""The settings that change with no restart."""

GRACE = 2.0
"""Seconds that shell and file calls get to end, before a change of settings restarts it all."""


@dataclass(frozen=True)
class Reconfigured:
    changed: tuple[str, ...]
    restarted: bool = False
    lost: Mapping[str, str] = field(default_factory=dict)
    """The variables that could not be carried across the restart, with the reasons."""


class Reconfigurer:
    """Any thread may call ``configure``. The runtime's gate has them take turns."""

    def __init__(
        self,
        runtime: Runtime,
        project: Project,
        checkpoints: Checkpoints,
        enter_project: Callable[[Client, SandboxPolicy], None],
    ) -> None:
        self._runtime, self._project, self._checkpoints = runtime, project, checkpoints
        self._enter_project = enter_project

    def configure(self, change: Change, may_lose: Collection[str] | None) -> Reconfigured:
        """Go to the settings that ``change`` makes of the present ones, and keep the variables.

        If those are refused or fail, or the variables can't be saved, the old settings hold.
        """
        runtime = self._runtime
        with runtime.gate.shut():
            policy = change(runtime.policy)
            if not self._takes_restart(policy):
                return self._follow(policy)
        runtime.gate.refuse_reentry()
        runtime.check(policy)
        runtime.build(policy)
        with runtime.gate.worker(), runtime.gate.shut():
            # Another thread may have changed the settings meanwhile, or stopped the sandbox.
            policy = change(runtime.policy)
            return (
                self._restart(policy, may_lose)
                if self._takes_restart(policy)
                else self._follow(policy)
            )

    def _changed(self, policy: SandboxPolicy) -> tuple[str, ...]:
        now = self._runtime.policy
        return tuple(name for name in SETTINGS if getattr(policy, name) != getattr(now, name))

    def _takes_restart(self, policy: SandboxPolicy) -> bool:
        runtime, changed = self._runtime, self._changed(policy)
        if runtime.is_held and "state_dir" in changed:
            raise PolicyError("state_dir can't change while the sandbox is in use. Stop it.")
        # Setting a stale mount again is how to renew it.
        restart = bool(set(changed) - set(LIVE_SETTINGS)) if changed else runtime.has_stale_mounts
        if "project" in changed:
            # Only a new container can mount the files that are too large to copy, or be rid of
            # those that were mounted.
            restart |= bool(self._project.check(policy, runtime.engine)) or self._project.has_mounts
        return restart and runtime.running() is not None

    def _follow(self, policy: SandboxPolicy) -> Reconfigured:
        runtime, before, changed = self._runtime, self._runtime.policy, self._changed(policy)
        if changed:
            try:
                runtime.follow(policy)
                if "project" in changed and (client := runtime.running()):
                    self._enter_project(client, before)
            except BaseException:
                runtime.follow(_without_withdrawn(before, policy))
                raise
            runtime.events.publish("policy")
        return Reconfigured(changed)

    def _restart(self, policy: SandboxPolicy, may_lose: Collection[str] | None) -> Reconfigured:
        runtime, changed = self._runtime, self._changed(policy)
        runtime.gate.drain(GRACE)
        lost = self._checkpoints.restart_with_variables(policy, may_lose)
        runtime.events.publish("policy")
        return Reconfigured(changed, True, lost)


def _without_withdrawn(before: SandboxPolicy, asked: SandboxPolicy) -> SandboxPolicy:
    """A sandbox must not keep a host or a secret by making the change that withdraws it fail."""
    if set(entries_of(asked.network)) < set(entries_of(before.network)):
        before = before.replace(network=asked.network)
    if set(asked.secrets) < set(before.secrets):
        before = before.replace(secrets=asked.secrets)
    return before
