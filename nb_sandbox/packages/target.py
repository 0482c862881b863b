"""``Target``: the Python that a sandbox says it has, reduced to shapes that the host knows."""

from __future__ import annotations

import sys
from dataclasses import dataclass

from ..protocol.package_messages import Platform

_MACHINES = ("x86_64", "aarch64", "i686", "armv7l", "ppc64le", "s390x", "riscv64")
_OLD_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


@dataclass(frozen=True)
class Target:
    python: str
    micro: int
    suffix: str
    """``t`` for a free-threaded Python."""
    machine: str
    glibc: int

    @classmethod
    def of(cls, claim: Platform) -> Target | None:
        if claim.machine not in _MACHINES:
            return None
        suffix = "t" if claim.free_threaded else ""
        return cls(f"3.{claim.minor}", claim.micro, suffix, claim.machine, claim.glibc)

    def __str__(self) -> str:
        libc = f"glibc 2.{self.glibc}" if self.glibc else "musl"
        return f"Python {self.python}{self.suffix} on {self.machine} Linux with {libc}"

    @property
    def key(self) -> str:
        libc = f"glibc2.{self.glibc}" if self.glibc else "musl"
        return f"{self._abi}-{self.machine}-{libc}"

    @property
    def site(self) -> str:
        """Where modules go, below a prefix."""
        return f"lib/python{self.python}{self.suffix}/site-packages"

    @property
    def reads_our_bytecode(self) -> bool:
        return sys.implementation.cache_tag == f"cpython-{self.python.replace('.', '')}"

    def pip_options(self) -> list[str]:
        systems = [] if self.glibc else ["musllinux_1_2", "musllinux_1_1"]
        for minor in range(self.glibc, 4, -1):
            systems += filter(None, (f"manylinux_2_{minor}", _OLD_NAMES.get(minor)))
        return [
            "--implementation=cp",
            f"--python-version={self.python}.{self.micro}",
            f"--abi={self._abi}",
            *(f"--platform={system}_{self.machine}" for system in systems),
        ]

    def markers(self) -> dict[str, str]:
        """The values by which a requirement says where it applies."""
        full = f"{self.python}.{self.micro}"
        return {
            "implementation_name": "cpython",
            "implementation_version": full,
            "os_name": "posix",
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "platform_release": "0",
            "platform_system": "Linux",
            "platform_version": "0",
            "python_full_version": full,
            "python_version": self.python,
            "sys_platform": "linux",
        }

    @property
    def _abi(self) -> str:
        return f"cp{self.python.replace('.', '')}{self.suffix}"
