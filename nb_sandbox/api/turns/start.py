"""``TurnStart``: a sandbox as it was when a turn began, and the load that goes back to it."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from ...checkpoints import loading
from ...checkpoints.checkpoints import NOT_KEPT, Checkpoints
from ...checkpoints.loading import Transaction
from ...client.client import Client
from ...config.mounts import HOME, WORKSPACE
from ...errors import SandboxError, TransferError
from ...project.changes import parents
from ...project.project import Project
from ...protocol import messages, turn_messages
from ...protocol.messages import Done, Restored
from ...protocol.project_messages import HoldStill, PathState
from ...protocol.turn_messages import RollbackPlan
from ...results import Result
from ...runtime.lifecycle import Runtime
from ...storage import checkpoint_file
from ...storage.checkpoint_file import CheckpointReader
from .kept_files import KEPT_KINDS, KeptFiles

ALL_VARIABLES = "all variables"
_NOT_ROLLED_BACK = "The turn was not rolled back"
_WRITING = "an earlier process has it open for writing, so end that and roll back again"
_READING = "it is back, but what had it open still has the turn's, so open it again or restart that"


@dataclass
class Reversal:
    """What one rollback did."""

    plan: RollbackPlan
    undone: dict[str, PathState]
    """The paths that were put back, as the turn had left them."""
    left: dict[str, str]
    """The paths that were not, or not for every process, with the reasons."""
    restored: Restored = field(default_factory=Restored)


class TurnStart:
    """Made, and used, with the worker's turn. ``files`` is taken over from the turn before."""

    def __init__(
        self,
        runtime: Runtime,
        project: Project,
        checkpoints: Checkpoints,
        files: KeptFiles,
        client: Client,
        on_rollback: Callable[[], None],
    ) -> None:
        """``on_rollback`` is called as each is committed, where no interrupt comes between."""
        self._runtime, self._project, self._checkpoints = runtime, project, checkpoints
        self._files, self._path = files, files.folder / "variables" / "variables.zip"
        self._pinned_in: Client | None = client
        """The container whose standby has the variables. None if they are in the checkpoint."""
        self._on_rollback = on_rollback
        self._lost: dict[str, str] = {}
        self._had_variables = client.backlog.has_variables
        try:
            if client.request(turn_messages.BeginTurn(), turn_messages.Pinned).is_held:
                shutil.rmtree(self._path.parent, ignore_errors=True)
            else:
                checkpoints.save_variables(client, self._path)
                self._pinned_in = None
            with project.paused(), _held_still(client):
                files.keep(client)
                project.mark()
                self._session = runtime.keep_session() or b""
        except BaseException:
            shutil.rmtree(self._path.parent, ignore_errors=True)
            with contextlib.suppress(SandboxError):
                loading.to_the_end(lambda: client.request(turn_messages.Unpin(), Done))
            raise

    def save_standby(self, client: Client) -> None:
        """Before its container ends. It doesn't need the worker's turn."""
        if self._pinned_in is client and self._had_variables and ALL_VARIABLES not in self._lost:
            self._lost |= self._checkpoints.save_pinned(client, self._path).lost
            self._pinned_in = None

    def roll_back(self, client: Client) -> Reversal:
        """If it fails, the sandbox is as it was, but for the calls that it has stopped."""
        if self._pinned_in:
            return self._attempt(client, None, alone=False)
        with checkpoint_file.reading(self._path) as reader:
            return self._checkpoints.with_room(
                client,
                "rollback",
                attempt=lambda client, alone: self._attempt(client, reader, alone),
                vacate=lambda: _without_variables(client),
            )

    def _attempt(self, client: Client, reader: CheckpointReader | None, alone: bool) -> Reversal:
        transaction = Transaction(self._runtime, client, self._session, _NOT_ROLLED_BACK, alone)
        done: Reversal

        def prepare() -> Result | None:
            nonlocal done
            client.request(turn_messages.HoldForRollback(), Done)
            now = self._files.look(client)
            replaced = [path for path, state in now.items() if self._files.is_replaced(state)]
            request = turn_messages.PlanRollback(paths=replaced, has_checkpoint=bool(reader))
            plan = client.request(request, RollbackPlan)
            if plan.variables == "gone" and client.backlog.has_variables:
                raise TransferError(
                    f"{_NOT_ROLLED_BACK}, and nothing was changed: its copy of the variables is "
                    f"gone ({plan.why_gone}). To put back all the rest, restart the sandbox and "
                    "roll back again."
                )
            done = self._exchange(client, transaction, plan, now)
            stays = now.keys() - done.undone.keys()
            transaction.baseline = self._project.marked_baseline(self._files.then, stays)
            if reader and plan.variables == "checkpoint":
                return loading.load_variables(client, reader)
            return None

        def commit() -> None:
            done.restored = self._commit_variables(client, done.plan, reader)
            self._project.files_rolled_back(client, transaction.baseline)
            self._on_rollback()

        with self._project.paused():
            transaction.run(prepare, commit, reader)
        return done

    def _exchange(
        self,
        client: Client,
        transaction: Transaction,
        plan: RollbackPlan,
        now: Mapping[str, PathState],
    ) -> Reversal:
        then, is_replaced = self._files.then, self._files.is_replaced
        undone, left = _sort_out(self._files, now, plan)
        replaced = {path for path, state in undone.items() if is_replaced(state)}
        tops = [path for path in replaced if path.rpartition("/")[0] not in replaced]
        in_place = undone.keys() - replaced
        roots = [root for root in (WORKSPACE, HOME) if _kind(then, root[1:]) == "folder"]
        roots = [root for root in roots if root[1:] not in left]
        around = {each for path in (*tops, *in_place) for each in parents(path)}
        around = {path for path in around if path in then or path in now}
        staged = {path for path in replaced if _kind(then, path) in KEPT_KINDS}
        for root in roots:
            if any(path.startswith(f"{root[1:]}/") for path in staged):
                stream = self._files.stream(root, staged, around)
                client.request(messages.StageTree(path=root), Done, send=stream)
        stamps = {}
        for path in {*around, *in_place, *(root[1:] for root in roots)}:
            # A folder that stays for the sake of an open file keeps its mode.
            state = now[path] if path in now and is_replaced(now[path]) else then[path]
            stamps[f"/{path}"] = state.mode, state.mtime if state.kind == "file" else None
        transaction.swap(paths=[f"/{path}" for path in tops], stamps=stamps)
        return Reversal(plan, undone, left)

    def _commit_variables(
        self, client: Client, plan: RollbackPlan, reader: CheckpointReader | None
    ) -> Restored:
        try:
            report, _ = client.restore_variables(turn_messages.CommitRollback())
        except SandboxError as error:
            if client.connection.failure:
                raise
            raise TransferError(
                f"{_NOT_ROLLED_BACK}. {error} The files are as they were."
            ) from None
        if reader and plan.variables == "checkpoint":
            self._lost |= reader.manifest.skipped
        elif self._had_variables and plan.variables == "gone":
            self._lost = {ALL_VARIABLES: f"their copy is gone: {plan.why_gone}"}
        elif self._had_variables and self._pinned_in not in (None, client):
            self._lost = {ALL_VARIABLES: "their copy ended with the container"}
        client.backlog.take_loss(lost_before=False, lost_now=True)
        if self._had_variables and ALL_VARIABLES not in self._lost:
            client.backlog.variables_changed()
        if client.widgets:
            client.widgets.ask_again()
        return report.replace(lost={**self._lost, **report.lost})


