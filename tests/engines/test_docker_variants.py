"""Daemons unlike the tests' own: in a virtual machine, newer, or refusing the hardening."""

import contextlib
import dataclasses
import http.server
import json
import os
import secrets
import threading

import pytest

from nb_sandbox.config.mounts import Mount
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.config.upstream import Upstream
from nb_sandbox.engines.base import Storage
from nb_sandbox.engines.docker import DockerEngine, options
from nb_sandbox.engines.docker.client import ApiClient
from nb_sandbox.engines.docker.daemon import Created, Daemon, read_facts
from nb_sandbox.engines.docker.endpoint import Endpoint
from nb_sandbox.errors import EngineError, ImageError
from tests.engines.test_docker_daemon import INFO
from tests.support.rootfs import BASE_IMAGE

NO_EXEC = {
    "defaultAction": "SCMP_ACT_ALLOW",
    "syscalls": [{"names": ["execve"], "action": "SCMP_ACT_ERRNO"}],
}


def pretend(monkeypatch, **facts):
    real = Daemon.facts.fget
    monkeypatch.setattr(Daemon, "facts", property(lambda d: dataclasses.replace(real(d), **facts)))


@pytest.fixture
def like_the_snap(monkeypatch):
    """Under no-new-privileges, the runtime's exec of the first program fails with EPERM."""
    create = Daemon.create

    def confined(daemon, name, config):
        host = config["HostConfig"]
        if "no-new-privileges" in host.get("SecurityOpt", ()):
            host = host | {"SecurityOpt": [*host["SecurityOpt"], f"seccomp={json.dumps(NO_EXEC)}"]}
        return create(daemon, name, {**config, "HostConfig": host})

    monkeypatch.setattr(Daemon, "create", confined)


def test_a_refused_exec_is_explained_and_its_advice_works(on_docker, like_the_snap):
    on_docker.start()
    assert "snap" in on_docker.ending().text
    # Another user makes the engine hand the files over first.
    with pytest.raises(EngineError, match="snap"):
        on_docker.start(user="1234")
    on_docker.start(user="1234", security_opt="no-new-privileges=false")
    assert on_docker.sh("id -u") == "1234"


def test_neither_a_sandbox_nor_the_users_profile_passes_for_a_refusal(on_docker, tmp_path):
    words = "exec /bin/sh: operation not permitted"
    on_docker.start(f"print(flush=True); raise SystemExit({words!r})")
    assert on_docker.ending().text.endswith(words)
    (tmp_path / "profile.json").write_text(json.dumps(NO_EXEC))
    on_docker.start(security_opt=f"seccomp={tmp_path}/profile.json")
    assert on_docker.ending().text.endswith("operation not permitted")


def test_a_protection_that_the_runtime_cannot_set_is_a_refusal(on_docker, monkeypatch):
    create = Daemon.create

    def impossible(daemon, name, config):
        limits = [{"Name": "nofile", "Soft": 1 << 40, "Hard": 1 << 40}]
        host = config["HostConfig"] | {"Ulimits": limits}
        return create(daemon, name, {**config, "HostConfig": host})

    monkeypatch.setattr(Daemon, "create", impossible)
    with pytest.raises(EngineError, match=r"could not start the sandbox: .*rlimit"):
        on_docker.start()


def test_a_limit_that_the_daemon_discards_is_not_called_enforced(on_docker, monkeypatch):
    call = ApiClient.call

    def discarding(api, method, path, **options):
        if path == "/containers/create":
            # The last of these draws a warning from any daemon.
            changes = {"PidsLimit": None, "Memory": 0, "MemorySwap": 0, "OomKillDisable": True}
            options["json"] = options["json"] | {
                "HostConfig": options["json"]["HostConfig"] | changes
            }
        return call(api, method, path, **options)

    monkeypatch.setattr(ApiClient, "call", discarding)
    protections = on_docker.start().protections
    assert [name for name, each in protections.items() if each.fix] == ["memory", "pids"]


def test_memory_above_the_engines_total_is_not_called_enforced(bare):
    memory = bare.start(memory="100000g").protections["memory"]
    assert not memory.enforced
    assert "has only" in memory.detail
    assert memory.fix


def test_the_guest_is_told_when_gvisor_is_the_default_runtime(on_docker, monkeypatch):
    pretend(monkeypatch, runtime="runsc")
    assert on_docker.start().own_kernel


