"""Raising ``memory`` under a sandbox that holds variables."""

import contextlib
import subprocess
from collections.abc import Iterator
from functools import partial

from nb_sandbox import Sandbox
from tests.support.docker import default_image

from ..bench import ENGINES, Bench
from ..rows import MB, Row, row, show
from ..timing import Sampler, expect, interleave, timed
from ..work import value


@contextlib.contextmanager
def docker_update() -> Iterator[Sampler]:
    """The same rise by Docker's own command, on a container that holds nothing."""

    def docker(*words: str) -> str:
        return subprocess.check_output(["docker", *words], text=True).strip()

    def update(size: str) -> float:
        flags = f"--memory={size}", f"--memory-swap={size}"
        return timed(lambda: docker("update", *flags, name), name)

    name = docker("run", "--detach", "--rm", "--network=none", default_image(), "sleep", "3600")
    try:
        yield lambda: [update("2g"), update("8g")][-1]
    finally:
        docker("rm", "--force", name)


def rise(box: Sandbox) -> float:
    """As the memory button does. The data has no standby before, and gets one."""
    expect(box.configure(memory="2g"), False)
    value(box, "len(data)")
    return timed(lambda: box.configure(memory="8g"), False)


def measure(bench: Bench) -> Iterator[Row]:
    size = bench.size(1000 * MB)
    for engine in ENGINES:
        with bench.sandbox(engine, recover=True) as box, docker_update() as peer:
            value(box, f"import numpy\ndata, lazy = numpy.ones({size // 8}), (n for n in [1])")
            samplers = {"ours": partial(rise, box), "peer": peer}
            took = interleave(samplers, bench.rounds(7), pause=0.1)
            expect(value(box, "int(data.sum()), next(lazy)"), (size // 8, 1))
        name = f"Raising memory with {show(size, 'bytes')} of variables, on {engine}"
        yield row(name, took["ours"], ("`docker update`", took["peer"]))
