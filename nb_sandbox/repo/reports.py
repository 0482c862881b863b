"""One run of pytest in a checkout: the ids that go in, and the report on its hostile record."""

from __future__ import annotations

import io
import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ..api import arguments
from ..displays import plain
from ..protocol.text import one_line
from ..results import OnOutput, Result
from . import plugin
from .checkout import Checkout, RepoError, complaint
from .plugin import normal, selectors

RANKS = ("failed", "error", "passed", "xfailed", "skipped", "began", "not run")
"""Of several events of one test, the earliest here is its outcome."""
_GROUP_RANKS = ("failed", "error", "not run", "passed", "xfailed", "skipped")

MAX_RECORD = 64 << 20
MAX_EVENTS = 1_000_000

_MODULE = "nb_sandbox_pytest"
_START = f"import sys; sys.path.append(sys.argv.pop()); import {_MODULE} as m; sys.exit(m.main())"

MAX_ROWS = 40

_COLOURS = {"passed": "#2e8540", "failed": "#d1383d", "error": "#d1383d", "not run": "#d1383d"}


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
        self.findings = Findings(asked, problem, note)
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
            and not (self.findings.problem or self._with("failed", "error", "not run"))
            and "skipped" not in self.findings.asked.values()
        )

    def __bool__(self) -> bool:
        return self.all_passed

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()

    def _with(self, *outcomes: str) -> list[str]:
        return [name for name, outcome in self._outcomes.items() if outcome in outcomes]

    def _table(self) -> _Table:
        counts = Counter(self._outcomes.values())
        title = ", ".join(f"{counts[each]} {each}" for each in _GROUP_RANKS if counts[each])
        rows = [
            (outcome, name, self.messages.get(name, ""))
            for outcome in ("failed", "error", "not run", "skipped", "xfailed", "passed")
            for name in self._with(outcome)
        ]
        return _Table(
            title or "No test ran", self.findings.note, ("Outcome", "Test", "Message"), rows
        )


class Verdict:
    """Whether a patch fixed what it should and broke nothing. True only if ``resolved`` is."""

    def __init__(self, report: Report, fail_to_pass: list[str], pass_to_pass: list[str]) -> None:
        self.report = report
        self.fail_to_pass = {each: report.findings.asked[each] == "passed" for each in fail_to_pass}
        """For each id, whether it passes now."""
        self.pass_to_pass = {
            each: report.findings.asked[each] in ("passed", "xfailed") for each in pass_to_pass
        }
        """For each id, whether it still passes, or fails as it is marked to."""

    @property
    def resolved(self) -> bool:
        held = [*self.fail_to_pass.values(), *self.pass_to_pass.values()]
        return bool(held) and all(held) and not self.report.findings.problem

    def __bool__(self) -> bool:
        return self.resolved

    def __repr__(self) -> str:
        return self._table().text()

    def _repr_html_(self) -> str:
        return self._table().html()

    def _table(self) -> _Table:
        report = self.report
        kinds = {"fail to pass": self.fail_to_pass, "pass to pass": self.pass_to_pass}
        counts = ", ".join(
            f"{sum(ids.values())} of {len(ids)} {kind}" for kind, ids in kinds.items()
        )
        rows = [
            (report.findings.asked[name], kind, name, report.messages.get(normal(name), ""))
            for wanted in (False, True)
            for kind, ids in kinds.items()
            for name, held in ids.items()
            if held is wanted
        ]
        title = f"{'Resolved' if self.resolved else 'Not resolved'}: {counts}"
        return _Table(title, report.findings.note, ("Outcome", "Kind", "Test", "Message"), rows)


def listed(ids: Iterable[str]) -> list[str]:
    """Also takes one id, or a list as JSON text, which is how SWE-bench's data has them."""
    if isinstance(ids, str):
        try:
            ids = json.loads(ids) if ids.lstrip().startswith("[") else [ids]
        except ValueError as error:
            raise ValueError(f"The ids look like a JSON list, but are none: {error}.") from None
    given = list(ids)
    for each in given:
        if not isinstance(each, str):
            raise TypeError(f"A test's id is text, such as 'test_a.py::test_b', not {each!r:.80}.")
    return list(dict.fromkeys(filter(None, (each.lstrip("\ufeff").strip() for each in given))))


