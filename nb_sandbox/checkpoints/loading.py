"""Puts a checkpoint in place of a running sandbox's state: all of it, or none."""

from __future__ import annotations

import contextlib
import errno
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from ..client.client import Client
from ..client.project import is_covered
from ..errors import SandboxError, TransferError
from ..notices import Notice
from ..protocol import messages
from ..protocol.messages import Done
from ..protocol.worker_messages import CRASHES, LoadVariables
from ..results import Result
from ..runtime.lifecycle import Runtime
from ..storage.checkpoint_file import TREES, CheckpointReader
from ..storage.record import PendingLoad
from ..storage.store import Store
from ..system import interrupts, waiting

_NOT_LOADED = "The checkpoint was not loaded"
_SPARE = 16 << 10
_GROWTH = 8
"""How many times the size of its pickle a variable may well take in memory."""


class KeptWork(Protocol):
    """A copy of what a load is about to drop."""

    def tell(self, warn: Callable[[Notice], object]) -> None: ...

    def delete(self) -> None: ...


class Baseline(Protocol):
    """What the host knows of the sandbox's files, which is saved and replaced with them."""

    def paused(self) -> contextlib.AbstractContextManager[None]: ...

    def export_baseline(self) -> bytes | None: ...

    def files_replaced(self, baseline: bytes | None) -> None: ...

    def may_have_work(self) -> bool: ...

    def keep(self, client: Client, *, in_load: bool) -> KeptWork: ...


class NoRoomForBoth(TransferError):
    """The checkpoint's variables don't fit beside the present ones, but may in their place."""


class Transaction:
    """The steps that a load and a rollback share. It needs the worker's turn.

    ``failed`` begins each error. ``alone`` says that the present variables have been put away.
    """

    def __init__(
        self, runtime: Runtime, client: Client, session: bytes, failed: str, alone: bool
    ) -> None:
        self.baseline: bytes | None = None
        """The project's, once it is committed."""
        self._runtime, self._client, self._session = runtime, client, session
        self._token, self._failed, self._alone = os.urandom(8).hex(), failed, alone
        self._outcome = failed if alone else f"{failed}, and nothing was changed"

    def swap(self, **which: Any) -> None:
        request = messages.SwapState(token=self._token, size=len(self._session), **which)
        self._client.request(request, Done, send=[self._session])

    def run(
        self,
        prepare: Callable[[], Result | None],
        commit: Callable[[], None],
        reader: CheckpointReader | None,
    ) -> None:
        """What ``prepare`` does can be taken back. It returns how ``reader``'s variables failed.

        Once that has succeeded, nothing cuts ``commit`` short.
        """
        runtime, client = self._runtime, self._client

        def finish() -> None:
            try:
                commit()
                runtime.keep_session()
                runtime.store.clear(PendingLoad)
            finally:
                _end(client)

        try:
            client.request(messages.BeginLoad(), Done)
            if not (failure := prepare()):
                _note(runtime.store, self._token, self._session, self.baseline)
        except BaseException as error:
            to_the_end(lambda: _end(client))
            if isinstance(error, OSError):
                raise TransferError(f"{self._outcome}: {_explain_files(error)}") from None
            raise
        to_the_end(lambda: _end(client) if failure else finish())
        if failure:
            raise self._explain_variables(failure, reader.size_of("variables") if reader else 0)

    def _explain_variables(self, result: Result, size: int) -> TransferError:
        client = self._client
        if client.connection.failure is not None:
            gone = "" if self._alone else ", and the variables are gone"
            return TransferError(
                f"{self._failed}. {client.connection.failure} The files are as they were{gone}."
            )
        text = f"{self._outcome}: {cause_of(result)}"
        if _lacked_memory(result) and not self._alone and client.backlog.has_variables:
            used = client.request(messages.GetUsage(), messages.Usage).memory
            if size < client.policy.memory < used + size * _GROWTH:
                return NoRoomForBoth(text)
        return TransferError(text)


