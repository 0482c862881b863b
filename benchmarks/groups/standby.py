"""The price of ``recover``: a fork after each cell, and a copy of each page that a cell changes."""

import statistics
from collections.abc import Iterator
from functools import partial

from nb_sandbox import Sandbox
from tests.support.dockerd import wait_for

from .. import usage
from ..bench import Bench
from ..rows import MB, Row, row, show
from ..timing import expect, interleave
from ..work import python_call, value

_SET_UP = """
import os, time
began, forks = [], []
os.register_at_fork(
    before=lambda: began.append(time.perf_counter()),
    after_in_parent=lambda: forks.append(time.perf_counter() - began[-1]),
)
def change():
    first, start = data[-1], time.perf_counter()
    data[:] += 1
    return time.perf_counter() - start, float(data[-1] - first)
"""
_PANDAS = """
import resource
frame = pandas.DataFrame({{"key": numpy.arange({rows}) * 7919 % 10_000, "x": 1.0}})
names = pandas.DataFrame({{"key": numpy.arange(10_000), "weight": 1.0}})
def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    total = frame.merge(names, on="key").groupby("key").mean().sum().sum()
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before, float(total)
"""


def settle(box: Sandbox) -> None:
    if box.policy.recover is True:
        wait_for(lambda: box.status().standby, "the standby", 10)


def fork_time(box: Sandbox, rounds: int) -> float:
    for _ in range(rounds):
        python_call(box)
        settle(box)
    return statistics.median(value(box, f"forks[-{rounds}:]"))


def first_pass(box: Sandbox) -> float:
    settle(box)
    seconds, step = value(box, "change()")
    expect(step, 1)
    return seconds


def page_faults(box: Sandbox, rows: int) -> float:
    """Unlike a time, this doesn't depend on what else the machine is doing."""
    value(box, _PANDAS.format(rows=rows))
    counts = []
    for _ in range(5):
        settle(box)
        count, total = value(box, "faults()")
        expect(total, 20_000)
        counts.append(count)
    return statistics.median(counts)


def memory(box: Sandbox, earlier: str, code: str) -> int:
    """At the end of a cell. All the cells that undo can reach before it have run ``earlier``."""
    for _ in range(5):
        settle(box)
        box.run(earlier).check()
    first = usage.first_process(box)
    box.expose(lambda: usage.memory(usage.family(first)), "memory")
    settle(box)
    return value(box, f"{code}\nmemory()")


def measure(bench: Bench) -> Iterator[Row]:
    size, rounds = bench.size(200 * MB), bench.rounds(7)
    data = f"{show(size, 'bytes')} of data"
    with bench.sandbox(recover=True) as on, bench.sandbox(recover=False) as off:
        value(on, _SET_UP)
        value(off, _SET_UP)
        yield row("Fork of a new worker", fork_time(on, rounds))
        for box in on, off:
            value(box, f"import numpy, pandas\ndata = numpy.ones({size // 8})")
        yield row(f"Fork with pandas and {data}", fork_time(on, rounds))
        samplers = {box: partial(first_pass, box) for box in (on, off)}
        took = interleave(samplers, rounds, pause=0.1)
        yield row(f"First pass that changes {data}", took[on], ("no standby", took[off]))
        for words, cells in {
            "a cell reads": ("1", "data.sum()"),
            "a cell changes": ("1", "change()"),
            "cell after cell changes": ("change()", "change()"),
        }.items():
            name, peer = f"Memory as {words} {data}", ("no standby", memory(off, *cells))
            yield row(name, memory(on, *cells), peer, unit="bytes")
        with_one, without = (page_faults(box, bench.size(3_000_000)) for box in (on, off))
        name = "Page faults in a pandas merge and group-by"
        yield row(name, with_one, ("no standby", without), unit="count")
