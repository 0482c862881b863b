"""Windows' kind of interrupt, which wakes no wait, can be made on any system."""

import _thread
import threading
import time

import pytest

from nb_sandbox.system.waiting import SLICE, SlicedCondition


def when_waiting(condition, action):
    """The caller holds the condition, so the thread gets it only once the caller waits."""

    def act():
        with condition:
            action()

    threading.Thread(target=act, daemon=True).start()


@pytest.mark.timeout(20)
def test_a_flag_that_wakes_nothing_ends_the_wait():
    condition = SlicedCondition()
    with pytest.raises(KeyboardInterrupt), condition:
        when_waiting(condition, _thread.interrupt_main)
        condition.wait()


def test_a_notify_counts_though_the_slice_has_ended_before_it():
    condition = SlicedCondition()

    def notify_late():
        time.sleep(3 * SLICE)
        condition.notify_all()

    with condition:
        when_waiting(condition, notify_late)
        assert condition.wait(20)
        assert not condition.wait(0.12)
