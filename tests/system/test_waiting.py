"""`interrupt_main` sets the flag and wakes no wait, like a signal that comes just before one."""

import _thread
import threading
import time
from concurrent.futures import Future

import pytest

from nb_sandbox.system import waiting


def when_waiting(condition, action):
    """The caller holds the condition, so the thread gets it only once the caller waits."""

    def act():
        with condition:
            action()

    threading.Thread(target=act, daemon=True).start()


@pytest.mark.timeout(20)
def test_a_flag_that_wakes_nothing_ends_the_wait():
    condition = waiting.Condition()
    with pytest.raises(KeyboardInterrupt), condition:
        when_waiting(condition, _thread.interrupt_main)
        condition.wait()


@pytest.mark.timeout(20)
def test_a_flag_that_wakes_nothing_ends_the_wait_for_a_result():
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        waiting.result(Future())


@pytest.mark.parametrize(
    ("method", "code"), [("shell", "echo go; sleep 30"), ("run", "print('go'); time.sleep(30)")]
)
def test_a_flag_that_wakes_nothing_stops_a_silent_cell(box, method, code):
    box.run("import time").check()
    press = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt) as raised:
        getattr(box, method)(code, timeout=20, on_output=lambda _: press.ident or press.start())
    assert (raised.value.result.status, raised.value.result.stdout) == ("interrupted", "go\n")


def test_a_notify_counts_though_the_slice_has_ended_before_it():
    condition = waiting.Condition()

    def notify_late():
        time.sleep(3 * waiting.SLICE)
        condition.notify_all()

    with condition:
        when_waiting(condition, notify_late)
        assert condition.wait(20)
        assert not condition.wait(0.12)
