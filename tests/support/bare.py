"""An engine driven through its contract alone, with a few lines of Python in the guest's place."""

import json
import secrets

import pytest

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import Storage
from nb_sandbox.engines.docker import DockerEngine
from nb_sandbox.engines.podman import PodmanEngine

PROGRAM = """
import json, subprocess, sys
for line in sys.stdin:
    done = subprocess.run(json.loads(line), shell=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    print(json.dumps(done.stdout.decode().strip()), flush=True)
"""
ENGINES = {"docker": DockerEngine, "podman": PodmanEngine}

also_on_podman = pytest.mark.parametrize("bare", ENGINES, indirect=True)
"""For a test of what Podman is told in another way, which every full run checks."""


class Bare:
    """One storage, and at most one container on it. Leaving the ``with`` block erases both."""

    def __init__(self, folder, settings):
        self.settings = {"state_dir": folder / "state", **settings}
        self.storage = Storage(f"test-{secrets.token_hex(6)}", folder / "storage", named=False)
        self.storage.folder.mkdir(parents=True)
        self.container = None
        self.progress = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()
        self.engine().erase(self.storage)

    def engine(self, **settings):
        policy = SandboxPolicy(**self.settings | settings)
        return ENGINES[policy.engine](policy)

    def build(self, **settings):
        """Return the lines of progress, which are none if there was nothing to do."""
        lines = []
        self.engine(**settings).build(lines.append)
        return lines

    def start(self, program=PROGRAM, **settings):
        self.stop()
        self.container = self.engine(**settings).start(program, self.storage, self.progress.append)
        return self.container

    def stop(self):
        if self.container:
            self.container.kill()

    def sh(self, command):
        """What the command printed, on stdout and stderr."""
        self.container.send(json.dumps(command).encode() + b"\n")
        reply = b""
        while not reply.endswith(b"\n"):
            data = self.container.receive()
            assert data, self.container.explain()
            reply += data
        return json.loads(reply)

    def ending(self):
        """Wait for the program to end, and return why it did."""
        while self.container.receive():
            pass
        return self.container.explain()

    def leftovers(self):
        """The containers of this storage that the engine still lists."""
        api = self.engine()._daemon().api
        return api.containers(all=True, filters={"label": f"nb-sandbox={self.storage.key}"})
