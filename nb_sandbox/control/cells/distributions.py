"""Which package has a module. Its name alone doesn't say: anybody can publish one of that name."""

from __future__ import annotations

import contextlib
import json
import shlex

from packaging.utils import canonicalize_name

from ...config.mounts import notebook_path
from ...config.policy import SandboxPolicy
from ...errors import SandboxError
from ...packages.kernel import KernelPackages
from ...packages.requirements import MAX_NOTEBOOK, Requirements
from ...packages.wanted import NAME, read_bounded
from .installs import INSTALL_LINE, PLAIN_NAME

_NAMED_ALIKE = "matplotlib networkx numpy openpyxl pandas plotly requests scipy seaborn sympy tqdm"
WELL_KNOWN = {
    **{name: name for name in _NAMED_ALIKE.split()},
    "PIL": "pillow",
    "bs4": "beautifulsoup4",
    "cv2": "opencv-python-headless",
    "dateutil": "python-dateutil",
    "docx": "python-docx",
    "dotenv": "python-dotenv",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "slugify": "python-slugify",
    "yaml": "pyyaml",
}
"""Add a row only once you have seen the module in that package's wheel."""


def requirement_for(module: str, code: str, policy: SandboxPolicy) -> str | None:
    """What the notebook or its requirements have written comes first, since it may have a pin."""
    owners = [each.name for each in KernelPackages().owners(module) if not each.origin]
    known = owners[0] if len(owners) == 1 else WELL_KNOWN.get(module)
    written: dict[str, str] = {}
    for line in (*_installed_by(code), *_installed_by(_notebook_code()), *_required(policy)):
        if len(line) <= 100 and PLAIN_NAME.fullmatch(line) and (name := NAME.match(line)):
            written.setdefault(canonicalize_name(name[1]), line)
    return written.get(known or canonicalize_name(module), known)


def _installed_by(code: str) -> list[str]:
    words = []
    for line in code[:1_000_000].replace("\\\n", " ").splitlines():
        if (found := INSTALL_LINE.search(line[:2000])) and found[1].startswith("pip"):
            with contextlib.suppress(ValueError):
                words += shlex.split(found[2])
    return words


def _notebook_code() -> str:
    with contextlib.suppress(
        SandboxError, OSError, ValueError, LookupError, TypeError, RecursionError
    ):
        if (path := notebook_path()) and path.is_file():
            cells = json.loads(read_bounded(path, MAX_NOTEBOOK))["cells"]
            return "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code")
    return ""


def _required(policy: SandboxPolicy) -> list[str]:
    with contextlib.suppress(SandboxError):
        wanted = Requirements(policy)
        return [*wanted.lines, *wanted.dependencies]
    return []