def test_a_build_in_a_virtual_machine_finds_the_hosts_proxy(on_docker, monkeypatch, tmp_path):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:3128")
    pretend(monkeypatch, kernel="6.10.14-linuxkit")
    text = f"FROM {BASE_IMAGE}\nRUN echo {secrets.token_hex(4)} is $https_proxy; false\n"
    (tmp_path / "Dockerfile").write_text(text)
    with pytest.raises(ImageError, match=r"is http://host\.docker\.internal:3128"):
        on_docker.build(dockerfile=tmp_path)


def test_an_index_on_loopback_is_trusted_and_direct_from_a_virtual_machine():
    proxies = {"https_proxy": "http://proxy.invalid", "no_proxy": "localhost"}
    pip = {
        "PIP_EXTRA_INDEX_URL": "http://localhost http://me:a@[::1]:81/a http://localhost.invalid"
    }
    moved = Upstream(proxies, pip, b"").through("host")
    assert moved.pip == {
        "PIP_EXTRA_INDEX_URL": "http://host http://me:a@host:81/a http://localhost.invalid",
        "PIP_TRUSTED_HOST": "host",
    }
    assert moved.proxies["no_proxy"] == "localhost,host"
    assert moved.proxies["https_proxy"] == "http://proxy.invalid"
    assert not moved.on_loopback(index=True)


@pytest.mark.parametrize(
    ("system", "kernel", "user"),
    [
        ("Docker Desktop", "6.10.14-linuxkit", "0:0"),
        ("Docker Desktop", "5.15.167.4-microsoft-standard-WSL2", "1000:1000"),
        ("Debian", "6.1.0", "1000:1000"),
    ],
)
def test_on_docker_desktop_for_linux_a_writable_mount_is_roots(
    tmp_path, monkeypatch, system, kernel, user
):
    facts = read_facts(INFO | {"OperatingSystem": system, "KernelVersion": kernel}, "Docker")
    monkeypatch.setattr(Daemon, "facts", facts)
    for name in "getuid", "getgid":
        monkeypatch.setattr(os, name, lambda: 1000)
    engine, daemon = DockerEngine(SandboxPolicy()), Daemon(Endpoint("unix:///unused"))
    assert engine._user(daemon, [Mount(tmp_path, read_only=False)]) == user
    assert engine._user(daemon, []) == "1000:1000"
    said = options.protections(SandboxPolicy(), facts, 0, 0, Created())["user"].detail
    assert ("you, outside" in said) == (user == "0:0")


@contextlib.contextmanager
def newer_daemon(least, newest):
    """Answers as Docker's API history says that a daemon with these versions does."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            version, _, path = self.path.removeprefix("/v").partition("/")
            volumes = [{"Name": "nb-sandbox-k-home", "UsageData": {"Size": 7}}]
            usage = {"VolumeUsage": {"Items": volumes} if "verbose=1" in path else {}}
            replies = {
                "_ping": {},
                "version": {"MinAPIVersion": least},
                "info": INFO,
                "system/df": usage if version > "1.52" else {"Volumes": volumes},
                "images/create": {"errorDetail": {"message": "no such luck"}},
            }
            reply = replies.get(path.partition("?")[0])
            allowed = path == "_ping" or least <= version <= newest
            self.send_response(400 if not allowed else 404 if reply is None else 200)
            self.send_header("Api-Version", newest)
            self.end_headers()
            self.wfile.write(json.dumps(reply or {"message": "none"}).encode())

        do_POST = do_GET

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {"host": f"tcp://127.0.0.1:{server.server_port}"}
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("least", "newest", "spoken"),
    [("1.24", "1.47", "1.47"), ("1.44", "1.56", "1.51"), ("1.53", "1.60", "1.53")],
)
def test_a_newer_daemon_is_spoken_to_in_a_known_version(
    tmp_path, monkeypatch, least, newest, spoken
):
    monkeypatch.setenv("PATH", str(tmp_path))
    with newer_daemon(least, newest) as host:
        engine = DockerEngine(SandboxPolicy(engine_options=host, image="a"))
        assert engine._daemon().api.api_version == spoken
        assert engine.measure([Storage("k", tmp_path, named=True)]) == {"k": 7}
        with pytest.raises(ImageError, match="no such luck"):
            engine.build(print)
