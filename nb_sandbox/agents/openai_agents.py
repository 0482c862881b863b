"""A sandbox for the OpenAI Agents SDK: ``SandboxRunConfig(client=SandboxClient(box))``."""

from __future__ import annotations

import contextlib
import functools
import io
import os
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from ..api.bridge import in_thread
from ..api.jobs import Job
from ..api.sandbox import Sandbox
from ..config.mounts import HOME
from ..errors import EngineError, ImageError, JobError, JobTimeoutError, PolicyError, SandboxError
from ..system.cancellation import Cancelled, Scope
from ..system.excerpts import excerpt
from . import check_sandbox, needing
from .tools import Tools
from .tools.files import objection_to_write
from .tools.reply import for_model
from .tools.wording import allowed_time, command_notes, error_for_model, footer, mask_notes
from .workspaces import MAX_READ, workspace_id

with needing("openai-agents"):
    from agents import FunctionTool, ToolOutputImage, ToolOutputText
    from agents.sandbox import Manifest, errors
    from agents.sandbox.session import (
        BaseSandboxClient,
        BaseSandboxSession,
        SandboxSession,
        SandboxSessionState,
    )
    from agents.sandbox.session.pty_types import PtyExecUpdate, truncate_text_by_tokens
    from agents.sandbox.snapshot import (
        LocalSnapshotSpec,
        NoopSnapshot,
        SnapshotBase,
        SnapshotSpec,
        resolve_snapshot,
    )
    from agents.sandbox.snapshot_defaults import default_local_snapshot_base_dir
    from agents.sandbox.types import ExecResult, ExposedPortEndpoint, User

__all__ = ["SandboxClient", "function_tools"]

MAX_CHARS = 20_000
"""Of a command's output, unless the model asks for another bound."""
_NOT_STARTED = 126
_ONE_USER = "A sandbox has one user. Leave out users, groups and run_as, and set Sandbox(user=...)."


def function_tools(tools: Tools, *names: str) -> list[FunctionTool]:
    """Give ``box.tools()``, or those with these names, to any agent. Replies have their images."""

    async def call(name: str, context: object, arguments: str) -> Any:
        reply = await tools.acall(name, arguments)
        urls = [f"data:{each.mime_type};base64,{each.data}" for each in reply.images]
        images = [ToolOutputImage(image_url=url) for url in urls]
        return [ToolOutputText(text=reply.text), *images] if images else reply.text

    known = {each["name"]: each for each in tools.schemas()}
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"There is no tool {unknown[0]!r}. There are: {', '.join(known)}.")
    return [
        FunctionTool(
            name=name,
            description=known[name]["description"],
            params_json_schema=known[name]["parameters"],
            on_invoke_tool=functools.partial(call, name),
            strict_json_schema=False,
        )
        for name in names or known
    ]


class SessionState(SandboxSessionState):
    """It holds no setting, so a stored one can't widen what a sandbox may do."""

    type: Literal["nb-sandbox"] = "nb-sandbox"
    workspace_id: str = ""


class SandboxClient(BaseSandboxClient[None]):
    """Each of its sessions works in this one sandbox, which stays yours to stop."""

    backend_id = "nb-sandbox"
    supports_default_options = True

    def __init__(self, box: Sandbox) -> None:
        check_sandbox(self, box)
        self._box = box

    async def create(
        self,
        *,
        snapshot: SnapshotSpec | SnapshotBase | None = None,
        manifest: Manifest | None = None,
        options: None = None,
    ) -> SandboxSession:
        if options is not None:
            raise PolicyError("SandboxClient takes no options. Give settings to its Sandbox.")
        # Unasked, the runner would keep a copy of every run's files in the user's home.
        if snapshot == LocalSnapshotSpec(base_path=default_local_snapshot_base_dir()):
            snapshot = None
        state = SessionState(
            manifest=manifest or Manifest(root=self._box.policy.cwd),
            snapshot=resolve_snapshot(snapshot, os.urandom(16).hex()),
        )
        return self._wrap_session(AgentSession(self._box, state))

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        if not isinstance(state, SessionState):
            raise TypeError(f"SandboxClient can't resume a session of {state.type!r}.")
        state.assert_path_grants_rebound()
        return self._wrap_session(AgentSession(self._box, state))

    async def delete(self, session: SandboxSession) -> SandboxSession:
        """The files and variables stay, for a run that is resumed and for the program."""
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, SessionState)


