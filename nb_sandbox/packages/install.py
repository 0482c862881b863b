"""``install``: runs pip in a sandbox, with the index open for just that long."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
from collections.abc import Iterable
from importlib import resources

from ..client import files
from ..client.client import Client
from ..config.mounts import HOME
from ..config.policy import SandboxPolicy
from ..errors import PolicyError, SandboxError
from ..notices import Notice
from ..protocol import messages, tree
from ..results import OnOutput, Result
from ..runtime.lifecycle import Runtime
from ..system.cancellation import Scope
from .pip_arguments import PipArguments

_PROGRAMS = re.compile(r"(.*/)?(pip|python)(3(\.\d+)?)?")
_LEFT_BEHIND = (".env", ".env.*", ".envrc", ".npmrc", ".pypirc", ".git/config", ".tox", ".nox")
"""Of a project's folder: what may hold secrets, or is large, and that no build needs."""
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], True)"


def pip_words(
    policy: SandboxPolicy, packages: Iterable[str], requirements: str | None
) -> list[str]:
    """Return pip's arguments, or refuse."""
    allowed = policy.allow_commands
    if allowed is not None and not any(map(_PROGRAMS.fullmatch, allowed)):
        raise PolicyError(
            f"install is off, because allow_commands ({', '.join(allowed)}) has neither pip nor "
            "python."
        )
    words = [*filter(None, packages), *(["-r", requirements] if requirements is not None else [])]
    if not words:
        raise PolicyError("There is nothing to install. Name packages, or a requirements file.")
    return words


def install(
    runtime: Runtime, words: list[str], seconds: float, on_output: OnOutput | None
) -> Result:
    # In the home, since /tmp counts as memory and large wheels don't fit there.
    folder = f"{HOME}/.cache/nb-sandbox-install-{os.urandom(4).hex()}"
    pip = PipArguments(folder, words)
    entries = pip.hosts if "--no-index" in words else ["pypi", *pip.hosts]
    env = {
        "HOME": HOME,
        "TMPDIR": folder,
        "PYTHONUSERBASE": f"{HOME}/.local",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }
    command = shlex.join(["pip", "install", *words])
    with runtime.client() as client:
        request = messages.RunProgram(
            argv=[client.python_path, f"{folder}/installer.py", *pip.arguments], env=env
        )
        try:
            _deliver(client, pip, folder)
            with client.network.allowing(entries):
                client.backlog.add(*(Notice("requirements", text) for text in pip.notices[:5]))
                return client.run_process(request, command, seconds, on_output=on_output)
        finally:
            # A scope of its own, because the caller's may have been cancelled.
            Scope().run(lambda: _remove(client, folder))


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
