"""What is raised when a sandbox fails. Code that fails gives a ``Result`` instead."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .notices import Notice, Wording

if TYPE_CHECKING:
    from .results import Result

__all__ = [
    "BuildError",
    "CellError",
    "EngineError",
    "ImageError",
    "JobError",
    "JobTimeoutError",
    "PolicyError",
    "RemoteError",
    "SandboxDeadError",
    "SandboxError",
    "StaleProxyError",
    "StaleTurnError",
    "TransferError",
]


class SandboxError(Exception):
    """The base of every error of this package. Its message may be a ``Notice``, with a fix."""

    def worded(self, wording: Wording) -> str:
        """Return the message, with its fix as this reader types it."""
        reason = self.args[0] if self.args else None
        return str(reason.worded(wording) if isinstance(reason, Notice) else self)


class PolicyError(SandboxError, ValueError):
    """A setting is wrong, or forbids what was asked."""


class EngineError(SandboxError):
    """No engine was found, or the engine could not start the sandbox."""


class ImageError(SandboxError):
    """An image could not be pulled or built, or can't hold a sandbox."""


class BuildError(ImageError):
    """The packages that the settings ask for could not be installed. The sandbox is as it was.

    Each argument is a ``Notice``: first the cause, and then what else would work.
    """

    def worded(self, wording: Wording) -> str:
        return "\n".join(str(e.worded(wording) if isinstance(e, Notice) else e) for e in self.args)

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class SandboxDeadError(SandboxError):
    """The sandbox ended, fell silent or broke the protocol. The next call starts a new one."""


class TransferError(SandboxError):
    """A value, a folder or a checkpoint can't cross into or out of the sandbox."""


class JobError(SandboxError):
    """There is no such job, or it can't do what was asked, as when it has ended."""


class JobTimeoutError(JobError, TimeoutError):
    """A wait for a job ran out of time. The job goes on."""


class StaleProxyError(SandboxError):
    """A proxy has outlived its object."""


class StaleTurnError(SandboxError):
    """A turn is over, as when a later one has begun."""


class RemoteError(SandboxError):
    """The object behind a proxy raised an exception. All of its text comes from untrusted code."""

    def __init__(self, name: str, message: str, traceback: str = "") -> None:
        super().__init__(name, message, traceback)
        self.name, self.message, self.traceback = name, message, traceback
        if traceback:
            self.__notes__ = [f"\nIn the sandbox:\n{traceback}"]

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.message else self.name


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a call, raised once its code has stopped."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result


class CellError(SandboxError):
    """Code failed, and ``Result.check()`` or a notebook cell turned that into an exception."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message, result)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])
