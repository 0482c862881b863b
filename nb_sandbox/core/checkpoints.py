"""Checkpoints: a sandbox's files, session and variables in one file on the host.

It is a zip file. The host writes and reads ``manifest.json``. The other members come from the
sandbox, and only a sandbox ever reads them: ``session``, two streams of ``guest.tree``, and
``variables``, which holds each variable's pickle and buffers at the sizes in the manifest.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
import time
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from ..client import fields
from ..client.client import Guest
from ..client.files import free_room
from ..config.mounts import HOME, WORKSPACE
from ..config.parsing import show_size, suggest
from ..errors import TransferError
from ..protocol import wire
from .lifecycle import Lifecycle

FORMAT = 1
MAX_VARIABLES = 10_000
_TREES = {"workspace": WORKSPACE, "home": HOME}
_DAMAGE = (zipfile.BadZipFile, EOFError, ValueError, LookupError, TypeError, NotImplementedError)


@dataclass(frozen=True)
class Checkpoint:
    """``skipped`` has each variable that was left out, with the reason."""

    label: str
    created: float
    size: int
    variables: tuple[str, ...]
    skipped: Mapping[str, str]


def path_of(lifecycle: Lifecycle, label: str) -> Path:
    if not re.fullmatch(r"\w[\w .-]{0,63}", label):
        raise TransferError(
            f"{label!r} can't be a label. Use up to 64 letters, digits, spaces, '.', '-' and '_'."
        )
    return lifecycle.store.checkpoints / f"{label}.zip"


def listing(lifecycle: Lifecycle) -> list[Checkpoint]:
    found = []
    for path in lifecycle.store.checkpoints.glob("*.zip"):
        with contextlib.suppress(OSError, *_DAMAGE), zipfile.ZipFile(path) as archive:
            found.append(_describe(path, json.loads(archive.read("manifest.json"))))
    return sorted(found, key=lambda checkpoint: checkpoint.created)


def save(lifecycle: Lifecycle, path: Path) -> Checkpoint:
    """The last one at ``path`` stays whole until the new one is."""
    guest = lifecycle.ensure()
    path.parent.mkdir(exist_ok=True)
    for stale in path.parent.glob(".draft-*"):
        if not stale.name.startswith(f".draft-{os.getpid()}-"):
            stale.unlink()
    draft = path.with_name(f".draft-{os.getpid()}-{os.urandom(4).hex()}")
    try:
        with open(draft, "wb") as file:
            with zipfile.ZipFile(file, "w") as archive:
                manifest = _Saver(guest, archive, _room(guest, path)).save()
                archive.writestr("session", lifecycle.snapshot() or b"")
                archive.writestr("manifest.json", json.dumps(manifest))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return _describe(path, manifest)


def load(lifecycle: Lifecycle, path: Path) -> Checkpoint:
    """All of the file is checked before anything in the sandbox is touched."""
    if not path.exists():
        labels = sorted(each.stem for each in path.parent.glob("*.zip"))
        known = f"There are: {', '.join(labels)}." if labels else "Make one with save."
        raise TransferError(
            f"There is no checkpoint {path.stem!r}.{suggest(path.stem, labels)} {known}"
        )
    with contextlib.ExitStack() as stack:
        try:
            archive = stack.enter_context(zipfile.ZipFile(path))
            manifest = json.loads(archive.read("manifest.json"))
            if manifest["format"] > FORMAT:
                raise TransferError(f"{path} is from a newer nb-sandbox. Upgrade to load it.")
            if archive.testzip():
                raise zipfile.BadZipFile
        except (*_DAMAGE, OSError):
            raise TransferError(f"{path} is damaged, so nothing was changed.") from None
        skipped = _load(lifecycle.restart(), archive, manifest)
    lifecycle.keep_snapshot()
    return _describe(path, {**manifest, "skipped": manifest["skipped"] | skipped})


def fork(source: Lifecycle, label: str | None, copy: Lifecycle) -> list[str]:
    """Start ``copy`` from a checkpoint of ``source``, or from its present. Returns notices."""
    if copy.store.record():
        raise TransferError(f"A sandbox named {copy.name!r} exists. Remove it, or choose another.")
    path = source.store.checkpoints / f".draft-{os.getpid()}-fork-{os.urandom(4).hex()}"
    try:
        if label is None:
            save(source, path)
        skipped = load(copy, path if label is None else path_of(source, label)).skipped
    except BaseException:
        copy.remove()
        raise
    finally:
        path.unlink(missing_ok=True)
    return [f"The fork has no {name}: {reason}" for name, reason in skipped.items()]


def _load(guest: Guest, archive: zipfile.ZipFile, manifest: dict[str, Any]) -> dict[str, str]:
    for member, root in _TREES.items():
        if member in archive.namelist():
            guest.request(
                {"op": "unpack", "path": root, "checkpoint": True}, send=_read(archive, member)
            )
    guest.restore(archive.read("session"))
    guest.variables_lost = False
    if not manifest["variables"]:
        return {}
    with guest.converse("Can't load the variables", changes=True) as talk:
        talk.say({"op": "load", "variables": manifest["variables"], "python": manifest["python"]})
        talk.stream(_read(archive, "variables"))
        talk.serve(None, {})
    with guest.trusting_nothing():
        return _skipped(guest, talk.end)


class _Saver:
    def __init__(self, guest: Guest, archive: zipfile.ZipFile, room: int) -> None:
        self._guest, self._archive, self._room, self._left = guest, archive, room, room
        self._member: IO[bytes]

    def save(self) -> dict[str, Any]:
        manifest = {"format": FORMAT, "created": time.time(), "variables": [], "skipped": {}}
        if self._guest.has_variables:
            with self._writing("variables"), self._guest.trusting_nothing():
                manifest |= self._variables()
        mounted = [mount.target for mount in self._guest.policy.mounts]
        for member, root in _TREES.items():
            if not any(Path(root).is_relative_to(target) for target in mounted):
                with self._writing(member):
                    request = {"op": "pack", "path": root, "checkpoint": True}
                    self._guest.request(request, on_size=self._reserve, on_data=self._write)
        return manifest

    def _variables(self) -> dict[str, Any]:
        saved: list[list[object]] = []
        with self._guest.converse("Can't save the variables") as talk:
            talk.say({"op": "save"})
            for message in talk.messages("saved"):
                sizes = [fields.whole(size) for size in fields.typed(message.get("sizes"), list)]
                if len(saved) >= MAX_VARIABLES or sum(sizes) != message.get("size"):
                    raise wire.ProtocolError("too many variables, or sizes that don't add up")
                # The manifest is held in memory, so its share of the room is dear.
                self._left -= 1000 * len(sizes)
                saved.append([fields.line(message.get("name"), 200), sizes])
                talk.copy(message, self._write)
        python = [fields.whole(part) for part in fields.typed(talk.end.get("python"), list)[:2]]
        return {"variables": saved, "skipped": _skipped(self._guest, talk.end), "python": python}

    def _writing(self, member: str) -> IO[bytes]:
        self._member = self._archive.open(member, "w", force_zip64=True)
        return self._member

    def _reserve(self, size: int) -> None:
        if size > self._left:
            raise TransferError(
                f"The checkpoint would take over {show_size(self._room)}, which is all that the "
                "sandbox's limits and the free disk allow. Delete large files or variables."
            )

    def _write(self, data: bytes | bytearray) -> None:
        self._reserve(len(data))
        self._left -= len(data)
        self._member.write(data)


def _room(guest: Guest, path: Path) -> int:
    free, policy = free_room(str(path)), guest.policy
    return min(free, 2 * (policy.disk + policy.memory)) if policy.disk and policy.memory else free


def _skipped(guest: Guest, end: fields.Message) -> dict[str, str]:
    reasons = list(fields.typed(end.get("skipped"), dict).items())[:MAX_VARIABLES]
    return {fields.line(name, 200): guest.masks.apply(fields.line(why)) for name, why in reasons}


def _read(archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    with archive.open(member) as file:
        yield from iter(lambda: file.read(wire.CHUNK), b"")


def _describe(path: Path, manifest: dict[str, Any]) -> Checkpoint:
    skipped = manifest["skipped"]
    names = tuple(name for name, _ in manifest["variables"] if name not in skipped)
    return Checkpoint(path.stem, manifest["created"], path.stat().st_size, names, skipped)
