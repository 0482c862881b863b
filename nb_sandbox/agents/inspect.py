"""A sandbox provider for Inspect: ``Task(..., sandbox="nb-sandbox")``."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from typing import Any, Literal, TypeVar, overload

from ..api.bridge import in_thread
from ..api.sandbox import Sandbox
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import EngineError, PolicyError, SandboxDeadError
from . import needing
from .tools.wording import command_notes, notices_for_model

with needing("inspect"):
    from inspect_ai.util import (
        ExecResult,
        OutputLimitExceededError,
        SandboxEnvironment,
        SandboxEnvironmentLimits,
        SandboxUnavailableError,
        SandboxUserUnsupportedError,
        sandboxenv,
    )
    from pydantic import BaseModel

__all__ = ["Environment", "Settings"]

T = TypeVar("T")
Config = BaseModel | str | None


class Settings(BaseModel, frozen=True, extra="allow"):
    """Settings of ``SandboxPolicy``: ``SandboxEnvironmentSpec("nb-sandbox", Settings(cpus=1))``.

    Inspect writes them to its log.
    """

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)

    def __hash__(self) -> int:
        # Inspect keeps configurations in sets, and a setting may be a list.
        return hash(frozenset(self.model_extra or ()))


def _policy(config: Config) -> SandboxPolicy:
    if config is None:
        return SandboxPolicy()
    if isinstance(config, Settings):
        return SandboxPolicy(**(config.model_extra or {}))
    if isinstance(config, str) and "dockerfile" in os.path.basename(config).lower():
        return SandboxPolicy(dockerfile=config)
    raise PolicyError(
        "nb-sandbox is configured by a Dockerfile or by nb_sandbox.agents.inspect.Settings, "
        f"not by {config!r:.80}."
    )


@sandboxenv(name="nb-sandbox")
class Environment(SandboxEnvironment):
    """One sample's sandbox, which is ``box``."""

    def __init__(self, box: Sandbox) -> None:
        super().__init__()
        self.box = box

    @classmethod
    def config_files(cls) -> list[str]:
        return ["Dockerfile"]

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return Settings(**config)

    @classmethod
    def default_concurrency(cls) -> int:
        return 2 * (os.cpu_count() or 1)

    @classmethod
    async def task_init(cls, task_name: str, config: Config) -> None:
        await in_thread(Sandbox(policy=_policy(config)).build)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: Config, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        return {"default": cls(await in_thread(Sandbox(policy=_policy(config)).start))}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: Config,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await in_thread(environment.as_type(cls).box.stop)

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        result = await self._as_user(
            user, lambda: self.box.exec(cmd, stdin=input, cwd=cwd, env=env, timeout=timeout)
        )
        if result.timed_out:
            raise TimeoutError(" ".join(notices_for_model(result, self.box.policy)))
        if result.error and result.error.name == "PermissionError":
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), cmd[0])
        if result.truncated:
            raise OutputLimitExceededError(show_size(self.box.policy.max_output), result.output)
        notes = command_notes(result, self.box.policy)
        return ExecResult(result.success, result.returncode, result.stdout, result.stderr + notes)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        await self._as_user(user, lambda: self.box.write_file(file, contents))

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        try:
            data = await self._as_user(user, lambda: self.box.read_file(file, limit=limit))
        except OSError as error:
            if error.errno != errno.EFBIG:
                raise
            shown = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR
            raise OutputLimitExceededError(shown, None) from None
        return data.decode() if text else data

    async def _as_user(self, user: str | None, work: Callable[[], T]) -> T:
        own = (self.box.policy.user or "").partition(":")[0] or None
        if user is not None and ("root" if user == "0" else user) != own:
            raise SandboxUserUnsupportedError(
                f"Can't act as {user!r}: a sandbox has one user. To make it this one, configure "
                f"nb-sandbox with Settings(user={user!r})."
            )
        try:
            return await in_thread(work)
        except (EngineError, SandboxDeadError) as error:
            raise SandboxUnavailableError(str(error)) from error
