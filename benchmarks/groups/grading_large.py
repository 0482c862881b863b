"""100 submissions beside nbgrader, and ten times as many. It takes about eight minutes."""

from collections.abc import Iterator

from .. import classes
from ..bench import Bench
from ..rows import Row, row
from .grading import beside_nbgrader

SUBMISSIONS, MANY = 100, 1000


def measure(bench: Bench) -> Iterator[Row]:
    few, many = bench.size(SUBMISSIONS), bench.size(MANY)
    yield from beside_nbgrader(bench, few)
    small, large = (classes.grade(bench, size, "bubblewrap") for size in (few, many))
    name, peer = f"{many:,} submissions on bubblewrap", f"{few:,} of them"
    yield row(name, large.seconds, (peer, small.seconds))
    yield row(f"{name}: the host's peak memory", large.peak, (peer, small.peak), unit="bytes")
