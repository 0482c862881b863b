"""The tmpfs mounts that every engine gives a sandbox. All are ``nosuid`` and ``nodev``."""

from __future__ import annotations

from dataclasses import dataclass

from ..config.policy import SandboxPolicy

_MB = 1 << 20


@dataclass(frozen=True)
class Scratch:
    path: str
    size: int
    executable: bool


def scratch_mounts(policy: SandboxPolicy) -> list[Scratch]:
    """Their pages count as memory, so together they must leave room to run ``rm``."""
    memory = policy.memory or 8192 * _MB
    mounts = [
        Scratch("/tmp", memory // 2, executable=True),
        Scratch("/dev/shm", memory // 8, executable=False),
        Scratch("/var/tmp", min(memory // 16, 128 * _MB), executable=False),
        Scratch("/run", min(memory // 16, 16 * _MB), executable=False),
    ]
    taken = {mount.target for mount in policy.mounts}
    return [mount for mount in mounts if mount.path not in taken]
