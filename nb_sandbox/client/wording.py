"""Advice in the form that its reader types: a magic in a notebook, an argument in Python."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass

from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..linux import signal_name


@dataclass(frozen=True)
class Wording:
    policy: SandboxPolicy
    notebook: bool

    def setting(self, name: str, value: str | list[str]) -> str:
        if not self.notebook:
            return f"{name}={value!r}"
        text = value if isinstance(value, str) else ",".join(value)
        return f"%sandbox start --{name.replace('_', '-')} {shlex.quote(text)}"

    def timeout(self, seconds: float, kept: str) -> str:
        longer = f"{max(60, round(seconds * 4)):d}"
        how = f"%%sandbox -t {longer}" if self.notebook else f"timeout={longer}"
        return _joined(
            f"Stopped after {seconds:g} s (the limit).", kept, f"Allow longer with {how}."
        )

    def memory(self, kept: str = "") -> str:
        limit = self.policy.memory
        if not limit:
            return _joined("Ran out of memory.", kept)
        how = self.setting("memory", show_size(limit * 2))
        return _joined(
            f"Ran out of memory (the limit is {show_size(limit)}).", kept, f"Allow more with {how}."
        )

    def disk(self, kept: str = "") -> str:
        limit = self.policy.disk
        return _joined(
            f"The sandbox's files have passed the disk limit of {show_size(limit)}.",
            kept,
            f"Delete some, or allow more with {self.setting('disk', show_size(limit * 2))}.",
        )

    def no_space(self) -> str:
        return (
            "A disk in the sandbox is full. /tmp holds half of the memory limit, and /workspace "
            "and home share the disk limit. Delete files, or allow more with "
            f"{self.setting('memory', show_size(self.policy.memory * 2))} or the disk setting."
        )

    def no_process(self) -> str:
        return (
            f"The sandbox may be at its limit of {self.policy.pids} processes and threads. "
            f"Allow more with {self.setting('pids', str(self.policy.pids * 2))}."
        )

    @staticmethod
    def crash(status: int, kept: str) -> str:
        if status < 0:
            how = f"was killed by {signal_name(-status)}"
        else:
            how = f"exited with status {status}"
        return _joined(f"The sandbox's Python {how}.", kept)


_KERNEL_ADVICE = (
    (r"%%sandbox -t ", "the kernel's setting --timeout "),
    (r"%sandbox start (?=--)", "the kernel's setting "),
    (r"%sandbox upload ('?)([^/\n]+)/.*", r"the kernel's setting --mounts \1\2\1"),
    (r"%sandbox upload ", "the kernel's setting --mounts "),
    (
        r": %sandbox install (\S+)",
        r", use the kernel's setting --packages \1 (on bubblewrap, install it where nb-sandbox is)",
    ),
    (r"%sandbox install", "pip"),
    (r"A %sandbox line works only outside.*", "This kernel has no %sandbox: it is all a sandbox."),
)


def for_kernel(advice: str) -> str:
    """Advice for the magics, reworded for the sandboxed kernel, in which they do nothing."""
    for magic, instead in _KERNEL_ADVICE:
        advice = re.sub(magic, instead, advice)
    if "the kernel's setting --" not in advice:
        return advice
    return f"{advice}\nA notebook can't change that: see nb-sandbox setup --help, or your admin."


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
