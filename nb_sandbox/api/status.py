"""``Status``: a sandbox's state, protections and usage at one moment."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..client.client import Client
from ..config.destinations import describe, hosts_of
from ..config.environment import looks_secret
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..engines import Protection
from ..errors import SandboxDeadError
from ..protocol.messages import GetUsage, Usage
from ..protocol.text import MASK
from ..runtime.lifecycle import Runtime, ShownState
from .undo import reach

OWNER_DIED = "The program that ran it ended without stopping it. Its files and changes are kept."

_SWITCH = {True: "on", False: "off", "auto": "auto"}


@dataclass(frozen=True)
class Running:
    """A call that has not ended. A ``timeout`` of 0 is none."""

    command: str
    elapsed: float
    timeout: float


@dataclass(frozen=True, repr=False, kw_only=True)
class Status:
    """Usage, cwd and env are the sandbox's own word. Printed, it is a short report."""

    name: str | None
    state: ShownState
    policy: SandboxPolicy
    engine: str = ""
    container: str = ""
    protections: Mapping[str, Protection] = field(default_factory=dict)
    environment: str = ""
    """Its Python and its packages in words, if a setting has chosen them."""
    running: tuple[Running, ...] = ()
    memory: int = 0
    """Bytes in use that can't be reclaimed."""
    cpu_seconds: float = 0.0
    processes: int = 0
    cwd: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    """Cut short, and with secret-looking values masked."""
    ports: Mapping[int, int] = field(default_factory=dict)
    standby: bool = False
    recovery: str = ""
    """Whether variables would survive a crash, and why not."""
    undo_depth: int = 0
    """How many cells can be undone."""
    undo: str = ""
    """The same in words, with the reason if it is none."""
    reason: str = ""
    """Why it is dead."""

    def __repr__(self) -> str:
        policy = self.policy
        where = f" on {self.engine}" if self.engine else ""
        lines = [f"Sandbox {self.name or '(unnamed)'}: {self.state}{where}. {self.reason}".strip()]
        if not self.protections:
            return lines[0]
        rows = {
            "cwd": self.cwd,
            "using": f"{self.memory >> 20:,} MB of memory, {self.processes} processes",
            "timeout": f"{policy.timeout:g} s a call" if policy.timeout else "none",
            "recovery": self.recovery,
            "undo": self.undo,
            "project": policy.project,
            "environment": self.environment,
            "models": ", ".join(policy.models),
            "kernel packages": _SWITCH[policy.kernel_packages],
            "allowed hosts": allowed_hosts(policy) or "none",
            "secrets": describe(policy.secrets),
            "mounts": ", ".join(map(str, policy.mounts)),
            "ports": ", ".join(f"{port} at {port_url(host)}" for port, host in self.ports.items()),
        }
        lines += [f"  {name:<19}{text}" for name, text in rows.items() if text]
        lines.append("Protections")
        for name, each in self.protections.items():
            detail = "" if each.detail in ("on", "off") else each.detail
            text = f"{'on ' if each.enforced else 'off'}  {detail}".rstrip()
            lines.append(
                f"  {name.replace('_', ' '):<19}{text}{f'. {each.fix}' if each.fix else ''}"
            )
        return "\n".join(lines)


def allowed_hosts(policy: SandboxPolicy) -> str:
    if policy.network is True:
        return "any public host"
    return ", ".join(dict.fromkeys([*(policy.network or ()), *hosts_of(policy.secrets)]))


def port_url(host_port: int) -> str:
    """Cookies ignore ports, so this is a host name that Jupyter isn't served under."""
    return f"http://sandbox-{host_port}.localhost:{host_port}/"


def status_of(runtime: Runtime, environment: str) -> Status:
    basics = Status(
        name=runtime.present_name,
        state="stopped",
        policy=runtime.policy,
        engine=runtime.engine_name,
        environment=environment,
    )
    if client := runtime.running():
        with contextlib.suppress(SandboxDeadError):
            return _with_usage(basics, client, client.request(GetUsage(), Usage))
    if owner := runtime.other_owner():
        reason = f"Another program (process {owner}) runs it. See Sandbox.attach."
        return replace(basics, reason=reason)
    if runtime.front_end.is_visitor and not runtime.is_held and runtime.store.owner_has_died():
        return replace(basics, state="dead", reason=OWNER_DIED)
    return replace(basics, state=runtime.state, reason=runtime.why_dead)


def _with_usage(basics: Status, client: Client, usage: Usage) -> Status:
    calls, now = [call for call in client.calls() if call.command], time.monotonic()
    env = sorted(usage.env.items())
    return replace(
        basics,
        state="busy" if calls else "idle",
        container=client.container.id,
        protections=_protections(client),
        running=tuple(Running(call.command, now - call.started, call.timeout) for call in calls),
        memory=usage.memory,
        cpu_seconds=usage.cpu_milliseconds / 1000,
        processes=usage.processes,
        cwd=usage.cwd,
        env={name: MASK if looks_secret(name, text) else text for name, text in env},
        ports=dict(client.network.ports),
        standby=usage.has_standby,
        recovery=_recovery(client, usage),
        undo_depth=usage.undo_depth,
        undo=reach(usage.undo_depth, usage.undo_limit) if client.recovers else "",
    )


def _protections(client: Client) -> dict[str, Protection]:
    found, limit = dict(client.container.protections), client.policy.disk
    if limit and not (found["disk"].enforced or found["disk"].fix):
        detail = f"{show_size(limit)}, by a watch that stops the cell: the engine has no quota"
        found["disk"] = Protection(True, detail)
    return found


def _recovery(client: Client, usage: Usage) -> str:
    if not client.recovers:
        return "off"
    if usage.has_standby and usage.why_rescue:
        return f"a standby holds the variables that can be pickled: {usage.why_rescue}"
    if usage.has_standby:
        return "a standby holds the variables"
    if usage.why_no_standby:
        return f"no standby: {usage.why_no_standby}"
    return "a standby is made after each Python cell"
