"""Docker where the daemon doesn't see the host's files: over ssh, over TLS, or from a container."""

import json
import shutil
import subprocess
import sys
import types

import pytest
import trustme

from nb_sandbox.engines.docker import endpoint
from nb_sandbox.errors import EngineError, PolicyError
from tests.support import docker, docker_ssh, docker_tls
from tests.support.bare import Bare
from tests.support.dockerd import wait_for
from tests.support.rootfs import BASE_IMAGE, run

from .test_docker import ECHO, echoes

IN_A_CONTAINER = """
import json, pathlib, sys
from nb_sandbox.errors import PolicyError
from tests.support.bare import Bare
with Bare(pathlib.Path(sys.argv[1]), json.loads(sys.argv[2])) as bare:
    bare.start(mounts=[f"{sys.argv[3]}:/both", f"{sys.argv[3]}/ours:/ours"])
    print(bare.sh("cat /both/ours /ours"))
    try:
        bare.start(mounts=f"{sys.argv[3]}:rw")
    except PolicyError as error:
        print(error)
"""


def over_tls():
    return {"engine": "docker", "image": BASE_IMAGE, "engine_options": docker_tls.options()}


@pytest.fixture(params=[docker_ssh.settings, over_tls], ids=["ssh", "tls"])
def bare(request, tmp_path):
    with Bare(tmp_path, request.param()) as bare:
        yield bare


@pytest.mark.slow
def test_the_stream_runs_both_ways_at_once(bare):
    assert echoes(bare.start(ECHO), 8 << 20)


@pytest.mark.slow
def test_read_only_mounts_are_copied_in_and_writable_ones_refused(bare, tmp_path):
    data = tmp_path / "data"
    (data / "inner").mkdir(mode=0o700, parents=True)
    (data / "inner/a").write_text("hello")
    (tmp_path / "outside").write_text("canary")
    (data / "link").symlink_to(tmp_path / "outside")
    data.chmod(0o700)
    container = bare.start(mounts=[data, f"{data}/inner/a:/etc/token"])
    (data / "inner/a").write_text("later")
    assert bare.sh("cat /workspace/data/inner/a /etc/token") == "hellohello"
    assert "canary" not in bare.sh("cat /workspace/data/link")
    assert bare.sh("touch /workspace/data/b /etc/token").count("Read-only") == 2
    assert container.protections["user"].enforced
    assert any("Copying" in line for line in bare.progress)
    with pytest.raises(PolicyError, match="doesn't see this machine's files"):
        bare.start(mounts=f"{data}:rw")
    volumes = bare.engine()._daemon().api.volumes({"name": bare.storage.key})["Volumes"]
    assert sorted(each["Name"].rpartition("-")[2] for each in volumes) == ["home", "workspace"]


@pytest.mark.slow
def test_a_container_ends_when_its_connection_does(bare):
    bare.start().disown()
    wait_for(lambda: not bare.leftovers(), "the container to go", 30)


@pytest.mark.slow
def test_the_command_is_reached_through_pipes_as_on_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "system", types.SimpleNamespace(WINDOWS=True))
    with Bare(tmp_path, over_tls()) as bare:
        container = bare.start(ECHO)
        assert echoes(container, 2 << 20)
        container.disown()
        wait_for(lambda: not bare.leftovers(), "the container to go", 30)


@pytest.mark.slow
def test_a_pull_with_a_login_goes_to_the_same_daemon(bare):
    with bare.engine()._daemon().endpoint.run("info", "--format={{.ID}}", stdout=-1) as command:
        assert command.stdout.read().decode().strip() == bare.engine()._daemon().api.info()["ID"]


def test_a_kernel_in_a_container_never_gets_the_daemons_folder_for_its_own(tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    enter = 'mount -t tmpfs tmpfs "$0" && printf x >"$0/ours" && touch -d 2020-01-01 "$0" && "$@"'
    arguments = [IN_A_CONTAINER, tmp_path / "host", json.dumps(docker.settings()), folder]
    said = run("unshare", "--mount", "sh", "-c", enter, folder, sys.executable, "-c", *arguments)
    assert said.startswith("xx\nCan't mount")


@pytest.mark.slow
def test_a_failed_login_shows_what_ssh_said(tmp_path):
    options = {"host": "ssh://nobody-here@sandbox-test"}
    bare = Bare(tmp_path, docker_ssh.settings() | {"engine_options": options})
    with pytest.raises(EngineError, match=r"(?s)Permission denied.*Check that ssh"):
        bare.engine().probe()


@pytest.mark.slow
def test_tls_is_set_up_by_dockers_variables_or_a_context(tmp_path, monkeypatch):
    options = docker_tls.options()
    host, folder = options["host"], options["cert_path"]
    probe = Bare(tmp_path, {"engine": "docker"}).engine().probe
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
    monkeypatch.delenv("DOCKER_HOST", raising=False)
    files = ",".join(f"{name}={folder}/{name}.pem" for name in ("ca", "cert", "key"))
    create = ["docker", "context", "create", "far", f"--docker=host={host},{files}"]
    subprocess.run(create, check=True, capture_output=True)
    monkeypatch.setenv("DOCKER_CONTEXT", "far")
    assert probe().endswith(host)

    monkeypatch.setenv("DOCKER_HOST", host)
    with pytest.raises(EngineError, match=r"DOCKER_TLS_VERIFY|Lost the connection"):
        probe()
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
    monkeypatch.setenv("DOCKER_CERT_PATH", folder)
    assert probe().endswith(host)

    untrusting = shutil.copytree(folder, tmp_path / "untrusting")
    trustme.CA().cert_pem.write_to_path(untrusting / "ca.pem")
    monkeypatch.setenv("DOCKER_CERT_PATH", str(untrusting))
    with pytest.raises(EngineError, match=r"(?s)Can't reach.*ca\.pem.* in .*untrusting"):
        probe()
