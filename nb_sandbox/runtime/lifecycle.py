"""``Lifecycle``: starts and ends the containers of one sandbox, and carries over what lasts."""

from __future__ import annotations

import atexit
import contextlib
import functools
import logging
import shlex
import threading
from collections.abc import Callable
from typing import Literal

from ..client.backlog import Backlog
from ..client.call import Call
from ..client.client import Client
from ..client.explanations import VARIABLES_GONE
from ..config import environment
from ..config.mounts import check_mounts
from ..config.policy import SETTINGS, SandboxPolicy
from ..engines import Engine, choice
from ..errors import EngineError, ImageError, PolicyError, SandboxDeadError, SandboxError
from ..guest.boot import PROGRAM
from ..notices import Notice
from ..packages.provider import PackageProvider
from ..project.project import Project
from ..protocol.messages import RunShell
from ..storage import janitor
from ..storage.project_file import note_erasure
from ..storage.store import SandboxRecord, Store
from ..system import interrupts
from ..system.events import Events
from ..system.processes import after_fork
from . import mounted, pending_load
from .front_end import FrontEnd
from .gaps import gaps
from .naming import Naming
from .sessions import Sessions

State = Literal["stopped", "starting", "idle", "busy", "dead"]
RestartUnder = Callable[[SandboxPolicy], Client]

LIVE_SETTINGS = (
    "network",
    "ports",
    "timeout",
    "max_output",
    "max_value",
    "allow_commands",
    "project",
    "kernel_packages",
    "ask",
    "secrets",
)
"""The settings that change with no restart."""

_log = logging.getLogger("nb_sandbox")
_open: set[Lifecycle] = set()
"""Those that hold a store's lock."""


