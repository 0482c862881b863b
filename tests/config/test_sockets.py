"""The engines' sockets: advice for one that is stopped, and the guard against mounting one."""

import os

import pytest

from nb_sandbox.config import sockets
from nb_sandbox.config.mounts import Mount, check_mounts
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine
from nb_sandbox.errors import EngineError, PolicyError
from tests.support.rootfs import run


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """A user with no engine. The path is short enough for a socket."""
    home = tmp_path_factory.mktemp("h")
    for name in [name for name in os.environ if name.startswith(("DOCKER_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(home / "run"))
    monkeypatch.setattr(sockets, "_PLACES", sockets._PLACES[1:])
    return home


def check(path):
    return check_mounts([Mount(path, "/m")], "/nonexistent")


def advice(**options):
    with pytest.raises(EngineError, match="not running") as raised:
        DockerEngine(SandboxPolicy(engine_options=options)).probe()
    return str(raised.value)


def test_a_stopped_app_is_not_taken_for_a_service(home):
    assert "program that provides it" in advice(host=f"unix://{home}/.colima/work/docker.sock")


@pytest.mark.parametrize(
    "folder",
    [
        *(".docker", ".orbstack", ".orbstack/run", ".rd", ".config/colima", ".colima/work"),
        *(".lima", ".lima/vm/sock", ".local/share/containers/podman/machine/qemu"),
        *("Library/Containers/com.docker.docker", "run/podman"),
    ],
)
def test_a_folder_where_an_engine_listens_is_not_mounted_even_while_it_is_stopped(home, folder):
    (home / folder).mkdir(parents=True)
    for each in folder, folder.partition("/")[0]:
        with pytest.raises(PolicyError, match="engine's socket"):
            check(home / each)


def test_the_socket_of_a_context_is_not_mounted(home):
    (home / "engine").mkdir()
    assert check(home / "engine") == []
    run("docker", "context", "create", "mine", f"--docker=host=unix://{home}/engine/s")
    with pytest.raises(PolicyError, match="engine's socket"):
        check(home / "engine")


def test_an_engine_that_is_not_installed_forbids_nothing(home):
    for folder in ".config", ".local/share", "Library":
        (home / folder).mkdir(parents=True)
        assert check(home / folder) == []
