"""``Parts``: one sandbox's runtime and features, and the changes that involve several of them.

``Sandbox`` is its face for programs, and ``control`` for front ends.
"""

from __future__ import annotations

import atexit
import contextlib
import logging
import shlex
import weakref
from collections.abc import Callable, Collection, Iterator, MutableMapping
from dataclasses import replace
from pathlib import Path

from ..checkpoints import handles, loading
from ..checkpoints.checkpoints import Checkpoints
from ..checkpoints.handles import Checkpoint
from ..client.call import ON_CALL, Call
from ..client.cells import numbers_given
from ..client.client import Client
from ..client.project import is_covered
from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..errors import Interrupted, SandboxError, TransferError
from ..notices import Notice
from ..packages.provider import Packages
from ..project.backup import NoCopy
from ..project.dropping import keeping_unapplied
from ..project.project import Project
from ..protocol.messages import RunShell
from ..results import OnOutput, Output, Result
from ..runtime.front_end import FrontEnd
from ..runtime.lifecycle import Runtime
from ..storage import inventory, janitor
from ..storage.record import CallKind
from ..storage.store import Store
from ..system.cancellation import Scope
from ..system.processes import after_fork
from .jobs import Jobs
from .proxy import Remote
from .reconfiguring import Change, Reconfigured, Reconfigurer
from .turns.turn import Turns

_everyone: weakref.WeakValueDictionary[int, Parts] = weakref.WeakValueDictionary()


