"""Each kind of work at one size and at ten times that size."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from nb_sandbox import Sandbox

from .. import usage
from ..bench import Bench
from ..rows import MB, Row, row, show
from ..timing import expect, interleave, timed
from ..work import Parcel, flood, python_call, value


def variables(box: Sandbox, count: int) -> float:
    """Put each one in, and get each one back."""
    value(box, "%reset -f")
    began = time.perf_counter()
    for index in range(count):
        box.put(f"v{index}", index)
    expect([box.get(f"v{index}") for index in range(count)], list(range(count)))
    return time.perf_counter() - began


def items(box: Sandbox, count: int) -> float:
    """One variable, in and out, that crosses item by item."""
    records = [{"id": index, "name": str(index)} for index in range(count)]
    return timed(lambda: box.put("records", records) or box.get("records"), records)


def cells(box: Sandbox, count: int) -> float:
    """In a new worker, so that what earlier cells left behind slows only the longer run."""
    box.restart()
    python_call(box)
    began = time.perf_counter()
    for index in range(count):
        expect(box.run(f"c{index} = {index}\nc{index}").value_repr, str(index))
    return time.perf_counter() - began


def tenfold(
    bench: Bench, name: Callable[[int], str], work: Callable[[int], float], small: int
) -> Row:
    work(small)
    sizes = {size: partial(work, size) for size in (small, 10 * small)}
    took = interleave(sizes, bench.rounds(3), warm_up=False)
    return row(name(10 * small), took[10 * small], ("a tenth of it", took[small]))


def streaming(name: Callable[[int], str], work: Callable[[int], float], small: int) -> Row:
    peaks = []
    for size in small, 10 * small:
        usage.reset_peak()
        work(size)
        peaks.append(usage.peak())
    measure, peer = f"{name(10 * small)}: the host's peak memory", ("a tenth of it", peaks[0])
    return row(measure, peaks[1], peer, unit="bytes")


def measure(bench: Bench) -> Iterator[Row]:
    with bench.sandbox() as box:

        def round_trip(size: int) -> float:
            parcel = Parcel(box, bench.folder, size)
            return parcel.upload() + parcel.download()

        # Twice max_output, so that both sizes fill what a Result keeps.
        small = 20 * MB
        for name, work in (
            (lambda size: f"{show(size, 'bytes')} file, in and out", round_trip),
            (lambda size: f"{show(size, 'bytes')} of output", lambda size: flood(box, size)),
        ):
            yield streaming(name, work, small)
            yield tenfold(bench, name, work, small)
        for name, work, count in (
            ("{:,} variables, in and out", variables, 30),
            ("A list of {:,} records, in and out", items, 2_000),
            ("{:,} cells", cells, 100),
        ):
            yield tenfold(bench, name.format, partial(work, box), bench.size(count))
