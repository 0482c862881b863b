"""A sandbox that has run one shell cell and no Python, and is left alone."""

import time
from collections.abc import Iterator

from .. import usage
from ..bench import ENGINES, Bench
from ..rows import Row, row
from ..work import python_call, shell_call


def measure(bench: Bench) -> Iterator[Row]:
    seconds = bench.rounds(3)
    with bench.sandbox(ENGINES[0]) as docker, bench.sandbox(ENGINES[1]) as bubblewrap:
        boxes = dict(zip(ENGINES, (docker, bubblewrap), strict=True))
        for stage, call in ("before any Python", shell_call), ("after Python", python_call):
            for box in boxes.values():
                call(box)
            firsts = {engine: usage.first_process(box) for engine, box in boxes.items()}
            time.sleep(1)
            families = {engine: usage.family(first) for engine, first in firsts.items()}
            before = {engine: usage.cpu_seconds(each) for engine, each in families.items()}
            host = time.process_time()
            time.sleep(seconds)
            host = time.process_time() - host
            span = f"CPU time in {seconds} s, {stage}"
            for engine, processes in families.items():
                used = usage.cpu_seconds(processes) - before[engine]
                yield row(f"{span}, {engine}", used)
            yield row(f"{span}, the host's end of both", host)
            for engine, processes in families.items() if call is shell_call else ():
                held = usage.memory(processes, files=True)
                yield row(f"Memory {stage}, {engine}", held, unit="bytes")
