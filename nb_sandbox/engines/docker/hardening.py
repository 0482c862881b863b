"""Recognising an engine that won't run a container with a sandbox's protections."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...config.policy import SandboxPolicy

# The runtime has reported success by then, so its words come on the container's stderr.
_EXEC = re.compile(r"\bexec\b.*operation not permitted", re.IGNORECASE)
_SETUP = re.compile(
    r"no.new.priv|seccomp|apparmor|rlimit|apply (caps|bounding set)|capset|cgroup|NanoCPUs"
    r"|rootfs as read-?only",
    re.IGNORECASE,
)


def refused_exec(stderr: str, options: Sequence[str]) -> bool:
    """Whether the first program was refused under the security ``options`` that are our own."""
    chosen = any(option.startswith("seccomp=") for option in options)
    return "no-new-privileges" in options and not chosen and bool(_EXEC.search(stderr))


def exec_advice(engine: str) -> str:
    return (
        f"{engine} won't start a program under no-new-privileges, as happens with Ubuntu's Docker "
        "snap. Install Docker from apt in its place, or use another engine. "
        "security_opt='no-new-privileges=false' gives up that protection."
    )


def refused_setup(cause: str, policy: SandboxPolicy) -> bool:
    """Whether a failure to create or start is about a protection that the user didn't choose."""
    chosen = policy.security_opt or policy.cap_add or "cgroup_parent" in policy.engine_options
    return not chosen and bool(_SETUP.search(cause) or _EXEC.search(cause))
