"""Two saves of variables that barely changed in between, and a load."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..bench import Bench
from ..rows import MB, Row, row, show
from ..timing import expect
from ..work import value

_SET_UP = """
import numpy
history = [0]
first, second = (numpy.random.default_rng(seed).random({count}) for seed in (1, 2))
"""
_CHANGE = "history += range(1000); first[len(first) // 2] = -1"


def seconds(action: Callable[[str], object], label: str) -> float:
    start = time.perf_counter()
    action(label)
    return time.perf_counter() - start


def disk(state: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in state.glob("sandboxes/*/checkpoints/**/*"))


def one_round(bench: Bench, size: int) -> tuple[float, ...]:
    state = bench.folder / "checkpoints"
    with bench.sandbox(memory="4g", state_dir=state) as box:
        value(box, _SET_UP.format(count=size // 16))
        first, one = seconds(box.save, "first"), disk(state)
        value(box, _CHANGE)
        second, both = seconds(box.save, "second"), disk(state)
        load = seconds(box.load, "second")
        expect(value(box, "len(history), float(first.min())"), (1001, -1))
    return first, second, load, one, both


def measure(bench: Bench) -> Iterator[Row]:
    size = bench.size(500 * MB)
    rounds = [one_round(bench, size) for _ in range(bench.rounds(3))]
    first, second, load, one, both = map(statistics.median, zip(*rounds, strict=True))
    data = show(size, "bytes")
    yield row(f"Second save of {data} that barely changed", second, ("first", first))
    yield row("Disk for both saves", both, ("the first alone", one), unit="bytes")
    yield row(f"Load of {data}", load)
