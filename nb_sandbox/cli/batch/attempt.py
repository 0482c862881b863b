"""``Attempt``: one submission in its sandbox, from its files to its executed copy."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from ...api.sandbox import Sandbox
from . import bundles, copies, submission
from .execution import Execution
from .submission import Submission
from .summary import FileSummary

MAX_REPLAYS = 3


@dataclass(frozen=True)
class RunOptions:
    stop_on_error: bool = False
    per_student: bool = False
    main: str = ""
    encoding: str | None = None
    for_tests: bool = False


class Attempt:
    """For one thread."""

    def __init__(self, box: Sandbox, path: Path, options: RunOptions) -> None:
        self._box, self._path, self._options = box, path, options
        self._fatal: set[int] = set()
        """The numbers of the cells that took the variables with them."""

    def run(self, entry: FileSummary) -> bytes | None:
        """Fill in the entry, and return the copy unless the submission is unreadable."""
        try:
            submitted = self._bring_in()
        except submission.Unreadable as error:
            entry.fail(None, "unreadable", str(error))
            return None
        self._execute(submitted, entry)
        return copies.notebook(submitted.cells)

    @property
    def lost_variables(self) -> bool:
        return bool(self._fatal)

    def replay(self) -> None:
        """Make the variables again in a new container, without the cells that crash."""
        for _ in range(MAX_REPLAYS):
            self._box.stop()
            submitted, known = self._bring_in(), set(self._fatal)
            for number in known:
                cell = submitted.cells[number - 1]
                submitted.cells[number - 1] = replace(cell, tags=["skip-execution"])
            self._execute(submitted, FileSummary(str(self._path)))
            if self._fatal == known:
                return

    def _bring_in(self) -> Submission:
        options = self._options
        if options.per_student and bundles.is_bundle(self._path):
            return bundles.bring_in(self._box, self._path, options.main, options.encoding)
        return submission.read(self._path, options.encoding)

    def _execute(self, submitted: Submission, entry: FileSummary) -> None:
        execution = Execution(self._box, submitted, entry, self._options.for_tests)
        execution.run(self._options.stop_on_error)
        self._fatal |= execution.fatal
