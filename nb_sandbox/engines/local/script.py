"""The text that PID 1 runs: the prelude in a namespace of its own, then the program."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from importlib import resources

from ...config.policy import SandboxPolicy
from ..base import Protection


def compose(program: str, **calls: Mapping[str, object]) -> str:
    """``calls`` names functions of ``prelude.py``, in order, with their arguments."""
    prelude = _prelude() + "".join(f"{name}(**{given!a})\n" for name, given in calls.items())
    return f"exec({prelude!a}, {{}})\nexec({program!a})"


def protections(policy: SandboxPolicy, report: bytes) -> dict[str, Protection]:
    """What holds once the prelude has made this report."""
    kept = ", ".join(policy.cap_add)
    closed = policy.engine_network != "host"
    caveat = "" if report.endswith(b"noexec\n") else "; the host forbids noexec mounts"
    return {
        "capabilities": Protection(not kept, f"keeps {kept}" if kept else "all dropped"),
        "no_new_privileges": Protection(True, "on"),
        "seccomp": Protection(True, "an allow-list of system calls"),
        "network": Protection(closed, "loopback only" if closed else "the host's, unfiltered"),
        "read_only": Protection(True, f"read-only root{caveat}"),
        "disk": Protection(False, "watched" if policy.disk else "no limit"),
    }


@functools.cache
def _prelude() -> str:
    return (resources.files(__package__) / "prelude.py").read_text(encoding="utf-8")
