"""From the constructor to the first result."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from nb_sandbox import Sandbox

from ..bench import ENGINES, Bench
from ..peers.containers import docker_run
from ..peers.ipykernel import started
from ..peers.libraries import library
from ..rows import Row, row
from ..timing import expect, interleave
from ..work import python_call


def first_result(bench: Bench, engine: str, call: Callable[[Sandbox], object]) -> float:
    settings, began = bench.settings(engine), time.perf_counter()
    with Sandbox(**settings) as box:
        call(box)
        return time.perf_counter() - began


def echo(box: Sandbox) -> None:
    expect(box.shell("echo 1").stdout, "1\n")


def plain_kernel(bench: Bench) -> float:
    with started(bench) as (_, seconds):
        return seconds


def shell(bench: Bench) -> Iterator[Row]:
    samplers = {engine: partial(first_result, bench, engine, echo) for engine in ENGINES}
    samplers |= {"run": docker_run(), "offline": docker_run("--network=none")}
    took = interleave(samplers, bench.rounds(5))
    for engine in ENGINES:
        ours = f"First shell result, {engine}", took[engine]
        yield row(*ours, ("`docker run --rm`", took["run"]))
        yield row(*ours, ("the same with `--network=none`", took["offline"]))


def python(bench: Bench) -> Iterator[Row]:
    with library("llm-sandbox") as llm, library("SWE-ReX") as rex:
        peers = {
            "llm-sandbox": llm.cold,
            "SWE-ReX": rex.cold,
            "a plain kernel": partial(plain_kernel, bench),
        }
        ours = {engine: partial(first_result, bench, engine, python_call) for engine in ENGINES}
        took = interleave(ours | peers, bench.rounds(3))
    for engine in ENGINES:
        for peer in peers:
            yield row(f"First Python result, {engine}", took[engine], (peer, took[peer]))


def measure(bench: Bench) -> Iterator[Row]:
    yield from shell(bench)
    yield from python(bench)
