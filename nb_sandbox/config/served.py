"""What Jupyter's server and its kernels share: the kernel's name, and where clients may write."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import PolicyError

VARIABLE = "JPY_NB_SANDBOX_ENFORCE"

_MODULES = (".py", ".pyc", ".pyd", ".pyw", ".so")

KERNEL = "nb-sandbox"
"""The name of the sandboxed kernel that the wheel ships."""
METADATA_KEY = "nb_sandbox"
"""In the metadata of every sandboxed kernel, whatever its name."""


def check_folder(path: str) -> None:
    """In a kernel, for a place to which its sandbox would send files of any kind."""
    if served := Served.from_env():
        served.check(path)
        served.check(os.path.join(path, "*.py"))


@dataclass(frozen=True)
class Served:
    root: str
    protected: list[str]
    """What Jupyter and its kernels take their programs and settings from."""
    is_imported: bool
    """Python looks for modules in the root, or above it."""

    @classmethod
    def from_env(cls) -> Served | None:
        """Return None unless an enforcing server started this process."""
        text = os.environ.get(VARIABLE)
        return cls(**json.loads(text)) if text else None

    def as_env(self) -> dict[str, str]:
        # Jupyter expands variables in a kernelspec's values.
        return {VARIABLE: json.dumps(asdict(self)).replace("$", r"\u0024")}

    def holds(self, path: str) -> bool:
        """By its name, so a link in the root is the root's wherever it leads."""
        roots = (self.root, os.path.realpath(self.root))
        return any(map(Path(os.path.abspath(path)).is_relative_to, roots))

    def is_writable(self, path: str) -> bool:
        return not self._objection(path)

    def check(self, path: str) -> None:
        """Raise unless a client may write, replace or remove this file or folder."""
        if why := self._objection(path):
            raise PolicyError(
                f"This server runs code only in sandboxes, so it leaves {path!a} alone: {why}. "
                "Use another name or folder."
            )

    def _objection(self, path: str) -> str:
        written, real = Path(os.path.abspath(path)), Path(os.path.realpath(path))
        if not self.holds(path):
            return "it is outside the served folder"
        # A link may lead out of the root, and the root itself may lie in a hidden folder.
        root = Path(os.path.realpath(self.root))
        below = [each for each in (real, *real.parents) if not root.is_relative_to(each)]
        if any(each.name.startswith(".") for each in below):
            return "hidden files hold the settings of programs outside the sandbox"
        for each in (written, real):
            if any(each.is_relative_to(p) or Path(p).is_relative_to(each) for p in self.protected):
                return "Jupyter takes programs or settings from there"
        if self.is_imported and real.suffix.lower() in _MODULES:
            return "Jupyter's Python imports from the served folder, or from one above it"
        return ""
