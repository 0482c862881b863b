"""One line of advice where a cell failed only because it ran in a sandbox."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass
from pathlib import PurePosixPath

from ..config.mounts import notebook_folder
from ..config.policy import SandboxPolicy
from ..notices import ChangeSetting, InstallPackage, Notice, PassVariable, ProvideFile
from ..results import Result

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
_NO_NETWORK = re.compile(
    "Temporary failure in name resolution|Name or service not known|Network is unreachable"
    "|Could not resolve host|Failed to resolve|failed to lookup address"
)
_MISSING_FILE = re.compile(
    r"No such file or directory(?: \(os error 2\))?: '?([^'\n]{1,200})"
    r"|(?:^|: |open file )'?([^:'\n]{1,200})'?: (?:\[Errno 2\] )?No such file or directory"
    r"|^(\S{1,200}) not found\.$",
    re.MULTILINE,
)


@dataclass(frozen=True, kw_only=True)
class Surroundings:
    """What lies outside the sandbox that a cell's author may have expected inside it."""

    variables: Container[str] = ()
    has_magics: bool = False
    """``%sandbox`` works outside."""
    has_folder: bool = False
    """The notebook's folder is the author's own, so a hint may say what is in it."""


def hints(result: Result, policy: SandboxPolicy, outside: Surroundings) -> list[Notice]:
    """The result's text is hostile, so only a plain name from it is ever repeated."""
    if result.status != "error":
        return []
    error = result.error
    kind, text = (error.name, error.message[:2000]) if error else ("", result.output[-2000:])
    hint = (
        _missing_variable(kind, text, outside)
        or _misplaced_magic(kind, text, outside)
        or _missing_module(text, outside)
        or _missing_network(text, policy)
        or _missing_file(text, result.cwd, outside)
    )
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
    return Notice("magic_inside", said)


def _missing_module(text: str, outside: Surroundings) -> Notice | None:
    match = re.search(r"No module named '?([A-Za-z]\w*)('|$)", text, re.MULTILINE)
    if not match:
        return None
    module = match[1]
    if outside.has_folder and _beside_notebook(f"{module}.py"):
        return _file_outside(f"{module}.py")
    install = InstallPackage(_DISTRIBUTIONS.get(module, module))
    said = f"The sandbox has no {module}."
    return Notice("missing_package", said, install, "If you trust it, use {}")


def _missing_network(text: str, policy: SandboxPolicy) -> Notice | None:
    if policy.engine_network or not _NO_NETWORK.search(text):
        return None
    if policy.network:
        said = "This program ignores HTTP_PROXY, the only way out. See --engine-network."
        return Notice("ignores_proxy", said)
    allow = ChangeSetting("network", "HOST")
    return Notice("no_network", "The sandbox has no network.", allow, "Allow a host with {}.")


def _missing_file(text: str, cwd: str, outside: Surroundings) -> Notice | None:
    if not outside.has_folder:
        return None
    for groups in _MISSING_FILE.findall(text):
        path = "".join(groups).removeprefix(f"{cwd}/")
        if _beside_notebook(path):
            return _file_outside(path)
    return None


def _beside_notebook(path: str) -> bool:
    """Never a hidden file or one elsewhere: a sandbox mustn't talk its user into sending those."""
    parts = PurePosixPath(path).parts
    if (
        not parts
        or not path.isprintable()
        or any(part.startswith((".", "/", "~")) for part in parts)
    ):
        return False
    try:
        return (notebook_folder() / path).exists()
    except OSError:
        return False


def _file_outside(path: str) -> Notice:
    text = f"{path} is beside the notebook, not in the sandbox."
    return Notice("file_outside", text, ProvideFile(path), "Use {}")
