"""A running call can be given more time."""

import math

import pytest

from nb_sandbox.api.sandbox import parts_of


def test_a_call_lasts_until_the_limit_that_it_was_given_as_it_ran(make_one):
    box = make_one()
    runtime, calls, limits = parts_of(box).runtime, [], []

    def extend(seconds):
        calls[:] = runtime.visible_calls()
        return calls[0].extend(seconds)

    def answer(prompt, password):
        return str(extend(60))

    box.expose(extend)
    box.run("import time")
    runtime.events.subscribe(lambda _: limits.extend(c.timeout for c in runtime.visible_calls()))
    assert box.run("assert extend(60); time.sleep(1.1)", timeout=1).success
    assert limits[0] == 1 and limits[-1] == 61 and not calls[0].extend(1)
    assert box.run("assert input() == 'True'; time.sleep(1.1)", timeout=1, on_input=answer).success

    late = box.run("extend(0.5); time.sleep(60)", timeout=1)
    assert late.status == "timeout" and late.elapsed >= 1.5 and "1.5 s" in late.notices[-1]
    assert not calls[0].extend(1)
    assert box.run("assert not extend(1)", timeout=0).success and calls[0].timeout == 0
    for seconds in 0, -1, math.inf, math.nan:
        with pytest.raises(ValueError, match="above 0"):
            calls[0].extend(seconds)
