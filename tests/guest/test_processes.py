"""How the supervisor starts processes, and what it reads of them."""

import os
import subprocess

import pytest

from nb_sandbox.guest.supervisor import processes
from nb_sandbox.runtime import lifecycle
from tests.support import scope
from tests.support.waiting import until


def test_a_killed_process_that_waits_for_a_processor_is_not_running():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        with subprocess.Popen(["sleep", "30"]) as child:
            os.sched_setscheduler(child.pid, os.SCHED_IDLE, os.sched_param(0))
            assert until(lambda: processes.command_of(child.pid)) == "sleep\x0030\0"
            child.kill()
            assert processes.command_of(child.pid) == ""
    finally:
        os.sched_setaffinity(0, allowed)


def test_what_a_program_starts_is_ended_before_us_however_late_we_are(make_one, monkeypatch):
    late = """
import os, time
def late(*arguments, spawn=os.posix_spawn, **options):
    return (spawn(*arguments, **options), time.sleep(0.1))[0]
os.posix_spawn = late
"""
    monkeypatch.setattr(lifecycle, "PROGRAM", late + lifecycle.PROGRAM)
    ranks = "(until [ -e /tmp/ranked ]; do sleep 0.01; done; cat /proc/{self,1}/oom_score_adj) &"
    box = make_one()
    job = box.spawn(["bash", "-c", f"{ranks} wait"])
    box.write_file("/tmp/ranked", "")
    job.wait()
    its, ours = map(int, job.read().split())
    assert its > ours


@pytest.mark.needs(scope.TIME)
def test_no_shell_misses_its_rank(box):
    """Its files in /proc are closed to us for a moment, which a few starts in a thousand meet."""
    ranks = {box.shell("cat /proc/self/oom_score_adj").stdout for _ in range(1000)}
    assert len(ranks) == 1
