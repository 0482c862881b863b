"""What the supervisor reads of processes, tried on a child of the test's."""

import os
import subprocess

from nb_sandbox.guest.supervisor import processes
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
