"""Works out which of the kernel's packages a sandbox needs, for some of them to work in it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from .kernel import KernelPackages, Package
from .target import Target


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
