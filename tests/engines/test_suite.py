"""The shared suite, on every engine that starts here."""

import pytest

from nb_sandbox.conformance import EngineSuite
from tests.conftest import settings_for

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

    def test_a_cell_cannot_touch_the_supervisor(self, box):
        if box.policy.runtime:
            pytest.xfail("gVisor of 2022 doesn't shield PID 1, so such a cell ends its own sandbox")
        super().test_a_cell_cannot_touch_the_supervisor(box)
