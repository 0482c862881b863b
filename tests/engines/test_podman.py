"""What only Podman has. The tests that it shares with Docker are in ``test_docker*.py``."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.podman import PodmanEngine
from nb_sandbox.errors import EngineError, PolicyError
from tests.support import podman, podman_rootless, scope
from tests.support.bare import Bare
from tests.support.dockerd import Service, wait_for
from tests.support.rootfs import BASE_IMAGE, SCRATCH, run

ROOTLESS = """
import json, os, pathlib, sys, tempfile
from nb_sandbox.engines import Storage
from nb_sandbox.engines.podman import PodmanEngine
from nb_sandbox import SandboxPolicy
with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as results:
    storage = Storage("rootless", pathlib.Path(folder), False)
    for mounts, path in ([], "/workspace/f"), ([results + ":/results:rw"], "/results/f"):
        engine = PodmanEngine(SandboxPolicy(image=sys.argv[1], mounts=mounts))
        writes = f"open({path!r}, 'w'); open('/workspace/f', 'w')"
        program = f"import os; input(); {writes}; print(os.getuid())"
        container = engine.start(program, storage, lambda line: None)
        container.send(b"\\n")
        uid = int(container.receive() or container.explain())
        container.kill()
        print(json.dumps([uid, container.protections["user"].enforced]))
    print(json.dumps([engine.probe(), os.stat(results + "/f").st_uid]))
    engine.erase(storage)
"""


def probe_in_a_new_process(**variables):
    script = (
        "from nb_sandbox.engines.podman import PodmanEngine; "
        "from nb_sandbox import SandboxPolicy; PodmanEngine(SandboxPolicy()).probe()"
    )
    command = [sys.executable, "-c", script]
    return subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True
    ).stderr


def test_no_podman_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CONTAINER_HOST", raising=False)
    with pytest.raises(EngineError, match="not installed"):
        PodmanEngine(SandboxPolicy()).probe()


@pytest.mark.needs(scope.SERVERS)
def test_a_podman_that_cannot_start_shows_its_own_complaint(tmp_path):
    (tmp_path / "broken.conf").write_text("[")
    said = probe_in_a_new_process(CONTAINERS_CONF=str(tmp_path / "broken.conf"))
    assert "EngineError: Podman can't start" in said
    assert "broken.conf" in said


def test_a_sandbox_runs_cells_and_keeps_its_files_through_a_restart():
    with Sandbox(**podman.settings()) as box:
        box.run("open('kept', 'w').write('yes')").check()
        box.restart()
        assert (box.shell("cat kept").stdout, box.status().engine) == ("yes", "podman")


def test_the_podman_command_reaches_the_private_service():
    service = PodmanEngine(SandboxPolicy(**podman.settings()))._daemon()
    with service.endpoint.run("info", "--format={{.Host.ServiceIsRemote}}", stdout=-1) as command:
        assert command.stdout.read() == b"true\n"


def test_a_service_that_died_is_replaced_and_keeps_its_proxy_to_itself(tmp_path, monkeypatch):
    with Bare(tmp_path, podman.settings()) as bare:
        service = bare.engine()._daemon()
        folder = os.path.dirname(service.endpoint.path)
        service._process.kill()
        service._process.wait()
        monkeypatch.setenv("ftp_proxy", "http://me:canary@proxy.invalid")
        bare.start()
        assert "canary" not in bare.sh("env")
        wait_for(lambda: not os.path.exists(folder), "the old service's folder to go")


def test_a_service_that_is_already_running_is_not_trusted_with_a_runtime(tmp_path):
    with Bare(tmp_path, podman.settings()) as bare:
        options = {"host": bare.engine()._daemon().endpoint.url}
        with pytest.raises(PolicyError, match="can't be asked for 'runsc'"):
            bare.start(engine_options=options, runtime="runsc")


def test_a_seccomp_profile_that_cannot_be_made_stricter_is_reported(tmp_path, monkeypatch):
    with Bare(tmp_path, podman.settings()) as bare:
        monkeypatch.setattr(bare.engine()._daemon(), "_profile", None)
        assert "allows user namespaces" in bare.start().protections["seccomp"].detail


@pytest.mark.slow
def test_a_user_with_only_the_podman_command_gets_a_sandbox_and_owns_what_it_writes():
    said = run(*podman_rootless.as_user(), "/usr/bin/python3", "-c", ROOTLESS, BASE_IMAGE)
    plain, mounted, (version, owner) = map(json.loads, said.splitlines())
    assert (plain, mounted) == ([65532, True], [0, False])
    assert "rootless" in version
    assert owner == podman_rootless.UID


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_base_image_with_no_python_gets_it_from_the_hosts_own_sources(tmp_path):
    """The one build that has a network: apt and pip run as they do for a user."""
    podman.settings()
    name = "localhost/nb-sandbox-base:no-python"
    (tmp_path / "Dockerfile").write_text(
        f"FROM {BASE_IMAGE}\nRUN rm -r /root/.config && apt-get purge -y --auto-remove "
        "python3-minimal git curl procps\n"
    )
    podman.podman("build", "--network=none", "--tag", name, tmp_path)
    text = Path(os.environ["CONTAINERS_CONF"]).read_text()
    (tmp_path / "containers.conf").write_text(text.replace('netns = "none"', 'netns = "host"'))
    service, socket = Service(SCRATCH / "online"), SCRATCH / "online/api"
    socket.unlink(missing_ok=True)
    service.spawn(
        ["podman", "system", "service", "--time=0", f"unix://{socket}"],
        socket.exists,
        env=os.environ | {"CONTAINERS_CONF": str(tmp_path / "containers.conf")},
    )
    with Bare(tmp_path, podman.settings() | {"base_image": name}) as bare:
        try:
            bare.build(engine_options={"host": f"unix://{socket}"})
        finally:
            service.stop()
        bare.start()
        assert bare.sh("python -c 'import IPython, pandas, pip' && git --version").startswith("git")
