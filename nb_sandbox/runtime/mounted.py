"""``Mounted``: notices that a mount's path has come to mean another file than the one mounted."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..client.client import Client
from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..notices import ChangeSetting, Notice
from ..protocol.messages import GetUsage, RunShell, Usage


class Mounted:
    """What one container was given. Many editors save by renaming a new file over the old."""

    def __init__(self, mounts: Sequence[Mount] = ()) -> None:
        self._given = {each.source: _identity(each.source) for each in mounts if not each.volume}
        self._seen = dict(self._given)

    def is_stale(self) -> bool:
        return any(_identity(path) not in (None, given) for path, given in self._given.items())

    def newly_replaced(self) -> list[str]:
        """Return the paths that were replaced since the last look."""
        before, self._seen = self._seen, {path: _identity(path) for path in self._given}
        return [
            path
            for path, now in self._seen.items()
            if now and now not in (before[path], self._given[path])
        ]


def restart_costs_nothing(client: Client) -> bool:
    if client.backlog.has_variables or client.calls():
        return False
    # After any shell call, the supervisor and its spare shell are all that runs of ours.
    client.backlog.put_back(client.run_process(RunShell(code=":"), "", timeout=60))
    return client.request(GetUsage(), Usage).processes <= 2


def renewed(paths: Sequence[str]) -> Notice:
    text = f"Replaced on the host: {', '.join(paths)}. The sandbox was restarted to show that."
    return Notice("mount_renewed", f"{text} /tmp is empty again.")


def stale(paths: Sequence[str], policy: SandboxPolicy) -> Notice:
    text = f"Replaced on the host, while the sandbox still has the old one: {', '.join(paths)}."
    same = ChangeSetting("mounts", tuple(map(str, policy.mounts)))
    return Notice("mount_stale", text, same, "To see the new one and keep the variables, use {}")


def _identity(path: str) -> tuple[int, int] | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return info.st_dev, info.st_ino
