"""The system-call filters, which ``scripts/make_seccomp.py`` makes ahead of time."""

from __future__ import annotations

import functools
import os
import sys
from importlib import resources

from ...errors import EngineError


@functools.cache
def filters() -> tuple[bytes, ...]:
    """The BPF programs for this machine, all of which must be loaded."""
    machine = os.uname().machine if sys.maxsize > 1 << 32 else "a 32-bit Python"
    folder = resources.files(__package__)
    files = [folder / f"{machine}-{kind}.bpf" for kind in ("calls", "arguments")]
    if not all(file.is_file() for file in files):
        raise EngineError(
            f"This engine has seccomp filters for x86_64 and aarch64, not for {machine}. "
            "Use Docker or Podman."
        )
    return tuple(file.read_bytes() for file in files)
