"""NumPy and pandas work, timed inside the cell, beside a plain kernel on the same cores."""

import ast
import contextlib
import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import threadpoolctl

from tests.support.dockerd import wait_for

from ..bench import ENGINES, Bench
from ..peers.ipykernel import started
from ..peers.packages import installed
from ..rows import Row, row
from ..timing import expect, interleave
from ..work import value

Evaluate = Callable[[str], Any]

_LIBRARIES = ("numpy", "pandas", "pyarrow")
_ABOUT = f"""
import importlib.metadata, os
(
    {{name: importlib.metadata.version(name) for name in {_LIBRARIES}}},
    {{name: text for name, text in os.environ.items() if name.endswith("_THREADS")}},
)
"""
_SET_UP = """
import os, time
os.sched_setaffinity(0, {cores})
import numpy as np, pandas as pd, threadpoolctl
random = np.random.default_rng(0)
matrix, vector = random.random(({side}, {side})), random.random({rows})
frame = pd.DataFrame({{"key": random.integers(10_000, size={rows}), "x": vector}})
names = pd.DataFrame({{"key": np.arange(10_000), "weight": random.random(10_000)}})
def clocked(work):
    began = time.perf_counter()
    answer = float(work())
    return time.perf_counter() - began, answer
[
    [pool[key] for key in ("version", "architecture", "num_threads")]
    for pool in threadpoolctl.threadpool_info() if pool["internal_api"] == "openblas"
], np.__version__, pd.__version__
"""
WORK = {
    "Matrix product": "(matrix @ matrix).trace()",
    "NumPy sort and arithmetic": "np.sort(np.sin(vector) * np.exp(vector))[::1000].sum()",
    "pandas merge and group-by": "frame.merge(names, on='key').groupby('key').mean().sum().sum()",
}


def host(bench: Bench, stack: contextlib.ExitStack, like: Evaluate) -> Evaluate:
    """A plain kernel with the sandbox's thread counts and wheels, and no BLAS kernel forced."""
    versions, threads = like(_ABOUT)
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    os.environ.update(threads)
    kernel, _ = stack.enter_context(started(bench))
    if versions != {name: version(name) for name in _LIBRARIES}:
        folder = installed(*(f"{name}=={pin}" for name, pin in versions.items()))
        kernel.run(f"import sys; sys.path.insert(0, {str(folder)!r})")
    return lambda code: ast.literal_eval(kernel.run(code))


def compare(bench: Bench, places: dict[str, Evaluate], work: str) -> dict[str, float]:
    answers = []

    def sample(evaluate: Evaluate) -> float:
        seconds, answer = evaluate(f"clocked(lambda: {work})")
        answers.append(answer)
        expect(math.isclose(answer, answers[0]), True)
        return seconds

    samplers = {name: partial(sample, evaluate) for name, evaluate in places.items()}
    # OpenBLAS's threads spin for up to about 0.1 s after their work.
    return interleave(samplers, bench.rounds(7), pause=0.12 if "@" in work else 0.02)


def measure(bench: Bench) -> Iterator[Row]:
    with contextlib.ExitStack() as stack:
        boxes = {engine: stack.enter_context(bench.sandbox(engine)) for engine in ENGINES}
        guarded = stack.enter_context(bench.sandbox(recover=True))
        boxes["Docker with a standby"] = guarded
        for box in boxes.values():
            box.write_file("threadpoolctl.py", Path(threadpoolctl.__file__).read_bytes())
        places = {name: partial(value, box) for name, box in boxes.items()}
        places["host"] = host(bench, stack, places["Docker"])
        set_up = _SET_UP.format(
            cores=sorted(os.sched_getaffinity(0))[: math.ceil(guarded.policy.cpus)],
            side=700 if bench.quick else 1600,
            rows=bench.size(3_000_000),
        )
        builds = {name: evaluate(set_up) for name, evaluate in places.items()}
        expect(builds["Docker"], builds["host"])
        if builds["bubblewrap"] != builds["host"]:
            # It runs this environment's own libraries, and the host now runs the image's.
            del places["bubblewrap"]
        for title, work in WORK.items():
            took = compare(bench, places, work)
            wait_for(lambda: guarded.status().standby, "the standby", 5)
            peer = "the host", took.pop("host")
            for name, seconds in took.items():
                yield row(f"{title}, {name}", seconds, peer)
