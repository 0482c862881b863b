"""``ProjectRecord``: what the host remembers of a sandbox's project, in ``project.json``."""

from __future__ import annotations

import contextlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import SandboxError
from ..system import atomic

FORMAT = 1
FILE_NAME = "project.json"

Signature = tuple[int, ...]


class Original(NamedTuple):
    """One path as it was when the host's folder and the sandbox's copy last agreed.

    ``kind`` is ``file``, ``folder``, ``link``, or ``mounted`` for a large file that the sandbox has
    as a link to a read-only mount. ``content`` is a file's SHA-256, computed by the host, or a
    link's target. While the host's file has ``signature``, it needn't be read again.
    """

    kind: str
    content: str
    size: int
    signature: Signature


@dataclass
class ProjectRecord:
    root: str = ""
    baseline: dict[str, Original] = field(default_factory=dict)
    unapplied: list[str] = field(default_factory=list)
    """The paths of the changes that were last seen, to warn of when no sandbox is running."""
    shown: dict[str, str] = field(default_factory=dict)
    """For each path that ``diff`` has shown, a fingerprint of what it showed."""
    reviewed: list[str] = field(default_factory=list)
    """The paths that ``diff`` was asked about. An empty one is the whole project."""
    applying: str = ""
    """The staging folder of an ``apply`` that has not ended."""
    notebook: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that ``nb-sandbox diff`` needs to start the sandbox with no kernel running."""
    claimed: dict[str, str] = field(default_factory=dict)
    """The paths that other settings kept out of the project, with the reasons."""
    absent: list[str] = field(default_factory=list)
    """The paths of the baseline that the sandbox was last seen to lack."""
    removing: bool = False
    """The host has begun to take files out of the sandbox, so what else it lacks is no change."""

    @classmethod
    def read(cls, folder: Path) -> ProjectRecord | None:
        path = folder / FILE_NAME
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("format") > FORMAT:
                raise SandboxError(f"{path} is from a newer nb-sandbox. Upgrade to open it.")
            return cls(**stored | {"baseline": read_baseline(stored["baseline"])})
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise SandboxError(
                f"{path} is damaged. Delete it, and the sandbox's files are compared with the "
                "project afresh. None of them is lost by that."
            ) from None

    def write(self, folder: Path) -> None:
        stored = json.dumps({"format": FORMAT, **vars(self)}).encode()
        atomic.write(folder / FILE_NAME, stored, durable=True)


def note_erasure(folder: Path) -> None:
    """Before the sandbox's files are erased, which may stop half way."""
    with contextlib.suppress(SandboxError, OSError):
        if record := ProjectRecord.read(folder):
            record.removing = True
            record.write(folder)


def read_baseline(stored: dict[str, Any]) -> dict[str, Original]:
    return {
        path: Original(kind, content, size, tuple(signature))
        for path, (kind, content, size, signature) in stored.items()
    }
