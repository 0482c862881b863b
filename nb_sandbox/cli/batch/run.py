"""``Batch``: one use of ``nb-sandbox run``, from the files' names to the summary."""

from __future__ import annotations

import logging
import sys
import threading
from pathlib import Path

from tqdm import tqdm

from ...config.policy import SandboxPolicy
from ...core.pool import SandboxPool
from ...core.sandbox import Sandbox
from ...errors import PolicyError
from ..wording import error_text
from . import copies, layout, submission, summary
from .execution import Execution
from .summary import FileSummary

_log = logging.getLogger("nb_sandbox")


class _WarnOnce(logging.Filter):
    """Every sandbox of a run warns of the same gaps in the engine's protection."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return new


class Batch:
    """Owns the summary's entries. While the files run, each entry is its own file's thread's."""

    def __init__(
        self, files: list[str], output: str, policy: SandboxPolicy, stop_on_error: bool
    ) -> None:
        self._output, self._policy, self._stop_on_error = Path(output), policy, stop_on_error
        if self._output.exists() and not self._output.is_dir():
            raise PolicyError(f"{output} is no folder. Choose another with -o.")
        self._copies = layout.plan(files, self._output)
        self._entries = {path: FileSummary(str(path)) for path in self._copies}
        self._progress_lock = threading.Lock()

    def run(self, jobs: int) -> int:
        """Return the exit status. Raises the engine's error if no sandbox can be had at all."""
        # Before the work, so that a folder that can't be written doesn't waste it.
        layout.prepare(self._output)
        entries, interrupted = list(self._entries.values()), False
        once = _WarnOnce()
        _log.addFilter(once)
        try:
            self._run_all(jobs)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            _log.removeFilter(once)
        layout.write(self._output, "summary.json", summary.as_json(entries))
        layout.write(self._output, "summary.csv", summary.as_csv(entries))
        report = f"{summary.as_table(entries)} Copies and summary.csv are in {self._output}."
        encoding = sys.stdout.encoding or "utf-8"
        print(report.encode(encoding, "replace").decode(encoding))
        return 130 if interrupted else int(any(entry.status != "ok" for entry in entries))

    def _run_all(self, jobs: int) -> None:
        paths = list(self._entries)
        with (
            SandboxPool(min(jobs, len(paths)), self._policy) as pool,
            tqdm(total=len(paths), unit="file", leave=False, disable=None) as bar,
        ):

            def run(box: Sandbox, path: Path) -> None:
                try:
                    self._run_one(box, path)
                finally:
                    with self._progress_lock:
                        bar.update()

            failures = pool.map(run, paths, return_exceptions=True)
        for path, failure in zip(paths, failures, strict=True):
            if failure:
                _log.debug("Could not run %r", path, exc_info=failure)
                entry = self._entries[path]
                status = "not_run" if entry.status == "not_run" else "crashed"
                entry.fail(None, status, error_text(failure) or type(failure).__name__)

    def _run_one(self, box: Sandbox, path: Path) -> None:
        entry, copy = self._entries[path], self._copies[path]
        try:
            submitted = submission.read(path)
        except submission.Unreadable as error:
            entry.fail(None, "unreadable", str(error))
            return
        Execution(box, path.name, submitted, entry).run(self._stop_on_error)
        try:
            layout.write(self._output, copy, copies.notebook(submitted.cells))
            entry.copy = str(copy)
        except OSError as error:
            entry.fail(None, "not_saved", f"Could not write the copy: {error}")
