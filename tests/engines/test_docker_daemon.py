"""Finding the daemon, failing to reach it, and reading what it says."""

import http.server
import os
import socket
import struct
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.config import sockets
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine
from nb_sandbox.engines.docker.client import Demultiplexer
from nb_sandbox.engines.docker.daemon import Created, limits_in, read_facts
from nb_sandbox.engines.docker.endpoint import find_daemon
from nb_sandbox.engines.docker.options import container_options, protections
from nb_sandbox.errors import EngineError
from tests.support import docker
from tests.support.bare import Bare
from tests.support.ports import free_port
from tests.support.rootfs import run

INFO = {
    **dict.fromkeys(("MemoryLimit", "SwapLimit", "CpuCfsQuota", "PidsLimit"), True),
    "ServerVersion": "1",
    "NCPU": 4,
    "SecurityOptions": ["name=seccomp,profile=builtin"],
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user with no Docker settings, on a machine with no socket in the usual place."""
    for name in [name for name in os.environ if name.startswith("DOCKER_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path / "run"))
    monkeypatch.setattr(sockets, "_PLACES", sockets._PLACES[1:])
    return tmp_path


def probe(host):
    return DockerEngine(SandboxPolicy(engine_options={"host": host})).probe()


def test_the_daemon_is_the_one_that_the_docker_command_would_use(home, monkeypatch):
    def both():
        theirs = run("docker", "context", "inspect", "--format={{.Endpoints.docker.Host}}")
        return {theirs, find_daemon({}).url}

    for name in "current", "named":
        run("docker", "context", "create", name, f"--docker=host=unix://{home}/{name}")
    run("docker", "context", "use", "current")
    assert both() == {f"unix://{home}/current"}
    run("docker", "context", "use", "named")
    assert both() == {f"unix://{home}/named"}
    run("docker", "context", "use", "current")
    monkeypatch.setenv("DOCKER_CONTEXT", "named")
    assert both() == {f"unix://{home}/named"}
    monkeypatch.setenv("DOCKER_HOST", f"unix://{home}/host")
    assert both() == {f"unix://{home}/host"}
    assert find_daemon({"context": "current"}).url == f"unix://{home}/current"
    with pytest.raises(EngineError, match=r"(?s)gone.*docker context ls"):
        find_daemon({"context": "gone"})


@pytest.mark.parametrize("place", ["run", ".docker/run", ".colima/default"])
def test_the_sockets_of_rootless_docker_desktop_and_colima_are_found(home, place):
    (home / place).mkdir(parents=True)
    (home / place / "docker.sock").touch()
    assert find_daemon({}).path == f"{home}/{place}/docker.sock"


def test_a_context_and_tls_need_the_docker_command(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    for options in (
        {"context": "far"},
        {"host": f"tcp://127.0.0.1:{free_port()}", "cert_path": home},
    ):
        with pytest.raises(EngineError, match="docker command"):
            DockerEngine(SandboxPolicy(engine_options=options)).probe()


def test_with_no_docker_command_the_current_context_is_not_passed_over(home, monkeypatch):
    run("docker", "context", "create", "work", f"--docker=host=unix://{home}/work")
    run("docker", "context", "use", "work")
    (home / "run").mkdir()
    (home / "run/docker.sock").touch()
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(EngineError, match="'work' needs the docker command"):
        find_daemon({})


def test_a_local_socket_needs_no_command(on_docker, tmp_path, monkeypatch):
    options = {"host": on_docker.engine()._daemon().endpoint.url}
    monkeypatch.setenv("PATH", str(tmp_path))
    on_docker.start(engine_options=options)
    assert on_docker.sh("echo hi") == "hi"


def test_a_malformed_login_names_its_file(home):
    (home / ".docker").mkdir()
    (home / ".docker/config.json").write_text('{"auths": {"other.invalid": {"auth": "x"}}}')
    with pytest.raises(EngineError, match=r"config\.json has a malformed"):
        probe(f"unix://{home}/none")


def test_no_docker_says_how_to_install_it(home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    with pytest.raises(EngineError, match="not installed"):
        DockerEngine(SandboxPolicy()).probe()


@pytest.mark.parametrize("host", ["ftp://x", "tcp://", "unix://", "tcp://x:y", "ssh://me:canary@x"])
def test_a_malformed_address_is_refused(host):
    with pytest.raises(EngineError, match="not a daemon's address") as raised:
        probe(host)
    assert "canary" not in str(raised.value)


def test_a_hung_and_a_stopped_daemon_have_their_own_errors_and_can_come_back(tmp_path, monkeypatch):
    with docker.spare_daemon() as daemon, Bare(tmp_path, daemon.settings) as bare:
        container = bare.start()
        bare.sh("echo kept >/workspace/f")
        with daemon.paused(), monkeypatch.context() as patch:
            for module in "daemon", "container":
                patch.setattr(f"nb_sandbox.engines.docker.{module}.REPLY_TIMEOUT", 0.3)
            with pytest.raises(EngineError, match=r"doesn't answer.*restart"):
                bare.engine().probe()
            container.kill()
            assert container.receive() == b""
        daemon.stop()
        with pytest.raises(EngineError, match=r"not running.*Start it"):
            bare.start()
        daemon.start()
        bare.start()
        assert bare.sh("cat /workspace/f") == "kept"


def test_a_denied_socket_says_how_to_get_access(tmp_path):
    with pytest.raises(EngineError, match="not running"):  # and now all its modules are loaded
        probe(f"unix://{tmp_path}/s")
    # Root may open any socket, so the probe runs as someone else.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(tmp_path / "s"))
        listener.listen()
        (tmp_path / "s").chmod(0)
        user = os.geteuid()
        os.seteuid(user or 65534)
        try:
            with pytest.raises(EngineError, match=r"not allowed.*usermod"):
                probe(f"unix://{tmp_path}/s")
        finally:
            os.seteuid(user)


def test_another_kind_of_server_is_not_taken_for_docker():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request).start()
        with pytest.raises(EngineError, match="doesn't answer as Docker does"):
            probe(f"tcp://127.0.0.1:{server.server_port}")


@pytest.mark.parametrize(
    ("info", "missing"),
    [
        ({}, []),
        ({"CgroupDriver": "none"}, ["memory", "cpus", "pids"]),
        ({"CpuCfsQuota": False}, ["cpus"]),
        ({"SwapLimit": False}, []),
        ({"SecurityOptions": ["name=seccomp,profile=unconfined"]}, ["seccomp"]),
    ],
)
def test_what_the_daemon_cannot_enforce_is_reported_with_a_fix(info, missing):
    policy, facts = SandboxPolicy(), read_facts(INFO | info, "Docker")
    limits = limits_in(container_options(policy, facts, "", "", [], [])["HostConfig"])
    assert limits == facts.limits
    found = protections(policy, facts, 1000, policy.disk, Created(limits))
    assert [name for name, each in found.items() if not each.enforced] == missing
    assert [name for name, each in found.items() if each.fix] == missing


@pytest.mark.parametrize(
    ("disk", "enforced", "has_fix"),
    [("10g", True, False), ("1g", False, False), ("20g", False, True), (0, False, True)],
)
def test_a_quota_that_is_smaller_than_a_new_disk_limit_is_reported(disk, enforced, has_fix):
    facts = read_facts(INFO, "Docker")
    found = protections(SandboxPolicy(disk=disk), facts, 1000, 10 << 30, Created())["disk"]
    assert (found.enforced, bool(found.fix)) == (enforced, has_fix)
    assert ("quota of 10g" in found.detail) == (disk != "1g")


@pytest.mark.parametrize(
    ("gpus", "asked"),
    [("all", {"Count": -1}), (2, {"Count": 2}), ("device=0,3", {"DeviceIDs": ["0", "3"]})],
)
def test_gpus_become_a_device_request(gpus, asked):
    config = container_options(SandboxPolicy(gpus=gpus), read_facts(INFO, "Docker"), "", "", [], [])
    assert config["HostConfig"]["DeviceRequests"] == [{"Capabilities": [["gpu"]], **asked}]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from([1, 2]), st.binary(max_size=20))), st.integers(1, 40))
def test_frames_are_split_wherever_they_are_cut(frames, step):
    wire = b"".join(struct.pack(">BxxxL", stream, len(data)) + data for stream, data in frames)
    reader = Demultiplexer()
    stdout = b"".join(reader.feed(wire[at : at + step]) for at in range(0, len(wire), step))
    assert stdout == b"".join(data for stream, data in frames if stream == 1)
    assert reader.stderr == b"".join(data for stream, data in frames if stream == 2)
