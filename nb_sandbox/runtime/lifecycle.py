"""``Runtime``: starts and ends the containers of one sandbox, and carries over what lasts."""

from __future__ import annotations

import contextlib
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Literal, Protocol

from ..client.backlog import Backlog
from ..client.call import Call
from ..client.client import Client
from ..client.explanations import VARIABLES_GONE, not_enforced
from ..client.masks import Masks
from ..config import environment, models
from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..engines import Engine, choice
from ..errors import PolicyError, SandboxError
from ..guest.boot import PROGRAM
from ..notices import Notice
from ..storage import janitor
from ..storage.store import Store
from ..system import interrupts
from ..system.events import Events
from ..system.local_sockets import Listener
from . import mounted, starting
from .front_end import FrontEnd
from .gate import Gate
from .history import History
from .naming import Naming
from .resizing import resize
from .sessions import Sessions
from .states import StateMachine

ShownState = Literal["stopped", "starting", "idle", "busy", "dead"]

FOR_A_WATCHER: ContextVar[bool] = ContextVar("nb_sandbox_for_a_watcher", default=False)
"""This work is another process's, so it must not bring back a sandbox that its owner stopped."""


class NotRunning(SandboxError):
    """A request that starts no container found none."""


class Features(Protocol):
    """What the features above the runtime add to each start and each use."""

    def store_opened(self) -> None:
        """Another process may have changed the store, or it is another store now."""

    def build(self, engine: Engine) -> None:
        """Make what a start on this engine would have to, with the gate open."""

    def released(self) -> None:
        """The sandbox has stopped."""

    def mounts_for_start(self, engine: Engine) -> list[Mount]: ...

    def first_cwd(self) -> str: ...

    def started(self, client: Client) -> None:
        """The container answers, and no work has been admitted to it yet."""

    def before_use(self, client: Client) -> None:
        """A request that may look at files is about to be made."""

    def ending(self) -> contextlib.AbstractContextManager[None]:
        """Around the end of a container that is to be replaced. It may refuse."""


