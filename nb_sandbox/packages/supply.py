"""``Supply``: decides which of the kernel's packages one container gets, and sends them in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..client.call import Call
from ..client.client import Client
from ..config.parsing import show_size
from ..errors import SandboxError
from ..notices import ChangeSetting, InstallPackage, Notice
from ..protocol.messages import Installed
from ..protocol.worker_messages import MissingModule
from ..runtime.front_end import FrontEnd
from .builder import TIMEOUT, StepFailed
from .guest import describe, run
from .kernel import KernelPackages, Package
from .plan import Plan

if TYPE_CHECKING:
    from .provider import Packages

MAX_TRIES = 5
"""How often one container may have a package fetched or sent, with or without success."""
MAX_BYTES = 20 << 30
"""Of different packages, for one container that has no disk limit."""

_MODULE = re.compile(r"(?!.*__pycache__)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


class Supply:
    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._tries: Counter[str] = Counter()
        self._bytes = 0
        self._asked: set[tuple[int, str]] = set()
        """The number of the latest call, with each module that it has asked for."""
        self._refused = False

    def bring(
        self, client: Client, call: Call, question: MissingModule, packages: Packages
    ) -> bool:
        module = question.name
        self._asked = {each for each in self._asked if each[0] == call.number}
        if not _MODULE.fullmatch(module) or (call.number, module) in self._asked:
            return False
        self._asked.add((call.number, module))
        kernel = KernelPackages()
        owners = kernel.owners(module)
        if not (owners or kernel.sharers(module)):
            return False
        try:
            present = describe(client)
        except SandboxError:
            return False
        if not owners:
            sharers = kernel.sharers(module)
            if "." in module:
                sharers = [each for each in sharers if each.name not in present.packages]
            if len(sharers) != 1:
                return bool(sharers) and _make_namespace(client, present, module)
            owners = sharers
        if "." in module:
            # The sandbox's own version of the package has no such part, and it stays.
            owners = [each for each in owners if each.origin or each.name not in present.packages]
        if not owners:
            return False
        plan = Plan(owners, kernel, present)
        if not self._is_granted(client, call, plan.packages):
            return False
        if refusal := self._charge(client, module, plan.packages):
            call.transcript.notice(refusal)
            return False
        pins = [f"{each.name}=={each.version}" for each in reversed(plan.packages)]
        try:
            wanted = packages.read(client, ["--no-deps", *pins], "/")
            result = packages.add(client, wanted, TIMEOUT, during=call, present=present)
            why = "" if result.success else f"\n{StepFailed(result).cause()}\n"
        except (SandboxError, OSError) as error:
            why = f" {error}"
        if not why:
            for notice in _arrival(plan, owners, present, question):
                call.transcript.notice(notice)
        elif not call.stopped:
            text = f"The kernel's {owners[0]} could not be brought in:{why}"
            call.transcript.notice(Notice("package_not_brought", text, *_instead(owners[0])))
        return not why

    def advise(self, call: Call, modules: Sequence[str]) -> None:
        """A cell failed for want of one of these. Name the line that would bring it."""
        kernel = KernelPackages()
        for module in filter(_MODULE.fullmatch, modules):
            if kernel.owners(module) and not self._refused:
                text = (
                    f"This needs {module}, which the kernel has and the sandbox lacks. To bring it "
                    f"in, add this line above: import {module}"
                )
                call.transcript.notice(Notice("import_to_bring", text))
                return

    def _is_granted(self, client: Client, call: Call, packages: Sequence[Package]) -> bool:
        private, grant = [each for each in packages if each.origin], self._front_end.grant_packages
        if grant and not private and client.policy.kernel_packages is not True:
            more = f", and {len(packages) - 1} that it needs" * (len(packages) > 1)
            self._refused = not grant(f"{packages[-1]}{more}")
            return not self._refused
        for package in private:
            text = (
                f"The kernel's {package.name} did not come from an index, so it may be private, "
                "and was not brought in."
            )
            # Where a cell must ask, it may learn no path of the host's.
            fix = None if grant else InstallPackage(str(package.origin))
            call.transcript.notice(Notice("private_package", text, fix, "To give it, use {}"))
        return not private

    def _charge(self, client: Client, module: str, packages: Sequence[Package]) -> Notice | None:
        """Count them against what one container may ask for, or say why they are too much."""
        limit = client.policy.disk or MAX_BYTES
        total = self._bytes + sum(each.size for each in packages if each.name not in self._tries)
        if total > limit:
            text = (
                f"{module} was not brought in: with it, the kernel's packages would take "
                f"{show_size(total)} of the sandbox's {show_size(limit)}."
            )
            return Notice(
                "packages_too_large", text, ChangeSetting("disk", f"{(total >> 29) + 1}g")
            )
        if self._tries[packages[-1].name] >= MAX_TRIES:
            text = f"{module} was asked for {MAX_TRIES} times. Restart the sandbox to try again."
            return Notice("package_not_brought", text)
        self._bytes = total
        self._tries.update({each.name: int(each is packages[-1]) for each in packages})
        return None


def _instead(package: Package) -> tuple[InstallPackage, str]:
    """A local version, such as 2.5.0+cpu, is on no public index."""
    public, plus, _ = package.version.partition("+")
    if plus:
        return InstallPackage(f"{package.name}=={public}"), "For your index's build of it, use {}"
    return InstallPackage(package.name), "For any version, use {}"


def _make_namespace(client: Client, present: Installed, module: str) -> bool:
    """Make the folder that several packages share, such as ``google``, and bring none of them."""
    folder = f"{present.prefix}/{present.site}/{module.replace('.', '/')}"
    return run(client, "mkdir", "-p", "--", folder).success


def _arrival(
    plan: Plan, wanted: Sequence[Package], present: Installed, question: MissingModule
) -> list[Notice]:
    others = [package for package in plan.packages if package not in wanted]
    named = ", ".join(map(str, others[:6]))
    more = f" and {len(others) - 6} more" if len(others) > 6 else ""
    text = f"Brought in {', '.join(map(str, wanted))}, as in the kernel"
    notices = [Notice("package_brought", f"{text}, with {named}{more}." if others else f"{text}.")]
    for package in others:
        if package.name in present.packages and package.top_modules & set(question.imported):
            text = (
                f"Another version of {package.name} is already imported, and stays in use. "
                f"Restart the sandbox to use {package}."
            )
            notices.append(Notice("package_replaced", text))
    for name in plan.lacking[:3]:
        text = f"In the sandbox, {wanted[0].name} also needs {name}, which the kernel lacks."
        notices.append(Notice("dependency_lacking", text, InstallPackage(name), "Use {}"))
    return notices
