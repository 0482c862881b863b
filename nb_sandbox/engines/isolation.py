"""What a policy means on every engine: the user, the capabilities and the mounts."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from .base import Protection

NOBODY = 65532
"""Stands in for a host user who is root. No distribution gives this id to a person."""

ROOT_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID")
"""What apt and npm need, given to ``user="root"`` when the root is writable."""
_MB = 1 << 20


def is_public(mode: int) -> bool:
    """Whether any user may read a file or a folder of this mode."""
    needed = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(mode) else 0)
    return mode & needed == needed


def needs_owner(mounts: Iterable[Mount]) -> bool:
    """Whether a mount works only under the host user's own id: it is writable, or private."""
    bound = (mount for mount in mounts if not mount.volume)
    return not all(mount.read_only and is_public(os.stat(mount.source).st_mode) for mount in bound)


def mounted_inside(folder: str) -> dict[str, bool]:
    """The file systems under a folder, and whether each is writable. A read-only bind of the
    folder doesn't cover them."""
    table = Path("/proc/self/mounts")
    found = {}
    for line in table.read_bytes().splitlines() if table.exists() else ():
        _, escaped, _, flags, *_ = line.split(b" ")
        path = os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda m: bytes([int(m[1], 8)]), escaped))
        if path.startswith(f"{folder.rstrip('/')}/"):
            found[path] = flags.startswith(b"rw")
    return found


def capabilities(policy: SandboxPolicy) -> tuple[str, ...]:
    """Every capability that the policy keeps."""
    given = ROOT_CAPABILITIES if policy.user == "root" and not policy.read_only else ()
    return tuple(dict.fromkeys((*given, *policy.cap_add)))


@dataclass(frozen=True)
class Scratch:
    """A tmpfs that every engine gives a sandbox. All are ``nosuid`` and ``nodev``."""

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


def with_old_scratch(memory: Protection) -> Protection:
    """Describe a memory limit that has changed, while the scratch folders have not."""
    detail = f"{memory.detail}; /tmp and /dev/shm keep their sizes until a restart"
    return replace(memory, detail=detail)


def is_gvisor(runtime: str | None) -> bool:
    """Whether this is the name of gVisor's OCI runtime, or the usual one of its RuntimeClass."""
    return any(name in (runtime or "") for name in ("runsc", "gvisor"))
