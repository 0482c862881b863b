"""``Checkout``: a folder in a sandbox, and the sources that fill it. The host never runs git."""

from __future__ import annotations

import base64
import os
import posixpath
import re
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from ..api.arguments import StrPath
from ..api.sandbox import Sandbox
from ..config.hosts import entries_of, normal_host
from ..errors import SandboxDeadError, SandboxError
from ..protocol.text import one_line
from ..results import Result
from ..system.cancellation import Scope

_IDENTITY = {"user.name": "nb-sandbox", "user.email": "nb-sandbox@localhost"}
_BY_PRODUCTS = "__pycache__/\n*.py[co]\n.pytest_cache/\n.hypothesis/\n.coverage\n*.egg-info/\n"
"""What running and installing leave behind. It is no change, whatever .gitignore says."""

_FORMS = "Give an https URL, owner/repo for GitHub, or a local folder."
_GITHUB = re.compile(r"(?:github\.com/)?([A-Za-z0-9][\w-]*/(?!\.+/?$)[\w.-]+)/?", re.ASCII)
_SSH = re.compile(r"(?:ssh://)?[\w.-]+@([\w.-]+)[:/](.+)")
_HISTORY = ("HEAD", "objects", "refs", "packed-refs", "reftable", "shallow")
"""All that is copied of a .git folder. Its config may hold credentials, and its hooks code."""


_cloning: weakref.WeakKeyDictionary[Sandbox, threading.Lock] = weakref.WeakKeyDictionary()


class RepoError(SandboxError):
    """A source or a commit can't be had, or git or pytest can't run."""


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
        return self.box.read_file(posixpath.join(self.path, path), limit=limit)


def complaint(result: Result) -> str:
    """Why a program failed, in a few lines that are safe to print."""
    lines = [*result.stderr[-2000:].strip().splitlines()[-10:], *result.notices]
    return "\n".join(map(one_line, lines)) or f"it ended with status {result.returncode}."


@dataclass(frozen=True)
class RemoteSource:
    url: str
    entry: str
    """What the network must let through."""
    login: str = field(default="", repr=False)

    @property
    def name(self) -> str:
        return _name(urlsplit(self.url).path)

    def fetch(self, checkout: Checkout, commit: str | None) -> str:
        """Returns the id of the commit."""
        # In the environment, a password reaches neither the history of calls nor .git/config.
        env = {
            "GIT_CONFIG_COUNT": str(int(bool(self.login))),
            "GIT_CONFIG_KEY_0": f"http.{self.url}.extraHeader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {self.login}",
        }
        with _allowing(checkout.box, self.entry):
            clone = ("clone", "--quiet", "--no-checkout", "--", self.url, ".")
            checkout.git(f"clone {self.url}", *clone, env=env)
            found = _find(checkout, commit)
            # A clone lacks what no branch or tag leads to, such as the head of a pull request.
            if commit and not found:
                fetched = checkout.try_git("fetch", "--quiet", "--", "origin", commit, env=env)
                found = _find(checkout, "FETCH_HEAD") if fetched.success else None
        return _required(found, commit, self.url)


@dataclass(frozen=True)
class LocalSource:
    folder: Path

    @property
    def name(self) -> str:
        return _name(self.folder.name)

    @property
    def history(self) -> Path | None:
        """Its .git folder, or itself if it is a bare repository."""
        if os.path.lexists(self.folder / ".git"):
            return self.folder / ".git"
        bare = all((self.folder / part).exists() for part in _HISTORY[:3])
        return self.folder if bare else None

    def check(self, commit: str | None) -> None:
        history = self.history
        if history is None:
            if commit:
                raise RepoError(f"{self.folder} has no .git, so it has no commit {commit!r}.")
            return
        # Whoever made the folder would otherwise choose which of the host's files are copied.
        parts = [history, history / "config", *(history / part for part in _HISTORY)]
        if not history.is_dir() or any(part.is_symlink() for part in parts):
            raise RepoError(
                f"The history of {self.folder} lies elsewhere, as that of a worktree or a "
                "submodule does, and is not followed. Name the main repository and a commit."
            )

    def fetch(self, checkout: Checkout, commit: str | None) -> str:
        what, history = f"copy {self.folder}", self.history
        if history is None:
            checkout.box.upload(self.folder, checkout.path)
            checkout.git(what, "init", "--quiet")
            checkout.git(what, *checkout.ignoring_by_products(), "add", "--all")
            checkout.ensure_identity()
            checkout.git(what, "commit", "--quiet", "--allow-empty", "--message=Import")
        else:
            checkout.git(what, "init", "--quiet", *_formats(history))
            for part in _HISTORY:
                if (history / part).exists():
                    checkout.box.upload(history / part, f"{checkout.path}/.git/{part}")
        return _required(_find(checkout, commit), commit, str(self.folder))