def run_pytest(
    checkout: Checkout,
    ids: list[str] | None,
    timeout: float | None,
    args: Sequence[str],
    on_output: OnOutput | None,
) -> Report:
    if isinstance(args, str):
        raise TypeError("args is a list of pytest's arguments, such as ['-k', 'parse'].")
    if ids == []:
        return Report({}, {}, [], None, "")
    box, scratch = checkout.box, checkout.scratch
    request = {
        "ids": ids and list(map(normal, ids)),
        "args": list(map(arguments.path, args)),
    }
    box.write_file(f"{scratch}/{_MODULE}.py", Path(plugin.__file__).read_bytes())
    box.write_file(f"{scratch}/request.json", json.dumps(request))
    box.write_file(f"{scratch}/record", "")
    result = checkout.run(
        *(checkout.python, "-c", _START, scratch),
        # Bytecode is matched by size and by the second, so it can outlive a quick, small patch.
        env={"PYTHONDONTWRITEBYTECODE": "1"},
        timeout=timeout,
        on_output=on_output,
        merge_stderr=True,
    )
    try:
        outcomes, messages, ending = _events(checkout.read(f"{scratch}/record", MAX_RECORD))
    except (OSError, ValueError) as error:
        outcomes, messages, ending = {}, {}, f"The record of the tests can't be read: {error}."
    if ending == "no pytest":
        raise RepoError(
            f"The sandbox's {checkout.python} has no pytest. Add it with packages=['pytest']."
        )
    if result.status not in ("ok", "error"):
        problem = complaint(result)
    elif ending == "finished" and result.returncode in (0, 1, 5):
        problem = ""
    elif ending in ("", "finished"):
        problem = f"pytest ended early, with status {result.returncode}. See the output."
    else:
        problem = ending
    return Report(outcomes, messages, ids, result, problem)


def _events(record: bytes) -> tuple[dict[str, str], dict[str, str], str]:
    """Each id's outcome and message, and how the run ended."""
    if record.count(b"\n") > MAX_EVENTS:
        raise ValueError(f"it has over {MAX_EVENTS:,} lines")
    outcomes: dict[str, str] = {}
    messages, ending = {}, ""
    for line in io.BytesIO(record):
        if not line.endswith(b"\n"):
            break  # The run was killed while it wrote this one.
        event, name, message = _event(line)
        if event in ("finished", "no pytest"):
            ending = ending or event
        elif name not in outcomes or RANKS.index(event) < RANKS.index(outcomes[name]):
            outcomes[name], messages[name] = event, one_line(message, 300)
    for name, event in outcomes.items():
        if event == "began":
            outcomes[name], messages[name] = "error", "The run ended during this test."
    if outcomes and ending == "no pytest":
        raise ValueError("it contradicts itself")
    return outcomes, {name: text for name, text in messages.items() if text}, ending


def _event(line: bytes) -> tuple[str, str, str]:
    try:
        match json.loads(line) if len(line) < 1 << 20 else None:
            case [str(event), str(name), str(text)] if event in (*RANKS, "finished", "no pytest"):
                return event, name, text
    except (ValueError, RecursionError):
        pass
    raise ValueError("something other than pytest wrote to it")


@dataclass(frozen=True)
class _Table:
    """Hostile text in rows, for a notebook and for a terminal."""

    title: str
    note: str
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        rows = self._shown()
        widths = [min(max(map(len, column)), 70) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join(filter(None, [self.title, self.note, *lines, self._rest()]))

    def html(self) -> str:
        # MathJax leaves <code> and <pre> alone, so an id with dollar signs stays text as well.
        left = "text-align:left"
        head = "".join(f'<th style="{left}">{name}</th>' for name in self.head)
        body = "".join(
            f'<tr><td style="{left};color:{_COLOURS.get(outcome, "inherit")}">'
            + f"{escape(outcome)}</td>"
            + "".join(f'<td style="{left}"><code>{escape(cell)}</code></td>' for cell in cells)
            + "</tr>"
            for outcome, *cells in self._shown()
        )
        table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        return "".join(
            [
                f"<p><b>{escape(self.title)}</b></p>",
                f"<pre>{escape(self.note)}</pre>" if self.note else "",
                table if body else "",
                f"<p>{self._rest()}</p>" if self._rest() else "",
            ]
        )

    def _shown(self) -> list[list[str]]:
        return [[one_line(cell, 300) for cell in row] for row in self.rows[:MAX_ROWS]]

    def _rest(self) -> str:
        rest = len(self.rows) - MAX_ROWS
        return f"... and {rest:,} more" if rest > 0 else ""