class Parts:
    """Any thread may call any method. The runtime's gate has them take turns."""

    def __init__(
        self,
        name: str | None,
        policy: SandboxPolicy,
        front_end: FrontEnd,
        tools: MutableMapping[str, Callable[..., object]],
    ) -> None:
        self.runtime = runtime = Runtime(name, policy, front_end, self)
        self.project = Project(runtime.store, front_end)
        self.checkpoints = Checkpoints(runtime, self.project)
        self.tools = tools
        self.remote = Remote(runtime, self.project, self.tools)
        self.jobs = Jobs(runtime)
        self.packages = Packages(runtime)
        self.turns = Turns(runtime, self.project, self.checkpoints, self.remote, self.note_changes)
        self._settings = Reconfigurer(
            runtime, self.project, self.packages, self.checkpoints, self._enter_project
        )
        _everyone[id(self)] = self

    # What the runtime asks of the features

    def store_opened(self) -> None:
        self.project.open(self.runtime.store)

    def mounts_for_start(self, engine: Engine) -> list[Mount]:
        of_project = self.project.mounts_for_start(self.runtime.policy, engine)
        return [*of_project, *self.packages.mounts_for_start(engine)]

    def build(self, engine: Engine) -> None:
        self.packages.build(engine)

    def released(self) -> None:
        self.packages.release()
        self.turns.end("the sandbox has stopped")

    def first_cwd(self) -> str:
        return self.project.first_cwd(self.runtime.policy)

    def started(self, client: Client) -> None:
        self.project.started()
        self.packages.started(client)
        loading.settle(self.runtime, self.project, client)

    def before_use(self, client: Client) -> None:
        self.project.refresh(client)

    @contextlib.contextmanager
    def ending(self, discard: bool = False, *, unattended: bool = False) -> Iterator[None]:
        """Where the files end with the container, that drops work as a reset does."""
        runtime, client = self.runtime, self.runtime.running()
        self.turns.before_restart()
        if not client or client.container.keeps_files or is_covered(client.policy):
            yield
            return
        with keeping_unapplied(runtime, self.project, discard=discard, unattended=unattended):
            self.project.files_replaced(None)
            yield

    # Calls

    def recorded(
        self, kind: CallKind, on_output: OnOutput | None, call: Callable[[], Result]
    ) -> Result:
        """Make a call of the user's. It gains the features' notices, and goes in the history."""
        history, number = self.runtime.history, 0

        def begin(made: Call) -> None:
            nonlocal number
            number = number or history.begin(kind, made.command, made)

        def conclude(result: Result) -> Result:
            nonlocal number
            result = self._with_notices(on_output, result)
            begun, number = number or history.begin(kind, result.command), 0
            history.end(begun, result, cells)
            return result

        token = ON_CALL.set(begin)
        try:
            with numbers_given() as cells:
                try:
                    return conclude(call())
                except Interrupted as interrupt:
                    interrupt.result = conclude(interrupt.result)
                    raise
        except BaseException as error:
            if number:
                history.fail(number, error)
            raise
        finally:
            ON_CALL.reset(token)

    def _with_notices(self, on_output: OnOutput | None, result: Result) -> Result:
        runtime, client = self.runtime, self.runtime.running()
        of_project = self.project.after_call(client, result) if client else ()
        for notice in (*self.jobs.after_call(), *of_project, *self.packages.after_call()):
            notice = notice.worded(runtime.front_end.wording)
            result = replace(result, notice_data=(*result.notice_data, notice))
            if on_output:
                on_output(Output.of_notice(notice))
        return result

    def note_changes(self) -> None:
        """Keep the record's list of changes true, for those who look while nothing runs."""
        if self.runtime.name is not None and self.project.root(self.runtime.policy):
            with (
                contextlib.suppress(SandboxError, OSError),
                self.runtime.client(start=False, refresh=False) as client,
            ):
                self.project.changes(client)

    # Settings

    def configure(self, change: Change, may_lose: Collection[str] | None = None) -> Reconfigured:
        return self._settings.configure(change, may_lose)

    def _enter_project(self, client: Client, before: SandboxPolicy) -> None:
        """Copy a new project in, and move to where its cells start unless the user has moved."""
        self.project.refresh(client)
        cwd = self.first_cwd()
        if cwd != client.cwd == self.project.first_cwd(before):
            move = RunShell(code=f"\\cd -- {shlex.quote(cwd)}")
            client.backlog.put_back(client.run_process(move, "", timeout=60))
            self.runtime.keep_session()

    # Whatever replaces or ends the files

    def load(self, which: Path | Checkpoint, discard: bool = False) -> Checkpoint:
        runtime = self.runtime
        with handles.opened(which) as (reader, describe):
            runtime.interrupt_python()
            with runtime.worker(refresh=False) as client:
                self.checkpoints.load(
                    client, reader, discard, lambda: self.turns.end("a checkpoint was loaded")
                )
            loaded = describe()
        self.note_changes()
        return loaded

    def fork_into(self, copy: Parts, which: Path | Checkpoint | None) -> list[Notice]:
        """Start ``copy`` from a checkpoint, or from this sandbox's present."""
        if copy.runtime.store.identity():
            name = copy.runtime.name
            raise TransferError(f"A sandbox named {name!r} exists. Remove it, or choose another.")
        copy.tools.update(self.tools)
        source = contextlib.nullcontext(which) if which else self.checkpoints.of_the_present()
        try:
            with source as checkpoint:
                skipped = copy.load(checkpoint).skipped
        except BaseException:
            copy.remove(discard=True)
            raise
        return [
            Notice("variable_skipped", f"The fork has no {name}: {reason}")
            for name, reason in skipped.items()
        ]

    def reset(self, discard: bool = False) -> None:
        with self.runtime.gate.shut():
            with keeping_unapplied(self.runtime, self.project, discard=discard):
                self.turns.end("the sandbox was reset")
                self.runtime.erase()
                self.project.files_replaced(None)
            self.runtime.ensure()

    def remove(self, discard: bool = False, *, unattended: bool = False) -> None:
        runtime = self.runtime
        self.packages.interrupt()
        with (
            runtime.gate.shut(),
            keeping_unapplied(runtime, self.project, discard=discard, unattended=unattended),
        ):
            runtime.stop(delete=True)

    def stop(
        self, discard: bool = False, *, unattended: bool = False, at_exit: bool = False
    ) -> None:
        """One with no name loses its files, but not the checkpoints that a program still holds."""
        runtime = self.runtime
        self.packages.interrupt()
        with runtime.gate.shut():
            self.turns.end("the sandbox has stopped")
            if runtime.name is None:
                if not at_exit:
                    handles.copy_those_in_use(runtime.store.checkpoints)
                self._remove_or_leave(discard, unattended)
                return
            try:
                if client := runtime.running():
                    # In a scope of its own, because the caller's may have been cancelled.
                    Scope().run(lambda: self.project.take_stock(client))
            finally:
                with self.ending(discard, unattended=unattended):
                    runtime.stop(delete=False)

    def stop_quietly(self, discard: bool = False, *, at_exit: bool = False) -> bool:
        """Log a failure in place of raising it, and return whether there was none."""
        try:
            self.stop(discard, unattended=True, at_exit=at_exit)
        except (SandboxError, OSError, RuntimeError) as error:
            logging.getLogger("nb_sandbox").warning("Could not clear up after a sandbox: %s", error)
            return False
        return True

    def _remove_or_leave(self, discard: bool, unattended: bool) -> None:
        """A stop can't be refused, so the files stay for the janitor if they can't be copied."""
        runtime, state_dir = self.runtime, self.runtime.policy.state_dir
        try:
            self.remove(discard, unattended=unattended)
        except NoCopy as error:
            runtime.stop(delete=False)
            runtime.store = Store.of(None, state_dir)
            again = inventory.command("prune", None, state_dir)
            text = f"{error.args[0].text} The sandbox's files are kept. To try again: {again}"
            runtime.warn(Notice("sandbox_kept", text))
        finally:
            runtime.stop(delete=False)


def _holding() -> list[Parts]:
    # One atomic copy, since other threads make sandboxes meanwhile.
    alive = (reference() for reference in _everyone.valuerefs())
    return [parts for parts in alive if parts and parts.runtime.is_held]


@atexit.register
def _stop_all() -> None:
    stopped = [parts.stop_quietly(at_exit=True) for parts in _holding()]
    if all(stopped):
        janitor.dismiss()


def _disown_all() -> None:
    """A fork must not hold a pipe or a lock: they are how the kernel's death is noticed."""
    for parts in _holding():
        parts.runtime.disown()
        parts.project.disown(parts.runtime.store)
        parts.turns.disown()
    janitor.disown()


after_fork(_disown_all)
