"""What the command and its graders tell each other. Both are trusted, so these are pickled."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..cli.batch.attempt import RunOptions
from ..cli.batch.summary import FileSummary, Score
from ..config.policy import SandboxPolicy


@dataclass(frozen=True)
class Tests:
    path: Path
    source: bytes
    """Read once, so that an edit during the run can't treat students differently."""
    timeout: float
    may_import_neighbours: bool = False
    """Whether its folder goes on ``sys.path``, which it mustn't if submissions are there."""


@dataclass(frozen=True)
class Setup:
    policy: SandboxPolicy
    options: RunOptions
    tests: Tests
    scratch: Path


@dataclass(frozen=True)
class Job:
    source: Path
    """Absolute, as the tests may change the working folder."""
    entry: FileSummary
    done: frozenset[str]
    """The tests that have a score already, from a grader that has died since."""


@dataclass(frozen=True)
class Collected:
    """The answer to ``Setup``."""

    tests: list[Score]
    error: str = ""


@dataclass(frozen=True)
class Ran:
    entry: FileSummary
    copy: bytes | None


@dataclass(frozen=True)
class Began:
    """A ``Score`` follows, unless the test ends the grader."""

    name: str
    timeout: float


@dataclass(frozen=True)
class Warned:
    text: str


@dataclass(frozen=True)
class Ended:
    """The last answer to a ``Job``."""

    error: str = ""


def stopped(test: Score, timeout: float | None) -> Score:
    """Return the score of a test that ran past ``timeout``, or with None of one that crashed."""
    if timeout is None:
        outcome, message = "crashed", "Python crashed or ran out of memory during this test."
    else:
        outcome, message = "timeout", f"It was stopped after {timeout:g} s."
    return Score(test.name, test.points, outcome=outcome, message=message, detail=message)
