"""A keystroke's echo from a job's terminal, and a pool that starts from a checkpoint."""

import statistics
import time
from collections.abc import Iterator

from nb_sandbox import Job, Sandbox, SandboxPool
from tests.support.dockerd import wait_for

from ..bench import ENGINES, Bench
from ..peers.containers import docker_run
from ..rows import MB, Row, row
from ..timing import expect, interleave, timed
from ..work import value

PREPARE = """
import numpy as np, pandas as pd
df = pd.DataFrame(np.random.default_rng(0).random(({rows}, 10)))
float(df.iat[-1, -1])
"""
_ECHO = (
    "import os, tty; tty.setraw(0); os.write(1, b'ready')\nwhile True: os.write(1, os.read(0, 1))"
)


def keystroke(job: Job) -> float:
    """The program echoes it, so the time covers the whole way in and out."""

    def type_one() -> str:
        job.send("k")
        return job.wait_for("k").read()

    time.sleep(0.002)
    return timed(type_one, "k")


def echoes(bench: Bench) -> Iterator[Row]:
    for engine in ENGINES:
        with bench.sandbox(engine) as box:
            job = box.spawn(["python", "-c", _ECHO], pty=True)
            expect(job.wait_for("ready").read(), "ready")
            took = statistics.median(keystroke(job) for _ in range(bench.size(1000)))
        yield row(f"A keystroke's echo, on {engine}", took)


def prepared(bench: Bench) -> Iterator[Row]:
    size = bench.size(100 * MB)
    with bench.sandbox() as setup:
        last = value(setup, PREPARE.format(rows=size // 80))
        ready = setup.save("ready")
    refills: list[float] = []

    def use(box: Sandbox) -> None:
        expect(value(box, "float(df.iat[-1, -1])"), last)

    def first_result() -> float:
        began = time.perf_counter()
        with pool.get() as box:
            use(box)
            seconds = time.perf_counter() - began
            wait_for(lambda: pool.ready, "the pool to refill")
            refills.append(time.perf_counter() - began)
        return seconds

    with SandboxPool(1, checkpoint=ready, **bench.settings()) as pool:
        wait_for(lambda: pool.ready, "the pool to fill")
        took = interleave({"pool": first_result, "run": docker_run()}, bench.rounds(5))
    peer, what = ("`docker run --rm`", took["run"]), f"pandas and {size // MB} MB of data"
    yield row(f"First result from a pool, with {what} loaded", took["pool"], peer)
    yield row("Refilling that pool with one sandbox", statistics.median(refills[1:]), peer)


def measure(bench: Bench) -> Iterator[Row]:
    yield from echoes(bench)
    yield from prepared(bench)
