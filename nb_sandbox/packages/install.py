"""``install``: runs pip in a sandbox, with the index open for just that long."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Sequence
from importlib import resources

from ..api import arguments
from ..api.arguments import StrPath
from ..client import files
from ..client.client import Client
from ..config.mounts import HOME
from ..errors import PolicyError, SandboxError
from ..notices import Notice
from ..protocol import messages, tree
from ..results import OnOutput, Result
from ..runtime.lifecycle import Lifecycle
from ..system.cancellation import Scope
from .pip_arguments import PipArguments

_PROGRAMS = re.compile(r"(.*/)?(pip|python)(3(\.\d+)?)?")
_LEFT_BEHIND = (".env", ".env.*", ".envrc", ".npmrc", ".pypirc", ".git/config", ".tox", ".nox")
"""Of a project's folder: what may hold secrets, or is large, and that no build needs."""
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], True)"


def install(
    life: Lifecycle,
    packages: Sequence[StrPath],
    requirements: StrPath | None,
    timeout: float | str | None,
    on_output: OnOutput | None,
) -> Result:
    allowed = life.policy.allow_commands
    if allowed is not None and not any(map(_PROGRAMS.fullmatch, allowed)):
        raise PolicyError(
            f"install is off, because allow_commands ({', '.join(allowed)}) has neither pip nor "
            "python."
        )
    words, seconds = _words(packages, requirements), arguments.timeout(life.policy, timeout)
    # In the home, since /tmp counts as memory and large wheels don't fit there.
    folder = f"{HOME}/.cache/nb-sandbox-install-{os.urandom(4).hex()}"
    pip = PipArguments(folder, words)
    entries = pip.hosts if "--no-index" in words else ["pypi", *pip.hosts]
    client = life.prepare()
    env = {
        "HOME": HOME,
        "TMPDIR": folder,
        "PYTHONUSERBASE": f"{HOME}/.local",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }
    request = messages.RunProgram(
        argv=[client.python_path, f"{folder}/installer.py", *pip.arguments], env=env
    )
    command = shlex.join(["pip", "install", *words])
    try:
        _deliver(client, pip, folder)
        with client.network.allowing(entries):
            life.backlog.add(*(Notice("requirements", text) for text in pip.notices[:5]))
            return client.run_process(request, command, seconds, on_output=on_output)
    finally:
        # A scope of its own, because the caller's may have been cancelled.
        Scope().run(lambda: _remove(client, folder))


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


def _deliver(client: Client, pip: PipArguments, folder: str) -> None:
    script = (resources.files("nb_sandbox") / "guest/installer.py").read_bytes()
    files.write(client, f"{folder}/installer.py", script)
    for there, text in pip.texts.items():
        files.write(client, there, text.encode(errors="replace"))
    for there, path in pip.copies.items():
        skip = {str(each) for pattern in _LEFT_BEHIND for each in path.glob(pattern)}
        skip |= {str(each.parent) for each in path.glob("*/pyvenv.cfg")}
        unpack = messages.UnpackTree(path=there)
        client.request(unpack, messages.Unpacked, send=tree.pack(str(path), skip))


def _remove(client: Client, folder: str) -> None:
    request = messages.RunProgram(argv=[client.python_path, "-ISc", _REMOVE, folder])
    with contextlib.suppress(SandboxError, OSError):
        client.backlog.put_back(client.run_process(request, "", timeout=60))
