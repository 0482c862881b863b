"""The engine suite as test_cgroup_v2.py runs it in the emulated machine.

Each test of a limit also shows, by the kernel's own count, that a cgroup v2 did the limiting.
"""

import os
from pathlib import Path

import pytest

from nb_sandbox.conformance import EngineSuite

BASE_IMAGE = "nb-sandbox-base:test"
"""As in rootfs.py, which the machine lacks."""
ENGINES = {
    "docker": {"engine": "docker", "base_image": BASE_IMAGE},
    "podman": {"engine": "podman", "base_image": BASE_IMAGE},
    "bubblewrap": {"engine": "bubblewrap"},
}


def cgroup(box, name):
    return box.read_file(f"/sys/fs/cgroup/{name}").decode().strip()


def count(box, name, event):
    return int(dict(line.split() for line in cgroup(box, name).splitlines())[event])


class TestOnCgroupV2(EngineSuite):
    @pytest.fixture(scope="class", params=list(ENGINES))
    @classmethod
    def settings(cls, request):
        return ENGINES[request.param]

    def test_the_host_is_an_ordinary_user_on_cgroup_v2_with_no_network_device(self, settings):
        assert 0 not in os.getresuid()
        assert Path("/proc/self/cgroup").read_text().startswith("0::/user.slice/")
        assert list(Path("/sys/class/net").glob("*/device")) == []

    def test_the_limits_are_claimed_and_are_the_cgroups(self, small):
        protections = small.start().status().protections
        assert [name for name in ("memory", "pids", "cpus") if not protections[name].enforced] == []
        assert cgroup(small, "memory.max") == str(256 << 20)
        assert cgroup(small, "memory.swap.max") == "0"
        assert cgroup(small, "pids.max") == "64"
        assert cgroup(small, "cpu.max") == "50000 100000"

    def test_a_memory_hog_is_killed_and_the_limit_named(self, small):
        before = count(small, "memory.events", "oom_kill")
        super().test_a_memory_hog_is_killed_and_the_limit_named(small)
        assert count(small, "memory.events", "oom_kill") > before

    def test_processes_are_limited(self, small):
        before = count(small, "pids.events", "max")
        super().test_processes_are_limited(small)
        assert count(small, "pids.events", "max") > before

    def test_cpu_is_limited_and_sizes_the_thread_pools(self, small):
        before = count(small, "cpu.stat", "nr_throttled")
        super().test_cpu_is_limited_and_sizes_the_thread_pools(small)
        assert count(small, "cpu.stat", "nr_throttled") > before

    def test_a_sandbox_that_started_with_no_limits_gets_them_in_place(self, make):
        box = make(memory=0, cpus=0, pids=0).start()
        assert cgroup(box, "memory.max") == "max" and cgroup(box, "cpu.max").startswith("max")
        assert not box.configure(memory="256m", cpus=0.5, pids=64)
        self.test_the_limits_are_claimed_and_are_the_cgroups(box)
        assert not box.configure(memory=0, pids=0)
        assert cgroup(box, "pids.max") == "max"
