"""A turn that is begun and rolled back, beside a checkpoint that is saved and loaded."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

from nb_sandbox import Sandbox

from ..bench import Bench
from ..rows import MB, Row, row, show
from ..timing import expect, interleave
from ..work import value
from .standby import settle

_SET_UP = """
import numpy, pathlib
first, second = (numpy.random.default_rng(seed).random({count}) for seed in (1, 2))
history = []
paths = [pathlib.Path(f"d{{n % 100}}/f{{n}}.txt") for n in range({files})]
for path in paths:
    path.parent.mkdir(exist_ok=True)
    _ = path.write_text(f"{{path}}\\n" * 100)
"""
_KEPT = "history.append(0); _ = [p.write_text(str(len(history))) for p in paths[:10]]"
_TAKEN_BACK = "first[::1000] = -1; _ = [p.write_text('bad') for p in paths[:10]]"
_STATE = "bool(first.min() >= 0), {p.read_text() for p in paths[:10]} == {str(len(history))}"

Mark = Callable[[Sandbox], Callable[[], object]]
"""Marks a point, and returns the way back to it."""


def by_turn(box: Sandbox) -> Callable[[], object]:
    return box.turn().rollback


def by_checkpoint(box: Sandbox) -> Callable[[], object]:
    return partial(box.load, box.save("before"))


def there_and_back(box: Sandbox, mark: Mark) -> float:
    """Ten files have changed since the last mark, and ten change after this one.

    The way back counts until the next cell has answered.
    """
    value(box, _KEPT)
    settle(box)
    started = perf_counter()
    go_back = mark(box)
    seconds = perf_counter() - started
    value(box, _TAKEN_BACK)
    settle(box)
    started = perf_counter()
    go_back()
    expect(value(box, "1"), 1)
    seconds += perf_counter() - started
    expect(value(box, _STATE), (True, True))
    return seconds


def measure(bench: Bench) -> Iterator[Row]:
    size, files = bench.size(500 * MB), bench.size(10_000)
    with (
        bench.sandbox(memory="4g", recover=True) as turning,
        bench.sandbox(memory="4g", recover=True) as saving,
    ):
        marks: dict[Sandbox, Mark] = {turning: by_turn, saving: by_checkpoint}
        for box in marks:
            value(box, _SET_UP.format(count=size // 16, files=files))
        first = {box: there_and_back(box, mark) for box, mark in marks.items()}
        samplers = {box: partial(there_and_back, box, mark) for box, mark in marks.items()}
        later = interleave(samplers, bench.rounds(5), warm_up=False, pause=0.1)
    what = f"{show(size, 'bytes')} of variables and {files:,} files"
    yield row(
        f"A turn and its rollback, with {what}", later[turning], ("save and load", later[saving])
    )
    yield row("The first of them", first[turning], ("the first save and load", first[saving]))
