import shutil

import pytest

from tests.support import docker, gvisor
from tests.support.bare import Bare

pytestmark = pytest.mark.slow


def test_the_container_runs_on_gvisors_kernel_and_says_what_differs(tmp_path):
    with Bare(tmp_path, gvisor.settings()) as bare:
        protections = bare.start().protections
        assert "gVisor" in bare.sh("dmesg")
        assert bare.container.own_kernel
        assert bare.sh("touch /workspace/a && whoami") == "sandbox"
        assert "gVisor" in protections["seccomp"].detail
        assert not protections["pids"].enforced
        assert protections["pids"].fix
        assert protections["memory"].enforced


def test_the_memory_limit_holds(tmp_path):
    with Bare(tmp_path, gvisor.settings()) as bare:
        container = bare.start("input(); b'x' * (600 << 20)", memory="256m")
        assert container.protections["memory"].enforced
        container.send(b"\n")
        assert bare.ending().cause == "out_of_memory"


def test_the_root_is_read_only_even_to_its_owner(tmp_path):
    with Bare(tmp_path, gvisor.settings()) as bare:
        bare.start(user="root")
        assert "Read-only" in bare.sh("touch /usr/x")


def test_a_daemon_that_was_started_before_runsc_was_installed_learns_of_it(tmp_path, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "runsc" else which(name))
    with docker.spare_daemon() as daemon, Bare(tmp_path, daemon.settings) as bare:
        monkeypatch.undo()
        assert "runsc" not in daemon.runtimes()
        bare.start()
        daemon.start()
        assert bare.sh("echo spared") == "spared"
        bare.start(runtime="runsc")
        assert "gVisor" in bare.sh("dmesg")
