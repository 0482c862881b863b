"""``Supply``: decides which of the kernel's packages one container gets, and sends them in."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from concurrent import futures
from functools import partial
from pathlib import Path

from ..client.call import Call
from ..client.client import Client
from ..config.parsing import show_size
from ..notices import ChangeSetting, InstallPackage, Notice
from ..protocol import messages, tree, wire
from ..protocol.worker_messages import MissingModule
from ..runtime.front_end import FrontEnd, PackageRequest, RequestedPackage
from .cache import PackageCache, Unavailable
from .kernel import KernelPackages, Package
from .plan import Plan, Target

AT_ONCE = 4
MAX_TRIES = 5
"""How often one container may have a package fetched or sent, with or without success."""
MAX_BYTES = 20 << 30
"""Of different packages, for one container that has no disk limit."""

_MODULE = re.compile(r"(?!.*__pycache__)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", re.ASCII)


class _NotDelivered(Exception):
    def __init__(self, package: Package, cause: Unavailable | OSError) -> None:
        super().__init__(cause.strerror or cause if isinstance(cause, OSError) else cause)
        self.package = package


class Supply:
    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._target: Target | None = None
        """The first that was claimed, so that a cell can't have every platform's wheels fetched."""
        self._tries: Counter[str] = Counter()
        self._bytes = 0
        self._denied: set[tuple[int, str]] = set()
        """The number of a call, and a module that it did not get."""
        self._refused = False

    def bring(self, client: Client, call: Call, question: MissingModule) -> bool:
        module = question.name
        self._target = target = self._target or Target.of(question.platform)
        if not target or not _MODULE.fullmatch(module) or (call.number, module) in self._denied:
            return False
        kernel = KernelPackages()
        owners = kernel.owners(module)
        if not owners:
            sharers = kernel.sharers(module)
            if "." in module:
                sharers = [each for each in sharers if each.name not in question.installed]
            if len(sharers) != 1:
                return bool(sharers) and _make_namespace(client, question.prefix, target, module)
            owners = sharers
        if "." in module:
            # The sandbox's own version of the package has no such part, and it stays.
            owners = [each for each in owners if each.origin or each.name not in question.installed]
        if not owners:
            return False
        plan = Plan(owners, kernel, target, question.installed)
        self._denied = {each for each in self._denied if each[0] == call.number}
        self._denied.add((call.number, module))
        if not self._is_granted(client, call, module, plan.packages):
            return False
        if refusal := self._charge(client, module, plan.packages):
            call.transcript.notice(refusal)
            return False
        try:
            self._deliver(client, call, target, plan.packages, question.prefix)
        except _NotDelivered as failure:
            if not call.stopped:
                call.transcript.notice(_not_delivered(failure, owners))
            return False
        for notice in _arrival(plan, owners, question):
            call.transcript.notice(notice)
        return True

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

    def _is_granted(
        self, client: Client, call: Call, module: str, packages: Sequence[Package]
    ) -> bool:
        private = [package for package in packages if package.origin]
        if grant := self._front_end.grant_packages:
            if client.policy.kernel_packages is True and not private:
                return True
            listed = tuple(RequestedPackage(p.name, p.version, p.origin) for p in packages)
            granted = grant(PackageRequest(module, listed))
            self._refused = not granted and not private
            return granted
        for package in private:
            text = (
                f"The kernel's {package.name} did not come from an index, so it may be private, "
                "and was not brought in."
            )
            fix = InstallPackage(str(package.origin))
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

    def _deliver(
        self, client: Client, call: Call, target: Target, packages: Sequence[Package], prefix: str
    ) -> None:
        """Nothing is sent until all of them are at hand."""
        cache, progress = PackageCache(client.policy.state_dir, target), self._front_end.progress
        files = {package: path for package in packages if (path := cache.find(package))}
        package, scratch = packages[-1], None
        try:
            if missing := [each for each in packages if each not in files]:
                scratch = cache.scratch()
                files |= self._fetch(client, call, cache, missing, scratch)
            for package in packages:
                progress(f"Bringing in {package}")
                with open(files[package], "rb") as file:
                    pieces = iter(partial(file.read, wire.CHUNK), b"")
                    client.request(messages.UnpackTree(path=prefix), messages.Unpacked, send=pieces)
        except OSError as error:
            raise _NotDelivered(package, error) from None
        finally:
            progress("")
            if scratch:
                shutil.rmtree(scratch, ignore_errors=True)

    def _fetch(
        self, client: Client, call: Call, cache: PackageCache, wanted: list[Package], scratch: Path
    ) -> dict[Package, Path]:
        files: dict[Package, Path] = {}
        progress = self._front_end.progress
        with futures.ThreadPoolExecutor(AT_ONCE, "nb-sandbox fetch") as pool:
            try:
                jobs = {pool.submit(cache.add, each, scratch): each for each in wanted}
                while jobs:
                    names = ", ".join(map(str, jobs.values()))
                    progress(f"Fetching ({len(files)} of {len(wanted)} done): {names}")
                    for job in futures.wait(jobs, 0.2, futures.FIRST_COMPLETED).done:
                        package = jobs.pop(job)
                        try:
                            files[package] = job.result()
                        except (Unavailable, OSError) as error:
                            raise _NotDelivered(package, error) from None
                    if call.stopped or client.connection.failure:
                        raise _NotDelivered(wanted[-1], Unavailable("it was stopped"))
            finally:
                cache.stopped.set()
        return files


def _make_namespace(client: Client, prefix: str, target: Target, module: str) -> bool:
    """Make the folder that several packages share, such as ``google``, and bring none of them."""
    request = messages.UnpackTree(path=f"{prefix}/{target.site}/{module.replace('.', '/')}")
    try:
        with tempfile.TemporaryDirectory() as empty:
            client.request(request, messages.Unpacked, send=tree.pack(empty))
    except OSError:
        return False
    return True


def _not_delivered(failure: _NotDelivered, wanted: Sequence[Package]) -> Notice:
    package = failure.package
    what = str(package) if package in wanted else f"{package}, which {wanted[0].name} needs,"
    text = f"The kernel's {what} could not be brought in: {failure}."
    fix = InstallPackage(package.origin or package.name)
    return Notice("package_not_brought", text, fix, "To have pip choose or build one, use {}")


def _arrival(plan: Plan, wanted: Sequence[Package], question: MissingModule) -> list[Notice]:
    others = [package for package in plan.packages if package not in wanted]
    named = ", ".join(map(str, others[:6]))
    more = f" and {len(others) - 6} more" if len(others) > 6 else ""
    text = f"Brought in {', '.join(map(str, wanted))}, as in the kernel"
    notices = [Notice("package_brought", f"{text}, with {named}{more}." if others else f"{text}.")]
    for package in others:
        if package.name in question.installed and package.top_modules & set(question.imported):
            text = (
                f"Another version of {package.name} is already imported, and stays in use. "
                f"Restart the sandbox to use {package}."
            )
            notices.append(Notice("package_replaced", text))
    for name in plan.lacking[:3]:
        text = f"In the sandbox, {wanted[0].name} also needs {name}, which the kernel lacks."
        notices.append(Notice("dependency_lacking", text, InstallPackage(name), "Use {}"))
    return notices
