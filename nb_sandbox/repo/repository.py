"""``Repo``: a git checkout in a sandbox, to patch, test and reset."""

from __future__ import annotations

import contextlib
import posixpath
import re
import threading
from collections.abc import Iterable, Sequence

from ..api import arguments
from ..api.arguments import StrPath
from ..api.sandbox import Sandbox
from ..errors import SandboxError
from ..results import OnOutput
from . import patches
from .checkout import Checkout, RepoError, complaint, parse_source
from .patches import PatchError
from .reports import Report, Verdict, listed, run_pytest

_CLAIM = """\
import os, sys
path = os.path.realpath(os.path.expanduser(sys.argv[1]))
os.makedirs(path, exist_ok=True)
print(path, end="")
sys.exit(3 if os.listdir(path) else 0)
"""
_DISCARD = "import shutil, sys; shutil.rmtree(sys.argv[1], ignore_errors=True)"
_DIFF = (
    *("-c", "diff.suppressBlankEmpty=false", "diff", "--binary", "--unified=3", "--no-renames"),
    *("--no-color", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/"),
)


class Repo:
    """A checkout that is in the sandbox already, such as an image's. ``clone`` makes a new one.

    Only ``git`` and ``python`` are started, so those two are all that ``allow_commands`` needs.
    ``python`` is the program that runs pytest. Calls on one ``Repo`` take turns.
    """

    def __init__(self, box: Sandbox, path: StrPath, *, python: str = "python") -> None:
        given = arguments.path(path)
        self._checkout = checkout = Checkout(_checked(box, python), given, python)
        self._lock = threading.RLock()
        found = checkout.git(f"open {given}", "rev-parse", "--show-toplevel", "HEAD")
        match = re.fullmatch(r"(/[^\0\n]{0,4096})\n([0-9a-f]{40,64})\n", found)
        if not match:
            raise RepoError(f"Could not open {given}: git named no folder and commit.")
        checkout.path, self._commit = match[1], match[2]
        checkout.ensure_identity()

    @classmethod
    def clone(
        cls,
        box: Sandbox,
        source: StrPath,
        commit: str | None = None,
        *,
        path: StrPath | None = None,
        python: str = "python",
    ) -> Repo:
        """Check out a URL, GitHub's ``owner/repo`` or a local folder, by default under its name.

        A URL's host can be reached only until the history has arrived. Of a local repository,
        what is committed is copied, and of any other folder, everything.
        """
        origin = parse_source(source, commit)
        checkout = Checkout(_checked(box, python), "/", python)
        wanted = origin.name if path is None else arguments.path(path)
        claim = checkout.run(python, "-I", "-S", "-c", _CLAIM, wanted, cwd=None)
        if claim.returncode == 3:
            raise RepoError(
                f"{wanted} is in the sandbox already. Open it with Repo(box, {wanted!r}), or clone "
                "to another folder with path=."
            )
        if not claim.success:
            raise RepoError(f"Could not make {wanted}: {complaint(claim)}")
        checkout.path = claim.stdout
        try:
            found = origin.fetch(checkout, commit)
            place = ("checkout", "--force", "--detach") if commit else ("reset", "--hard")
            checkout.git(f"check out {found}", *place, "--quiet", found)
            return cls(box, checkout.path, python=python)
        except BaseException:
            with contextlib.suppress(SandboxError, OSError):
                checkout.run(python, "-I", "-S", "-c", _DISCARD, checkout.path, cwd="/")
            raise

    def __repr__(self) -> str:
        return f"<Repo {self.path!r} at {self.commit[:12]}>"

    @property
    def path(self) -> str:
        """Its folder in the sandbox."""
        return self._checkout.path

    @property
    def commit(self) -> str:
        """The id of the commit that ``diff`` compares with and ``reset`` returns to."""
        return self._commit

    def apply_patch(self, diff: str | bytes) -> None:
        """Apply a unified diff whole, or raise ``PatchError`` and change nothing."""
        changes, checkout = patches.parse(diff), self._checkout
        with self._lock:
            patch = patches.exact(changes, self._content, self.path)
            apply = ("apply", "--whitespace=nowarn", "--numstat", "-z", "--apply", "-")
            applied = checkout.try_git(*apply, stdin=patch)
            if not applied.success:
                raise PatchError(f"The patch does not apply: {complaint(applied)}")
            # A new file that .gitignore hides must still show in diff, and go at reset.
            names = "".join(f"./{n}\0" for n in re.findall(r"\t[\d-]+\t([^\0]+)", applied.stdout))
            ignored = (*checkout.ignoring_by_products(), "check-ignore", "-z", "--stdin")
            if hidden := checkout.try_git(*ignored, stdin=names).stdout:
                track = ("update-index", "--add", "--remove", "-z", "--stdin")
                checkout.git("track the patch's new files", *track, stdin=hidden)

    def diff(self) -> str:
        """Every change since ``commit``, new files included, as ``apply_patch`` takes it.

        Bytes that are not UTF-8 are kept as surrogates, like those of a file's name.
        """
        checkout, what = self._checkout, "compare the files"
        output = f"{checkout.scratch}/diff"
        with self._lock:
            checkout.git(what, *checkout.ignoring_by_products(), "add", "--all", "--intent-to-add")
            checkout.git(what, *_DIFF, f"--output={output}", self.commit, "--")
            try:
                return checkout.read(output, patches.MAX_PATCH).decode(errors="surrogateescape")
            except OSError as error:
                raise RepoError(f"Could not read the diff: {error.strerror}.") from None

    def reset(self) -> None:
        """Go back to ``commit``. Ignored files, such as built extensions, are kept."""
        checkout = self._checkout
        with self._lock:
            checkout.git("reset", "reset", "--quiet", "--hard", self.commit)
            checkout.git("reset", *checkout.ignoring_by_products(), "clean", "-ffdq")

    def run_tests(
        self,
        ids: Iterable[str] | None = None,
        timeout: float | None = None,
        args: Sequence[str] = (),
        *,
        on_output: OnOutput | None = None,
    ) -> Report:
        """Run pytest on these node ids, or on everything. ``args`` are further ones of pytest's."""
        wanted = None if ids is None else listed(ids)
        with self._lock:
            return run_pytest(self._checkout, wanted, timeout, args, on_output)

    def check(
        self,
        fail_to_pass: Iterable[str],
        pass_to_pass: Iterable[str] = (),
        timeout: float | None = None,
        args: Sequence[str] = (),
    ) -> Verdict:
        """Run the tests that a patch should fix and those that it must not break."""
        fixed, kept = listed(fail_to_pass), listed(pass_to_pass)
        return Verdict(self.run_tests([*fixed, *kept], timeout, args), fixed, kept)

    def _content(self, path: bytes) -> bytes | None:
        name = posixpath.join(self.path, path.decode(errors="surrogateescape"))
        try:
            return self._checkout.read(name, patches.MAX_PATCH)
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None
        except OSError as error:
            raise PatchError(f"Can't patch {name!r:.200}: {error.strerror}.") from None


def _checked(box: Sandbox, python: str) -> Sandbox:
    if not isinstance(box, Sandbox):
        raise TypeError(
            f"A Repo needs a Sandbox as its first argument, not a {type(box).__name__}."
        )
    for program in ("git", python):
        arguments.argv(box.policy, [program])
    return box
