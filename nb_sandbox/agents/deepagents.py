"""A backend for LangChain's deepagents: ``create_deep_agent(backend=SandboxBackend(box))``."""

from __future__ import annotations

import errno
import functools
import inspect
import uuid
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from ..api.bridge import in_thread
from ..api.sandbox import Sandbox
from ..config.policy import SandboxPolicy
from ..errors import SandboxDeadError
from . import check_sandbox, needing
from .tools.files import objection_to_write
from .tools.wording import allowed_time, command_notes, mask_notes

with needing("deepagents"):
    from deepagents.backends.protocol import (
        ExecuteResponse,
        FileDownloadResponse,
        FileUploadResponse,
    )
    from deepagents.backends.sandbox import BaseSandbox

__all__ = ["SandboxBackend"]

_CODES: dict[int | None, str] = {
    errno.ENOENT: "file_not_found",
    errno.EACCES: "permission_denied",
    errno.EPERM: "permission_denied",
    errno.EROFS: "permission_denied",
    errno.EISDIR: "is_directory",
    errno.ENOTDIR: "invalid_path",
    errno.ENAMETOOLONG: "invalid_path",
}

_output_is_parsed = ContextVar("output_is_parsed", default=False)


def _file_operation(inherited: Callable[..., Any]) -> Any:
    """Wrap an operation that parses a command's output, so a note on masks goes in its result."""

    @functools.wraps(inherited)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        token = _output_is_parsed.set(True)
        try:
            return _explain_masks(self._box.policy, inherited(self, *args, **kwargs))
        finally:
            _output_is_parsed.reset(token)

    @functools.wraps(inherited)
    async def acall(self: Any, *args: Any, **kwargs: Any) -> Any:
        token = _output_is_parsed.set(True)
        try:
            return _explain_masks(self._box.policy, await inherited(self, *args, **kwargs))
        finally:
            _output_is_parsed.reset(token)

    return acall if inspect.iscoroutinefunction(inherited) else call


def _explain_masks(policy: SandboxPolicy, result: Any) -> Any:
    """These results have no field for a note, so it follows the text that holds a mask."""
    if content := getattr(result, "file_data", None):
        for note in mask_notes(policy, content["content"]):
            content["content"] += f"\n[Not part of the file: {note}]"
    for match in getattr(result, "matches", None) or ():
        for note in mask_notes(policy, match.get("text", "")):
            match["text"] += f" [Not part of the file: {note}]"
    return result


class SandboxBackend(BaseSandbox):
    """Each command starts in the policy's ``cwd``. The sandbox stays yours to stop."""

    def __init__(self, box: Sandbox) -> None:
        check_sandbox(self, box)
        self._box = box
        self._id = box.name or f"nb-sandbox-{uuid.uuid4().hex[:12]}"

    ls, als = _file_operation(BaseSandbox.ls), _file_operation(BaseSandbox.als)
    read, aread = _file_operation(BaseSandbox.read), _file_operation(BaseSandbox.aread)
    grep, agrep = _file_operation(BaseSandbox.grep), _file_operation(BaseSandbox.agrep)
    glob, aglob = _file_operation(BaseSandbox.glob), _file_operation(BaseSandbox.aglob)

    @property
    def id(self) -> str:
        return self._id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        policy = self._box.policy
        seconds = allowed_time(policy, timeout)
        if "\0" in command:
            return ExecuteResponse("The command holds a NUL character.", exit_code=2)
        try:
            result = self._box.shell(command, cwd=policy.cwd, timeout=seconds, merge_stderr=True)
        except SandboxDeadError as error:
            return ExecuteResponse(str(error))
        is_parsed = result.success and _output_is_parsed.get()
        notes = "" if is_parsed else command_notes(result, policy, seconds)
        return ExecuteResponse(result.output + notes, result.returncode, result.truncated)

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        """Unlike the inherited one, this stops the command when it is cancelled."""
        return await in_thread(lambda: self.execute(command, timeout=timeout))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        if not _is_valid(path):
            return FileUploadResponse(path, error="invalid_path")
        if objection := objection_to_write(self._box, path, content.decode(errors="replace")):
            return FileUploadResponse(path, error=objection)
        try:
            self._box.write_file(path, content)
        except OSError as error:
            return FileUploadResponse(path, error=_code(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        if not _is_valid(path):
            return FileDownloadResponse(path, error="invalid_path")
        try:
            return FileDownloadResponse(path, self._box.read_file(path))
        except OSError as error:
            return FileDownloadResponse(path, error=_code(error))


def _is_valid(path: str) -> bool:
    return path.startswith("/") and "\0" not in path


def _code(error: OSError) -> str:
    return _CODES.get(error.errno) or error.strerror or str(error)
