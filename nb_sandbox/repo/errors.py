"""What is raised when a repository can't be prepared. Tests that fail give a ``Report``."""

from ..errors import SandboxError


class RepoError(SandboxError):
    """A source or a commit can't be had, or git or pytest can't run."""


class PatchError(RepoError):
    """A patch was refused, and no file was changed."""
