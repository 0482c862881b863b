"""Memory, processes, CPU, disk and time. Each hog is bounded, and needs a limit in force."""

from __future__ import annotations

import pytest

from ..api.sandbox import Sandbox
from .fixtures import Fixtures, claims

_FORKS = """\
import os, time
for count in range(200):
    try:
        os.fork() or time.sleep(20) or os._exit(0)
    except OSError:
        break
print(count, flush=True)
os.killpg(0, 9)
"""
_SPIN = """\
import time
wall = time.monotonic()
cpu = time.process_time()
while time.monotonic() - wall < 1:
    pass
print(time.process_time() - cpu)
"""


class LimitTests(Fixtures):
    def test_a_memory_hog_is_killed_and_the_limit_named(self, small: Sandbox) -> None:
        if not claims(small, "memory"):
            pytest.skip("the engine says that it has no memory limit here")
        result = small.run("import time\nhog = [b'x' * 2**20 for _ in range(600)]\ntime.sleep(20)")
        assert (result.status, result.returncode) == ("oom", 137)
        assert "256m" in " ".join(result.notices)
        assert small.run("1 + 1").value_repr == "2"

    def test_processes_are_limited(self, small: Sandbox) -> None:
        if not claims(small, "pids"):
            pytest.skip("the engine says that it has no process limit here")
        result = small.exec(["python3", "-c", _FORKS])
        assert int(result.stdout) < 64
        assert small.shell("echo next").stdout == "next\n"

    def test_cpu_is_limited_and_sizes_the_thread_pools(self, small: Sandbox) -> None:
        used = float(small.exec(["python3", "-c", _SPIN]).stdout)
        assert used < 0.85 or not claims(small, "cpus")
        assert small.shell("echo $OMP_NUM_THREADS").stdout == "1\n"

    def test_a_disk_hog_is_stopped_and_can_be_cleared_up(self, small: Sandbox) -> None:
        result = small.shell("head -c 64M /dev/zero > /workspace/hog && sleep 20")
        assert not result.success and "disk" in " ".join(result.notices)
        assert small.shell("sleep 0.3; rm /workspace/hog").success

    def test_a_timeout_kills_the_whole_tree_and_spares_earlier_jobs(self, box: Sandbox) -> None:
        job = box.shell("sleep 600 & echo $!").stdout.strip()
        result = box.shell(
            "trap '' INT TERM; (setsid sleep 601 & echo $!); sleep 602 & echo $!; wait", timeout=2
        )
        assert (result.status, result.returncode) == ("timeout", 124)
        pids = result.stdout.split()
        alive = box.shell(f"for p in {job} {' '.join(pids)}; do kill -0 $p && echo $p; done")
        assert len(pids) == 2 and alive.stdout.split() == [job]
        box.shell(f"kill {job}")
