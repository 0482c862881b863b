"""Compares requirements with what a sandbox says it has. It chooses no version."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from ..protocol.messages import Installed
from .kernel import KernelPackages, Package
from .requirements import conda_parts
from .wanted import Wanted

MAX_PARSED = 300_000
"""Characters of the requirements that a sandbox says its packages have."""


class Plan:
    """The kernel's packages that a sandbox needs, for some of them to work in it."""

    def __init__(
        self, wanted: Iterable[Package], kernel: KernelPackages, present: Installed
    ) -> None:
        self.packages: list[Package] = []
        """Each comes after what it needs."""
        self.lacking: list[str] = []
        """What they need in the sandbox but not in the kernel, which so has no version of it."""
        self._kernel, self._present = kernel, present
        self._seen: set[tuple[str, str]] = set()
        for package in wanted:
            self._visit(package, "")

    def _visit(self, package: Package, extra: str) -> None:
        """With no ``extra``, bring the package. With one, bring only what that adds."""
        if (package.name, extra) in self._seen:
            return
        self._seen.add((package.name, extra))
        for requirement in package.requirements:
            if _applies(requirement, extra, self._present):
                self._require(requirement, _applies(requirement, extra, None))
        if not extra:
            self.packages.append(package)

    def _require(self, requirement: Requirement, applies_to_kernel: bool) -> None:
        name, package = canonicalize_name(requirement.name), self._kernel.named(requirement.name)
        version = _version(name, self._present)
        stays = fits(requirement, version)
        if package is None:
            if not stays and not applies_to_kernel and name not in self.lacking:
                self.lacking.append(name)
            return
        if not stays and version != package.version:
            self._visit(package, "")
        for extra in sorted(requirement.extras):
            self._visit(package, extra)


def is_satisfied(wanted: Wanted, present: Installed) -> bool:
    """Whether an install would have nothing to do."""
    if wanted.upgrades or wanted.target or any("reinstall" in each for each in wanted.options):
        return False
    seen: set[tuple[str, str]] = set()
    left = MAX_PARSED

    def applying(lines: Iterable[str], extra: str = "") -> Iterator[Requirement]:
        nonlocal left
        for line in lines:
            line = line.partition(" --")[0]
            if (left := left - len(line) - 10) < 0:
                raise ValueError
            if _applies(requirement := Requirement(line), extra, present):
                yield requirement

    def has(requirement: Requirement) -> bool:
        name = canonicalize_name(requirement.name)
        if requirement.url or not fits(requirement, _version(name, present)):
            return False
        extras = {(name, extra) for extra in ("", *requirement.extras)} - seen
        seen.update(extras)
        return all(has(need) for _, e in extras for need in applying(present.packages[name][1:], e))

    with contextlib.suppress(ValueError, RecursionError):
        limits = (e for e in applying(wanted.constraints) if _version(e.name, present))
        specs = (Requirement(" ".join(conda_parts(spec))) for spec in wanted.conda)
        return all(map(has, (*applying(wanted.lines), *limits))) and all(
            fits(spec, present.conda.get(spec.name)) or has(spec) for spec in specs
        )
    return False


def _version(name: str, present: Installed) -> str | None:
    return next(iter(present.packages.get(canonicalize_name(name), ())), None)


def _applies(requirement: Requirement, extra: str, present: Installed | None) -> bool:
    """In the sandbox, or with none in the kernel."""
    markers = {"extra": extra}
    if present:
        markers |= {
            "os_name": "posix",
            "platform_machine": present.machine,
            "platform_system": "Linux",
            "python_full_version": f"3.{present.minor}.{present.micro}",
            "python_version": f"3.{present.minor}",
            "sys_platform": "linux",
        }
    try:
        return requirement.marker.evaluate(markers) if requirement.marker else not extra
    except ValueError:
        return False


def fits(requirement: Requirement, version: str | None) -> bool:
    if version is None or not requirement.specifier:
        return version is not None
    try:
        return requirement.specifier.contains(version, prereleases=True)
    except ValueError:
        return False
