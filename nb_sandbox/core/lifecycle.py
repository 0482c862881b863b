"""``Lifecycle``: starts and ends the containers of one sandbox, and carries over what lasts."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Callable

from .. import interrupts
from ..client.client import Guest
from ..client.outcome import GONE
from ..config import environment
from ..config.mounts import check_mounts
from ..config.policy import SETTINGS, SandboxPolicy
from ..engines import Engine, Progress, choice
from ..errors import EngineError, ImageError, PolicyError, SandboxDeadError, SandboxError
from ..guest.boot import PROGRAM
from ..storage import janitor
from ..storage.store import Record, Store
from .progress import ProgressLine

LIVE = ("network", "ports", "timeout", "max_output", "max_value", "allow_commands")
"""The settings that change with no restart."""

_log = logging.getLogger("nb_sandbox")
_open: set[Lifecycle] = set()


class Lifecycle:
    def __init__(self, name: str | None, policy: SandboxPolicy) -> None:
        self.name, self.policy = name, policy
        self.notebook = False
        """Driven by magics: advice is worded for them, and ``recover="auto"`` is on."""
        self.progress: Progress = ProgressLine("stderr")
        """Gets an empty line when the slow work is over."""
        self.warn: Callable[[str], object] = lambda text: _log.warning("%s", text)
        """Gets the notices that have no ``Result`` to go in."""
        self.guest: Guest | None = None
        self.starting = False
        self.engine_name = ""
        self.setbacks: list[choice.Setback] = []
        """The engines that ``auto`` passed over."""
        self.store = Store.of(name, policy.state_dir)
        self._lock = threading.RLock()
        self._held: tuple[Engine, Record] | None = None
        self._snapshot: bytes | None = None
        self._death: str | None = None
        """How the last container died, until a new one can tell of it."""
        self._variables_lost = False
        self._ports: dict[int, int] = {}

    def running(self) -> Guest | None:
        guest = self.guest
        return guest if guest and guest.ready and guest.connection.failure is None else None

    def ensure(self, resume: bool = False) -> Guest:
        """The running guest. One that has died is replaced, and its next call says so."""
        if guest := self.running():
            return guest
        with self._lock:
            if guest := self.running():
                return guest
            if self.guest and not self.guest.end_was_told:
                self._death = f"{self.guest.connection.failure} This is a new one. {GONE}"
            self._end()
            return self._start(resume)

    def build(self) -> None:
        try:
            self._engine(self.store.record()).build(self.progress)
        finally:
            self.progress("")

    def restart(self) -> Guest:
        with self._lock:
            self._end()
            return self._start()

    def configure(self, policy: SandboxPolicy) -> bool:
        """Returns whether that took a restart. On failure the old policy holds."""
        with self._lock:
            before, guest = self.policy, self.running()
            changed = {name for name in SETTINGS if getattr(policy, name) != getattr(before, name)}
            if self._held and "state_dir" in changed:
                raise PolicyError("state_dir can't change while the sandbox is in use. Stop it.")
            restart = bool(guest and changed - set(LIVE))
            self.policy = policy
            try:
                if "state_dir" in changed:
                    self.store = Store.of(self.name, policy.state_dir)
                if restart:
                    # Whatever can be found wrong is, before any variable is lost.
                    self._check()
                    self.build()
                    self.restart()
                elif guest and changed:
                    guest.follow(policy)
            except BaseException:
                self.policy = before
                if guest and self.running() is guest and not restart:
                    guest.follow(before)
                raise
            return restart

    def reset(self) -> None:
        with self._lock:
            self._end()
            if record := self.store.record():
                self._hold(self._engine(record))[0].erase(self.store.storage(record))
                self.store.write_snapshot(None)
            self._snapshot, self._variables_lost, self._death = None, False, None
            self._start()

    def stop(self) -> None:
        with self._lock:
            self._end()
            self._let_go(delete=self.name is None)

    def remove(self) -> None:
        with self._lock:
            self._end()
            if self._held or self.store.record():
                self.store.acquire()
                self._let_go(delete=True)

    def keep_snapshot(self) -> None:
        latest = self.guest.connection.snapshot if self.guest else None
        if latest is not None and latest is not self._snapshot:
            self._snapshot = latest
            if self.name is not None and self._held:
                try:
                    self.store.write_snapshot(latest)
                except OSError as error:
                    _log.warning("Could not save env and cwd for --resume: %s", error)

    def snapshot(self) -> bytes | None:
        self.keep_snapshot()
        return self._snapshot

    def _check(self) -> environment.Environment:
        warnings = check_mounts(self.policy.mounts, self.policy.state_dir)
        given = environment.gather(self.policy)
        given.notices += warnings
        return given

    def _engine(self, record: Record | None) -> Engine:
        if record is None:
            return choice.choose(self.policy)
        if self.policy.engine not in ("auto", record.engine):
            choice.named(self.policy.engine, self.policy)
            raise PolicyError(
                f"This sandbox's files are kept by {record.engine}, so it can't run on "
                f"{self.policy.engine}. Choose another name, or remove it first."
            )
        options = record.engine_options | dict(self.policy.engine_options)
        engine = choice.named(record.engine, self.policy.replace(engine_options=options))
        lacks_image = choice.wants_image(self.policy) and not engine.runs_images
        if lacks_image and self.policy.engine == "auto":
            raise PolicyError(
                f"This sandbox's files are kept by {record.engine}, which runs no images. Choose "
                "another name, or remove it first."
            )
        return engine

    def _hold(self, engine: Engine) -> tuple[Engine, Record]:
        self.store.acquire()
        _open.add(self)
        if self.name is None:
            janitor.watch(self.policy.state_dir)
        self._held = engine, self.store.record() or self.store.create(self.name, engine)
        self.engine_name = engine.name
        return self._held

    def _start(self, resume: bool = False) -> Guest:
        given = self._check()
        first, new = self._held is None, False
        self.starting = True
        try:
            self.store.acquire()
            record = self.store.record()
            new = record is None
            if record is None:
                guest = self._start_new(given)
            else:
                if resume and self._snapshot is None:
                    self._snapshot = self.store.read_snapshot()
                guest = self._start_on(self._engine(record), given)
        except BaseException:
            if first:
                with contextlib.suppress(SandboxError):
                    self._let_go(delete=new)
            raise
        finally:
            self.starting = False
            self.progress("")
        guest.variables_lost, self._variables_lost = self._variables_lost, False
        if self._death:
            guest.notices.appendleft(self._death)
        guest.ready, self._death = True, None
        return guest

    def _start_new(self, given: environment.Environment) -> Guest:
        """A sandbox that has no files yet is free to take any engine."""

        def attempt(engine: Engine) -> tuple[Engine, Guest]:
            try:
                return engine, self._start_on(engine, given)
            except SandboxError:
                self._held, self.engine_name = None, ""
                self.store.forget(engine)
                raise

        (engine, guest), self.setbacks = choice.start_on_first(self.policy, attempt)
        if text := choice.explain_fallback(engine, guest.container, self.setbacks):
            guest.notices.appendleft(text)
            if not self.notebook:
                self.progress("")
                self.warn(text)
        return guest

    def _start_on(self, engine: Engine, given: environment.Environment) -> Guest:
        storage = self.store.storage(self._hold(engine)[1])
        container = None
        try:
            with interrupts.deferred(1):
                container = engine.start(PROGRAM, storage, self.progress)
                self.guest = guest = Guest(container, self.policy, self.notebook)
                guest.network.ports = self._ports
            self._greet(guest, given)
        except BaseException:
            self._end()
            if container:
                container.kill()
            raise
        return guest

    def _greet(self, guest: Guest, given: environment.Environment) -> None:
        try:
            shielded = guest.greet(given, self._snapshot)
        except SandboxDeadError as error:
            reason = str(error).removeprefix("The sandbox ended: ")
            kind = ImageError if "base_image" in reason else EngineError
            raise kind(f"The sandbox did not start: {reason}") from None
        by_fix = defaultdict(list)
        for name, each in guest.container.protections.items():
            if each.fix:
                by_fix[each.fix].append(f"{name.replace('_', ' ')} ({each.detail})")
        gaps = [f"{', '.join(names)}. {fix}" for fix, names in by_fix.items()]
        if not shielded:
            gaps.append(
                "the supervisor's shield. The image's Python has no ctypes, so code can "
                "interfere with the process that stops it. The host can still end the sandbox."
            )
        for text in [*given.notices, *(f"Not fully enforced here: {gap}" for gap in gaps)]:
            guest.notices.append(text)
            if not self.notebook:
                self.warn(text)

    def _end(self) -> None:
        guest = self.guest
        if guest:
            guest.close()
            self.keep_snapshot()
            self._variables_lost |= guest.has_variables or guest.variables_lost
            self._ports, self.guest = guest.network.ports, None

    def _let_go(self, delete: bool) -> None:
        held, self._held = self._held, None
        self._snapshot, self._variables_lost, self._death = None, False, None
        try:
            if delete and self.store.folder.exists():
                self.store.delete(held[0] if held else None)
        finally:
            self.store.release()
            _open.discard(self)

    def _disown(self) -> None:
        if self.guest:
            self.guest.container.disown()
            self.guest.network.disown()
        self.store.release()
        self.guest, self._held, self._snapshot = None, None, None
        self._lock = threading.RLock()
        self.store = Store.of(self.name, self.policy.state_dir)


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
        _open.pop()._disown()
    janitor.disown()


os.register_at_fork(after_in_child=_disown_all)
