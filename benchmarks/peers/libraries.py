"""llm-sandbox and SWE-ReX, which run in a child process that has their packages."""

import contextlib
import functools
import io
import json
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

from tests.support import docker
from tests.support.rootfs import add_file

from .packages import PINNED, digest, installed

_LLM_SANDBOX, _SWE_REX = (f"{name}=={PINNED[name]}" for name in ("llm-sandbox", "swe-rex"))
_DOCKERFILE = """\
FROM {base}
USER root
ENV PIP_NO_INDEX=1
RUN python3 -m venv --system-site-packages /sandbox/.sandbox-venv
COPY swerex /opt/swerex
COPY swerex-remote /usr/local/bin/
RUN python3 -m compileall -qf /opt/swerex
CMD ["bash"]
"""
_SERVER = b"""\
#!/usr/bin/env python3
import sys
sys.path.insert(0, "/opt/swerex")
from swerex.server import main
main()
"""


@functools.cache
def image() -> str:
    """The default image, with what the two would otherwise install at every start."""
    base = docker.default_image()
    tag = f"nb-sandbox-peers:{digest(base, _DOCKERFILE, _SERVER, _SWE_REX)}"
    if not docker.docker("images", "--quiet", tag):
        ask = "import sys; print(*sys.version_info[:2], sep='.')"
        python = docker.docker("run", "--rm", base, "python3", "-c", ask)
        server = installed(
            _SWE_REX, f"--python-version={python}", "--only-binary=:all:", "--no-compile"
        )
        context = io.BytesIO()
        # docker takes a tar that starts with a PAX header for a Dockerfile.
        with tarfile.open(fileobj=context, mode="w", format=tarfile.GNU_FORMAT) as archive:
            archive.add(server, "swerex")
            add_file(archive, "swerex-remote", _SERVER, 0o755)
            add_file(archive, "Dockerfile", _DOCKERFILE.format(base=base).encode())
        print("Building the peers' image", file=sys.stderr)
        build = ["docker", "build", "--quiet", "--force-rm", "--network=none", f"--tag={tag}", "-"]
        subprocess.run(build, input=context.getvalue(), stdout=subprocess.DEVNULL, check=True)
    return tag


class Library:
    """The child times each step itself, so talking to it costs the peer nothing."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def ask(self, step: str) -> float:
        print(step, file=self._process.stdin, flush=True)
        if not (reply := self._process.stdout.readline()):
            raise RuntimeError(f"The peer failed at {step!r}. Its traceback is above.")
        return json.loads(reply)

    def cold(self) -> float:
        """From the constructor to the first Python result."""
        seconds = self.ask("start") + self.ask("python")
        self.ask("remove")
        return seconds


@contextlib.contextmanager
def library(name: str) -> Iterator[Library]:
    # SWE-ReX's client imports aiohttp without requiring it.
    packages = installed(_LLM_SANDBOX, _SWE_REX, "aiohttp")
    command = [sys.executable, str(Path(__file__).with_name("driver.py")), name, image()]
    if docker.PRIVATE and name == "SWE-ReX":
        # Its container's port is published in the private daemon's network.
        command = docker.SHARED.inside(*command)
    env = {**os.environ, "PYTHONPATH": str(packages), "SWE_REX_LOG_STREAM_LEVEL": "ERROR"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:
        peer = Library(process)
        peer.ask("load")
        yield peer
