"""The daemon on which test_suite.py runs as ``docker_26`` is that version, down to its runtime."""

import json
import tempfile
from pathlib import Path

import psutil
import pytest

from nb_sandbox import Sandbox
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine
from tests.conftest import settings_for
from tests.support import docker, docker_26
from tests.support.rootfs import SCRATCH

pytestmark = pytest.mark.slow


def test_a_sandbox_runs_on_docker_26():
    settings = settings_for("docker_26")
    assert DockerEngine(SandboxPolicy(**settings)).probe().startswith("Docker 26.")
    server = json.loads(docker_26.DAEMON.docker("version", "--format={{json .Server}}"))
    versions = {part["Name"]: part["Version"] for part in server["Components"]}
    assert server["ApiVersion"] == "1.45"
    assert versions["containerd"].startswith("1.7.")
    with Sandbox(**settings) as box:
        container = box.start().status().container
        assert (
            docker_26.DAEMON.docker("inspect", "--format={{.State.Running}}", container) == "true"
        )


def test_down_stops_it():
    settings_for("docker_26")
    assert docker_26.DAEMON.folder.parent == SCRATCH
    # Other tests are using that one. The path is short, as the daemon's sockets need.
    with tempfile.TemporaryDirectory(dir=SCRATCH) as scratch:
        twin = docker_26.daemon_from(docker_26.PACKAGES, Path(scratch, "twin"))
        twin.start()
        try:
            containerd = psutil.Process(twin.pid).children()
            docker.down(Path(scratch))
            assert twin.pid is None
            assert containerd and not any(process.is_running() for process in containerd)
        finally:
            twin.stop()
