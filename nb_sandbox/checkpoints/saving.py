"""Saves a sandbox to a checkpoint, loads one, and forks a sandbox through one."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ..client.client import Client
from ..client.conversation import Conversation
from ..client.files import free_space
from ..config.parsing import show_size
from ..errors import SandboxError, TransferError
from ..notices import Notice
from ..protocol import messages, wire, worker_messages
from ..runtime.lifecycle import Lifecycle
from ..storage import checkpoint_file
from ..storage.checkpoint_file import TREES, Reader, Writer
from ..system import atomic
from . import loading, prepared
from .prepared import Checkpoint

MAX_SECONDS = 120.0
"""For pickling one variable. It also gets no more than a third of the sandbox's timeout."""
_NO_FILE = "it is a pipe or a socket, can't be read, or lies too deep"
_RESTARTED = "To make room, the sandbox was restarted, which ended its processes and emptied /tmp."


def path_of(life: Lifecycle, label: str) -> Path:
    return checkpoint_file.path_of(life.store.checkpoints, label)


def save(life: Lifecycle, path: Path) -> Checkpoint:
    client = life.ensure()
    with _writing(client, path) as writer:
        _save_variables(life, client, writer)
        with life.project.paused():
            _save_files(client, writer)
            baseline = life.project.export_baseline()
        writer.members["session"] = life.snapshot() or b""
        if baseline:
            writer.members["project"] = baseline
    return _handle(writer.manifest.describe(path), path)


def listed(life: Lifecycle) -> list[Checkpoint]:
    folder = life.store.checkpoints
    found = checkpoint_file.list_checkpoints(folder)
    return [_handle(each, folder / f"{each.label}.zip") for each in found]


def _handle(described: checkpoint_file.Checkpoint, path: Path) -> Checkpoint:
    return prepared.handle(described, prepared.source_at(path, described.created))


def find(life: Lifecycle, which: str | Checkpoint) -> Path | Checkpoint:
    """A label names one of the sandbox's own."""
    return path_of(life, which) if isinstance(which, str) else which


def load(life: Lifecycle, which: Path | Checkpoint) -> Checkpoint:
    """If it fails, the sandbox is as it was."""
    if isinstance(which, Path):
        with checkpoint_file.reading(which) as reader:
            _load(life, reader)
            return _handle(reader.manifest.describe(which), which)
    source = prepared.source_of(which)
    with source.reading() as reader:
        _load(life, reader)
    skipped = reader.manifest.skipped
    names = tuple(name for name, _ in reader.manifest.variables if name not in skipped)
    return prepared.handle(dataclasses.replace(which, variables=names, skipped=skipped), source)


def _load(life: Lifecycle, reader: Reader) -> None:
    client = life.ensure()
    with loading.changes_kept(life, client):
        try:
            loading.load(life, client, reader)
        except loading.NoRoomForBoth:
            with _variables_kept(life, client, "load") as kept:
                _load_alone(life, reader, kept)


def _load_alone(life: Lifecycle, reader: Reader, kept: Reader) -> None:
    """The present variables wait on the disk, to leave their memory to the checkpoint's."""
    try:
        loading.load(life, life.restart(), reader, alone=True)
    except BaseException as error:
        lost = ", ".join(_load_variables(life.ensure(), kept))
        text = f"{_RESTARTED} The variables were put back"
        text += f", apart from {lost}." if lost else "."
        life.backlog.add(Notice("restarted_for_load", text))
        if isinstance(error, TransferError):
            raise _Restored(f"{error} {text}") from None
        raise
    life.backlog.add(Notice("restarted_for_load", _RESTARTED))


class _Restored(TransferError):
    """A failure after which the variables are in the sandbox again."""


def carry_variables(
    life: Lifecycle, restart: Callable[[], Client], go_back: Callable[[], Client]
) -> Mapping[str, str]:
    """Take the variables across a restart, and return those that were lost, with the reasons.

    If they can't be saved, it raises before ``restart`` is called. If that or their loading fails,
    it raises once they are in the sandbox that ``go_back`` starts.
    """
    with _variables_kept(life, life.ensure(), "set") as kept:
        try:
            return _load_variables(restart(), kept)
        except (SandboxError, OSError, KeyboardInterrupt) as error:
            failure = error
        if lost := _load_variables(go_back(), kept):
            names = "; ".join(f"{name} ({reason})" for name, reason in list(lost.items())[:20])
            life.warn(Notice("variable_skipped", f"These variables could not be kept: {names}"))
    if isinstance(failure, SandboxError):
        failure.args = (
            f"{failure}\nThe sandbox is back under its old settings, with its variables.",
        )
    raise failure


