"""Clone a repository, patch it and run its tests, all inside a sandbox."""

from .checkout import RepoError
from .patches import PatchError
from .reports import Report, Verdict
from .repository import Repo

__all__ = ["PatchError", "Repo", "RepoError", "Report", "Verdict"]
