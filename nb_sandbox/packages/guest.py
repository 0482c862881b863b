"""What the host asks of a sandbox, or of a builder, about its Python."""

from __future__ import annotations

import contextlib
import functools
import io
from pathlib import Path
from typing import IO, TYPE_CHECKING

from ..client.client import Client
from ..config.parsing import show_size
from ..errors import BuildError, SandboxError
from ..guest import boot
from ..notices import ChangeSetting, Notice
from ..protocol import messages, schema, wire
from ..protocol.messages import ENVIRONMENT, RUN_FOLDER, HomeReady, Installed
from ..protocol.text import one_line
from ..results import Result
from ..system.cancellation import Cancelled

if TYPE_CHECKING:
    from .cache import CacheEntry

MAX_DESCRIPTION = 4 << 20


def give(client: Client, environment: CacheEntry | None, stand_in: str = "") -> None:
    """Have a new container use an environment, or none."""
    key = environment.key if environment else ""
    request = messages.PrepareHome(environment=key, stand_in=stand_in)
    try:
        python = client.request(request, HomeReady).python
    except OSError as error:
        raise BuildError(
            f"The environment can't be put in the sandbox's home: {error.strerror}. If the home "
            "is one of the mounts, make that writable."
        ) from None
    if environment and not python and environment.tree.exists():
        if 0 < client.policy.disk < (size := environment.size):
            text = f"On this engine a sandbox gets a copy of its environment, of {show_size(size)}."
            fix = ChangeSetting("disk", f"{(size >> 30) * 2 + 2}g")
            raise BuildError(Notice("build_failed", text, fix, "To make room, use {}"))
        unpack = messages.UnpackTree(path=ENVIRONMENT)
        client.request(unpack, messages.Unpacked, send=environment.pieces())
        python = client.request(request, HomeReady).python
    if not python:
        raise BuildError("The sandbox's environment is damaged. To build it anew: nb-sandbox prune")
    client.python_path = python


def describe(client: Client, python: str = "", *, with_packages: bool = True) -> Installed:
    path = f"{RUN_FOLDER}/installed.json"
    # Another Python must not see what the home has for the sandbox's own.
    program = [python, "-s"] if python else [client.python_path]
    result = run(client, *program, "-c", script(), "describe", path, "yes" * with_packages)
    if result.status == "interrupted":
        raise Cancelled
    if result.success:
        with contextlib.suppress(OSError, wire.ProtocolError), io.BytesIO() as file:
            fetch(client, messages.ReadFile(path=path), file, MAX_DESCRIPTION)
            return schema.decode(file.getvalue(), [Installed])
    said = one_line(result.output[-500:], 500)
    raise SandboxError(f"The sandbox's Python could not list its packages. {said}".strip())


def run(client: Client, *argv: str, seconds: float = 60) -> Result:
    """A program of our own. By its folder, it may run while a checkpoint's variables load."""
    result = client.run_process(messages.RunProgram(argv=argv, cwd=RUN_FOLDER), "", seconds)
    client.backlog.put_back(result)
    return result


def fetch(
    client: Client, request: messages.ReadFile | messages.PackTree, file: IO[bytes], limit: int
) -> int:
    """Return the size."""

    def write(data: bytes) -> None:
        if file.tell() + len(data) > limit:
            what = one_line(request.path, 200)
            raise SandboxError(f"{what} is too large: there is room for {show_size(limit)}.")
        file.write(data)

    client.request(request, messages.Done, on_size=int, on_data=write)
    return file.tell()


@functools.cache
def script(name: str = "installer") -> str:
    return Path(boot.__file__).with_name(f"{name}.py").read_text("utf-8")
