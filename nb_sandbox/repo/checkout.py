"""``Checkout``: a folder in a sandbox, and the two programs that work on it."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from typing import Any

from ..api.sandbox import Sandbox
from ..protocol.text import one_line
from ..results import Result
from .errors import RepoError

_IDENTITY = {"user.name": "nb-sandbox", "user.email": "nb-sandbox@localhost"}
_BY_PRODUCTS = "__pycache__/\n*.py[co]\n.pytest_cache/\n.hypothesis/\n.coverage\n*.egg-info/\n"
"""What running and installing leave behind. It is no change, whatever .gitignore says."""


class Checkout:
    def __init__(self, box: Sandbox, path: str, python: str) -> None:
        self.box, self.path, self.python = box, path, python
        self.scratch = f"/tmp/nb-sandbox-repo-{os.urandom(6).hex()}"
        """The folder for our own files. A restart empties it, so each use writes them anew."""

    def run(self, *argv: str, **options: Any) -> Result:
        try:
            result = self.box.exec(argv, **{"cwd": self.path, **options})
        except (FileNotFoundError, NotADirectoryError):
            raise RepoError(f"The sandbox has no folder {self.path!r:.200}.") from None
        if result.error and result.returncode == 127:
            raise RepoError(
                f"The sandbox has no {argv[0]}. Choose an image that has it, or for another name "
                "of Python pass python='python3'."
            )
        return result

    def try_git(
        self, *words: str, stdin: str | bytes | None = None, env: Mapping[str, str] | None = None
    ) -> Result:
        # An image's or a mount's checkout often belongs to another user.
        settings = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", **(env or {})}
        return self.run("git", "-c", "safe.directory=*", *words, stdin=stdin, env=settings)

    def git(self, what: str, *words: str, **options: Any) -> str:
        """Git's output. ``what`` completes "Could not ..."."""
        result = self.try_git(*words, **options)
        if not result.success:
            raise RepoError(f"Could not {what}: {complaint(result)}")
        return result.stdout

    def ensure_identity(self) -> None:
        """Let git commit. In the sandbox's home, so that whatever is set later wins."""
        present = self.try_git("config", "--get-regexp", r"^user\.(name|email)$").stdout
        for key, value in _IDENTITY.items():
            is_set = any(line.startswith(f"{key} ") for line in present.splitlines())
            if not is_set and not self.try_git("config", "--global", key, value).success:
                self.try_git("config", "--local", key, value)

    def ignoring_by_products(self) -> tuple[str, str]:
        """Git's option for that."""
        self.box.write_file(f"{self.scratch}/ignore", _BY_PRODUCTS)
        return "-c", f"core.excludesFile={self.scratch}/ignore"

    def read(self, path: str, limit: int) -> bytes:
        """Like ``read_file``, whose limit of ``max_value`` is too much for what is then parsed."""
        return self.box.internal.read_up_to(posixpath.join(self.path, path), limit)


def complaint(result: Result) -> str:
    """Why a program failed, in a few lines that are safe to print."""
    lines = [*result.stderr[-2000:].strip().splitlines()[-10:], *result.notices]
    return "\n".join(map(one_line, lines)) or f"it ended with status {result.returncode}."
