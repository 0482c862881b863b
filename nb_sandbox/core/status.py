"""``Status``: a sandbox's state, protections and usage at one moment."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ..client import fields
from ..client.client import Guest
from ..client.masks import MASK, looks_secret
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..engines import Protection
from ..errors import SandboxDeadError
from .lifecycle import Lifecycle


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
    state: Literal["stopped", "starting", "idle", "busy", "dead"]
    policy: SandboxPolicy
    engine: str = ""
    container: str = ""
    protections: Mapping[str, Protection] = field(default_factory=dict)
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
    reason: str = ""
    """Why it is dead."""

    def __repr__(self) -> str:
        policy = self.policy
        where = f" on {self.engine}" if self.engine else ""
        lines = [f"Sandbox {self.name or '(unnamed)'}: {self.state}{where}. {self.reason}".strip()]
        if not self.protections:
            return lines[0]
        network = "any public host" if policy.network is True else ", ".join(policy.network or ())
        rows = {
            "cwd": self.cwd,
            "using": f"{self.memory >> 20:,} MB of memory, {self.processes} processes",
            "timeout": f"{policy.timeout:g} s a call" if policy.timeout else "none",
            "recovery": self.recovery,
            "allowed hosts": network,
            "mounts": ", ".join(map(str, policy.mounts)),
            "ports": ", ".join(f"{port} at {url(host)}" for port, host in self.ports.items()),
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


def url(host_port: int) -> str:
    """Cookies ignore ports, so this is a host name that Jupyter isn't served under."""
    return f"http://sandbox-{host_port}.localhost:{host_port}/"


def status_of(lifecycle: Lifecycle) -> Status:
    guest = lifecycle.running()
    basics = Status(
        name=lifecycle.name, state="stopped", policy=lifecycle.policy, engine=lifecycle.engine_name
    )
    try:
        if guest:
            with guest.trusting_nothing():
                return _ask(guest, basics)
    except SandboxDeadError:
        pass
    if lifecycle.starting:
        return replace(basics, state="starting")
    if guest := lifecycle.guest:
        return replace(basics, state="dead", reason=guest.connection.failure or "")
    return basics


def _ask(guest: Guest, basics: Status) -> Status:
    reply, now = guest.request({"op": "status"}), time.monotonic()
    calls = [call for call in list(guest.calls) if call.command]
    env = {
        fields.line(name, 100): fields.line(guest.masks.apply(fields.typed(text, str)), 300)
        for name, text in list(fields.typed(reply.get("env"), dict).items())[:500]
    }
    return replace(
        basics,
        state="busy" if calls else "idle",
        container=guest.container.id,
        protections=_protections(guest),
        running=tuple(Running(call.command, now - call.started, call.timeout) for call in calls),
        memory=fields.whole(reply.get("memory")),
        cpu_seconds=fields.whole(reply.get("cpu")) / 1000,
        processes=fields.whole(reply.get("processes")),
        cwd=fields.line(reply.get("cwd")),
        env={
            name: MASK if looks_secret(name, text) else text for name, text in sorted(env.items())
        },
        ports=dict(guest.network.ports),
        standby=bool(reply.get("standby")),
        recovery=_recovery(guest, reply),
    )


def _protections(guest: Guest) -> dict[str, Protection]:
    found, limit = dict(guest.container.protections), guest.policy.disk
    if limit and not found["disk"].enforced:
        detail = f"{show_size(limit)}, by a watch that stops the cell: the engine has no quota"
        found["disk"] = Protection(True, detail)
    return found


def _recovery(guest: Guest, reply: fields.Message) -> str:
    if not guest.recover:
        return "off"
    if reply.get("standby"):
        return "a standby holds the variables"
    if reason := fields.line(reply.get("no_standby")):
        return f"no standby: {reason}"
    return "a standby is made after each Python cell"
