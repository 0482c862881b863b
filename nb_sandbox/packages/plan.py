"""Works out which of the kernel's packages a sandbox needs, for some of them to work in it."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from ..protocol.worker_messages import Platform
from .kernel import KernelPackages, Package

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


class Plan:
    """``installed`` is the sandbox's claim. It is only ever compared."""

    def __init__(
        self,
        wanted: Iterable[Package],
        kernel: KernelPackages,
        target: Target,
        installed: Mapping[str, str],
    ) -> None:
        self.packages: list[Package] = []
        """Each comes after what it needs."""
        self.lacking: list[str] = []
        """What they need in the sandbox but not in the kernel, which so has no version of it."""
        self._kernel, self._markers, self._installed = kernel, target.markers(), installed
        self._seen: set[tuple[str, str]] = set()
        for package in wanted:
            self._visit(package, "")

    def _visit(self, package: Package, extra: str) -> None:
        """With no ``extra``, bring the package. With one, bring only what that adds."""
        if (package.name, extra) in self._seen:
            return
        self._seen.add((package.name, extra))
        for requirement in package.requirements:
            if _applies(requirement, {**self._markers, "extra": extra}):
                self._require(requirement, _applies(requirement, {"extra": extra}))
        if not extra:
            self.packages.append(package)

    def _require(self, requirement: Requirement, applies_to_kernel: bool) -> None:
        name, package = canonicalize_name(requirement.name), self._kernel.named(requirement.name)
        stays = _fits(requirement, self._installed.get(name))
        if package is None:
            if not stays and not applies_to_kernel and name not in self.lacking:
                self.lacking.append(name)
            return
        if not stays and self._installed.get(name) != package.version:
            self._visit(package, "")
        for extra in sorted(requirement.extras):
            self._visit(package, extra)


def _applies(requirement: Requirement, markers: dict[str, str]) -> bool:
    try:
        return requirement.marker.evaluate(markers) if requirement.marker else not markers["extra"]
    except ValueError:
        return False


def _fits(requirement: Requirement, version: str | None) -> bool:
    if version is None or not requirement.specifier:
        return version is not None
    try:
        return requirement.specifier.contains(Version(version), prereleases=True)
    except ValueError:
        return False
