"""One line of advice where a cell failed only because it ran in a sandbox.

Advice is never a guess at what code means. It goes by the error, and by what the host really has.
The sandbox chooses the names in its errors, so it must not be able to talk its user into sending a
hidden file or a key, or into widening the project far.
"""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ...api.sandbox import Sandbox, parts_of
from ...config import hosts, models
from ...config.mounts import WORKSPACE, notebook_folder
from ...config.policy import SandboxPolicy
from ...config.repository import MAX_LEVELS_UP, holds_a_home, is_shared, repository_root
from ...errors import PolicyError, SandboxError
from ...notices import AllowHost, ChangeSetting, InstallPackage, Notice, PassVariable, ProvideFile
from ...project.keys import looks_like_key
from ...project.project import Project
from ...protocol.messages import GetUsage, Usage
from ...results import Result
from ...system.files import slashed
from ...system.names import objection
from .. import interpreter, repository
from ..commands import Context

MAX_CANDIDATES = 40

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
_NO_FILE = re.compile(
    "No such file(?: or directory)?|not found|does not exist|non-existent directory"
    "|cannot find or open|No files found",
    re.IGNORECASE,
)
_HUB = re.compile(r"huggingface\.co\b|huggingface_hub")
_HUB_URL = re.compile(r"https://huggingface\.co/(?:api/models/)?")
_HUB_OFFLINE = re.compile("OfflineModeIsEnabled|LocalEntryNotFoundError|#offline-mode")
_MODEL_NAME = re.compile(r"\w(?:[\w.-]*\w)?(?:/\w(?:[\w.-]*\w)?)?")
_MODEL_LITERAL = re.compile(r"""['"]([\w./-]{1,200})(?=['"])""")
# The apostrophe of "can't" opens no name.
_QUOTED = re.compile(r"""['"\u2018](?!t )([^'"\u2019]{1,200})['"\u2019]""")


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What lies outside the sandbox that a cell's author may have expected inside it."""

    has_variable: Callable[[str], bool] = lambda name: False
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
    project: Project,
) -> list[Notice]:
    """The result's text is hostile, so only a plain name from it is ever repeated."""
    if any(notice.code in _EXPLAINED for notice in result.notice_data):
        return []
    if result.status != "error" and not (result.success and outside.has_folder):
        return []
    error, output = result.error, result.output[-2000:]
    kind, message = (error.name, error.message[:2000]) if error else ("", "")

    def files() -> HostFiles | None:
        return HostFiles(policy, result.cwd, project) if outside.has_folder else None

    hint = None
    if result.status == "error":
        text = message if error else output
        hint = (
            _missing_variable(kind, text, outside)
            or _misplaced_magic(kind, text, outside)
            or _missing_module(text, result, policy, files())
            or _missing_library(text)
            or (_missing_model(result, policy) if outside.has_folder else None)
            or _missing_network(text, policy)
        )
    # A cell ends well though one of its commands failed, as after !head, so its output counts.
    text = f"{kind}\n{message}\n{output}"
    paths = [*([message] if kind == "FileNotFoundError" else []), *_paths_in(text)]
    if not hint and paths and (host := files()):
        hint = host.explain(paths)
    hint = hint or _own_loopback(text, result.command, policy)
    return [hint] if hint else []


def has_variable(box: Sandbox, name: str) -> bool:
    """False unless the sandbox can say so at once: a task that is at work could keep it waiting."""
    try:
        client = parts_of(box).runtime.running()
        if not client or client.request(GetUsage(), Usage).has_threads:
            return False
        listed = interpreter.variables(Context(box)).value
    except SandboxError:
        return False
    return listed is not None and any(each.name == name for each in listed.variables)


def _missing_variable(kind: str, text: str, outside: Surroundings) -> Notice | None:
    match = re.match(r"name '(\w+)' is not defined", text)
    if kind != "NameError" or not match or not outside.has_variable(match[1]):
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
    said = f"The sandbox has no {module}."
    with contextlib.suppress(PolicyError, OSError):
        if files and not policy.requirements and repository.nearest_file(distrusted=False):
            said += " The repository has requirements, which it is not using."
            return Notice(
                "missing_package", said, repository.WITH_REQUIREMENTS, "For those, use {}"
            )
    from .distributions import requirement_for

    if not (line := requirement_for(module, result.command, policy)):
        return Notice("missing_package", f"{said} Look up which package has it, and install that.")
    install = InstallPackage(line, policy.packages)
    return Notice("missing_package", said, install, "If you trust it, use {}")


