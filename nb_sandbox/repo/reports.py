"""``Report`` and ``Verdict``: what a run of the tests found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ..displays import plain
from ..results import Result
from .plugin import normal, selectors
from .tables import Table

RANKS = ("failed", "error", "passed", "xfailed", "skipped", "began", "not run")
"""Of several events of one test, the earliest here is its outcome."""
_GROUP_RANKS = ("failed", "error", "not run", "passed", "xfailed", "skipped")


@dataclass(frozen=True)
class Findings:
    asked: Mapping[str, str]
    """The outcome of each id that was asked for, which may stand for a group of tests."""
    problem: str
    """Why the run as a whole can't be relied on, or nothing."""
    note: str
    """What to show above the table."""


class Report:
    """The tests by pytest's node ids. It is true only if ``all_passed`` is.

    The code under test runs in pytest's process, so hostile code can forge all of it.
    """

    def __init__(
        self,
        outcomes: dict[str, str],
        messages: dict[str, str],
        ids: list[str] | None,
        result: Result | None,
        problem: str,
    ) -> None:
        self._result = result
        groups: dict[str, set[str]] = {normal(each): set() for each in ids or ()}
        for name, outcome in outcomes.items() if groups else ():
            for selector in selectors(name):
                if selector in groups:
                    groups[selector].add(outcome)
        asked: dict[str, str] = {}
        self._outcomes = dict(outcomes)
        self.messages: Mapping[str, str] = messages
        """For an id that did not pass, the reason in one line."""
        for each in ids or ():
            name = normal(each)
            if not groups[name]:
                # It shares the fate of a file that could not be imported, or skipped itself.
                above = next((parent for parent in selectors(name) if parent in outcomes), "")
                fate = outcomes.get(above)
                self._outcomes[name] = fate if fate in ("error", "skipped") else "not run"
                messages[name] = messages.get(above, "" if problem else "No such test was found.")
                groups[name] = {self._outcomes[name]}
            asked[each] = min(groups[name], key=_GROUP_RANKS.index)
        note = problem
        if result and not result.success and not self._with("failed", "error"):
            # With no outcome to explain a failure, the end of the output must.
            note = f"{problem}\n{plain(result.output[-600:])}".strip()
        self.internal = Findings(asked, problem, note)
        """For ``Verdict``. It may change in any release."""

    @property
    def passed(self) -> list[str]:
        return self._with("passed")

    @property
    def failed(self) -> list[str]:
        return self._with("failed")

    @property
    def errors(self) -> list[str]:
        """Files that could not be collected, and tests that broke in a fixture or never ended."""
        return self._with("error")

    @property
    def skipped(self) -> list[str]:
        """Skipped tests, and expected failures."""
        return self._with("skipped", "xfailed")

    @property
    def not_run(self) -> list[str]:
        """Ids that match no test, and tests whose turn never came."""
        return self._with("not run")

    @property
    def timed_out(self) -> bool:
        return bool(self._result and self._result.timed_out)

    @property
    def output(self) -> str:
        """All that pytest printed, as it came."""
        return self._result.output if self._result else ""

    @property
    def all_passed(self) -> bool:
        """Pytest ended well, a test passed, none went wrong, and each id asked for ran."""
        return bool(
            self._result
            and self._result.success
            and self.passed
            and not (self.internal.problem or self._with("failed", "error", "not run"))
            and "skipped" not in self.internal.asked.values()
        )

    def __bool__(self) -> bool:
        return self.all_passed

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()

    def _with(self, *outcomes: str) -> list[str]:
        return [name for name, outcome in self._outcomes.items() if outcome in outcomes]

    def _table(self) -> Table:
        counts = Counter(self._outcomes.values())
        title = ", ".join(f"{counts[each]} {each}" for each in _GROUP_RANKS if counts[each])
        rows = [
            (outcome, name, self.messages.get(name, ""))
            for outcome in ("failed", "error", "not run", "skipped", "xfailed", "passed")
            for name in self._with(outcome)
        ]
        return Table(
            title or "No test ran", self.internal.note, ("Outcome", "Test", "Message"), rows
        )


class Verdict:
    """Whether a patch fixed what it should and broke nothing. True only if ``resolved`` is."""

    def __init__(self, report: Report, fail_to_pass: list[str], pass_to_pass: list[str]) -> None:
        self.report = report
        self.fail_to_pass = {each: report.internal.asked[each] == "passed" for each in fail_to_pass}
        """For each id, whether it passes now."""
        self.pass_to_pass = {
            each: report.internal.asked[each] in ("passed", "xfailed") for each in pass_to_pass
        }
        """For each id, whether it still passes, or fails as it is marked to."""

    @property
    def resolved(self) -> bool:
        held = [*self.fail_to_pass.values(), *self.pass_to_pass.values()]
        return bool(held) and all(held) and not self.report.internal.problem

    def __bool__(self) -> bool:
        return self.resolved

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()

    def _table(self) -> Table:
        report = self.report
        kinds = {"fail to pass": self.fail_to_pass, "pass to pass": self.pass_to_pass}
        counts = ", ".join(
            f"{sum(ids.values())} of {len(ids)} {kind}" for kind, ids in kinds.items()
        )
        rows = [
            (report.internal.asked[name], kind, name, report.messages.get(normal(name), ""))
            for wanted in (False, True)
            for kind, ids in kinds.items()
            for name, held in ids.items()
            if held is wanted
        ]
        title = f"{'Resolved' if self.resolved else 'Not resolved'}: {counts}"
        return Table(title, report.internal.note, ("Outcome", "Kind", "Test", "Message"), rows)
