"""From asking a warm pool for a sandbox to its first result, while its successor starts."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from nb_sandbox import Sandbox, SandboxPool
from tests.support.dockerd import wait_for

from ..bench import Bench
from ..peers.containers import docker_run
from ..rows import Row, row
from ..timing import interleave
from ..work import python_call, shell_call


def first_result(pool: SandboxPool, call: Callable[[Sandbox], object]) -> float:
    began = time.perf_counter()
    with pool.get() as box:
        call(box)
        seconds = time.perf_counter() - began
    wait_for(lambda: pool.ready, "the pool to refill")
    return seconds


def measure(bench: Bench) -> Iterator[Row]:
    calls = {"Python": python_call, "shell": shell_call}
    with SandboxPool(1, **bench.settings()) as pool:
        samplers = {name: partial(first_result, pool, call) for name, call in calls.items()}
        took = interleave(samplers | {"run": docker_run()}, bench.rounds(5))
    peer = "`docker run --rm`", took["run"]
    for name in calls:
        yield row(f"First {name} result from a pool", took[name], peer)
