"""A class of small submissions, and ``nb-sandbox run`` on it, for both grading groups."""

import csv
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import nbformat
import psutil
from nbformat import v4

from tests.support.kernel import environment

from .bench import Bench
from .timing import expect

TESTS = {
    "test_area": ("assert abs({}area(2) - 12.57) < 0.01", 3),
    "test_is_prime": ("assert [{}is_prime(n) for n in (1, 2, 9)] == [False, True, False]", 2),
    "test_evens": ("assert {}evens([3, 4, 10]) == [4, 10]", 1),
}
"""Each has its code, with a place for ``student.``, and its points."""

_RIGHT = """\
def area(r):
    return 3.14159 * r**2
def is_prime(n):
    return n > 1 and all(n % d for d in range(2, n))
def evens(numbers):
    return [n for n in numbers if n % 2 == 0]
"""
_KINDS = [
    (_RIGHT, 6),
    (_RIGHT.replace("r**2", "r"), 3),
    (_RIGHT.replace("n > 1 and ", ""), 4),
    (_RIGHT.replace("in numbers", "in numbrs"), 5),
]


def solutions(size: int) -> dict[str, str]:
    return {f"s{n:04}": _KINDS[n % len(_KINDS)][0] for n in range(size)}


def expected(size: int) -> dict[str, float]:
    return {f"s{n:04}": _KINDS[n % len(_KINDS)][1] for n in range(size)}


@dataclass(frozen=True)
class Graded:
    seconds: float
    peak: int
    """The most memory that the command and its graders held together, sandboxes aside."""


def grade(bench: Bench, size: int, engine: str, *flags: str) -> Graded:
    """Time the whole command, and check every score."""
    folder = bench.folder / f"class-{time.monotonic_ns()}"
    for student, code in solutions(size).items():
        (folder / "class" / student).mkdir(parents=True)
        notebook = v4.new_notebook(cells=[v4.new_code_cell(code)])
        nbformat.write(notebook, folder / "class" / student / "hw.ipynb")
    tests = [
        f"@pytest.mark.points({points})\ndef {name}(student):\n    {code.format('student.')}\n"
        for name, (code, points) in TESTS.items()
    ]
    (folder / "tests.py").write_text("\n".join(["import pytest", *tests]))
    words = ["run", "class", "--per-student", "--tests", "tests.py", *flags]
    env = os.environ | environment(bench.settings(engine))
    began, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, "-m", "nb_sandbox", *words], cwd=folder, env=env, stdout=subprocess.DEVNULL
    ) as command:
        while True:
            try:
                command.wait(0.25)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _memory(command))
    seconds = time.perf_counter() - began
    expect(_scores(folder / "executed/summary.csv"), expected(size))
    return Graded(seconds, peak)


def _memory(command: psutil.Process) -> int:
    try:
        return sum(each.memory_info().rss for each in (command, *command.children()))
    except psutil.NoSuchProcess:
        return 0


def _scores(path: Path) -> dict[str, float]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