class Lifecycle:
    """Owns the policy, the store's lock, the sessions and the present ``Client``.

    Any thread may call any method. Those that change the state take turns under one lock.
    """

    def __init__(self, name: str | None, policy: SandboxPolicy, front_end: FrontEnd) -> None:
        self.name, self.policy, self.front_end = name, policy, front_end
        self._naming = Naming(name, front_end.follows_notebook, self.warn)
        self.store = Store.of(name, policy.state_dir)
        # The start looks again, and tells of what is wrong.
        with contextlib.suppress(SandboxError):
            self.store = self._naming.find(policy.state_dir)
        self.as_recorded = False
        """It is opened only to review its project, with none of the settings that shaped that."""
        self.project = self._new_project()
        self.packages = PackageProvider(front_end)
        self.backlog, self.events = Backlog(), Events()
        self.client: Client | None = None
        """Also one that is starting, or has died. ``running`` gives only one that is ready."""
        self.engine_name = ""
        self.setbacks: list[choice.Setback] = []
        """The engines that ``auto`` passed over."""
        self._lock = threading.RLock()
        self._starting = self._reconfiguring = False
        self._engine: Engine | None = None
        """Set for as long as the store's lock is held."""
        self._sessions, self._mounted = Sessions(), mounted.Mounted()
        self._death: Notice | None = None
        """How the last container died, until a new one can tell of it."""
        self._ports: dict[int, int] = {}

    def running(self) -> Client | None:
        client = self.client
        return client if client and client.ready and client.connection.failure is None else None

    def state(self) -> State:
        if self.running():
            return "busy" if self.visible_calls() else "idle"
        if self._starting:
            return "starting"
        return "dead" if self.client else "stopped"

    def visible_calls(self) -> list[Call]:
        """Return the running calls that have a command, unlike our own looks at the worker."""
        client = self.running()
        return [call for call in client.calls() if call.command] if client else []

    def warn(self, notice: Notice) -> None:
        self.front_end.warn(notice.worded(self.front_end.wording))

    def ensure(self) -> Client:
        """Return the running client. One that has died is replaced, and its next call says so."""
        # A call would be lost between the saving and the loading of the variables, so it waits.
        # But the saving waits for a running cell, whose callbacks may make calls.
        if (client := self.running()) and (not self._reconfiguring or self.visible_calls()):
            return client
        with self._lock:
            if client := self.running():
                return client
            if self.client and not self.client.end_was_told:
                text = f"{self.client.connection.failure} This is a new one. {VARIABLES_GONE}"
                self._death = Notice("replaced", text)
            self._end()
            return self._start()

    def resume(self) -> None:
        with self._lock:
            client = self.ensure()
            notice = self._sessions.resume(client)
        if notice:
            self.warn(notice)

    def prepare(self) -> Client:
        """Like ``ensure``, for a request that may look at the project's files or at a mount."""
        client = self.ensure()
        self.store.note_use()
        self._naming.follow(self.store, self.policy.state_dir)
        if replaced := self._mounted.newly_replaced():
            with self._lock:
                client = self._renew_mounts(self.ensure(), replaced)
        self.project.refresh(client)
        return client

    def build(self, policy: SandboxPolicy | None = None) -> None:
        record, policy = self.store.record(), policy or self.policy
        try:
            engine = _engine_of(record, policy) if record else choice.choose(policy)
            engine.build(self.front_end.progress)
        finally:
            self.front_end.progress("")

    def restart(self) -> Client:
        with self._lock:
            self._end()
            return self._start()

    def configure(
        self,
        policy: SandboxPolicy,
        around_restart: Callable[[RestartUnder], object] | None = None,
    ) -> bool:
        """Return whether that took a restart. On failure the old policy holds.

        ``around_restart`` is given the function that restarts, to do its own work on either side.
        """
        with self._lock:
            before, client = self.policy, self.running()
            changed = {name for name in SETTINGS if getattr(policy, name) != getattr(before, name)}
            if self._engine and "state_dir" in changed:
                raise PolicyError("state_dir can't change while the sandbox is in use. Stop it.")
            restart = bool(client and changed - set(LIVE_SETTINGS))
            if client and around_restart and not changed:
                # Setting a stale mount again is how to renew it and keep the variables.
                restart = self._mounted.is_stale()
            if "project" in changed:
                # Only a new container can mount the files that are too large to copy, or be rid
                # of those that were mounted.
                mounts = self.project.check(policy, self._engine)
                restart |= bool(client and (mounts or self.project.has_mounts))
            try:
                if restart:
                    # Whatever can be found wrong is, before any variable is lost.
                    self._check(policy)
                    self.build(policy)
                    under, self._reconfiguring = self._restart_under, True
                    around_restart(under) if around_restart else under(policy)
                else:
                    self.policy = policy
                    if "state_dir" in changed:
                        self.store = self._naming.find(policy.state_dir)
                    if client and changed:
                        client.follow(policy)
                        self._enter_project(client, before)
            except BaseException:
                if not (restart and self.running()):
                    self.policy = before
                if client and self.running() is client and not restart:
                    client.follow(before)
                raise
            finally:
                self._reconfiguring = False
            if changed:
                self.events.publish("policy")
            return restart

    def reset(self) -> None:
        with self._lock:
            dropped = self._rescue_changes()
            self._end()
            if record := self.store.record():
                engine = _engine_of(record, self.policy)
                storage = self.store.storage(self._hold(engine))
                note_erasure(self.store.folder)
                # It reads the record anew.
                self.project = self._new_project()
                engine.erase(storage)
                self.store.write_snapshot(None)
                self.project.files_replaced(None)
            if dropped:
                self.warn(dropped)
            self._forget_session()
            self._start()

    def stop(self) -> None:
        with self._lock:
            # Its files end here. A program knows that, but a person may have lost track.
            if (
                self.name is None
                and self.front_end.keeps_dropped_work
                and (client := self.running())
            ):
                dropped = self.project.rescue(client)
                if dropped:
                    self.warn(dropped)
            if self.name is not None and (client := self.running()):
                self.project.take_stock(client)
            self._end()
            self._release(delete=self.name is None)

    def remove(self) -> None:
        with self._lock:
            dropped = self._rescue_changes()
            self._end()
            if self._engine or self.store.exists():
                self.store.acquire()
                self._release(delete=True)
            if dropped:
                self.warn(dropped)

    def keep_snapshot(self) -> None:
        self._sessions.keep(self.client)
        self.store.note_use()

    def snapshot(self) -> bytes | None:
        self.keep_snapshot()
        return self._sessions.latest

    def disown(self) -> None:
        """In a fork of the host: close this copy's descriptors, and disturb nothing."""
        if self.client:
            self.client.container.disown()
            self.client.network.disown()
        self.store.release()
        self.client, self._engine, self._sessions = None, None, Sessions()
        self.backlog, self._lock = Backlog(), threading.RLock()
        if self.name is None:
            self.store = Store.of(None, self.policy.state_dir)
        self.project = self._new_project()

    def _new_project(self) -> Project:
        return Project(self.store.folder, self.front_end, self.as_recorded)

    def _find_store(self) -> None:
        """While the lock isn't held, another process may use, rename or remove the sandbox."""
        if not self._engine:
            if self.name is not None:
                self.store = self._naming.find(self.policy.state_dir)
            self.project = self._new_project()

    def _restart_under(self, policy: SandboxPolicy) -> Client:
        self.policy = policy
        return self.restart()

    def _renew_mounts(self, client: Client, replaced: list[str]) -> Client:
        with contextlib.suppress(PolicyError):
            self._check(self.policy)
            if mounted.restart_costs_nothing(client):
                client = self.restart()
                self.backlog.add(mounted.renewed(replaced))
                return client
        self.backlog.add(mounted.stale(replaced, self.policy, self.front_end.shows_notices))
        return client

    def _enter_project(self, client: Client, before: SandboxPolicy) -> None:
        """Copy a new project in, and move to where its cells start unless the user has moved."""
        if client.policy.project != before.project:
            self.project.refresh(client)
            cwd = self.project.first_cwd(client.policy)
            if cwd != client.cwd == self.project.first_cwd(before):
                move = RunShell(code=f"\\cd -- {shlex.quote(cwd)}")
                self.backlog.put_back(client.run_process(move, "", timeout=60))
                self.keep_snapshot()

    def _rescue_changes(self) -> Notice | None:
        """Before the files go. Only a running sandbox can give up a copy of its changes."""
        self._find_store()
        if not self.running() and self.project.has_unapplied():
            policy = self.policy
            with contextlib.suppress(SandboxError):
                try:
                    self.ensure()
                except PolicyError:
                    # A project that has moved or grown is refused, but the copy needs none.
                    self.policy = policy.replace(project=None)
                    self.ensure()
                finally:
                    self.policy = policy
        return self.project.rescue(self.running())

    def _check(self, policy: SandboxPolicy) -> environment.Environment:
        warnings = check_mounts(policy.mounts, policy.state_dir)
        given = environment.gather(policy)
        given.notices += [Notice("risky_mount", text) for text in warnings]
        return given

    def _hold(self, engine: Engine) -> SandboxRecord:
        self.store.acquire()
        _open.add(self)
        if self._engine is None:
            # Until now, another process may have had the sandbox.
            self.project = self._new_project()
            self._sessions = Sessions(None if self.name is None else self.store)
            self.store.tidy()
        if self.name is None:
            janitor.watch(self.policy.state_dir)
        self._engine, self.engine_name = engine, engine.name
        record = self.store.record() or self.store.create(self._naming.name, engine)
        self._naming.follow(self.store, self.policy.state_dir)
        return record

    def _start(self) -> Client:
        given = self._check(self.policy)
        self._find_store()
        first, new = self._engine is None, False
        self._starting = True
        try:
            self.events.publish("state")
            self.store.acquire()
            record = self.store.record()
            new = record is None
            if record is None:
                client, notices = self._start_new(given)
            else:
                client, notices = self._start_on(_engine_of(record, self.policy), given)
            pending_load.settle(self.store, self.project, self._sessions, client)
            self._announce(notices)
            client.ready = True
        except BaseException:
            self._end()
            if first:
                with contextlib.suppress(SandboxError):
                    self._release(delete=new)
            raise
        finally:
            self._starting = False
            self.front_end.progress("")
            self.events.publish("state")
        return client

    def _start_new(self, given: environment.Environment) -> tuple[Client, list[Notice]]:
        """A sandbox that has no files yet is free to take any engine."""

        def attempt(engine: Engine) -> tuple[Engine, Client, list[Notice]]:
            try:
                return engine, *self._start_on(engine, given)
            except SandboxError:
                self._engine, self.engine_name = None, ""
                self.store.forget(engine)
                raise

        (engine, client, notices), self.setbacks = choice.start_on_first(self.policy, attempt)
        if text := choice.explain_fallback(engine, client.container, self.setbacks):
            notices.insert(0, Notice("other_engine", text))
        return client, notices

    def _start_on(
        self, engine: Engine, given: environment.Environment
    ) -> tuple[Client, list[Notice]]:
        storage, front_end = self.store.storage(self._hold(engine)), self.front_end
        if mounts := self.project.mounts_for_start(self.policy, engine):
            engine = type(engine)(engine.policy.replace(mounts=[*engine.policy.mounts, *mounts]))
        container, self._mounted = None, mounted.Mounted(self.policy.mounts)
        try:
            with interrupts.deferred(1):
                container = engine.start(PROGRAM, storage, front_end.progress)
                self.client = client = Client(
                    container, self.policy, front_end.wording, self.backlog, self.events
                )
                client.network.ports, client.widgets = self._ports, front_end.widgets
                client.on_missing_module = functools.partial(self.packages.provide, client)
            shielded = self._greet(client, given)
        except BaseException:
            self._end()
            if container:
                container.kill()
            raise
        return client, [*given.notices, *gaps(container.protections, shielded)]

    def _greet(self, client: Client, given: environment.Environment) -> bool:
        policy = self.policy
        recover = self.front_end.recover if policy.recover == "auto" else policy.recover
        try:
            cwd = self.project.first_cwd(policy)
            return client.greet(given, self._sessions.latest, cwd, recover)
        except SandboxDeadError:
            ending = client.connection.failure
            assert ending is not None
            kind = ImageError if ending.cause == "no_python" else EngineError
            raise kind(f"The sandbox did not start: {ending.reason}") from None

    def _announce(self, notices: list[Notice]) -> None:
        """Have the first result tell of the start. A program may not look there, so warn it too."""
        death, self._death = self._death, None
        from_restoring = list(self.backlog.take_notices())
        self.backlog.add(*filter(None, [death]), *notices, *from_restoring)
        if not self.front_end.shows_notices:
            self.front_end.progress("")
            for notice in notices:
                self.warn(notice)

    def _end(self) -> None:
        client = self.client
        if client:
            client.close()
            self.keep_snapshot()
            self.backlog.container_ended()
            self._ports, self.client = client.network.ports, None
            self.events.publish("state")

    def _forget_session(self) -> None:
        keeps = self._engine and self.name is not None
        self._sessions, self._death = Sessions(self.store if keeps else None), None
        self.backlog.forgive_loss()

    def _release(self, delete: bool) -> None:
        engine, self._engine = self._engine, None
        self._forget_session()
        try:
            if delete and self.store.folder.exists():
                if left := self.store.delete(engine):
                    self.warn(Notice("storage_left", left))
            elif engine:
                self._naming.follow(self.store, self.policy.state_dir, thorough=True)
                self.store.note_use()
        finally:
            self.store.release()
            _open.discard(self)