class AgentSession(BaseSandboxSession):
    """Owns the jobs that the model's commands run as, and kills them when it ends."""

    state: SessionState

    def __init__(self, box: Sandbox, state: SessionState) -> None:
        self._box, self.state = box, state
        self._env: dict[str, str] = {}
        self._job_numbers: set[int] = set()
        self._is_open = False
        state.exposed_ports = tuple(box.policy.ports)
        self._check(state.manifest)

    # Life cycle

    def _check(self, manifest: Manifest) -> None:
        if manifest.users or manifest.groups:
            raise PolicyError(_ONE_USER)
        if manifest.mount_targets() or any(each.host_path for each in manifest.extra_path_grants):
            raise PolicyError(
                "A manifest can't mount anything in a sandbox. Copy files in with LocalDir, or "
                "set Sandbox(mounts=[...])."
            )
        if isinstance(self.state.snapshot, NoopSnapshot):
            return
        root = PurePosixPath(manifest.root)
        for target in (PurePosixPath(each.target) for each in self._box.policy.mounts):
            if target.is_relative_to(root) or root.is_relative_to(target):
                raise PolicyError(
                    f"Restoring a snapshot empties {root}, and so the mount at {target}. Mount "
                    "it elsewhere, or leave out the snapshot."
                )

    async def _validate_manifest_application(
        self, *, manifest: Manifest | None = None, **options: Any
    ) -> None:
        self._check(manifest or self.state.manifest)

    async def _ensure_backend_started(self) -> None:
        state = self.state
        self._check(state.manifest)
        found = await in_thread(lambda: workspace_id(self._box))
        is_kept = found == state.workspace_id
        if state.workspace_id and not is_kept and not await self._has_snapshot():
            raise SandboxError(
                "This session's files are gone: its sandbox was stopped or reset, or this is "
                "another one. To resume in a later process, give the Sandbox a name."
            )
        state.workspace_id = found
        self._set_start_state_preserved(is_kept)
        self._env = await state.manifest.environment.resolve()

    async def _has_snapshot(self) -> bool:
        return await self.state.snapshot.restorable(dependencies=self.dependencies)

    async def _prepare_backend_workspace(self) -> None:
        root = self.state.manifest.root
        (await in_thread(lambda: self._box.exec(["mkdir", "-p", "--", root], cwd="/"))).check()

    async def _can_skip_snapshot_restore_on_resume(self, *, is_running: bool) -> bool:
        """It is asked only if the files were kept, and those are never older than a snapshot."""
        return True

    def _should_compute_snapshot_fingerprint_on_persist(self) -> bool:
        return False

    async def _after_start(self) -> None:
        self._is_open = True

    async def _shutdown_backend(self) -> None:
        self._is_open = False

    async def running(self) -> bool:
        return self._is_open

    async def _resolve_exposed_port(self, port: int) -> ExposedPortEndpoint:
        return ExposedPortEndpoint("127.0.0.1", await in_thread(lambda: self._box.host_port(port)))

    # Commands

    def _prepare_exec_command(
        self, *command: str | Path, shell: bool | list[str], user: str | User | None
    ) -> list[str]:
        _check_no_user(user)
        argv = super()._prepare_exec_command(*command, shell=shell, user=None)
        if shell and argv[1] == "-lc":
            argv[1] = "-c"  # A login would reset PATH, which has the sandbox's own environment.
        return argv

    async def _exec_internal(
        self, *command: str | Path, timeout: float | None = None
    ) -> ExecResult:
        box, root = self._box, self.state.manifest.root
        seconds = allowed_time(box.policy, timeout)
        result = await in_thread(
            lambda: box.exec(command, cwd=root, env=self._env, timeout=seconds)
        )
        if result.timed_out:
            raise errors.ExecTimeoutError(command=command, timeout_s=seconds)
        stderr = result.stderr + command_notes(result, box.policy, seconds)
        return ExecResult(
            stdout=result.stdout.encode(), stderr=stderr.encode(), exit_code=result.returncode
        )

    def supports_pty(self) -> bool:
        """Without it, the SDK ends a model's command after ten seconds."""
        return True

    async def pty_exec_start(
        self,
        *command: str | Path,
        timeout: float | None = None,
        shell: bool | list[str] = True,
        user: str | User | None = None,
        tty: bool = False,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        argv = self._prepare_exec_command(*command, shell=shell, user=user)

        def start() -> PtyExecUpdate:
            try:
                job = self._box.spawn(argv, tty, self.state.manifest.root, self._env)
            except (Cancelled, EngineError, ImageError):
                raise
            except (OSError, SandboxError, ValueError) as error:
                return PtyExecUpdate(None, error_for_model(error).encode(), _NOT_STARTED, None)
            self._job_numbers.add(job.number)
            if not tty:
                with contextlib.suppress(JobError):  # It has ended already.
                    job.send(eof=True)
            return self._update(job, yield_time_s, max_output_tokens)

        return await in_thread(start)

    async def pty_write_stdin(
        self,
        *,
        session_id: int,
        chars: str,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        jobs = await in_thread(self._jobs)
        job = self._resolve_pty_session_entry(pty_processes=jobs, session_id=session_id)
        if chars and job.returncode is None:
            try:
                job.send(chars.encode(errors="replace"))
            except JobError:
                # The SDK's tool knows this error by its text, and explains it to the model.
                raise RuntimeError("stdin is not available for this process") from None
        return await in_thread(lambda: self._update(job, yield_time_s, max_output_tokens))

    def _update(self, job: Job, seconds: float | None, max_tokens: int | None) -> PtyExecUpdate:
        policy = self._box.policy
        try:
            job.wait(allowed_time(policy, max(10 if seconds is None else seconds, 0.25)))
        except JobTimeoutError:
            pass
        except Cancelled:
            Scope().run(job.kill)
            raise
        code = job.returncode
        output, tokens = truncate_text_by_tokens(for_model(self._box, job.read()), max_tokens)
        output = output if max_tokens else excerpt(output, MAX_CHARS)
        output += footer(mask_notes(policy, output))
        return PtyExecUpdate(job.number if code is None else None, output.encode(), code, tokens)

    async def pty_terminate_all(self) -> None:
        for job in (await in_thread(self._jobs)).values():
            await in_thread(job.kill)

    def _jobs(self) -> dict[int, Job]:
        return {job.number: job for job in self._box.jobs() if job.number in self._job_numbers}

    # Files

    async def read(self, path: Path, *, user: str | User | None = None) -> io.IOBase:
        _check_no_user(user)
        return await self._read(self.normalize_path(path))

    async def _read(self, path: Path) -> io.IOBase:
        try:
            return io.BytesIO(await in_thread(lambda: self._box.read_file(path, limit=MAX_READ)))
        except FileNotFoundError as error:
            raise errors.WorkspaceReadNotFoundError(path=path, cause=error) from error
        except OSError as error:
            raise errors.WorkspaceArchiveReadError(path=path, cause=error) from error

    async def write(self, path: Path, data: io.IOBase, *, user: str | User | None = None) -> None:
        _check_no_user(user)
        box, path, content = self._box, self.normalize_path(path, for_write=True), data.read()
        text = content if isinstance(content, str) else content.decode(errors="replace")
        try:
            objection = await in_thread(lambda: objection_to_write(box, path.as_posix(), text))
            if objection:
                raise errors.WorkspaceArchiveWriteError(path=path, message=objection)
            await in_thread(lambda: box.write_file(path, content))
        except OSError as error:
            said = f"{path.as_posix()}: {error.strerror}."
            raise errors.WorkspaceArchiveWriteError(path=path, message=said, cause=error) from error

    async def persist_workspace(self) -> io.IOBase:
        """The sandbox packs it. To the host, an archive is only bytes."""
        archive = f"{HOME}/.snapshot-{os.urandom(8).hex()}.tar"
        skipped = [f"--exclude=./{e.as_posix()}" for e in self._persist_workspace_skip_relpaths()]
        try:
            await self._exec_checked_nonzero("tar", "--no-wildcards", *skipped, "-cf", archive, ".")
            return await self._read(Path(archive))
        finally:
            await self._exec_internal("rm", "-f", archive)

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        """The sandbox unpacks it, so it can write only what the sandbox's code could."""
        argv, root = ["tar", "--no-same-owner", "-xf", "-"], self.state.manifest.root
        result = await in_thread(lambda: self._box.exec(argv, stdin=data.read(), cwd=root))
        if not result.success:
            said = f"The archive could not be unpacked: {excerpt(result.stderr, 1000)}"
            raise errors.WorkspaceArchiveWriteError(path=Path(root), message=said)


def _check_no_user(user: str | User | None) -> None:
    if user is not None:
        raise PolicyError(_ONE_USER)
