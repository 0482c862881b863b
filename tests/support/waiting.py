import _thread
import os
import signal
import time

from nb_sandbox import system


def until(condition, seconds=30):
    """Poll until `condition()` is true, and return its value. Fails the test at the deadline."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.02)
    return value


def press_interrupt():
    """Interrupt this process as Jupyter's button would."""
    if system.WINDOWS:
        _thread.interrupt_main()
    else:
        os.kill(os.getpid(), signal.SIGINT)


KILLED = 9 if system.WINDOWS else -9
"""The status of a process that has sent itself signal 9."""
