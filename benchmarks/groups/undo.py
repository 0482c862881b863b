"""Undoing a cell that changed its data in place, beside a pickle saved before and loaded after."""

from collections.abc import Iterator
from functools import partial

from nb_sandbox import Sandbox

from ..bench import Bench
from ..rows import MB, Row, row, show
from ..timing import expect, interleave, timed
from ..work import value
from .standby import settle

_SET_UP = """
import numpy, pandas, pickle
random = numpy.random.default_rng(0)
array = random.random({count})
frame = pandas.DataFrame(random.random(({count} // 4, 4)), columns=list("abcd"))
records = [{{"number": n, "tags": [str(n)]}} for n in range({records})]
"""
_RECORD_SIZE = 400
_CHANGE = "array *= -1; frame.iloc[:, 0] *= -1; records[0]['tags'].clear()"
_STATE = "bool(array.min() >= 0), bool(frame.a.min() >= 0), records[0]['tags'], len(records)"
_SAVE = "with open('state', 'wb') as file: pickle.dump((array, frame, records), file, 5)"
_LOAD = "with open('state', 'rb') as file: array, frame, records = pickle.load(file)"


def by_undo(box: Sandbox, state: object) -> float:
    """Until the next cell has answered."""
    value(box, _CHANGE)
    settle(box)
    seconds = timed(lambda: (box.undo().cells, value(box, "1")), ((_CHANGE,), 1))
    expect(value(box, _STATE), state)
    return seconds


def by_pickle(box: Sandbox, state: object) -> float:
    seconds = timed(lambda: value(box, _SAVE), None)
    value(box, _CHANGE)
    seconds += timed(lambda: value(box, _LOAD), None)
    expect(value(box, _STATE), state)
    return seconds


def measure(bench: Bench) -> Iterator[Row]:
    size = bench.size(500 * MB)
    records = size // 10 // _RECORD_SIZE
    state = True, True, ["0"], records
    with (
        bench.sandbox(memory="4g", recover=True) as on,
        bench.sandbox(memory="4g", recover=False) as off,
    ):
        for box in on, off:
            value(box, _SET_UP.format(count=size * 9 // 10 // 16, records=records))
        samplers = {on: partial(by_undo, on, state), off: partial(by_pickle, off, state)}
        took = interleave(samplers, bench.rounds(5), pause=0.1)
    name = f"Undo with {show(size, 'bytes')} of variables"
    yield row(name, took[on], ("pickle's save and load", took[off]))
