"""What Docker and Podman make of a policy, seen from inside a real container."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from nb_sandbox.engines import PROTECTIONS
from nb_sandbox.engines.docker.client import Attachment
from nb_sandbox.engines.docker.daemon import Daemon, limits_in
from nb_sandbox.engines.isolation import NOBODY
from nb_sandbox.errors import EngineError, ImageError, PolicyError
from tests.support import docker
from tests.support.bare import also_on_podman
from tests.support.dockerd import wait_for
from tests.support.rootfs import BASE_IMAGE

ECHO = """
import os, sys
while data := os.read(0, 1 << 16):
    os.write(2, b"noise")
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
"""
HOST = """
import json, os, pathlib, sys, time
from nb_sandbox.engines import Storage
from tests.support.bare import Bare
bare = Bare(pathlib.Path(sys.argv[1]), json.loads(sys.argv[2]))
bare.storage = Storage(sys.argv[3], bare.storage.folder, False)
bare.start().send(b'"sleep 600 >/dev/null 2>&1 &"\\n')
bare.container.receive()
if not os.fork():
    bare.container.disown()
    sys.stdin.read()
    os._exit(0)
print(bare.engine()._daemon().endpoint.path, flush=True)
time.sleep(600)
"""


def status(bare, field):
    return bare.sh(f"grep ^{field}: /proc/self/status").split()[1]


def cgroup(bare, *files):
    return bare.sh(f"cd /sys/fs/cgroup; cat {' '.join(files)} 2>/dev/null").split()[0]


def echoes(container, size):
    data, received = os.urandom(size), bytearray()
    threading.Thread(target=container.send, args=(data,), daemon=True).start()
    while len(received) < size and (piece := container.receive()):
        received += piece
    return received == data


@also_on_podman
def test_a_container_is_hardened_with_no_settings(bare):
    container = bare.start()
    assert bare.sh("whoami; id -u; echo ~; uname -n").split() == [
        *("sandbox", str(os.getuid() or NOBODY), "/home/sandbox", "sandbox")
    ]
    assert int(status(bare, "CapBnd"), 16) == 0
    assert (status(bare, "NoNewPrivs"), status(bare, "Seccomp")) == ("1", "2")
    assert "unshare failed" in bare.sh("unshare --user true")
    assert bare.sh("python -c 'import threading; threading.Thread().start()'") == ""
    assert bare.sh("cat /proc/1/comm").startswith("python")
    assert bare.sh("tail -n +2 /proc/net/route") == ""
    assert "Read-only" in bare.sh("touch /usr/x")
    assert (
        bare.sh("touch /workspace/a ~/a /run/a /dev/shm/a && cp /bin/true /tmp && /tmp/true") == ""
    )
    assert "denied" in bare.sh("cp /bin/true /var/tmp && /var/tmp/true")
    assert cgroup(bare, "memory.max", "memory/memory.limit_in_bytes") == str(2 << 30)
    assert cgroup(bare, "pids.max", "pids/pids.max") == "256"
    assert list(container.protections) == list(PROTECTIONS) and not container.own_kernel
    assert [name for name, each in container.protections.items() if not each.enforced] == ["disk"]
    assert not any(each.fix for each in container.protections.values())
    inspected = bare.engine()._daemon().api.inspect_container(container.id)
    assert inspected["HostConfig"]["LogConfig"]["Type"] == "none"
    assert limits_in(inspected["HostConfig"]) == container.created.limits


def test_loosened_settings_take_effect_and_are_reported(bare):
    container = bare.start(
        user="root",
        read_only=False,
        cap_add="NET_RAW",
        security_opt=["seccomp=unconfined", "no-new-privileges=false"],
        memory=0,
        pids=0,
        cpus=4096,
    )
    assert bare.sh("touch /usr/x /workspace/x && chown 5 /usr/x && whoami") == "root"
    assert int(status(bare, "CapEff"), 16) == 0b10_0000_1111_1011
    assert (status(bare, "NoNewPrivs"), status(bare, "Seccomp")) == ("0", "0")
    assert cgroup(bare, "pids.max", "pids/pids.max") == "max"
    cpus = bare.engine()._daemon().facts.cpus
    assert cgroup(bare, "cpu.max", "cpu/cpu.cfs_quota_us") == str(cpus * 100_000)
    enforced = [name for name, each in container.protections.items() if each.enforced]
    assert enforced == ["network", "cpus"]


@also_on_podman
def test_a_seccomp_profile_is_read_from_the_users_file(bare, tmp_path):
    rule = {"names": ["mkdir", "mkdirat"], "action": "SCMP_ACT_ERRNO"}
    text = json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}, indent=1)
    (tmp_path / "profile.json").write_text(text, "utf-8-sig", newline="\r\n")
    bare.start(security_opt=f"seccomp={tmp_path}/profile.json")
    assert "not permitted" in bare.sh("mkdir /tmp/a")
    with pytest.raises(PolicyError, match="seccomp profile"):
        bare.start(security_opt=f"seccomp={tmp_path}/missing.json")


def test_stdout_arrives_whole_and_apart_from_stderr(bare):
    container = bare.start(ECHO)
    assert echoes(container, 2 << 20)
    container.kill()
    container.kill()
    assert container.receive() == b""
    with pytest.raises(OSError):
        container.send(b"late")
    assert bare.leftovers() == []


def test_files_last_through_a_change_of_user_until_they_are_erased(bare):
    bare.start()
    bare.sh(
        "cd /workspace; mkdir -m 700 d; head -c 99999 /dev/zero >d/f; ln -s /usr l; echo h >~/f"
    )
    bare.start(user="1234:99")
    assert bare.sh("echo >>/workspace/d/f; cat ~/f; stat -c %u:%g /workspace/d") == "h\n1234:99"
    bare.stop()
    assert 100_000 <= bare.engine().measure([bare.storage])[bare.storage.key] < 150_000
    bare.engine().erase(bare.storage)
    assert bare.engine().measure([bare.storage]) == {}


@pytest.mark.slow
def test_a_size_is_told_while_containers_end_and_others_ask_too(bare):
    bare.start()
    bare.sh("head -c 99999 /dev/zero >/workspace/f")
    engine, done = bare.engine(), threading.Event()

    def sizes():
        found = []
        while not done.wait(0.05):
            found.append(engine.measure([bare.storage])[bare.storage.key])
        return found

    with ThreadPoolExecutor() as pool:
        askers = [pool.submit(sizes) for _ in range(2)]
        try:
            for _ in range(4):
                bare.start()
        finally:
            done.set()
    for asker in askers:
        assert 99_999 <= min(asker.result()) <= max(asker.result()) < 150_000


@also_on_podman
def test_an_ending_is_explained(bare):
    bare.start("import sys; input(); sys.exit('x' * 99999 + 'last words')").send(b"\n")
    ending = bare.ending().text
    assert ending.startswith("It exited with status 1.")
    assert ending.endswith("last words")
    assert len(ending) < 5000

    container = bare.start("input(); b'x' * (300 << 20)", memory="64m")
    assert container.protections["memory"].enforced
    container.send(b"\n")
    assert bare.ending().cause == "out_of_memory"


def test_a_kill_from_outside_is_not_called_out_of_memory(on_docker):
    docker.docker("kill", on_docker.start().id)
    assert on_docker.ending().text == "It was stopped from outside, through Docker."


@also_on_podman
def test_nothing_runs_on_after_the_host_is_killed_though_its_fork_lives(bare, tmp_path):
    arguments = [tmp_path / "host", json.dumps(bare.settings, default=str), bare.storage.key]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", HOST, *arguments], text=True, **pipes) as host:
        try:
            socket = host.stdout.readline().strip()
            assert len(bare.leftovers()) == 1
        finally:
            host.kill()
        wait_for(lambda: not bare.leftovers(), "the container to go", 30)
        if bare.settings["engine"] == "podman" and sys.platform == "linux":
            wait_for(lambda: not os.path.exists(os.path.dirname(socket)), "the service to go", 30)


@pytest.mark.parametrize("step", [(Daemon, "create"), (Attachment, "_upgrade")], ids=lambda s: s[1])
def test_an_interrupt_during_start_leaves_nothing(bare, monkeypatch, step):
    original = getattr(*step)

    def interrupted(*arguments):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return original(*arguments)

    monkeypatch.setattr(*step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        bare.start()
    assert bare.leftovers() == []


def test_a_start_removes_what_a_dead_host_left_on_the_storage(on_docker):
    first = on_docker.start()
    on_docker.container = None
    on_docker.start()
    assert len(on_docker.leftovers()) == 1
    assert first.receive() == b""
    first.kill()


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"runtime": "nonesuch"}, PolicyError, "no runtime 'nonesuch'"),
        ({"engine_network": "nonesuch"}, PolicyError, "no network 'nonesuch'"),
        ({"cap_add": "NONESUCH"}, PolicyError, "cap_add"),
        ({"security_opt": "nonesuch=1"}, PolicyError, "security_opt"),
        ({"user": "nonesuch"}, PolicyError, "no user 'nonesuch'"),
        ({"engine_options": "hots=x"}, PolicyError, "Did you mean 'host'"),
        ({"gpus": "device=nonesuch"}, EngineError, "GPU"),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_a_setting_that_cannot_be_honoured_is_refused(bare, settings, error, words):
    with pytest.raises(error, match=words):
        bare.start(**settings)
    assert bare.leftovers() == []


def test_the_engines_network_is_joined_only_when_named(on_docker):
    container = on_docker.start(engine_network="bridge")
    assert "eth0" in on_docker.sh("cat /proc/net/route")
    assert not container.protections["network"].enforced


def test_proxies_in_dockers_config_serve_a_build_and_stay_out_of_a_sandbox(
    on_docker, tmp_path, monkeypatch
):
    proxies = {"proxies": {"default": {"ftpProxy": "http://canary.invalid"}}}
    (tmp_path / "config.json").write_text(json.dumps(proxies))
    monkeypatch.setenv("DOCKER_HOST", on_docker.engine()._daemon().endpoint.url)
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.setattr("nb_sandbox.engines.docker.engine._daemon_at", Daemon)
    (tmp_path / "Dockerfile").write_text(f"FROM {BASE_IMAGE}\nRUN echo $ftp_proxy; false\n")
    with pytest.raises(ImageError, match=r"canary\.invalid"):
        on_docker.build(dockerfile=tmp_path)
    on_docker.start()
    assert "canary" not in on_docker.sh("env")