class Runtime:
    """Owns the policy, the store's lock, the sessions and the present ``Client``.

    Features work through ``client`` and ``worker``, from any thread. The methods that change the
    state shut the gate for themselves, and a change of several steps holds it shut around them.
    """

    def __init__(
        self, name: str | None, policy: SandboxPolicy, front_end: FrontEnd, features: Features
    ) -> None:
        self.name, self.policy, self.front_end = name, policy, front_end
        self.events, self.gate, self.backlog = Events(), Gate(), Backlog()
        self.engine: Engine | None = None
        """The one that has its files, for as long as the store is held."""
        self.engine_name = ""
        """Empty before the first start."""
        self.passed_over: list[choice.EngineFailure] = []
        """The engines on which ``auto`` could not start it, with the reasons."""
        self.serve_watcher: Callable[[socket.socket], object] | None = None
        """Gets each connection to a named sandbox's socket, for as long as the store is held."""
        self._listener: Listener | None = None
        self._features = features
        self._machine = StateMachine(self._state_changed)
        self._naming = Naming(name, front_end.follows_notebook, self.warn)
        self.store = Store.of(name, policy.state_dir)
        # The start looks again, and tells of what is wrong.
        with contextlib.suppress(SandboxError):
            self.store = self._naming.find(policy.state_dir)
        self.history = History(self.events, self.store if name else None, self.mask)
        self._sessions, self._mounted = Sessions(), mounted.Mounted()
        self._client: Client | None = None
        """Also one that is starting, or has died."""
        self._client_lock = threading.Lock()
        """Keeps a container that has ended from writing its session over the next one's."""
        self._masks: Masks | None = None
        self._ports: dict[int, int] = {}
        self._death: Notice | None = None
        """How the last container died, until a new one can tell of it."""

    # What is known without asking the sandbox

    def running(self) -> Client | None:
        client, state = self._client, self._machine.state
        return client if state == "running" and client and not client.connection.failure else None

    @property
    def state(self) -> ShownState:
        state = self._machine.state
        if state == "running":
            return "busy" if self.visible_calls() else "idle"
        return "stopped" if state == "held" else state

    @property
    def present_name(self) -> str | None:
        """Unlike ``name``, it follows a notebook that has moved."""
        return self._naming.name

    @property
    def is_held(self) -> bool:
        return self._machine.state != "stopped"

    def other_owner(self) -> str:
        """The id of the process that runs it, if that is not through this runtime."""
        return "" if self.name is None or self.is_held else self.store.owner()

    @property
    def why_dead(self) -> str:
        client = self._client
        return str(client.connection.failure) if client and self.state == "dead" else ""

    @property
    def recovers(self) -> bool:
        return self.front_end.recover if self.policy.recover == "auto" else self.policy.recover

    @property
    def has_stale_mounts(self) -> bool:
        return self._mounted.is_stale()

    @property
    def resumable(self) -> bool:
        """Whether ``resume`` has an env or a cwd to bring back."""
        is_only_stored = self.name is not None and not self.is_held
        return (Sessions(self.store) if is_only_stored else self._sessions).resumable

    @property
    def session_is_changed(self) -> bool:
        """Whether ``resume`` would replace an env or a cwd that was set since the start."""
        return self._sessions.has_changes

    def visible_calls(self) -> list[Call]:
        """Return the running calls that have a command, unlike our own looks at the worker."""
        client = self.running()
        return [call for call in client.calls() if call.command] if client else []

    def masks(self) -> Masks:
        """Return masks with nothing ``used`` yet. A stopped sandbox has them too."""
        if self._masks is None:
            with contextlib.suppress(PolicyError):
                self._masks = Masks(environment.gather(self.policy).secrets)
        return (self._masks or Masks()).copy()

    def mask(self, text: str) -> str:
        return self.masks().mask(text)

    def warn(self, *notices: Notice) -> None:
        for notice in notices:
            self.front_end.warn(notice.worded(self.front_end.wording))

    # Work

    @contextlib.contextmanager
    def client(self, *, start: bool = True, refresh: bool = True) -> Iterator[Client]:
        """Admit work, and give it the running client. One that has died is replaced.

        Without ``start`` it raises ``NotRunning`` instead. ``refresh`` first brings in what has
        changed on the host, which work that looks at no file can do without.
        """
        with self.gate.admitted():
            client = self.running()
            if not (client or start):
                raise NotRunning("The sandbox is not running.")
            client = client or self.ensure()
            if refresh:
                client = self._refreshed(client)
            try:
                yield client
            finally:
                self.keep_session()

    @contextlib.contextmanager
    def worker(self, *, start: bool = True, refresh: bool = True) -> Iterator[Client]:
        """Like ``client``, with the turn that every request to the Python worker needs."""
        with self.gate.worker(), self.client(start=start, refresh=refresh) as client:
            yield client

    def interrupt_python(self) -> None:
        """For work that is about to replace the variables, and so needn't wait for a cell."""
        self.gate.refuse_reentry()
        for call in self.visible_calls():
            if call.uses_worker:
                call.stop("interrupted")

    def keep_session(self) -> bytes | None:
        """Store the latest snapshot of env and cwd, and return it."""
        with self._client_lock:
            self._sessions.keep(self._client)
            self.store.note_use()
            return self._sessions.latest

    def resume(self) -> None:
        with self.gate.shut():
            client = self.ensure()
            notice = self._sessions.resume(client)
        if notice:
            self.warn(notice)

    def replace_session(self, client: Client, snapshot: bytes) -> None:
        """During a start, in place of the one that was stored."""
        self._sessions.replace_earlier(client, snapshot)

    # Settings

    def build(self, policy: SandboxPolicy) -> None:
        """It leaves the gate open, so cells go on meanwhile."""
        identity = self.store.identity()
        try:
            engine = starting.engine_of(identity, policy) if identity else choice.choose(policy)
            engine.build(self.front_end.progress)
            self._features.build(engine)
        finally:
            self.front_end.progress("")

    def follow(self, policy: SandboxPolicy) -> bool:
        """Take up settings with no restart. False, with none changed, if the engine can't."""
        with self.gate.shut():
            before, client = self.policy, self.running()
            if client and not resize(client, policy):
                return False
            if policy.state_dir != before.state_dir:
                self._use_store(self._naming.find(policy.state_dir))
            self.policy = policy
            if client:
                cwd = self._features.first_cwd() if policy.cwd != before.cwd else None
                client.follow(policy, self.recovers, cwd)
                self.keep_session()
            return True

    # Moves

    def ensure(self) -> Client:
        """Return the running client, and start one if there is none."""
        with self.gate.shut():
            if client := self.running():
                return client
            if self._client and not self._client.end_was_told:
                text = f"{self._client.connection.failure} This is a new one. {VARIABLES_GONE}"
                self._death = Notice("replaced", text)
            return self.restart()

    def restart(self, policy: SandboxPolicy | None = None) -> Client:
        with self.gate.shut():
            with self._features.ending():
                self._end()
            self.policy = policy or self.policy
            return self._start()

    def find_store(self) -> None:
        """While it isn't held, another process may use, rename or remove the sandbox."""
        with self.gate.shut():
            if not self.is_held:
                named = self.name is not None
                self._use_store(self._naming.find(self.policy.state_dir) if named else self.store)

    def erase(self) -> None:
        """End the container, and empty its files and its session."""
        with self.gate.shut():
            self._end()
            if identity := self.store.identity():
                engine = starting.engine_of(identity, self.policy)
                self._hold()
                try:
                    self.store.erase(engine)
                finally:
                    self._features.store_opened()
            self._forget_session(self.store if self.is_held and self.name else None)

    def stop(self, *, delete: bool) -> None:
        with self.gate.shut():
            self._end()
            if delete and self.store.folder.exists():
                self._hold()
            self._release(delete)

    def disown(self) -> None:
        """In a fork of the host: close this copy's descriptors, and disturb nothing."""
        if self._client:
            self._client.container.disown()
            self._client.network.disown()
        if self._listener:
            self._listener.disown()
        self.store.release()
        # Another thread may have held any lock.
        self.gate, self._client_lock = Gate(), threading.Lock()
        self._machine = StateMachine(self._state_changed)
        self._client, self.engine, self._listener = None, None, None
        self.backlog, self._sessions = Backlog(), Sessions()
        self.history = History(self.events, None, self.mask)
        if self.name is None:
            self.store = Store.of(None, self.policy.state_dir)

    def _state_changed(self) -> None:
        self.events.publish("state")

    def _use_store(self, store: Store) -> None:
        self.store = store
        if self.name is not None:
            self.history.open(store)
        self._features.store_opened()

    def _hold(self) -> None:
        if self.is_held:
            return
        if FOR_A_WATCHER.get():
            raise NotRunning("The program that ran the sandbox has just stopped it. Try again.")
        try:
            self._machine.move("hold")
            self.store.acquire(as_visitor=self.front_end.is_visitor)
            self._use_store(self.store)
            self._sessions = Sessions(None if self.name is None else self.store)
            self.store.tidy()
            self._listen()
        except BaseException:
            self._release(delete=False)
            raise

    def _listen(self) -> None:
        if self.name is not None and self.serve_watcher and not self.front_end.is_visitor:
            try:
                self._listener = Listener(self.store.socket, self.serve_watcher)
            except OSError as error:
                # Some file systems hold no sockets. Whoever tries to attach is told.
                logging.getLogger("nb_sandbox").info("Nobody can attach: %s", error)

    def _release(self, delete: bool) -> None:
        engine, self.engine = self.engine, None
        listener, self._listener = self._listener, None
        if listener:
            listener.close()
        self._forget_session(None)
        try:
            if delete and self.store.folder.exists():
                if left := self.store.delete(engine):
                    self.warn(Notice("storage_left", left))
            elif engine:
                self._naming.follow(self.store, self.policy.state_dir, thorough=True)
                self.store.note_use()
        finally:
            self.store.release()
            self._features.released()
            self._machine.move("release")

    def _forget_session(self, store: Store | None) -> None:
        self._sessions, self._death = Sessions(store), None
        self.backlog.clear_loss()

    def _refreshed(self, client: Client) -> Client:
        self._naming.follow(self.store, self.policy.state_dir)
        if replaced := self._mounted.newly_replaced():
            with self.gate.shut():
                client = self._renew_mounts(self.ensure(), replaced)
        self._features.before_use(client)
        return client

    def _renew_mounts(self, client: Client, replaced: list[str]) -> Client:
        with contextlib.suppress(PolicyError):
            starting.check(self.policy)
            if self.gate.drain(0) and mounted.restart_costs_nothing(client):
                client = self.restart()
                self.backlog.add(mounted.renewed(replaced))
                return client
        self.backlog.add(mounted.stale(replaced, self.policy))
        return client

    # One container

    def _start(self) -> Client:
        given = starting.check(self.policy)
        self.find_store()
        was_held, is_new = self.is_held, False
        try:
            self._hold()
            self._machine.move("launch")
            identity = self.store.identity()
            is_new = identity is None
            if identity is None:
                client, notices = self._start_new(given)
            else:
                client, notices = self._start_on(starting.engine_of(identity, self.policy), given)
            self._features.started(client)
            self._announce(notices)
            self._machine.move("ready")
            self._note_death(client)
        except BaseException:
            self._end()
            if not was_held:
                with contextlib.suppress(SandboxError):
                    self._release(delete=is_new)
            raise
        finally:
            self.front_end.progress("")
        return client

    def _start_new(self, given: environment.GivenVariables) -> tuple[Client, list[Notice]]:
        """A sandbox that has no files yet is free to take any engine."""

        def attempt(engine: Engine) -> tuple[Engine, Client, list[Notice]]:
            try:
                return engine, *self._start_on(engine, given)
            except SandboxError:
                self.engine, self.engine_name = None, ""
                self.store.forget(engine)
                raise

        (engine, client, notices), self.passed_over = choice.start_on_first(self.policy, attempt)
        if text := choice.explain_fallback(engine, client.container, self.passed_over):
            notices.insert(0, Notice("other_engine", text))
        return client, notices

    def _start_on(
        self, engine: Engine, given: environment.GivenVariables
    ) -> tuple[Client, list[Notice]]:
        policy, front_end = self.policy, self.front_end
        if self.name is None:
            janitor.watch(policy.state_dir)
        self.engine, self.engine_name = engine, engine.name
        identity = self.store.identity() or self.store.create(self._naming.name, engine)
        self._naming.follow(self.store, policy.state_dir)
        shown = models.mounts(policy.models)
        if mounts := [*shown, *self._features.mounts_for_start(engine)]:
            engine = type(engine)(engine.policy.replace(mounts=[*engine.policy.mounts, *mounts]))
        container, self._mounted = None, mounted.Mounted([*policy.mounts, *shown])
        try:
            with interrupts.deferred(1):
                container = engine.start(PROGRAM, self.store.storage(identity), front_end.progress)
                self._client = client = Client(
                    container, policy, front_end.wording, self.backlog, self.events
                )
                client.network.ports, client.widgets = self._ports, front_end.widgets
                client.network.traffic.on_blocked = self.history.add_blocked
                client.has_extension = front_end.has_extension
                client.model_paths = [mount.target for mount in shown]
                client.connection.on_failure = lambda: self._note_death(client)
            cwd = self._features.first_cwd()
            shielded = starting.greet(client, given, self._sessions.latest, cwd, self.recovers)
        except BaseException:
            self._close_container()
            if container:
                container.kill()
            raise
        self._masks = client.masks
        return client, [*given.notices, *not_enforced(container.protections, shielded)]

    def _announce(self, notices: list[Notice]) -> None:
        """Have the first result tell of the start. A program may not look there, so warn it too."""
        death, self._death = self._death, None
        from_restoring = list(self.backlog.take_notices())
        self.backlog.add(*filter(None, [death]), *notices, *from_restoring)
        if not self.front_end.shows_notices:
            self.front_end.progress("")
            self.warn(*notices)

    def _note_death(self, client: Client) -> None:
        """From any thread. It does nothing for a container that lives, or has been replaced."""
        self._machine.move("die", lambda: self._client is client and client.has_died)

    def _close_container(self) -> None:
        if client := self._client:
            client.close()
            with self._client_lock:
                self._sessions.keep(client)
                self._ports, self._client = client.network.ports, None
            self.backlog.container_ended()

    def _end(self) -> None:
        self._close_container()
        self._machine.move("end")
