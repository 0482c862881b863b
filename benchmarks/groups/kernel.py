"""What the magic adds to a cell, and the extension to a kernel's start."""

import contextlib
import statistics
from collections.abc import Iterator
from functools import partial

from ..bench import Bench
from ..peers.ipykernel import started
from ..rows import Row, row
from ..timing import burst, expect, interleave

PAUSE = 0.05
"""Long enough for the standby's fork, which follows each reply."""

# A standby is a second process with the worker's command line.
_WORKERS = """%%sandbox
import glob, time
time.sleep(0.2)
own = open("/proc/self/cmdline").read()
sum(open(path).read() == own for path in glob.glob("/proc/[0-9]*/cmdline"))
"""


def cells(bench: Bench) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        plain, _ = stack.enter_context(started(bench))
        samplers, workers = {"plain": partial(plain.cell, "1", "1")}, []
        for name, more in {"": {}, ", `recover` off": {"recover": False}}.items():
            kernel, _ = stack.enter_context(started(bench, bench.settings() | more))
            kernel.run("%load_ext nb_sandbox")
            kernel.run("%%sandbox\n1")
            workers.append(int(kernel.run(_WORKERS)))
            samplers[name] = partial(kernel.cell, "%%sandbox\n1", "1")
        expect(workers[0], workers[1] + 1)
        bursts = {name: burst(sampler, 20) for name, sampler in samplers.items()}
        paces = {
            "back to back": interleave(bursts, bench.rounds(9), pause=PAUSE),
            f"{PAUSE * 1000:g} ms apart": interleave(samplers, bench.rounds(31), pause=PAUSE),
        }
    for pace, took in paces.items():
        peer = "a plain cell", took.pop("plain")
        for name, seconds in took.items():
            yield row(f"`%%sandbox` cell, {pace}{name}", seconds, peer)


def loading(bench: Bench) -> Row:
    starts, loads = [], []
    for _ in range(bench.rounds(3)):
        with started(bench) as (kernel, seconds):
            kernel.cell("1", "1")
            starts.append(seconds)
            loads.append(kernel.cell("%load_ext nb_sandbox", ""))
            expect(kernel.ask("bool(get_ipython().find_cell_magic('sandbox'))"), True)
    peer = "a plain kernel's start", statistics.median(starts)
    return row("`%load_ext nb_sandbox`", statistics.median(loads), peer)


def measure(bench: Bench) -> Iterator[Row]:
    yield from cells(bench)
    yield loading(bench)
