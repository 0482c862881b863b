"""``Packages``: one sandbox's environment, and the ways to add to it."""

from __future__ import annotations

import contextlib
import os
import shlex
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from ..client import files
from ..client.call import Call
from ..client.client import Client
from ..config.mounts import Mount
from ..config.policy import SandboxPolicy
from ..engines import Engine
from ..errors import Interrupted, SandboxError
from ..notices import ChangeSetting, Notice
from ..protocol.messages import Installed
from ..protocol.worker_messages import FailedWithout, MissingModule
from ..results import OnOutput, Output, Result
from ..runtime.lifecycle import Runtime
from ..system.cancellation import Cancelled, Scope, on_cancel
from .guest import describe, give, script

# Reading requirements and metadata takes modules that are slow to import, and few cells need them.
if TYPE_CHECKING:
    from .cache import CacheEntry
    from .requirements import Requirements
    from .supply import Supply
    from .wanted import Wanted

T = TypeVar("T")


class Packages:
    """The runtime's gate orders its starts and builds. Any thread may call the rest.

    A sandbox keeps the requirements that it has read until it stops or they are set again. So no
    crash or change of another setting swaps its packages.
    """

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._supplies: WeakKeyDictionary[Client, Supply] = WeakKeyDictionary()
        self._scopes: set[Scope] = set()
        self._read: dict[tuple[object, ...], Requirements] = {}
        """By the settings that they were read for."""
        self._entry: CacheEntry | None = None
        self.wanted: Requirements | None = None
        """What the present environment was made from."""
        self._looked_at: object = None
        self._now = ""
        """The digest of the requirements at that look."""
        self.activity = ""
        """The latest line about a build that is under way."""

    # The environment

    def build(self, engine: Engine) -> None:
        """Have the environment ready for the next start."""
        policy, now = engine.policy, self._runtime.policy
        is_renewal = policy.replace(engine_options=now.engine_options) == now
        if wanted := self._requirements(policy, anew=is_renewal or _chosen(policy) != _chosen(now)):
            self._obtain(engine, wanted).release()
            self._read[_chosen(policy)] = wanted

    def mounts_for_start(self, engine: Engine) -> list[Mount]:
        wanted = self._requirements(engine.policy, anew=False)
        # If the last one is damaged, it can't be built again while it is held.
        self._hold(None, None)
        entry = self._obtain(engine, wanted) if wanted else None
        self._hold(entry, wanted)
        self._read |= {_chosen(engine.policy): wanted} if wanted else {}
        return [entry.mount] if entry and entry.mount else []

    def started(self, client: Client) -> None:
        client.on_missing_module = partial(self._provide, client)
        give(client, self._entry, script("stand_in") * self._runtime.front_end.shows_notices)
        if self._entry and self.wanted:
            from .environment import notices_of

            client.backlog.add(*notices_of(self._entry, self.wanted))

    def release(self) -> None:
        self._read.clear()
        self._hold(None, None)

    def summary(self) -> str:
        if not (self._entry and self.wanted):
            return ""
        from .environment import summary

        return summary(self._entry, self.wanted)

    def is_stale(self) -> bool:
        """Whether the requirements have changed since the environment was made."""
        wanted, policy = self.wanted, self._runtime.policy
        if not (wanted and wanted.path):
            return False
        if (look := (policy.project, list(map(_stamp, wanted.files)))) != self._looked_at:
            self._looked_at, self._now = look, "unreadable"
            with contextlib.suppress(SandboxError):
                self._now = type(wanted)(policy).digest
        return self._now != wanted.digest

    def after_call(self) -> list[Notice]:
        before = self._now
        if not (self.is_stale() and self._now != before and self.wanted and self.wanted.path):
            return []
        text = f"{self.wanted.path.name} asks for something else by now than the sandbox has."
        fix = ChangeSetting("requirements", str(self._runtime.policy.requirements))
        return [Notice("requirements_changed", text, fix, "To install that, use {}")]

    def interrupt(self) -> None:
        for scope in self._scopes.copy():
            scope.cancel()

    # Adding to it

    def read(
        self, client: Client, words: Sequence[str], cwd: str | None, conda: bool = False
    ) -> Wanted:
        """With a ``cwd``, the words are a cell's, and name only the sandbox's files."""
        from .wanted import Origin, Wanted

        wanted = Wanted(client.policy.project, partial(files.read, client), cwd or client.cwd)
        wanted.add_words(words, Origin(cwd or Path.cwd()), conda=conda)
        return wanted

    def install(
        self, client: Client, words: Sequence[str], seconds: float, on_output: OnOutput | None
    ) -> Result:
        """The words are the user's own, so they may name the host's files, and open hosts."""
        wanted, began = self.read(client, words, None), time.monotonic()
        command = shlex.join(["pip", "install", *words])
        as_stopped = Result(status="interrupted", returncode=130, command=command, cwd=client.cwd)
        try:
            result = self.add(client, wanted, seconds, None if wanted.is_quiet else on_output)
        except Cancelled:
            result = as_stopped
        except KeyboardInterrupt:
            raise Interrupted(as_stopped) from None
        notices = tuple(
            each.worded(client.wording)
            for each in (*client.backlog.take_notices(), *result.notice_data)
        )
        if on_output:
            for notice in notices:
                on_output(Output.of_notice(notice))
        elapsed = time.monotonic() - began
        return replace(
            result, command=command, cwd=client.cwd, notice_data=notices, elapsed=elapsed
        )

    def add(
        self,
        client: Client,
        wanted: Wanted,
        seconds: float,
        on_output: OnOutput | None = None,
        during: Call | None = None,
        present: Installed | None = None,
    ) -> Result:
        """A failure is a result. A stop of the call ``during`` which it runs stops it too."""
        from .additions import add
        from .builder import Audience, StepFailed

        engine = self._runtime.engine
        assert engine
        audience = Audience(f"Installing {', '.join(wanted.shown[:3])}", self._progress, on_output)
        present, engine = present or describe(client), type(engine)(_as_now(engine, client))
        try:
            work = partial(add, client, engine, self._entry, wanted, audience, seconds, present)
            return self._stoppable(work, during)
        except StepFailed as failure:
            result = failure.result
            if result.status != "error":
                return result
            return replace(result, notice_data=(*failure.remarks(), *failure.fixes(client.policy)))

    def _provide(self, client: Client, call: Call, message: MissingModule | FailedWithout) -> bool:
        """Return whether the import is worth trying again. The cell waits meanwhile."""
        policy, front_end = client.policy, self._runtime.front_end
        is_own = policy.image or policy.dockerfile
        by_default = bool(front_end.grant_packages or (front_end.kernel_packages and not is_own))
        if policy.kernel_packages == "auto" and (
            policy.requirements or policy.python or not by_default
        ):
            return False
        if not policy.kernel_packages:
            return False
        from .supply import Supply

        supply = self._supplies.setdefault(client, Supply(front_end))
        if isinstance(message, FailedWithout):
            supply.advise(call, message.names)
            return False
        return supply.bring(client, call, message, self)

    def _requirements(self, policy: SandboxPolicy, *, anew: bool) -> Requirements | None:
        if not (policy.requirements or policy.python or policy.packages):
            return None
        from .requirements import Requirements

        return (not anew and self._read.get(_chosen(policy))) or Requirements(policy)

    def _obtain(self, engine: Engine, wanted: Requirements) -> CacheEntry:
        from .environment import obtain

        return self._stoppable(lambda: obtain(engine, wanted, self._progress))

    def _hold(self, entry: CacheEntry | None, wanted: Requirements | None) -> None:
        if self._entry:
            self._entry.release()
        self._entry, self.wanted, self._looked_at = entry, wanted, None

    def _progress(self, line: str) -> None:
        self.activity = line
        self._runtime.front_end.progress(line)
        self._runtime.events.publish("calls")

    def _stoppable(self, work: Callable[[], T], during: Call | None = None) -> T:
        scope = Scope()
        self._scopes.add(scope)
        if during:
            during.on_stop = scope.cancel
            if during.is_over:
                scope.cancel()
        try:
            with on_cancel(scope.cancel):
                return scope.run(work)
        finally:
            self._scopes.discard(scope)
            if self.activity:
                self._progress("")


def _chosen(policy: SandboxPolicy) -> tuple[object, ...]:
    return policy.requirements, policy.python, policy.pins, policy.packages


def _as_now(engine: Engine, client: Client) -> SandboxPolicy:
    """An engine has the policy of its start."""
    return client.policy.replace(engine_options=engine.policy.engine_options)


def _stamp(path: Path) -> object:
    with contextlib.suppress(OSError):
        info = os.stat(path)
        return info.st_mtime_ns, info.st_size, info.st_ino
    return None
