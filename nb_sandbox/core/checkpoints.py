"""Saves a sandbox to a checkpoint, loads one, and forks a sandbox through one."""

from __future__ import annotations

import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from .. import atomic
from ..client.client import Client
from ..client.conversation import Conversation
from ..client.files import free_space
from ..config.parsing import show_size
from ..errors import TransferError
from ..notices import Notice
from ..protocol import messages, wire, worker_messages
from ..storage import checkpoint_file
from ..storage.checkpoint_file import TREES, Checkpoint, Manifest, read_member
from .lifecycle import Lifecycle


def path_of(life: Lifecycle, label: str) -> Path:
    return checkpoint_file.path_of(life.store.checkpoints, label)


def save(life: Lifecycle, path: Path) -> Checkpoint:
    client, manifest = life.ensure(), Manifest()
    with checkpoint_file.writing(path, manifest) as archive:
        _Saver(client, archive, manifest, _budget(client, path)).save()
        archive.writestr("session", life.snapshot() or b"")
        if baseline := life.project.export_baseline():
            archive.writestr("project", baseline)
    return manifest.describe(path)


def load(life: Lifecycle, path: Path) -> Checkpoint:
    with checkpoint_file.reading(path) as (archive, manifest):
        client = life.restart()
        for member, root in TREES.items():
            if member in archive.namelist():
                unpack = messages.UnpackTree(path=root, for_checkpoint=True)
                client.request(unpack, messages.Unpacked, send=read_member(archive, member))
        has_project = "project" in archive.namelist()
        life.project.files_replaced(archive.read("project") if has_project else None)
        client.restore(archive.read("session"))
        _load_variables(client, archive, manifest)
    life.keep_snapshot()
    return manifest.describe(path)


def carry_variables(life: Lifecycle, restart: Callable[[], Client]) -> Mapping[str, str]:
    """Take the variables across a restart, and return those that were lost, with the reasons.

    If they can't be saved, it raises before ``restart`` is called.
    """
    client, manifest = life.ensure(), Manifest()
    path = atomic.draft_path(life.store.checkpoints)
    try:
        with checkpoint_file.writing(path, manifest) as archive:
            _Saver(client, archive, manifest, _budget(client, path)).save_variables()
        with checkpoint_file.reading(path) as (archive, manifest):
            _load_variables(restart(), archive, manifest)
    finally:
        path.unlink(missing_ok=True)
    return manifest.skipped


def _load_variables(client: Client, archive: zipfile.ZipFile, manifest: Manifest) -> None:
    client.backlog.forgive_loss()
    if manifest.variables:
        manifest.skipped |= client.ask_worker(
            "Can't load the variables",
            worker_messages.LoadVariables(variables=manifest.variables, python=manifest.python),
            [worker_messages.Loaded],
            following=read_member(archive, "variables"),
            changes_variables=True,
        ).skipped


def fork(source: Lifecycle, label: str | None, copy: Lifecycle) -> list[Notice]:
    """Start ``copy`` from a checkpoint of ``source``, or from its present."""
    if copy.store.record():
        raise TransferError(f"A sandbox named {copy.name!r} exists. Remove it, or choose another.")
    path = atomic.draft_path(source.store.checkpoints)
    try:
        if label is None:
            save(source, path)
        skipped = load(copy, path if label is None else path_of(source, label)).skipped
    except BaseException:
        copy.remove()
        raise
    finally:
        path.unlink(missing_ok=True)
    return [
        Notice("variable_skipped", f"The fork has no {name}: {reason}")
        for name, reason in skipped.items()
    ]


class _Saver:
    """Copies what the sandbox sends into the archive, up to ``budget`` bytes."""

    def __init__(
        self, client: Client, archive: zipfile.ZipFile, manifest: Manifest, budget: int
    ) -> None:
        self._client, self._archive, self._manifest = client, archive, manifest
        self._budget = self._left = budget
        self._member: IO[bytes]

    def save_variables(self) -> None:
        client = self._client
        if client.backlog.has_variables:
            with self._writing("variables"):
                saved = client.ask_worker(
                    "Can't save the variables",
                    worker_messages.SaveVariables(),
                    [worker_messages.Saved],
                    readers={worker_messages.SavedVariable: self._add_variable},
                )
            self._manifest.skipped, self._manifest.python = dict(saved.skipped), saved.python

    def save(self) -> None:
        client = self._client
        self.save_variables()
        mounted = [mount.target for mount in client.policy.mounts]
        for member, root in TREES.items():
            if not any(Path(root).is_relative_to(target) for target in mounted):
                with self._writing(member):
                    pack = messages.PackTree(path=root, for_checkpoint=True)
                    client.request(pack, messages.Done, on_size=self._reserve, on_data=self._write)

    def _add_variable(
        self, conversation: Conversation, variable: worker_messages.SavedVariable
    ) -> None:
        listed = self._manifest.variables
        if len(listed) >= worker_messages.MAX_SAVED or sum(variable.sizes) != variable.size:
            raise wire.ProtocolError("too many variables, or sizes that don't add up")
        # The manifest is held in memory, so its share of the budget is dear.
        self._left -= 1000 * len(variable.sizes)
        listed.append([variable.name, variable.sizes])
        conversation.copy(variable.size, self._write)

    def _writing(self, member: str) -> IO[bytes]:
        self._member = self._archive.open(member, "w", force_zip64=True)
        return self._member

    def _reserve(self, size: int) -> None:
        if size > self._left:
            raise TransferError(
                f"The checkpoint would take over {show_size(self._budget)}, which is all that the "
                "sandbox's limits and the free disk allow. Delete large files or variables."
            )

    def _write(self, data: bytes | bytearray) -> None:
        self._reserve(len(data))
        self._left -= len(data)
        self._member.write(data)


def _budget(client: Client, path: Path) -> int:
    free, policy = free_space(str(path)), client.policy
    return min(free, 2 * (policy.disk + policy.memory)) if policy.disk and policy.memory else free
