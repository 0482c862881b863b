"""What one more student costs: a sandbox with a standby, as in a notebook, and a kernel."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator

import psutil

from tests.support.dockerd import wait_for

from .. import usage
from ..bench import ENGINES, Bench
from ..peers.ipykernel import started
from ..rows import Row, row
from ..timing import expect
from ..work import value

STAGES = {
    "after a Python cell": "1",
    "with pandas loaded": "import pandas\nlen(pandas.DataFrame({'x': [0]}))",
}


def student(bench: Bench, engine: str) -> Iterator[tuple[str, float, int]]:
    """Each stage, with the seconds up to its end and the memory after it."""
    seconds = 0.0
    with bench.sandbox(engine, recover=True) as box:
        for stage, code in STAGES.items():
            began = time.perf_counter()
            expect(value(box, code), 1)
            seconds += time.perf_counter() - began
            wait_for(lambda: box.status().standby, "the standby", 10)
            first = usage.first_process(box)
            # Docker keeps a shim for each container, as its parent.
            processes = usage.family(first.parent() if engine == "Docker" else first)
            yield stage, seconds, usage.memory(processes)


def measure(bench: Bench) -> Iterator[Row]:
    samples = defaultdict(list)
    for _ in range(1 + bench.rounds(3)):
        for engine in ENGINES:
            for stage, *figures in student(bench, engine):
                samples[f"{stage}, {engine}"].append(figures)
    for name, (_, *found) in samples.items():
        seconds, memory = map(statistics.median, zip(*found, strict=True))
        yield row(f"Memory {name}", memory, unit="bytes")
        yield row(f"Time until ready, {name}", seconds)
    with started(bench, bench.settings()) as (kernel, _):
        itself = [psutil.Process(kernel.pid)]
        plain = "a plain kernel", usage.memory(itself)
        kernel.run("%load_ext nb_sandbox")
        expect(kernel.run("%%sandbox\n1")[-1:], "1")
        held = usage.memory(usage.family(itself[0]))
        yield row("Memory of the kernel that drives one, Docker", held, plain, unit="bytes")
