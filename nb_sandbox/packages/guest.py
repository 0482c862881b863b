"""What the host asks of a sandbox, or of a builder, about its Python."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from ..client import files
from ..client.client import Client
from ..errors import BuildError, SandboxError
from ..guest import boot
from ..protocol import messages, schema, wire
from ..protocol.messages import ENVIRONMENT, RUN_FOLDER, HomeReady, Installed
from ..protocol.text import one_line

if TYPE_CHECKING:
    from .cache import CacheEntry

MAX_DESCRIPTION = 16 << 20


def give(client: Client, environment: CacheEntry | None, stand_in: str = "") -> None:
    """Have a new container use an environment, or none."""
    key = environment.key if environment else ""
    request = messages.PrepareHome(environment=key, stand_in=stand_in)
    python = client.request(request, HomeReady).python
    if environment and not python and environment.tree.exists():
        unpack = messages.UnpackTree(path=ENVIRONMENT)
        client.request(unpack, messages.Unpacked, send=environment.pieces())
        python = client.request(request, HomeReady).python
    if not python:
        raise BuildError("The sandbox's environment is damaged. To build it anew: nb-sandbox prune")
    client.python_path = python


def describe(client: Client, python: str = "", *, with_packages: bool = True) -> Installed:
    path = f"{RUN_FOLDER}/installed.json"
    # Another Python must not see what the home has for the sandbox's own.
    argv = [
        *([python, "-s"] if python else [client.python_path]),
        "-c",
        script(),
        "describe",
        path,
        "yes" * with_packages,
    ]
    result = client.run_process(messages.RunProgram(argv=argv, cwd="/"), "", timeout=60)
    client.backlog.put_back(result)
    try:
        if result.success:
            return schema.decode(files.read(client, path, MAX_DESCRIPTION), [Installed])
    except (OSError, wire.ProtocolError):
        pass
    said = one_line(result.output[-500:], 500)
    raise SandboxError(f"The sandbox's Python could not list its packages. {said}".strip())


@functools.cache
def script(name: str = "installer") -> str:
    return Path(boot.__file__).with_name(f"{name}.py").read_text("utf-8")
