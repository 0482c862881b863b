"""Clone a repository, patch it and run its tests, all inside a sandbox."""

from .errors import PatchError, RepoError
from .reports import Report, Verdict
from .repository import Repo

__all__ = ["PatchError", "Repo", "RepoError", "Report", "Verdict"]
