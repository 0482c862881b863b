"""A workspace for Pydantic AI: ``Agent(model, capabilities=[SandboxWorkspace(box)])``."""

from __future__ import annotations

import base64
import posixpath
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ..api.bridge import in_thread
from ..api.sandbox import Sandbox
from ..config.parsing import show_size
from ..errors import SandboxDeadError
from . import check_sandbox, needing
from .tools.signatures import READ_ONLY
from .tools.wording import allowed_time, command_notes, notices_for_model
from .workspaces import MAX_READ, workspace_id

with needing("pydantic-ai"):
    from pydantic_ai import BinaryContent, FunctionToolset, RunContext, Tool, ToolDefinition
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import UserError
    from pydantic_ai.workspaces import (
        AuthorityWorkspace,
        CommandResult,
        FileEntry,
        Workspace,
        WorkspaceCommand,
        WorkspaceError,
        WorkspaceOutputLimitError,
        WorkspaceRef,
        WorkspaceTimeoutError,
        WorkspaceUnavailableError,
    )

__all__ = ["SandboxWorkspace", "SandboxWorkspaceBackend"]

T = TypeVar("T")

PROVIDER = "nb-sandbox"
_KILLED = 137
_GONE = (
    "This workspace is gone: its sandbox was stopped or reset, or this is another one. To go on "
    "with the files that are there now, pass workspace='new' to the run."
)