def parse_source(source: StrPath, commit: str | None) -> RemoteSource | LocalSource:
    if commit is not None and not (
        isinstance(commit, str) and re.fullmatch(r"(?![-+^])[^\x00-\x20\x7f:*?\[\\]{1,255}", commit)
    ):
        raise RepoError(f"{commit!r:.80} is not the name of a commit, a branch or a tag.")
    text = source.strip() if isinstance(source, str) else os.fspath(source)
    github = None
    if isinstance(source, str):
        if ssh := _SSH.fullmatch(text):
            raise RepoError(f"No SSH key enters a sandbox. Use https://{ssh[1]}/{ssh[2]}.")
        if re.match(r"https?://", text, re.IGNORECASE):
            return _remote(text)
        if text.startswith("file://"):
            text = unquote(urlsplit(text).path)
        elif "://" in text:
            raise RepoError(f"Can't clone over {text.partition('://')[0]!r:.20}. {_FORMS}")
        github = _GITHUB.fullmatch(text)
    folder = os.path.expanduser(text)
    local = LocalSource(Path(os.path.realpath(folder))) if os.path.isdir(folder) else None
    # django/django is also the package's folder, for whoever stands above a checkout of it.
    if github and (not local or (commit and not local.history)):
        return RemoteSource(f"https://github.com/{github[1]}", "github")
    if not local:
        raise RepoError(f"There is no folder {text!r:.200}. {_FORMS}")
    local.check(commit)
    return local


@contextmanager
def _allowing(box: Sandbox, entry: str) -> Iterator[None]:
    """Add an entry to ``network`` for the block. A sandbox's clones take turns at that."""
    with _cloning.setdefault(box, threading.Lock()):
        before = box.policy.network
        if entry in entries_of(before):
            yield
            return
        widened = (*entries_of(before), entry)
        box.configure(network=widened)
        try:
            yield
        finally:
            # What another thread has set meanwhile stays.
            now = box.policy.network
            rest = [each for each in entries_of(now) if each != entry]
            close = partial(box.configure, network=before if now == widened else rest)
            # A change that fails is taken back, so neither a cancellation nor a death may stop it.
            try:
                Scope().run(close)
            except SandboxDeadError:
                Scope().run(close)


def _remote(text: str) -> RemoteSource:
    try:
        url = urlsplit(text)
        host = normal_host(url.hostname or "")
        port = url.port or (443 if url.scheme == "https" else 80)
    except ValueError:
        raise RepoError(f"The URL has no valid host and port. {_FORMS}") from None
    host = f"[{host}]" if ":" in host else host
    login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
    return RemoteSource(
        f"{url.scheme}://{host}{f':{port}' if url.port else ''}{url.path}",
        f"{host}:{port}",
        base64.b64encode(login.encode()).decode() if login != ":" else "",
    )


def _name(path: str) -> str:
    last = path.rstrip("/").rpartition("/")[2].removesuffix(".git")
    return re.sub(r"[^\w.-]", "_", last).lstrip(".-") or "repo"


def _formats(history: Path) -> list[str]:
    options = ["--ref-format=reftable"] if (history / "reftable").is_dir() else []
    if (history / "config").is_file():
        with (history / "config").open("rb") as config:
            if re.search(rb"(?i)objectformat ?= ?sha256", config.read(1 << 16)):
                options.append("--object-format=sha256")
    return options


def _find(checkout: Checkout, commit: str | None) -> str | None:
    for name in (commit, f"origin/{commit}") if commit else ("HEAD",):
        found = checkout.try_git("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")
        if re.fullmatch(r"[0-9a-f]{40,64}\n", found.stdout):
            return found.stdout.strip()
    return None


def _required(found: str | None, commit: str | None, source: str) -> str:
    if found:
        return found
    if commit:
        raise RepoError(f"{source} has no commit, branch or tag {commit!r}.")
    raise RepoError(f"{source} has no commit on its default branch. Name one with commit=.")