def load(
    runtime: Runtime,
    project: Baseline,
    client: Client,
    reader: CheckpointReader,
    discard: bool,
    alone: bool,
    on_commit: Callable[[], object],
) -> None:
    transaction = Transaction(runtime, client, reader.member("session") or b"", _NOT_LOADED, alone)
    trees = {member: root for member, root in TREES.items() if reader.has_stream(member)}
    # The project's baseline goes with /workspace, which stays if it is a mount, or was one.
    replaces_copy = "workspace" in trees and not is_covered(client.policy)
    transaction.baseline = reader.member("project") if replaces_copy else project.export_baseline()
    kept, is_committed = None, False

    def prepare() -> Result | None:
        nonlocal kept
        for member, root in trees.items():
            client.request(messages.StageTree(path=root), Done, send=reader.stream(member))
        client.request(messages.SetAside(), Done)
        if replaces_copy and not discard and project.may_have_work():
            kept = project.keep(client, in_load=True)
        transaction.swap()
        return load_variables(client, reader, reader.path.parent != runtime.store.checkpoints)

    def commit() -> None:
        nonlocal is_committed
        is_committed = True
        client.change_session(messages.CommitLoad())
        on_commit()
        client.backlog.take_loss(lost_before=False, lost_now=True)
        if reader.has_stream("variables"):
            client.backlog.variables_changed()
        if replaces_copy:
            project.files_replaced(transaction.baseline)

    def settle_copy() -> None:
        if kept and is_committed:
            kept.tell(runtime.warn)
        elif kept:
            kept.delete()

    with project.paused(), contextlib.ExitStack() as stack:
        stack.callback(settle_copy)
        transaction.run(prepare, commit, reader)


def load_variables(
    client: Client, reader: CheckpointReader, elsewhere: bool = False
) -> Result | None:
    """The one way in which saved variables enter a worker. Returns how it failed, if it did.

    Those that could not be rebuilt are added to the manifest's ``skipped``. If they were
    saved ``elsewhere``, in another sandbox, its random numbers are not repeated.
    """
    manifest = reader.manifest
    if reader.has_stream("variables"):
        omit = [name for name, why in manifest.skipped.items() if why == CRASHES]
        request = LoadVariables(omit=omit, elsewhere=elsewhere)
        outcome = client.load_variables(request, reader.stream("variables"))
        if isinstance(outcome, Result):
            return outcome
        manifest.loaded(outcome)
    return None


def settle(runtime: Runtime, project: Baseline, client: Client) -> None:
    """Finish, in a container that has just started, a load that the last one committed."""
    if pending := runtime.store.read(PendingLoad):
        if pending.token == client.committed_load:
            project.files_replaced(pending.project.encode() or None)
            runtime.replace_session(client, pending.session.encode(errors="surrogateescape"))
        runtime.store.clear(PendingLoad)


def _note(store: Store, token: str, session: bytes, baseline: bytes | None) -> None:
    """A disk with no room to finish the load fails here, while the load can still be taken back."""
    project = (baseline or b"").decode()
    store.write(PendingLoad(token, session.decode(errors="surrogateescape"), project))
    with tempfile.TemporaryFile(dir=store.folder) as room:
        room.write(os.urandom((store.folder / PendingLoad.FILE).stat().st_size + _SPARE))


def _end(client: Client) -> None:
    try:
        client.request(messages.EndLoad(), Done)
    except (SandboxError, OSError) as error:
        # The next container settles it, from the journal.
        client.connection.fail(f"The sandbox could not finish a load ({error}), and was ended.")


def to_the_end(step: Callable[[], object]) -> None:
    """On a thread of its own, where neither Ctrl-C nor a cancelled task cuts it short."""
    with interrupts.deferred(3600), ThreadPoolExecutor(1) as pool:
        waiting.result(pool.submit(step))


def _explain_files(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            "the disk has no room for its files beside the present ones. "
            "Delete some and try again. Before a load, a reset makes room too."
        )
    return f"{error}."


def cause_of(failure: Result) -> str:
    if _lacked_memory(failure):
        return "the variables need more memory than the sandbox has. Raise memory."
    causes = {
        "crashed": "Python crashed while it unpickled the variables.",
        "timeout": "the variables took longer than the timeout. Raise timeout.",
        "interrupted": "it was interrupted.",
    }
    error = failure.error
    cause = f"{error.name}: {error.message[:500]}" if error else "Python was stopped."
    return causes.get(failure.status, cause)


def _lacked_memory(result: Result) -> bool:
    return result.status == "oom" or bool(result.error and result.error.name == "MemoryError")
