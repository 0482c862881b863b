"""``Checkpoints``: saves a sandbox, loads a checkpoint, and carries variables across a restart."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ..client.client import Client
from ..client.conversation import Conversation
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import SandboxError, TransferError
from ..notices import Notice
from ..protocol import messages, wire, worker_messages
from ..protocol.turn_messages import SavePinned
from ..runtime.lifecycle import Runtime
from ..storage import checkpoint_file
from ..storage.checkpoint_file import TREES, CheckpointReader, CheckpointWriter
from ..system import atomic
from ..system.cancellation import Scope
from . import budget, loading, losses
from .handles import Checkpoint, handle
from .loading import Baseline

T = TypeVar("T")

MAX_SECONDS = 120.0
"""For pickling one variable. It also gets no more than a third of the sandbox's timeout."""
NOT_KEPT = "it is a pipe or a socket, can't be read, or lies too deep"
_RESTARTED = "To make room, the sandbox was restarted, which ended its processes and emptied /tmp."
_ENDED = "To make room, Python was ended, with its threads and connections."


class _Restored(TransferError):
    """A failure after which the variables are in the sandbox again."""


@dataclass
class _Kept:
    """The present variables, while they wait on the disk."""

    reader: CheckpointReader
    saved: worker_messages.Saved
    is_needed: bool = False
    """Some of them did not come back, and are nowhere else."""


class Checkpoints:
    """One sandbox's. It holds no state, so any thread may use it."""

    def __init__(self, runtime: Runtime, baseline: Baseline) -> None:
        self._runtime, self._baseline = runtime, baseline

    def path_of(self, label: str) -> Path:
        return checkpoint_file.path_of(self._runtime.store.checkpoints, label)

    def find(self, which: str | Checkpoint) -> Path | Checkpoint:
        """A label names one of the sandbox's own."""
        return self.path_of(which) if isinstance(which, str) else which

    def listed(self) -> list[Checkpoint]:
        found = checkpoint_file.manifests(self._runtime.store.checkpoints)
        return sorted((handle(*each) for each in found), key=lambda each: each.created)

    def save(self, label: str, *, within_disk: bool = False) -> Checkpoint:
        """``within_disk`` refuses to let the sandbox's checkpoints take more than its ``disk``."""
        self.path_of(label)  # A bad label starts nothing. A start may find another store.
        with self._runtime.worker(refresh=False) as client:
            return self._save(client, self.path_of(label), within_disk)

    @contextlib.contextmanager
    def of_the_present(self) -> Iterator[Path]:
        """Yield a checkpoint that has no label, and goes after the block."""
        with contextlib.ExitStack() as stack:
            with self._runtime.worker(refresh=False) as client:
                folder = self._runtime.store.checkpoints
                stack.enter_context(checkpoint_file.in_use(folder))
                self._save(client, path := atomic.draft_path(folder))
            yield path

    def load(
        self,
        client: Client,
        reader: CheckpointReader,
        discard: bool,
        on_commit: Callable[[], object],
    ) -> None:
        """Needs the worker's turn. If it fails, the sandbox is as it was."""

        def attempt(client: Client, alone: bool) -> None:
            loading.load(self._runtime, self._baseline, client, reader, discard, alone, on_commit)

        self.with_room(client, "load", attempt, self._runtime.restart)

    def with_room(
        self,
        client: Client,
        occasion: str,
        attempt: Callable[[Client, bool], T],
        vacate: Callable[[], Client],
    ) -> T:
        """Make an ``attempt`` to load variables, and if they don't fit, one more with them alone.

        The present ones then wait on the disk, after ``vacate`` has freed their memory.
        """
        runtime = self._runtime
        try:
            return attempt(client, False)
        except loading.NoRoomForBoth:
            # Each that fails may leave a checkpoint, and untrusted code can ask for loads.
            if budget.is_spent(
                runtime.store.checkpoints, f"before-{occasion}-*", client.policy.disk
            ):
                raise
        with self._variables_kept(client, occasion) as kept:
            try:
                done = attempt(vacate(), True)
            except BaseException as error:
                if runtime.backlog.has_variables:
                    # It was committed, and an interrupt was put off until then.
                    raise
                lost = ", ".join(Scope().run(lambda: _put_back(runtime.ensure(), kept)))
                text = f"{_ENDED if runtime.running() is client else _RESTARTED} "
                text += "The variables were put back" + (f", apart from {lost}." if lost else ".")
                runtime.backlog.add(Notice("restarted_for_load", text))
                if isinstance(error, TransferError):
                    raise _Restored(f"{error} {text}") from None
                raise
        if runtime.running() is not client:
            runtime.backlog.add(Notice("restarted_for_load", _RESTARTED))
        return done

    def save_variables(self, client: Client, path: Path) -> None:
        """Needs the worker's turn. It has nothing else, and is refused if it couldn't be loaded."""
        with _writing(client, path) as writer:
            needed = self._save_variables(client, writer).largest_pickle
            needed += client.request(messages.GetUsage(), messages.Usage).memory
            if 0 < client.policy.memory < needed:
                raise TransferError(
                    f"To load the variables back would take about {show_size(needed)} of memory, "
                    f"and the limit is {show_size(client.policy.memory)}. "
                    "Delete some, or raise memory."
                )

    def save_pinned(self, client: Client, path: Path) -> messages.Restored:
        """The same for the variables of a turn's standby. Returns what that has lost before."""
        with _writing(client, path) as writer, writer.stream("variables") as write:
            return client.request(SavePinned(), messages.Restored, on_data=write)

    def restart_with_variables(
        self, policy: SandboxPolicy, may_lose: Collection[str] | None = None
    ) -> Mapping[str, str]:
        """Needs the worker's turn. Returns what was lost, with the reasons.

        It raises before the restart if the variables can't be saved, or if something would be lost
        that ``may_lose`` doesn't name. If the restart or their loading fails, it raises once they
        are back under the old settings.
        """
        runtime, before = self._runtime, self._runtime.policy
        client = runtime.ensure()
        with self._variables_kept(client, "set") as kept:
            lost, possibly_lost = losses.of_restart(client, kept.saved if kept else None)
            if may_lose is not None and not set(lost) <= set(may_lose):
                raise losses.WouldLose(lost)
            lost |= possibly_lost
            try:
                return {**lost, **_put_back(runtime.restart(policy), kept)}
            except (SandboxError, OSError, KeyboardInterrupt) as error:
                failure = error
            # In a scope of its own, because the caller's may have been cancelled.
            lost |= Scope().run(lambda: _put_back(runtime.restart(before), kept))
            runtime.warn(*losses.lost_variables(lost))
        if isinstance(failure, SandboxError):
            failure.args = (
                f"{failure}\nThe sandbox is back under its old settings, with its variables.",
            )
        raise failure

    def _save(self, client: Client, path: Path, within_disk: bool = False) -> Checkpoint:
        with _writing(client, path, within_disk) as writer:
            if client.backlog.has_variables:
                self._save_variables(client, writer)
            with self._baseline.paused():
                _save_files(client, writer)
                if baseline := self._baseline.export_baseline():
                    writer.members["project"] = baseline
            writer.members["session"] = self._runtime.keep_session() or b""
        return handle(path, writer.manifest)

    @contextlib.contextmanager
    def _variables_kept(self, client: Client, occasion: str) -> Iterator[_Kept | None]:
        """If the block fails or the host is killed, they stay, as a checkpoint of no files."""
        if not client.backlog.has_variables:
            yield None
            return
        label = f"before-{occasion}-{time.strftime('%Y%m%d-%H%M%S')}"
        while (path := self.path_of(label)).exists():
            label += "_"
        with checkpoint_file.in_use(path.parent):
            with _writing(client, path) as writer:
                saved = self._save_variables(client, writer)
                writer.members["session"] = self._runtime.keep_session() or b""
            try:
                with checkpoint_file.reading(path) as reader:
                    yield (kept := _Kept(reader, saved))
            except BaseException as error:
                if isinstance(error, _Restored | losses.WouldLose) or not writer.manifest.variables:
                    path.unlink()
                    raise
                text = f"The variables are kept as the checkpoint {label!r}. "
                text += "Load it to get them back."
                if writer.manifest.skipped:
                    text += f" It lacks {', '.join(list(writer.manifest.skipped)[:20])}."
                if isinstance(error, SandboxError | OSError):
                    kind = type(error) if isinstance(error, SandboxError) else TransferError
                    raise kind(f"{error} {text}") from None
                self._runtime.warn(Notice("variables_kept", text))
                raise
            if kept.is_needed:
                text = f"What could not be rebuilt is kept in the checkpoint {label!r}."
                self._runtime.warn(Notice("variables_kept", text))
            else:
                path.unlink()

    def _save_variables(self, client: Client, writer: CheckpointWriter) -> worker_messages.Saved:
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
            self._runtime.warn(_explain_copies(saved.with_copies))
        return saved


