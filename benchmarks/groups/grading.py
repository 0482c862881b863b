"""A small class graded by ``nb-sandbox run``, and by nbgrader on a plain kernel, with no sandbox.

Both get the same solutions and tests, and must give the same scores. nbgrader takes one submission
at a time, so there is a row with ``-j 1`` too.
"""

import time
from collections.abc import Iterator

from tests.support import nbgrader_course

from .. import classes
from ..bench import ENGINES, Bench
from ..rows import Row, row
from ..timing import expect

SUBMISSIONS = 20
"""``grading_large`` has 100, on which nbgrader takes minutes."""


def nbgrader(bench: Bench, size: int) -> float:
    course = bench.folder / f"course-{size}"
    tests = {name: (code.format(""), points) for name, (code, points) in classes.TESTS.items()}
    nbgrader_course.create(course, tests, classes.solutions(size))
    began = time.perf_counter()
    nbgrader_course.nbgrader(course, "autograde", "ps1")
    seconds = time.perf_counter() - began
    expect(nbgrader_course.scores(course), classes.expected(size))
    return seconds


def beside_nbgrader(bench: Bench, size: int) -> Iterator[Row]:
    peer = "nbgrader", nbgrader(bench, size)
    for engine in ENGINES:
        took = classes.grade(bench, size, engine).seconds
        yield row(f"{size:,} submissions on {engine}", took, peer)
    took = classes.grade(bench, size, "bubblewrap", "-j", "1").seconds
    yield row(f"{size:,} submissions on bubblewrap, one at a time", took, peer)


def measure(bench: Bench) -> Iterator[Row]:
    yield from beside_nbgrader(bench, 4 if bench.quick else SUBMISSIONS)