def _missing_library(text: str) -> Notice | None:
    match = re.search(r"\b(lib[\w+.-]{1,60}): cannot open shared object file: No such", text)
    if not match:
        return None
    said = (
        f"The sandbox has no {match[1]}. That belongs to the system, and pip doesn't bring it. "
        "Give it an image that has it, with the setting dockerfile or base_image."
    )
    return Notice("missing_library", said)


def _missing_model(result: Result, policy: SandboxPolicy) -> Notice | None:
    """The sandbox never sees a hint, so it learns what the host's cache holds only by a yes."""
    error = result.error
    text = f"{error.name}: {error.message[:2000]}\n" if error else ""
    text += result.output[-2000:]
    is_offline = _HUB_OFFLINE.search(text)
    if models.reaches_hub(policy):
        return None
    if not (is_offline or _HUB.search(" ".join([text, *result.notices]))):
        return None
    names = _MODEL_NAME.findall(_HUB_URL.sub(" ", text))
    names += _MODEL_LITERAL.findall(result.command[:20_000])
    if model := models.first_cached(names, skip=policy.models):
        said = f"The model {model} is in your Hugging Face cache, not in the sandbox."
        fix = ChangeSetting("models", (*policy.models, model))
        return Notice("model_outside", said, fix, "Share it, read-only, with {}")
    if not (is_offline and policy.models):
        return None
    said = (
        "The sandbox has only the cached files of the models that you shared. Download what is "
        "missing outside it, with hf download, and add its id to models. Or allow huggingface."
    )
    return Notice("models_offline", said)


def _missing_network(text: str, policy: SandboxPolicy) -> Notice | None:
    if policy.engine_network or not _NO_NETWORK.search(text):
        return None
    if policy.network or policy.secrets:
        return Notice("ignores_proxy", _IGNORES_PROXY)
    # To allow a host would not help a program that looks its name up by itself.
    return Notice("no_network", f"The sandbox has no network. {_IGNORES_PROXY}")


def _own_loopback(text: str, code: str, policy: SandboxPolicy) -> Notice | None:
    """The address is the first of the loopback's in the error, or else in the cell."""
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


def _paths_in(text: str) -> list[str]:
    """In a line that says that a file is missing: what is quoted, and each part and its last word.

    Colons, commas and the complaint itself divide a line into parts.
    """
    found = []
    for line in filter(_NO_FILE.search, text.splitlines()):
        parts = [part.strip() for part in re.split(": |, ", _NO_FILE.sub(": ", line))]
        found += [*_QUOTED.findall(line), *parts, *(part.rpartition(" ")[2] for part in parts)]
    return [name for name in dict.fromkeys(found) if 0 < len(name) <= 200][:MAX_CANDIDATES]


