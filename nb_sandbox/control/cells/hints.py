"""One line of advice where a cell failed only because it ran in a sandbox."""

from __future__ import annotations

import re
from collections.abc import Callable, Container
from dataclasses import dataclass

from ...config import hosts
from ...config.policy import SandboxPolicy
from ...notices import AllowHost, InstallPackage, Notice, PassVariable
from ...results import Result
from .missing_files import HostFiles, paths_in

_DISTRIBUTIONS = {
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "dotenv": "python-dotenv",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
_EXPLAINED = ("import_to_bring", "private_package", "package_not_brought", "packages_too_large")
"""A result with one of these notices already says what to do about its missing module."""
_NO_NETWORK = re.compile(
    "Temporary failure in name resolution|Name or service not known|Network is unreachable"
    "|Could not resolve host|Failed to resolve|failed to lookup address"
)
_IGNORES_PROXY = "This program ignores HTTP_PROXY, the only way out. See --engine-network."
_REFUSED = re.compile(
    r"Connection refused|ConnectionRefusedError|ECONNREFUSED|Failed to connect to "
    r"|Connect call failed|All connection attempts failed"
)
_LOOPBACK = re.compile(
    r"""\b(127\.0\.0\.1|localhost)\b(?:(?::| port |['"], ?(?:port=)?)([0-9]{1,5})\b)?"""
)


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What lies outside the sandbox that a cell's author may have expected inside it."""

    variables: Container[str] = ()
    has_magics: bool = False
    """``%sandbox`` works outside."""
    has_folder: bool = False
    """The notebook's folder is the author's own, so a hint may say what is in it."""
    host_asks: bool = False
    """The host puts questions of its own at the same prompt as the code's."""


def hints(
    result: Result,
    policy: SandboxPolicy,
    outside: Surroundings,
    why_left_out: Callable[[str], str],
) -> list[Notice]:
    """The result's text is hostile, so only a plain name from it is ever repeated."""
    if any(notice.code in _EXPLAINED for notice in result.notice_data):
        return []
    if result.status != "error" and not (result.success and outside.has_folder):
        return []
    error, output = result.error, result.output[-2000:]
    kind, message = (error.name, error.message[:2000]) if error else ("", "")

    def files() -> HostFiles | None:
        return HostFiles(policy, result.cwd, why_left_out) if outside.has_folder else None

    hint = None
    if result.status == "error":
        text = message if error else output
        hint = (
            _missing_variable(kind, text, outside)
            or _misplaced_magic(kind, text, outside)
            or _missing_module(text, result, policy, files())
            or _missing_network(text, policy)
        )
    # A cell ends well though one of its commands failed, as after !head, so its output counts.
    text = f"{kind}\n{message}\n{output}"
    paths = [*([message] if kind == "FileNotFoundError" else []), *paths_in(text)]
    if not hint and paths and (host := files()):
        hint = host.explain(paths)
    hint = hint or _own_loopback(text, result.command, policy)
    return [hint] if hint else []


def _missing_variable(kind: str, text: str, outside: Surroundings) -> Notice | None:
    match = re.match(r"name '(\w+)' is not defined", text)
    if kind != "NameError" or not match or match[1] not in outside.variables:
        return None
    said = f"{match[1]} is in the notebook, not the sandbox."
    return Notice("variable_outside", said, PassVariable(match[1]), "Add {} to %%sandbox.")


def _misplaced_magic(kind: str, text: str, outside: Surroundings) -> Notice | None:
    if kind != "UsageError" or not re.search(r"%(nb_)?sandbox", text):
        return None
    if outside.has_magics:
        said = "A %sandbox line works only outside the sandbox: put it in a cell of its own."
    else:
        said = "There is no %sandbox here, because every cell already runs in a sandbox."
        if outside.host_asks:
            said += " The kernel reads such a line only if it is not indented."
    return Notice("magic_inside", said)


def _missing_module(
    text: str, result: Result, policy: SandboxPolicy, files: HostFiles | None
) -> Notice | None:
    match = re.search(r"No module named '?([A-Za-z]\w{0,99})('|$)", text, re.MULTILINE)
    if not match:
        return None
    module = match[1]
    if files and (notice := files.explain_module(module)):
        return notice
    if any(isinstance(each.fix, InstallPackage) for each in result.notice_data):
        return None
    install = InstallPackage(_DISTRIBUTIONS.get(module, module), policy.packages)
    said = f"The sandbox has no {module}."
    return Notice("missing_package", said, install, "If you trust it, use {}")


def _missing_network(text: str, policy: SandboxPolicy) -> Notice | None:
    if policy.engine_network or not _NO_NETWORK.search(text):
        return None
    if policy.network or policy.secrets:
        return Notice("ignores_proxy", _IGNORES_PROXY)
    # To allow a host would not help a program that looks its name up by itself.
    return Notice("no_network", f"The sandbox has no network. {_IGNORES_PROXY}")


def _own_loopback(text: str, code: str, policy: SandboxPolicy) -> Notice | None:
    """Not every complaint says where the request went, so the cell's code is read too."""
    if policy.engine_network or not _REFUSED.search(text):
        return None
    found = _LOOPBACK.findall(text) + _LOOPBACK.findall(code[:20_000])
    if not found:
        return None
    host, port = next(((h, int(p)) for h, p in found if p and 0 < int(p) < 65536), (found[0][0], 0))
    said = f"In the sandbox, {host} is the sandbox itself, and nothing answered there."
    if not port:
        return Notice("own_loopback", f"{said} For your machine's, allow {host} with its port.")
    present = hosts.entries_of(policy.network)
    entry = hosts.authority(host, port)
    if entry in present:
        return Notice("ignores_proxy", f"{said} {_IGNORES_PROXY}")
    said += f" A program that uses HTTP_PROXY can be let through to the host's {entry}."
    return AllowHost(entry, present).with_warning("own_loopback", said)