def _put_back(client: Client, kept: _Kept | None) -> Mapping[str, str]:
    """Into a container that has just started. Returns those that were lost, with the reasons."""
    client.backlog.clear_loss()
    if kept is None:
        return {}
    if failure := loading.load_variables(client, kept.reader):
        raise TransferError(f"Can't load the variables: {loading.cause_of(failure)}")
    client.backlog.variables_changed()
    skipped = kept.reader.manifest.skipped
    unforeseen = skipped.keys() - kept.saved.skipped.keys()
    kept.is_needed = not unforeseen.isdisjoint(kept.saved.variables)
    return skipped


@contextlib.contextmanager
def _writing(client: Client, path: Path, within_disk: bool = False) -> Iterator[CheckpointWriter]:
    allowed = budget.SaveBudget(path, client.policy, within_disk)
    try:
        with checkpoint_file.writing(path, allowed.charge) as writer:
            yield writer
            allowed.settle(writer)
    except wire.ProtocolError as error:
        raise client.connection.violation(error) from None


def _explain_copies(names: Sequence[str]) -> Notice:
    return Notice(
        "saved_as_copies",
        f"{losses.listed(names)} will come back with copies of objects that other variables hold "
        "too, so a change to one will no longer show in the other. Saving them together needs more "
        "memory, or else one of them pickles differently each time.",
    )


def _save_files(client: Client, writer: CheckpointWriter) -> None:
    mounted = [mount.target for mount in client.policy.mounts]
    for member, root in TREES.items():
        if not any(Path(root).is_relative_to(target) for target in mounted):
            with writer.stream(member) as write:
                tree = client.request(
                    messages.SaveTree(path=root), messages.SavedTree, on_data=write
                )
            writer.manifest.skipped |= dict.fromkeys(tree.skipped, NOT_KEPT)
            if tree.total > len(tree.skipped):
                more = f"{tree.total - len(tree.skipped):,} more files in {root}"
                writer.manifest.skipped[more] = NOT_KEPT
