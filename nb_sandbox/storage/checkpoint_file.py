"""The format of a checkpoint: a zip file that holds a sandbox's files, session and variables.

The host writes and reads ``manifest.json``. The other members come from the sandbox, and only a
sandbox ever reads them: ``session``, two streams of ``protocol.tree``, and ``variables``, which
holds each variable's pickle and buffers at the sizes in the manifest.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import time
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import atomic
from ..config.mounts import HOME, WORKSPACE
from ..config.parsing import suggest
from ..errors import TransferError
from ..protocol import wire

FORMAT = 1
TREES = {"workspace": WORKSPACE, "home": HOME}
"""The members that hold a folder."""

_DAMAGE = (zipfile.BadZipFile, EOFError, ValueError, LookupError, TypeError, NotImplementedError)


@dataclass(frozen=True)
class Checkpoint:
    """``skipped`` has each variable that was left out, with the reason."""

    label: str
    created: float
    size: int
    variables: tuple[str, ...]
    skipped: Mapping[str, str]


@dataclass
class Manifest:
    created: float = field(default_factory=time.time)
    variables: list[Any] = field(default_factory=list)
    """Each is ``[name, sizes]``."""
    skipped: dict[str, str] = field(default_factory=dict)
    python: Sequence[int] = ()

    def describe(self, path: Path) -> Checkpoint:
        names = tuple(name for name, _ in self.variables if name not in self.skipped)
        return Checkpoint(path.stem, self.created, path.stat().st_size, names, self.skipped)


def path_of(folder: Path, label: str) -> Path:
    if not re.fullmatch(r"\w[\w .-]{0,63}", label):
        raise TransferError(
            f"{label!r} can't be a label. Use up to 64 letters, digits, spaces, '.', '-' and '_'."
        )
    return folder / f"{label}.zip"


def list_checkpoints(folder: Path) -> list[Checkpoint]:
    found = []
    for path in folder.glob("*.zip"):
        with contextlib.suppress(OSError, *_DAMAGE), zipfile.ZipFile(path) as archive:
            found.append(_read_manifest(archive).describe(path))
    return sorted(found, key=lambda checkpoint: checkpoint.created)


@contextlib.contextmanager
def writing(path: Path, manifest: Manifest) -> Iterator[zipfile.ZipFile]:
    """The block adds members and fills in the manifest. The last file stays until it has."""
    path.parent.mkdir(exist_ok=True)
    ours = f"{atomic.DRAFT_PREFIX}{os.getpid()}-"
    for draft in path.parent.glob(".*"):
        if not draft.name.startswith(ours):
            draft.unlink()
    with atomic.replacing(path, durable=True) as file, zipfile.ZipFile(file, "w") as archive:
        yield archive
        archive.writestr("manifest.json", json.dumps({"format": FORMAT, **vars(manifest)}))


@contextlib.contextmanager
def reading(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Open a checkpoint, after checking all of it."""
    if not path.exists():
        labels = sorted(each.stem for each in path.parent.glob("*.zip"))
        known = f"There are: {', '.join(labels)}." if labels else "Make one with save."
        raise TransferError(
            f"There is no checkpoint {path.stem!r}.{suggest(path.stem, labels)} {known}"
        )
    with contextlib.ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            if json.loads(archive.read("manifest.json"))["format"] > FORMAT:
                raise TransferError(f"{path} is from a newer nb-sandbox. Upgrade to load it.")
            manifest = _read_manifest(archive)
            if archive.testzip():
                raise zipfile.BadZipFile
        except (*_DAMAGE, OSError):
            raise TransferError(f"{path} is damaged, so nothing was changed.") from None
        yield archive, manifest


def read_member(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    with archive.open(member) as file:
        yield from iter(lambda: file.read(wire.CHUNK), b"")


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    stored = json.loads(archive.read("manifest.json"))
    python = stored.get("python", ())
    return Manifest(stored["created"], stored["variables"], stored["skipped"], python)
