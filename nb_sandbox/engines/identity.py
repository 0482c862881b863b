"""Which user a sandbox runs as, on an engine that shares user ids with the host."""

from __future__ import annotations

import os
import stat

from ..config.policy import SandboxPolicy

NOBODY = 65532
"""Stands in for a host user who is root. No distribution gives this id to a person."""

ROOT_CAPABILITIES = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "SETGID", "SETUID")
"""What apt and npm need, given to ``user="root"`` when the root is writable."""


def needs_owner(policy: SandboxPolicy) -> bool:
    """Whether a mount works only under the host user's own id: it is writable, or private."""
    for mount in policy.mounts:
        if mount.volume:
            continue
        mode = os.stat(mount.source).st_mode
        public = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(mode) else 0)
        if not mount.read_only or mode & public != public:
            return True
    return False


def capabilities(policy: SandboxPolicy) -> tuple[str, ...]:
    """Every capability that the policy keeps."""
    given = ROOT_CAPABILITIES if policy.user == "root" and not policy.read_only else ()
    return tuple(dict.fromkeys((*given, *policy.cap_add)))
