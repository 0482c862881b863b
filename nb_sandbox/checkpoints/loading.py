"""Puts a checkpoint in place of a running sandbox's state: all of it, or none."""

from __future__ import annotations

import contextlib
import errno
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..client.client import Client
from ..errors import SandboxError, TransferError
from ..project import dropped
from ..protocol import messages
from ..protocol.messages import Done
from ..protocol.worker_messages import CRASHES, LoadVariables
from ..results import Result
from ..runtime import pending_load
from ..runtime.lifecycle import Lifecycle
from ..storage.checkpoint_file import TREES, Reader
from ..system import interrupts, waiting

_NOT_LOADED = "The checkpoint was not loaded"
_GROWTH = 8
"""How many times the size of its pickle a variable may well take in memory."""


class NoRoomForBoth(TransferError):
    """The checkpoint's variables don't fit beside the present ones, but may in their place."""


def load(life: Lifecycle, client: Client, reader: Reader, alone: bool = False) -> None:
    """Adds the variables that could not be loaded to the manifest's ``skipped``."""
    token, session = os.urandom(8).hex(), reader.member("session") or b""
    # One that only holds variables leaves the files, and so the project's baseline, as they are.
    trees = {member: root for member, root in TREES.items() if reader.has_stream(member)}
    baseline = reader.member("project") if trees else life.project.export_baseline()
    outcome = _NOT_LOADED if alone else f"{_NOT_LOADED}, and nothing was changed"

    def commit() -> None:
        try:
            client.change_session(messages.CommitLoad())
            client.backlog.take_loss(lost_before=False, lost_now=True)
            if reader.manifest.variables:
                client.backlog.variables_changed()
            life.project.files_replaced(baseline)
            life.keep_snapshot()
            pending_load.forget(life.store)
        finally:
            _end(client)

    with client.worker_to_itself(), life.project.paused():
        try:
            client.request(messages.BeginLoad(), Done)
            for member, root in trees.items():
                client.request(messages.StageTree(path=root), Done, send=reader.stream(member))
            client.request(messages.SwapState(token=token, size=len(session)), Done, send=[session])
            failure = _load_variables(client, reader)
            if not failure:
                pending_load.note(life.store, token, session, baseline)
        except BaseException as error:
            _to_the_end(lambda: _end(client))
            if isinstance(error, OSError):
                raise TransferError(f"{outcome}: {_explain_files(error)}") from None
            raise
        _to_the_end(lambda: _end(client) if failure else commit())
    if failure:
        raise _explain_variables(client, reader, failure, outcome, alone)


@contextlib.contextmanager
def changes_kept(life: Lifecycle, client: Client) -> Iterator[None]:
    """Warn of the project's unapplied changes that the block drops, and leave a copy of them.

    Only in a notebook: a program that goes back to a checkpoint in a loop would fill the disk.
    """
    aside, root = None, client.policy.project
    if root and life.front_end.keeps_dropped_work:
        with contextlib.suppress(SandboxError, OSError):
            changes = life.project.changes(client)
            before = life.project.digests(client, changes)
            aside = dropped.Aside(client, Path(root), changes)
    try:
        yield
    finally:
        # An interrupt may come after the load is committed, so the files tell what became of it.
        if root and aside and (running := life.running()):
            with contextlib.suppress(SandboxError, OSError):
                after = life.project.digests(running, changes)
                gone = [
                    c for c in changes if c.path in before and before[c.path] != after.get(c.path)
                ]
                aside.keep_only(gone)
                if gone:
                    life.warn(dropped.notice(str(root), gone, aside.where()))


def request_for(reader: Reader) -> LoadVariables:
    skipped = reader.manifest.skipped
    omit = [name for name, why in skipped.items() if why == CRASHES]
    return LoadVariables(variables=[["", [reader.size_of("variables")]]], omit=omit)


def _load_variables(client: Client, reader: Reader) -> Result | None:
    if reader.manifest.variables:
        outcome = client.load_into_new_worker(request_for(reader), reader.stream("variables"))
        if isinstance(outcome, Result):
            return outcome
        reader.manifest.loaded(outcome)
    return None


def _end(client: Client) -> None:
    try:
        client.request(messages.EndLoad(), Done)
    except (SandboxError, OSError) as error:
        # The next container settles it, from the journal.
        client.connection.fail(f"The sandbox could not finish a load ({error}), and was ended.")


def _to_the_end(step: Callable[[], object]) -> None:
    """On a thread of its own, where neither Ctrl-C nor a cancelled task cuts it short."""
    with interrupts.deferred(3600), ThreadPoolExecutor(1) as pool:
        waiting.result(pool.submit(step))


def _explain_files(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return (
            "the disk has no room for its files beside the present ones. "
            "Delete some, or reset the sandbox, and load it again."
        )
    return f"{error}."


def _explain_variables(
    client: Client, reader: Reader, result: Result, outcome: str, alone: bool
) -> TransferError:
    if client.connection.failure is not None:
        gone = "" if alone else ", and the variables are gone"
        return TransferError(
            f"{_NOT_LOADED}. {client.connection.failure} The files are as they were{gone}."
        )
    error = result.error
    if result.status == "oom" or (error and error.name == "MemoryError"):
        text = f"{outcome}: its variables need more memory than the sandbox has. Raise memory."
        size, limit = reader.size_of("variables"), client.policy.memory
        used = client.request(messages.GetUsage(), messages.Usage).memory
        may_fit = size < limit < used + size * _GROWTH and client.backlog.has_variables
        return NoRoomForBoth(text) if may_fit and not alone else TransferError(text)
    causes = {
        "crashed": "Python crashed while it unpickled the variables.",
        "timeout": "its variables took longer than the timeout. Raise timeout.",
        "interrupted": "it was interrupted.",
    }
    cause = f"{error.name}: {error.message[:500]}" if error else "Python was stopped."
    return TransferError(f"{outcome}: {causes.get(result.status, cause)}")