class SandboxWorkspace(AbstractCapability[Any]):
    """Makes the sandbox each run's ``ctx.workspace``, and gives the model its tools.

    ``options`` are those of ``Sandbox.tools``, and ``tools=False`` leaves the tools out. The
    sandbox stays yours to stop.
    """

    id = PROVIDER
    # The base is a dataclass, by whose fields all of these would be equal.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, box: Sandbox, *, tools: bool = True, **options: Any) -> None:
        check_sandbox(self, box)
        self._box, self._tools, self._offers_tools = box, box.tools(**options), tools

    @classmethod
    def combine(cls, capabilities: Sequence[AbstractCapability[Any]]) -> AbstractCapability[Any]:
        """A run has one workspace, so a later sandbox takes the place of an earlier one."""
        return capabilities[-1]

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent's spec can't hold a sandbox."""

    def get_workspace(self, ctx: RunContext[Any], *, ref: WorkspaceRef | None) -> Workspace | None:
        if ref and ref.provider != PROVIDER:
            return None
        # Untrusted code writes these files, so none may speak for the program or its user.
        backend = SandboxWorkspaceBackend(self._box, ref)
        return AuthorityWorkspace(Workspace(backend), authority="none")

    def get_toolset(self) -> FunctionToolset[Any] | None:
        if not self._offers_tools:
            return None
        return FunctionToolset([self._tool(**each) for each in self._tools.schemas()], id=PROVIDER)

    def _tool(self, name: str, description: str, parameters: dict[str, Any]) -> Tool[Any]:
        async def call(ctx: RunContext[Any], /, **arguments: Any) -> str | list[Any]:
            # The run's history then names this workspace, and a later run checks that.
            await ctx.workspace.working_dir()
            reply = await self._tools.acall(name, arguments)
            images = [
                BinaryContent(base64.b64decode(each.data), media_type=each.mime_type)
                for each in reply.images
            ]
            return [reply.text, *images] if images else reply.text

        async def offer(ctx: RunContext[Any], tool: ToolDefinition) -> ToolDefinition | None:
            backend = ctx.workspace.backend
            if not (isinstance(backend, SandboxWorkspaceBackend) and backend.box is self._box):
                raise UserError(
                    "This run's workspace is not the sandbox that its tools work in. Pass "
                    "capabilities=[SandboxWorkspace(box)] to the run, or use tools=False."
                )
            return None if ctx.workspace.read_only and name not in READ_ONLY else tool

        # A model that writes a file and runs it in one response means them in that order.
        return Tool.from_schema(
            call, name, description, parameters, takes_ctx=True, sequential=True, prepare=offer
        )


class SandboxWorkspaceBackend:
    """The workspace alone, for ``workspace=``. With a ``ref``, the sandbox must have those files.

    Each command starts in the policy's ``cwd``. The sandbox stays yours to stop.
    """

    def __init__(self, box: Sandbox, ref: WorkspaceRef | None = None) -> None:
        check_sandbox(self, box)
        self.box, self._ref = box, ref
        self._folder: str | None = None
        """Known once it is attached."""

    @property
    def ref(self) -> WorkspaceRef | None:
        return self._ref

    async def working_dir(self) -> str:
        return self._folder or await in_thread(self._attach)

    async def run(
        self,
        command: WorkspaceCommand,
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if isinstance(command, str) != shell:
            raise TypeError("A command is a string with shell=True, or a list of words without.")
        argv = ["sh", "-c", command] if isinstance(command, str) else command
        box, policy = self.box, self.box.policy
        seconds = allowed_time(policy, timeout)
        try:
            result = await self._do(
                lambda: box.exec(argv, cwd=policy.cwd, env=env, timeout=seconds)
            )
        except SandboxDeadError as error:
            # Its files are kept, and the next call starts it again.
            return CommandResult(exit_code=_KILLED, stdout="", stderr=str(error))
        if result.status == "interrupted":
            # A stop begins like an interrupt, so the two can't be told apart here.
            raise WorkspaceUnavailableError("The program stopped or interrupted the sandbox.")
        streams = {"stdout": result.stdout, "stderr": result.stderr}
        if result.timed_out:
            raise WorkspaceTimeoutError(
                " ".join(notices_for_model(result, policy, seconds)), **streams
            )
        if result.truncated:
            text = f"The output passed {show_size(policy.max_output)}. Write it to a file."
            raise WorkspaceOutputLimitError(text, limit=policy.max_output, **streams)
        streams["stderr"] += command_notes(result, policy, seconds)
        return CommandResult(exit_code=result.returncode, **streams)

    async def read_bytes(self, path: str) -> bytes:
        return await self._do(lambda: self.box.read_file(path, limit=MAX_READ))

    async def write_bytes(self, path: str, data: bytes) -> None:
        await self._do(lambda: self.box.write_file(path, data))

    async def stat(self, path: str) -> FileEntry:
        return await self._by_shell().stat(path)

    async def list_dir(self, path: str) -> Sequence[FileEntry]:
        return await self._by_shell().list_dir(path)

    async def make_dir(self, path: str) -> None:
        await self._by_shell().make_dir(path)

    async def remove(self, path: str) -> None:
        await self._by_shell().remove(path)

    async def exists(self, path: str) -> bool:
        return await self._by_shell().exists(path)

    async def realpath(self, path: str) -> str:
        return await self._by_shell().realpath(path)

    async def move(self, src: str, dst: str) -> None:
        """Without this, the files would go through the host, and lose their modes."""
        await self.make_dir(posixpath.dirname(dst))
        if (result := await self.run(["mv", "-fT", "--", src, dst])).exit_code:
            raise OSError(result.stderr.strip())

    def _by_shell(self) -> Workspace:
        return Workspace(_CommandsOnly(self))

    async def _do(self, work: Callable[[], T]) -> T:
        def attached() -> T:
            self._attach()
            return work()

        return await in_thread(attached)

    def _attach(self) -> str:
        """Calls that race here agree, since the id is the sandbox's."""
        box = self.box
        if self._folder and not self._is_stopped():
            return self._folder
        if self._ref and not box.name and self._is_stopped():
            raise WorkspaceUnavailableError(_GONE)
        found = WorkspaceRef(provider=PROVIDER, id=workspace_id(box))
        if self._ref not in (None, found):
            raise WorkspaceUnavailableError(_GONE)
        self._ref, folder = found, box.policy.cwd
        if box.policy.allow_commands is None:
            resolved = box.exec(["/bin/sh", "-c", "pwd -P"], cwd=folder)
            folder = resolved.stdout.removesuffix("\n") if resolved.success else folder
        self._folder = folder
        return folder

    def _is_stopped(self) -> bool:
        return self.box.status().state == "stopped"


class _CommandsOnly:
    """Pydantic AI derives file operations for a backend like this. One serves one operation."""

    def __init__(self, backend: SandboxWorkspaceBackend) -> None:
        self._backend, self._left = backend, MAX_READ

    @property
    def ref(self) -> WorkspaceRef | None:
        return self._backend.ref

    async def working_dir(self) -> str:
        return await self._backend.working_dir()

    async def run(self, command: WorkspaceCommand, **options: Any) -> CommandResult:
        result = await self._backend.run(command, **options)
        # A listing is read in pages, for as long as the sandbox says that there are more.
        self._left -= len(result.stdout)
        if self._left < 0:
            raise WorkspaceError(f"The listing is larger than {show_size(MAX_READ)}.")
        return result
