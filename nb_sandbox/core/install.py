"""``install``: runs pip in a sandbox, with the index open for just that long."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .. import guest
from ..cancellation import Scope
from ..client import files
from ..config.mounts import HOME
from ..errors import PolicyError, SandboxError
from ..protocol import tree
from . import arguments
from .arguments import StrPath
from .requirements import Parcel

if TYPE_CHECKING:
    from ..client.client import Guest
    from ..client.transcript import OnOutput
    from ..results import Result
    from .sandbox import Sandbox

_PROGRAMS = re.compile(r"(.*/)?(pip|python)(3(\.\d+)?)?")
_LEFT_BEHIND = (".env", ".env.*", ".envrc", ".npmrc", ".pypirc", ".git/config", ".tox", ".nox")
"""Of a project's folder: what may hold secrets, or is large, and that no build needs."""
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], True)"


def install(
    box: Sandbox,
    packages: Sequence[StrPath],
    *,
    requirements: StrPath | None = None,
    timeout: float | None = None,
    on_output: OnOutput | None = None,
) -> Result:
    allowed = box.policy.allow_commands
    if allowed is not None and not any(map(_PROGRAMS.fullmatch, allowed)):
        raise PolicyError(
            f"install is off, because allow_commands ({', '.join(allowed)}) has neither pip nor "
            "python."
        )
    words, seconds = _words(packages, requirements), arguments.timeout(box.policy, timeout)
    # In the home, since /tmp counts as memory and large wheels don't fit there.
    folder = f"{HOME}/.cache/nb-sandbox-install-{os.urandom(4).hex()}"
    parcel = Parcel(folder, words)
    entries = parcel.hosts if "--no-index" in words else ["pypi", *parcel.hosts]
    inside = box._life.ensure()
    env = {
        "HOME": HOME,
        "TMPDIR": folder,
        "PYTHONUSERBASE": f"{HOME}/.local",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }
    request = _exec([inside.python_path, f"{folder}/installer.py", *parcel.arguments], env)
    command = shlex.join(["pip", "install", *words])
    try:
        _deliver(inside, parcel, folder)
        with inside.network.allowing(entries):
            inside.notices.extend(parcel.notices[:5])
            return box._record(
                "exec", lambda: inside.program(request, command, None, seconds, on_output)
            )
    finally:
        # A scope of its own, because the caller's may have been cancelled.
        Scope().run(lambda: _remove(inside, folder))


def _words(packages: Sequence[StrPath], requirements: StrPath | None) -> list[str]:
    words = []
    for package in packages:
        if not isinstance(package, str | os.PathLike):
            hint = " Unpack a list: install(*names)." if isinstance(package, list | tuple) else ""
            raise TypeError(f"install takes text or paths, not a {type(package).__name__}.{hint}")
        word = arguments.path(package).strip()
        words.append(word if isinstance(package, str) else os.path.abspath(word))
    if requirements is not None:
        words += ["-r", arguments.path(requirements)]
    if not any(words):
        raise PolicyError("There is nothing to install. Name packages, or a requirements file.")
    return list(filter(None, words))


def _exec(argv: list[str], env: dict[str, str]) -> dict[str, object]:
    return {"op": "exec", "argv": argv, "cwd": None, "env": env, "merge": False}


def _deliver(inside: Guest, parcel: Parcel, folder: str) -> None:
    script = Path(guest.__file__).with_name("installer.py").read_bytes()
    files.write(inside, f"{folder}/installer.py", script)
    for there, text in parcel.texts.items():
        files.write(inside, there, text.encode(errors="replace"))
    for there, path in parcel.copies.items():
        skip = {str(each) for pattern in _LEFT_BEHIND for each in path.glob(pattern)}
        skip |= {str(each.parent) for each in path.glob("*/pyvenv.cfg")}
        inside.request({"op": "unpack", "path": there}, send=tree.pack(str(path), skip))


def _remove(inside: Guest, folder: str) -> None:
    request = _exec([inside.python_path, "-ISc", _REMOVE, folder], {})
    with contextlib.suppress(SandboxError, OSError):
        result = inside.program(request, "", None, 60, None)
        # These were meant for the user's next call.
        inside.notices.extend(result.notices)
        inside.variables_lost |= result.state_lost
