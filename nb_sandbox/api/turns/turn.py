"""``Turn``: a point that a sandbox can go back to. ``Turns`` has a sandbox's present one."""

from __future__ import annotations

import contextlib
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...checkpoints import losses
from ...checkpoints.checkpoints import Checkpoints
from ...client import explanations
from ...client.client import Client
from ...client.project import is_covered
from ...config.policy import SandboxPolicy
from ...errors import SandboxError, StaleTurnError, TransferError
from ...notices import Notice
from ...project.changes import Change, summarize, visible
from ...project.project import Project
from ...runtime.lifecycle import Runtime
from ...storage import janitor
from ...system.cancellation import Scope
from .. import arguments
from ..arguments import StrPath
from ..proxy import Remote
from .changes import TurnChanges, shown
from .kept_files import KeptFiles
from .start import Reversal, TurnStart

_FROM_CHECKPOINT = (
    "The variables came from a checkpoint, into a new Python. Threads, connections and proxies are "
    "gone, and modules are imported afresh."
)


@dataclass(frozen=True, repr=False)
class RolledBack:
    """What ``rollback`` did. Printed, it is a short report. The sandbox chose the names."""

    changes: tuple[Change, ...]
    """The turn's changes that were taken back."""
    ended: tuple[str, ...]
    """The commands of the turn's processes that were still running."""
    left: Mapping[str, str]
    """The files and folders that could not be put back, with the reasons."""
    lost: Mapping[str, str]
    """The variables that could not, with the reasons."""
    notes: tuple[str, ...]
    """What else became of Python: its open files, sockets, threads and pools."""

    def __repr__(self) -> str:
        but = ", but for what is named below" if self.left or self.lost else ""
        lines = [f"Rolled back. Variables, env, cwd and files are as they were{but}."]
        if self.changes:
            lines.append(f"Taken back: {summarize(self.changes, 10)}.")
        if self.ended:
            lines.append(f"Ended: {losses.listed(self.ended, separator='; ')}.")
        for lead, reasons in (("Not put back", self.left), ("Lost", self.lost)):
            if reasons:
                named = [f"{visible(name[:200])} ({why})" for name, why in reasons.items()]
                lines.append(f"{lead}: {losses.listed(named, separator='; ')}.")
        return "\n".join([*lines, *self.notes])


class Turn:
    """The moment of a call of ``Sandbox.turn``. A ``with`` block that raises goes back to it.

    It lasts until the next turn begins, or the sandbox is stopped, reset, loaded or given another
    project. After that, each method raises ``StaleTurnError``.
    """

    def __init__(self, turns: Turns, number: int, owner: object) -> None:
        self._turns, self._number = turns, number
        self._owner = owner
        """The sandbox, which would stop if nothing referred to it."""

    def __enter__(self) -> Turn:
        self._turns.enter(self._number)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._turns.leave(self._number, has_failed=kind is not None)

    def __repr__(self) -> str:
        return f"<Turn {self._number} of {self._owner!r}>"

    def changes(self) -> list[Change]:
        """List the files of /workspace and the home that were added, changed or deleted since."""
        with self._turns.looking(self._number) as (_, changes):
            return changes.listed()

    def diff(self, *paths: StrPath) -> str:
        """Show those changes, or the ones at or under these paths, as a unified diff."""
        with self._turns.looking(self._number) as (client, changes):
            return changes.diff(client, list(map(arguments.path, paths)))

    def rollback(self) -> RolledBack:
        """Put back variables, env, cwd and files, and end the processes that were begun since.

        It is whole, or else raises and changes nothing. It may be repeated.
        """
        return self._turns.roll_back(self._number)


@dataclass
class _Present:
    number: int
    start: TurnStart
    files: KeptFiles
    project: tuple[object, bool]
    blocks: int = 0
    """How many ``with`` blocks are open."""