def _sort_out(
    files: KeptFiles, now: Mapping[str, PathState], plan: RollbackPlan
) -> tuple[dict[str, PathState], dict[str, str]]:
    """Return what can be put back of the paths that differ, and why the rest can't."""
    then = files.then
    fixed = dict.fromkeys(now.keys() & set(plan.writing), _WRITING)
    for path, state in now.items():
        kinds = () if state.kind == "gone" else (state.kind, _kind(then, path))
        if "mount" in kinds:
            fixed[path] = "it is a mount, or was one"
        elif "closed" in kinds:
            fixed[path] = NOT_KEPT
    ways = {each for path in fixed for each in parents(path)}
    left = {path: NOT_KEPT for path, state in then.items() if state.kind == "closed"}
    undone, reading = {}, set(plan.reading)
    for path, state in now.items():
        if path in fixed or not fixed.keys().isdisjoint(parents(path)):
            continue
        if path in ways and files.is_replaced(state):
            if path in then:
                left[path] = "a folder in its place holds something that has to stay"
            continue
        undone[path] = state
        if path in reading:
            left[path] = _READING
        elif _kind(then, path) == "other" and files.is_replaced(state):
            left[path] = NOT_KEPT
    return undone, left | fixed


def _kind(states: Mapping[str, PathState], path: str) -> str:
    return states[path].kind if path in states else "gone"


def _without_variables(client: Client) -> Client:
    client.backlog.take_loss(lost_before=False, lost_now=True)
    client.request(messages.DropVariables(), Done)
    return client


@contextlib.contextmanager
def _held_still(client: Client) -> Iterator[None]:
    try:
        client.request(HoldStill(still=True), Done)
        yield
    finally:
        loading.to_the_end(lambda: client.request(HoldStill(still=False), Done))