def _engine_of(record: SandboxRecord, policy: SandboxPolicy) -> Engine:
    if policy.engine not in ("auto", record.engine):
        choice.named(policy.engine, policy)
        raise PolicyError(
            f"This sandbox's files are kept by {record.engine}, so it can't run on "
            f"{policy.engine}. Choose another name, or remove it first."
        )
    options = record.engine_options | dict(policy.engine_options)
    engine = choice.named(record.engine, policy.replace(engine_options=options))
    lacks_image = choice.wants_image(policy) and not engine.runs_images
    if lacks_image and policy.engine == "auto":
        raise PolicyError(
            f"This sandbox's files are kept by {record.engine}, which runs no images. Choose "
            "another name, or remove it first."
        )
    return engine


def stop_quietly(lifecycle: Lifecycle) -> bool:
    try:
        lifecycle.stop()
    except (SandboxError, OSError) as error:
        _log.warning("Could not clear up after a sandbox: %s", error)
        return False
    return True


@atexit.register
def _stop_all() -> None:
    stopped = [stop_quietly(lifecycle) for lifecycle in list(_open)]
    if all(stopped):
        janitor.dismiss()


def _disown_all() -> None:
    """A fork must not hold a pipe or a lock: they are how the kernel's death is noticed."""
    while _open:
        _open.pop().disown()
    janitor.disown()


after_fork(_disown_all)