@contextlib.contextmanager
def _variables_kept(life: Lifecycle, client: Client, occasion: str) -> Iterator[Reader]:
    """If the block fails or the host is killed, the variables stay, as a checkpoint of no files."""
    label = f"before-{occasion}-{time.strftime('%Y%m%d-%H%M%S')}"
    while (path := path_of(life, label)).exists():
        label += "_"
    with checkpoint_file.in_use(path.parent):
        with _writing(client, path) as writer:
            _save_variables(life, client, writer)
            writer.members["session"] = life.snapshot() or b""
        try:
            with checkpoint_file.reading(path) as reader:
                yield reader
        except BaseException as error:
            if isinstance(error, _Restored) or not writer.manifest.variables:
                path.unlink()
                raise
            text = f"The variables are kept as the checkpoint {label!r}. Load it to get them back."
            if writer.manifest.skipped:
                text += f" It lacks {', '.join(list(writer.manifest.skipped)[:20])}."
            if isinstance(error, SandboxError | OSError):
                kind = type(error) if isinstance(error, SandboxError) else TransferError
                raise kind(f"{error} {text}") from None
            life.warn(Notice("variables_kept", text))
            raise
        path.unlink()


def _load_variables(client: Client, reader: Reader) -> Mapping[str, str]:
    client.backlog.forgive_loss()
    if reader.manifest.variables:
        loaded = client.ask_worker(
            "Can't load the variables",
            loading.request_for(reader),
            [worker_messages.Loaded],
            following=reader.stream("variables"),
            changes_variables=True,
        )
        reader.manifest.loaded(loaded.skipped)
    return reader.manifest.skipped


def fork(source: Lifecycle, label: str | Checkpoint | None, copy: Lifecycle) -> list[Notice]:
    """Start ``copy`` from a checkpoint of ``source``, or from its present."""
    if copy.store.record():
        raise TransferError(f"A sandbox named {copy.name!r} exists. Remove it, or choose another.")
    try:
        if label is None:
            source.ensure()
            with checkpoint_file.in_use(source.store.checkpoints):
                path = atomic.draft_path(source.store.checkpoints)
                save(source, path)
                skipped = load(copy, path).skipped
        else:
            skipped = load(copy, find(source, label)).skipped
    except BaseException:
        copy.remove()
        raise
    return [
        Notice("variable_skipped", f"The fork has no {name}: {reason}")
        for name, reason in skipped.items()
    ]


@contextlib.contextmanager
def _writing(client: Client, path: Path) -> Iterator[Writer]:
    """What the sandbox sends is bounded by its limits, and what is written by the free disk."""
    policy, free = client.policy, free_space(str(path))
    whole = 2 * (policy.disk + policy.memory) if policy.disk and policy.memory else 1 << 40
    budgets, used = {False: whole, True: free}, {False: 0, True: 0}

    def charge(size: int, is_new: bool) -> None:
        used[is_new] += max(size, 4096)
        if used[is_new] > budgets[is_new]:
            raise TransferError(
                f"The checkpoint would take over {show_size(budgets[is_new])}, which is all that "
                "the sandbox's limits and the free disk allow. Delete large files or variables."
            )

    try:
        with checkpoint_file.writing(path, charge) as writer:
            yield writer
    except wire.ProtocolError as error:
        raise client.connection.violation(error) from None


def _save_variables(life: Lifecycle, client: Client, writer: Writer) -> None:
    if not client.backlog.has_variables:
        return
    seconds = min(MAX_SECONDS, client.policy.timeout / 3 or MAX_SECONDS)
    with writer.stream("variables") as write:

        def copy(conversation: Conversation, data: worker_messages.SavedData) -> None:
            conversation.copy(data.size, write)

        saved = client.ask_worker(
            "Can't save the variables",
            worker_messages.SaveVariables(seconds=seconds),
            [worker_messages.Saved],
            readers={worker_messages.SavedData: copy},
        )
    writer.manifest.variables = [[name, []] for name in saved.variables]
    writer.manifest.skipped |= saved.skipped
    if saved.with_copies:
        life.warn(_explain_copies(saved.with_copies))


def _explain_copies(names: Sequence[str]) -> Notice:
    listed = ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if names[20:] else "")
    return Notice(
        "saved_as_copies",
        f"{listed} will come back with copies of objects that other variables hold too, so a "
        "change to one will no longer show in the other. Saving them together needs more memory, "
        "or else one of them pickles differently each time.",
    )


def _save_files(client: Client, writer: Writer) -> None:
    mounted = [mount.target for mount in client.policy.mounts]
    for member, root in TREES.items():
        if not any(Path(root).is_relative_to(target) for target in mounted):
            with writer.stream(member) as write:
                tree = client.request(
                    messages.SaveTree(path=root), messages.SavedTree, on_data=write
                )
            writer.manifest.skipped |= dict.fromkeys(tree.skipped, _NO_FILE)
            if tree.total > len(tree.skipped):
                more = f"{tree.total - len(tree.skipped):,} more files in {root}"
                writer.manifest.skipped[more] = _NO_FILE