class Turns:
    """Any thread may use it. Its lock comes after the gate, and before the project's."""

    def __init__(
        self,
        runtime: Runtime,
        project: Project,
        checkpoints: Checkpoints,
        remote: Remote,
        note_changes: Callable[[], None],
    ) -> None:
        self._runtime, self._project, self._checkpoints = runtime, project, checkpoints
        self._remote, self._note_changes, self._count = remote, note_changes, 0
        self.disown()

    def disown(self) -> None:
        """Begin afresh, as a fork of the host must: the kept files are its parent's."""
        self._lock = threading.Lock()
        self._present: _Present | None = None
        self._files: KeptFiles | None = None
        self._ended = self._count, "it is the parent process's"
        """The number of the last turn that was ended, and why."""

    def begin(self, owner: object) -> Turn:
        runtime = self._runtime
        with runtime.worker() as client, self._lock, runtime.history.noting("turn", "turn"):
            if self._present and self._present.blocks:
                raise SandboxError(
                    "A turn can't begin while the with block of another is open, since that could "
                    "no longer be rolled back. Begin it after the block, or use a fork."
                )
            self._present, self._count = None, self._count + 1
            files = self._files = self._files or KeptFiles(runtime.store.turn)
            janitor.watch(client.policy.state_dir)
            first_call, project = runtime.history.last, _project_of(client.policy)

            def on_rollback() -> None:
                runtime.history.mark_undone_after(first_call)
                self._remote.doubt()

            try:
                start = TurnStart(
                    runtime, self._project, self._checkpoints, files, client, on_rollback
                )
            except (TransferError, OSError) as error:
                raise TransferError(f"Can't begin a turn. {error}") from None
            finally:
                if self._files is not files:
                    # The sandbox has stopped meanwhile.
                    shutil.rmtree(files.folder, ignore_errors=True)
            if self._files is files:
                self._present = _Present(self._count, start, files, project)
            return Turn(self, self._count, owner)

    def end(self, why: str) -> None:
        """It waits for nothing, so that a stop never does."""
        files, self._files, self._present = self._files, None, None
        if files:
            self._ended = self._count, why
            shutil.rmtree(files.folder, ignore_errors=True)

    def before_restart(self) -> None:
        """The standby ends with the container. If it can't be saved, a rollback says so."""
        present, client = self._present, self._runtime.running()
        if present and client:
            with contextlib.suppress(SandboxError, OSError):
                present.start.save_standby(client)

    def enter(self, number: int) -> None:
        self._find(number).blocks += 1

    def leave(self, number: int, has_failed: bool) -> None:
        """The block's own exception goes on, so all that a rollback has to say is a warning."""
        try:
            # In a scope of its own, because the caller's may have been cancelled.
            done = Scope().run(lambda: self.roll_back(number)) if has_failed else None
            if done and (done.left or done.lost or done.notes):
                self._runtime.warn(Notice("rolled_back", f"A turn failed. {done}"))
        except Exception as error:
            text = f"A turn failed, and so did its rollback. {error}"
            self._runtime.warn(Notice("not_rolled_back", text))
        finally:
            if (present := self._present) and present.number == number:
                present.blocks -= 1

    @contextlib.contextmanager
    def looking(self, number: int) -> Iterator[tuple[Client, TurnChanges]]:
        self._find(number)
        with self._runtime.client(refresh=False) as client, self._lock:
            files = self._find(number).files
            yield client, TurnChanges(files, files.look(client))

    def roll_back(self, number: int) -> RolledBack:
        runtime = self._runtime
        self._find(number)
        runtime.interrupt_python()
        noting = runtime.history.noting("turn", "rollback")
        with runtime.worker(refresh=False) as client, self._lock, noting as conclude:
            present = self._find(number)
            report = self._report(client.policy, present.files, present.start.roll_back(client))
            conclude(str(report), True)
        self._note_changes()
        return report

    def _find(self, number: int) -> _Present:
        present = self._present
        if not present or present.number != number:
            why = self._ended[1] if number == self._ended[0] else "a later one has begun"
        elif present.project != _project_of(self._runtime.policy):
            why = "the sandbox's project has changed"
        else:
            return present
        raise StaleTurnError(f"This turn is over, because {why}. Begin a new one with turn().")

    def _report(self, policy: SandboxPolicy, files: KeptFiles, done: Reversal) -> RolledBack:
        found = done.plan.transients
        left = {shown(path): why for path, why in sorted(done.left.items())}
        applied = self._project.applied_since_mark()
        for path in sorted(applied):
            left[path] = "it was applied to the host's folder, whose file the sandbox has now"
        for mount in policy.mounts:
            if not mount.read_only:
                left[mount.target] = "it is a writable mount"
        if not policy.read_only:
            left["/"] = "the root is writable, and only /workspace and the home are kept"
        for path in _with_the_rest(found.files, found.file_count):
            left[path] = "temporary files are not kept"
        notes = explanations.recovery_notes(done.restored.replace(lost={}))
        if done.plan.variables == "checkpoint":
            notes.append(_FROM_CHECKPOINT)
        changes = [c for c in TurnChanges(files, done.undone).listed() if c.path not in applied]
        ended = _with_the_rest(found.commands, found.command_count)
        return RolledBack(tuple(changes), ended, left, dict(done.restored.lost), tuple(notes))


def _with_the_rest(first: Sequence[str], total: int) -> tuple[str, ...]:
    return (*first, f"{total - len(first):,} more") if total > len(first) else tuple(first)


def _project_of(policy: SandboxPolicy) -> tuple[object, bool]:
    """Whose files /workspace holds."""
    return policy.project, is_covered(policy)
