"""A change of one sandbox's settings: in place, or by a restart that carries the variables."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ..checkpoints.checkpoints import Checkpoints
from ..client.client import Client
from ..config.hosts import entries_of
from ..config.policy import SETTINGS, SandboxPolicy
from ..engines.base import LIMITS
from ..errors import EngineError, PolicyError
from ..packages.provider import Packages
from ..project.project import Project
from ..runtime import starting
from ..runtime.lifecycle import Runtime
from ..runtime.resizing import LimitTooLow, check_restart, gaps, what_did_not_follow
from ..system.cancellation import Scope

Change = Callable[[SandboxPolicy], SandboxPolicy]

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
        packages: Packages,
        checkpoints: Checkpoints,
        enter_project: Callable[[Client, SandboxPolicy], None],
    ) -> None:
        self._runtime, self._project, self._checkpoints = runtime, project, checkpoints
        self._packages, self._enter_project = packages, enter_project

    def configure(self, change: Change, may_lose: Collection[str] | None) -> Reconfigured:
        """Go to the settings that ``change`` makes of the present ones, and keep the variables.

        If those are refused or fail, or the variables can't be saved, the old settings hold.
        A restart raises ``WouldLose`` for whatever it would lose that ``may_lose`` does not name.
        """
        runtime = self._runtime
        with runtime.gate.shut():
            policy, tried_on = change(runtime.policy), (runtime.policy, runtime.running())
            if done := self._follow(policy):
                return done
        runtime.gate.refuse_reentry()
        starting.check(policy)
        runtime.build(policy)
        with runtime.gate.worker(), runtime.gate.shut():
            # Another thread may have changed the settings meanwhile, or stopped the sandbox.
            policy = change(runtime.policy)
            if tried_on != (runtime.policy, runtime.running()) and (done := self._follow(policy)):
                return done
            return self._restart(policy, may_lose)

    def _changed(self, policy: SandboxPolicy) -> tuple[str, ...]:
        now = self._runtime.policy
        return tuple(name for name in SETTINGS if getattr(policy, name) != getattr(now, name))

    def _takes_restart(self, policy: SandboxPolicy) -> bool:
        runtime, changed = self._runtime, self._changed(policy)
        if runtime.is_held and "state_dir" in changed:
            raise PolicyError("state_dir can't change while the sandbox is in use. Stop it.")
        fixed = {name for name in changed if not SETTINGS[name].live}
        if policy.engine in ("auto", runtime.engine_name):
            fixed.discard("engine")
        # Setting a stale mount or changed requirements again is how to renew them.
        restart = bool(fixed) if changed else runtime.has_stale_mounts or self._packages.is_stale()
        if "project" in changed:
            # Only a new container can mount the files that are too large to copy, or be rid of
            # those that were mounted.
            restart |= bool(self._project.check(policy, runtime.engine)) or self._project.has_mounts
        elif "key_files" in changed:
            self._project.check(policy, runtime.engine)
        return restart and runtime.running() is not None

    def _follow(self, policy: SandboxPolicy) -> Reconfigured | None:
        """Returns nothing, and changes nothing, if it takes a restart."""
        runtime, before, changed = self._runtime, self._runtime.policy, self._changed(policy)
        if self._takes_restart(policy):
            return None
        if changed:
            told = gaps(runtime.running())
            try:
                if not runtime.follow(policy):
                    return None
                if "project" in changed and (client := runtime.running()):
                    self._enter_project(client, before)
            except BaseException:
                # In a scope of its own, because the caller's may have been cancelled.
                Scope().run(lambda: self._go_back(_without_withdrawn(before, policy)))
                raise
            runtime.events.publish("policy")
            if client := runtime.running():
                runtime.warn(*what_did_not_follow(client, before, told))
        return Reconfigured(changed)

    def _go_back(self, before: SandboxPolicy) -> None:
        """A limit that was raised stays so if it can't fall again, as when it has been used."""
        runtime = self._runtime
        with contextlib.suppress(LimitTooLow, EngineError):
            if runtime.follow(before):
                return
        runtime.follow(before.replace(**{name: getattr(runtime.policy, name) for name in LIMITS}))

    def _restart(self, policy: SandboxPolicy, may_lose: Collection[str] | None) -> Reconfigured:
        runtime, changed = self._runtime, self._changed(policy)
        runtime.gate.drain(GRACE)
        if client := runtime.running():
            check_restart(client, policy)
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
