"""What the person has answered the sandboxed kernel, in two files of the sandbox's store.

grants.json     what the sandbox has been given
refusals.json   what was refused. It is a file of its own so that the person can delete it
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..errors import SandboxError
from ..system import atomic

FORMAT = 1
GRANTS, REFUSALS = "grants.json", "refusals.json"


@dataclass(frozen=True)
class Grants:
    folder: str = ""
    """The real path that was agreed to. The grant doesn't follow a notebook to another folder."""
    hosts: tuple[str, ...] = ()
    packages: bool = False
    had_folder: bool = False
    """It outlasts a revoke, as the sandbox's own copies of the files may."""


def read_grants(store: Path) -> Grants:
    shape = {"folder": str, "hosts": list, "packages": bool, "had_folder": bool}
    found = _read(store / GRANTS, shape)
    found["hosts"] = tuple(found.get("hosts", ()))
    return Grants(**found)


def write_grants(store: Path, grants: Grants) -> None:
    _write(store / GRANTS, asdict(grants))


def read_refusals(store: Path) -> list[str]:
    return list(_read(store / REFUSALS, {"refused": list}).get("refused", ()))


def write_refusals(store: Path, refused: list[str]) -> None:
    _write(store / REFUSALS, {"refused": refused})


def _read(path: Path, shape: Mapping[str, type]) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise SandboxError(f"{path} is from a newer nb-sandbox. Upgrade to open it.")
        found = {name: stored[name] for name in shape}
        for name, value in found.items():
            items = value if isinstance(value, list) else ()
            if not isinstance(value, shape[name]) or not all(isinstance(i, str) for i in items):
                raise TypeError(name)
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, LookupError, TypeError):
        raise SandboxError(f"{path} is damaged. Delete it, and you will be asked anew.") from None
    return found


def _write(path: Path, content: Mapping[str, object]) -> None:
    atomic.write(path, json.dumps({"format": FORMAT, **content}, indent=1).encode(), durable=True)
