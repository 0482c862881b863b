"""The shared suite, on every engine that starts here."""

import pytest

from nb_sandbox.conformance import EngineSuite
from nb_sandbox.errors import SandboxDeadError
from tests.conftest import settings_for
from tests.support import scope
from tests.support.rootfs import run

QUICK = ["docker", "bubblewrap"]
SLOW = [
    *("docker_26", "docker_ssh", "docker_tls", "podman", "podman_rootless"),
    *("gvisor", "apptainer", "kubernetes"),
]


class TestEngine(EngineSuite):
    @pytest.fixture(
        scope="class", params=[*QUICK, *(pytest.param(e, marks=pytest.mark.slow) for e in SLOW)]
    )
    @classmethod
    def settings(cls, request):
        return settings_for(request.param)

    def test_only_the_engines_that_must_restart_for_a_limit_do(self, small):
        engine, has_own_kernel = small.start().status().engine, bool(small.policy.runtime)
        assert small.configure(memory="300m", cpus=0.6) == has_own_kernel
        assert small.configure(memory="256m", cpus=0.5) == has_own_kernel
        assert not small.configure(disk="20m") and not small.configure(disk="16m")
        assert small.configure(pids=70) == small.configure(pids=64) == (engine == "kubernetes")

    @pytest.mark.needs(scope.TIME)
    def test_it_has_its_requirements_and_no_sandbox_alters_them_for_another(
        self, box, make, tmp_path
    ):
        super().test_it_has_its_requirements_and_no_sandbox_alters_them_for_another(
            box, make, tmp_path
        )

    def test_a_cell_cannot_touch_the_supervisor(self, box):
        if not (box.policy.runtime and "~2022" in run("runsc", "--version")):
            return super().test_a_cell_cannot_touch_the_supervisor(box)
        # Debian 12's gVisor lets signals reach PID 1. That may cost the container, and no more.
        box.write_file("kept", "yes")
        before = box.status().container
        assert not box.shell("ls /proc/1/fd/ && head -c0 /proc/1/mem").success
        with pytest.raises(SandboxDeadError, match="status 143"):
            box.shell("kill -TERM 1; sleep 60")
        assert box.read_file("kept") == b"yes"
        assert box.status().container != before
