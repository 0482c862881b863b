"""One line of advice where a cell failed only because it ran in a sandbox."""

from __future__ import annotations

import re
from collections.abc import Container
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


def hints(result: Result, host_names: Container[str], policy: SandboxPolicy) -> list[Notice]:
    """The result's text is hostile, so only a plain name from it is ever repeated."""
    if result.status != "error":
        return []
    error = result.error
    kind, text = (error.name, error.message[:2000]) if error else ("", result.output[-2000:])
    if kind == "NameError" and (name := re.match(r"name '(\w+)' is not defined", text)):
        if name[1] in host_names:
            said, fix = f"{name[1]} is in the notebook, not the sandbox.", PassVariable(name[1])
            return [Notice("variable_outside", said, fix, "Add {} to %%sandbox.")]
    elif kind == "UsageError" and re.search(r"%(nb_)?sandbox", text):
        said = "A %sandbox line works only outside the sandbox: put it in a cell of its own."
        return [Notice("magic_inside", said)]
    elif module := re.search(r"No module named '?([A-Za-z]\w*)('|$)", text, re.MULTILINE):
        if _beside_notebook(f"{module[1]}.py"):
            return [_file_outside(f"{module[1]}.py")]
        install = InstallPackage(_DISTRIBUTIONS.get(module[1], module[1]))
        said = f"The sandbox has no {module[1]}."
        return [Notice("missing_package", said, install, "If you trust it, use {}")]
    elif _NO_NETWORK.search(text) and not policy.engine_network:
        if policy.network:
            said = "This program ignores HTTP_PROXY, the only way out. See --engine-network."
            return [Notice("ignores_proxy", said)]
        allow = ChangeSetting("network", "HOST")
        return [Notice("no_network", "The sandbox has no network.", allow, "Allow a host with {}.")]
    for match in _MISSING_FILE.findall(text):
        path = "".join(match).removeprefix(f"{result.cwd}/")
        if _beside_notebook(path):
            return [_file_outside(path)]
    return []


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
