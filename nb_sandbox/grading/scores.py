"""The teacher's file of tests, and what each test gave."""

from __future__ import annotations

import importlib.util
import logging
from dataclasses import dataclass
from pathlib import Path

from ..errors import PolicyError
from ..notices import Notice
from ..system.text import WINDOWS, has_coding_line, read_source

ENCODING_GUESSED = Notice(
    "encoding_guessed",
    "This file is not UTF-8, and was read as Windows-1252. If that is wrong, use --encoding.",
)

_log = logging.getLogger("nb_sandbox")


@dataclass(frozen=True)
class Tests:
    path: Path
    source: bytes
    """Read once, so that an edit during the run can't treat students differently."""
    timeout: float
    may_import_neighbours: bool = False
    """Whether its folder goes on ``sys.path``, which it mustn't if submissions are there."""


@dataclass
class Score:
    """One test's, for one submission."""

    name: str
    points: float
    score: float = 0
    outcome: str = "not_run"
    message: str = ""
    """For the student."""
    detail: str = ""
    """For the teacher alone."""


@dataclass(frozen=True)
class Began:
    """A ``Score`` follows, unless the test ends the grader."""

    name: str
    timeout: float


def read_tests(name: str, timeout: float, encoding: str | None) -> Tests:
    if importlib.util.find_spec("pytest") is None:
        raise PolicyError(
            "--tests needs pytest. In your clone of nb-sandbox, run: pip install '.[grading]'"
        )
    path = Path(name).resolve()
    if not path.is_file():
        raise PolicyError(f"--tests takes one file of pytest tests, and {name} is not a file.")
    source = path.read_bytes()
    if not has_coding_line(source):
        try:
            text, used = read_source(source, encoding)
        except UnicodeError as error:
            raise PolicyError(f"{name} can't be read ({error}). Save it as UTF-8.") from None
        if used == WINDOWS and not encoding:
            _log.warning("%s: %s", name, ENCODING_GUESSED)
        source = text.encode()
    return Tests(path, source, timeout)


def stopped(test: Score, timeout: float | None) -> Score:
    """Return the score of a test that ran past ``timeout``, or with None of one that crashed."""
    if timeout is None:
        outcome, message = "crashed", "Python crashed or ran out of memory during this test."
    else:
        outcome, message = "timeout", f"It was stopped after {timeout:g} s."
    return Score(test.name, test.points, outcome=outcome, message=message, detail=message)
