"""Recognising gVisor, which runs a container on a kernel of its own."""

from __future__ import annotations

from ..config.policy import SandboxPolicy
from .base import Container


def is_gvisor(runtime: str | None) -> bool:
    """Whether this is the name of gVisor's OCI runtime, or the usual one of its RuntimeClass."""
    return any(name in (runtime or "") for name in ("runsc", "gvisor"))


def has_own_kernel(container: Container, policy: SandboxPolicy) -> bool:
    """An outside engine may pass ``runtime`` on without setting ``own_kernel``."""
    return container.own_kernel or is_gvisor(policy.runtime)
