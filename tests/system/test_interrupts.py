import signal
import time

import pytest

from nb_sandbox.system.interrupts import deferred


def test_an_interrupt_waits_for_a_short_block_but_not_for_a_long_one():
    reached = []
    with pytest.raises(KeyboardInterrupt), deferred(30):
        signal.raise_signal(signal.SIGINT)
        reached.append("short")
    with pytest.raises(KeyboardInterrupt), deferred(0.05):
        signal.raise_signal(signal.SIGINT)
        time.sleep(30)
        reached.append("long")
    assert reached == ["short"] and signal.getsignal(signal.SIGINT) is signal.default_int_handler