class HostFiles:
    """The host's files, as a cell in the sandbox's folder ``cwd`` would name them."""

    def __init__(self, policy: SandboxPolicy, cwd: str, project: Project) -> None:
        self._policy, self._cwd, self._project = policy, cwd, project
        self._beside = notebook_folder().resolve()
        self._root = Path(os.path.realpath(policy.project or self._beside))

    def explain(self, paths: Iterable[str]) -> Notice | None:
        for path in paths:
            with contextlib.suppress(OSError):
                for on_host in self._locate(path):
                    if on_host.exists() and (notice := self._explain(on_host)):
                        return notice
                named = self._by_host_path(path)
                if named and named.exists() and (notice := self._explain_host_path(named)):
                    return notice
        return None

    def explain_module(self, module: str) -> Notice | None:
        """The folder above counts too, since notebooks often put it on ``sys.path``."""
        for folder in (self._beside, self._beside.parent):
            with contextlib.suppress(OSError):
                file, package = folder / f"{module}.py", folder / module
                found = file if file.is_file() else any(package.glob("*.py")) and package
                if found and (notice := self._explain(found)):
                    return notice
        return None

    def _locate(self, path: str) -> list[Path]:
        """In the project, and beside a notebook that is not in that, as after a move."""
        full = posixpath.join(self._cwd, path)
        if not path.isprintable() or objection(full) or not full.startswith(f"{WORKSPACE}/"):
            return []
        tops = [self._root, *[self._beside] * (not self._beside.is_relative_to(self._root))]
        return [Path(os.path.normpath(f"{top}/{full.removeprefix(WORKSPACE)}")) for top in tops]

    def _by_host_path(self, path: str) -> Path | None:
        """Judged by its name first, since on Windows a look at a path can reach the network."""
        full = Path(os.path.normpath(path))
        for beside in (notebook_folder(), self._beside) if path.isprintable() else ():
            if full.is_relative_to([beside, *beside.parents][: MAX_LEVELS_UP + 1][-1]):
                return Path(os.path.normpath(self._beside / os.path.relpath(full, beside)))
        return None

    def _explain_host_path(self, path: Path) -> Notice | None:
        """The project is at /workspace, so the code needs another path too."""
        if notice := self._explain(path):
            name = slashed(os.path.relpath(path, self._beside))
            text = f"{notice.text} Your machine's paths don't work there, so call it {name}."
            return replace(notice, text=text) if notice.code == "file_outside" else notice
        if not (self._policy.project and path.is_relative_to(self._root)):
            return None
        inside = posixpath.normpath(f"{WORKSPACE}/{path.relative_to(self._root).as_posix()}")
        text = f"Your machine's paths don't work in the sandbox. There, {path} is {inside}."
        return (
            None
            if self._project.why_left_out(inside[len(WORKSPACE) + 1 :])
            else Notice("host_path", text)
        )

    def _explain(self, path: Path) -> Notice | None:
        if path.drive != self._beside.drive:
            return None
        name = slashed(os.path.relpath(path, self._beside))
        if self._beside.is_relative_to(path) or not name.isprintable():
            return None
        if self._policy.project and path.is_relative_to(self._root):
            return self._left_out(path, name)
        levels = Path(name).parts.count("..")
        is_near = levels <= MAX_LEVELS_UP or path.is_relative_to(repository_root(self._beside))
        if not is_near or self._is_private(path):
            return None
        folder = self._beside.parents[levels - 1] if levels else self._beside
        where = "above" if levels else "beside"
        text = f"{name} is {where} the notebook, not in the sandbox."
        if self._can_be_project(folder):
            fix = ChangeSetting("project", "/".join([".."] * levels) or True)
            what = str(folder) if levels else "the notebook's folder"
            advice = f"Give it a private copy of {_without_braces(what)} with {{}}"
            return Notice("file_outside", text, fix, advice)
        if levels or not path.is_file():
            return None
        return Notice("file_outside", text, self._provide(name), "Use {}")

    def _left_out(self, path: Path, name: str) -> Notice | None:
        inside = path.relative_to(self._root).as_posix()
        why = self._project.why_left_out(inside)
        if not why or why == "a mount":
            return None
        text = f"{name} stays out of the project ({why})."
        if self._is_private(path):
            caution = "Such a file may hold secrets, so don't send it because code asks for it."
            # A question can say what the file is, so there is a button and no line to paste.
            key = self._project.key_to_let_in(inside)
            grant = ChangeSetting("key_files", (*self._policy.key_files, key)) if key else None
            return Notice("private_file", f"{text} {caution}", grant, advice="")
        # A folder would go whole, with whatever is hidden in it.
        if not path.is_file():
            return Notice("file_left_out", text)
        fix = self._provide(name, f"{WORKSPACE}/{inside}")
        return Notice("file_left_out", text, fix, "If you mean to hand it over, use {}")

    def _provide(self, name: str, target: str = "") -> ProvideFile:
        return ProvideFile(name, target, tuple(map(str, self._policy.mounts)))

    def _is_private(self, path: Path) -> bool:
        """Judges both its name and where it leads, below what they share with the notebook."""
        real = Path(os.path.realpath(path))
        claimed = filter(None, (self._policy.env_file, self._policy.state_dir))
        if any(real.is_relative_to(os.path.realpath(each)) for each in claimed):
            return True
        for each in (path, real):
            parts = Path(os.path.relpath(each, self._beside)).parts
            if any(part.startswith(".") and part != ".." for part in parts):
                return True
            if looks_like_key(each):
                return True
        return False

    def _can_be_project(self, folder: Path) -> bool:
        is_public = is_shared(folder) and folder != self._beside
        is_taken = any(mount.target == WORKSPACE for mount in self._policy.mounts)
        return not (is_taken or is_public or holds_a_home(folder))


def _without_braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
