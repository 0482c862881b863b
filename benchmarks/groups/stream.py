"""How soon output is seen, and what a flood of it costs the host."""

import statistics
import time
from collections.abc import Callable, Iterator

from nb_sandbox import Output, Result

from .. import usage
from ..bench import Bench
from ..rows import MB, Row, row, show
from ..timing import expect
from ..work import checked, flood

GAP = 0.1
"""Long enough that a line that waits for the next one shows in the figure."""


def delays(call: Callable[..., Result], code: str, lines: int) -> list[float]:
    """``code`` prints the time of day, which a container shares with its host."""
    found, pending = [], ""

    def note(output: Output) -> None:
        nonlocal pending
        now = time.time()
        if output.kind == "stdout":
            *whole, pending = (pending + output.text).split("\n")
            found.extend(now - float(line) for line in whole)

    checked(call(code, on_output=note))
    expect(len(found), lines)
    return found


def measure(bench: Bench) -> Iterator[Row]:
    lines, size = bench.rounds(15), bench.size(1000 * MB)
    python = f"import time\nfor _ in range({lines}): print(time.time()); time.sleep({GAP})"
    bash = f"for _ in {{1..{lines}}}; do echo $EPOCHREALTIME; sleep {GAP}; done"
    with bench.sandbox() as box:
        flood(box, 100_000)
        for name, call, code in ("Python", box.run, python), ("bash", box.shell, bash):
            found = delays(call, code, lines)
            for kind, pick in ("median", statistics.median), ("slowest", max):
                measure = f"A line from {name} reaches the caller, {kind}"
                yield row(measure, pick(found))
        before = usage.reset_peak()
        seconds = flood(box, size)
        growth = usage.peak() - before
    printing = f"a cell prints {show(size, 'bytes')}"
    yield row(f"Extra host memory as {printing}", growth, unit="bytes")
    yield row(f"Time in which {printing}", seconds)
