"""A student's feedback page and the teacher's overview. Each is one file that fetches nothing."""

from __future__ import annotations

import base64
import hashlib
import html
import os
import statistics
from collections import Counter
from urllib.parse import quote

from ...grading.scores import Score
from ...protocol.text import one_line
from .summary import FileSummary, number, test_names

MARK = '<meta name="generator" content="nb-sandbox">'

_OUTCOMES = {
    "passed": "Passed",
    "failed": "Failed",
    "error": "Error",
    "timeout": "Too slow",
    "crashed": "Crashed",
    "skipped": "Skipped",
    "not_run": "Not run",
}
_STYLE = """
:root { color-scheme: light dark; --line: #8884; --good: #2da44e26; --bad: #e5534b26 }
body { font: 15px/1.5 system-ui, sans-serif; margin: 2rem }
.narrow { max-width: 50rem; margin: auto }
h1 { font-size: 1.5rem; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 1.1rem; margin-top: 2rem }
.total { font-size: 1.2rem; margin: .25rem 0 1.5rem }
table { border-collapse: collapse }
.narrow table { width: 100% }
th, td { padding: .35rem .7rem; border-bottom: 1px solid var(--line); text-align: left }
td { vertical-align: top }
thead th { position: sticky; top: 0; background: Canvas; vertical-align: bottom }
tfoot td { font-style: italic }
th button { all: unset; cursor: pointer }
th button:focus-visible { outline: 2px solid }
th[aria-sort=ascending] button::after { content: " \\25b2" }
th[aria-sort=descending] button::after { content: " \\25bc" }
th.test button { writing-mode: sideways-lr; font-weight: normal; white-space: nowrap }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.good { background: var(--good) }
.bad { background: var(--bad) }
.short { white-space: nowrap }
.message { white-space: pre-wrap; overflow-wrap: anywhere; min-width: 16rem }
summary { cursor: pointer }
li { overflow-wrap: anywhere }
"""
_SORTING = """
const body = document.querySelector("tbody");
const order = new Intl.Collator(undefined, {numeric: true});
for (const head of document.querySelectorAll("thead th")) {
  head.addEventListener("click", () => {
    const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of head.parentNode.cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const text = (row) => row.cells[head.cellIndex].textContent;
    const value = (row) => Number(text(row) || -1);
    const compare = head.classList.contains("number")
      ? (a, b) => value(a) - value(b)
      : (a, b) => order.compare(text(a), text(b));
    body.append(...[...body.rows].sort((a, b) => sign * compare(a, b)));
  });
}
"""


def feedback(entry: FileSummary) -> bytes:
    """It has no test's ``detail``, which can quote the test's source, inputs and answers."""
    rows = "".join(
        f'<tr><td>{_text(test.name)}</td><td class="short {_colour(test)}">'
        f"{_OUTCOMES[test.outcome]}</td>"
        f'<td class="number">{number(test.score)} / {number(test.points)}</td>'
        f'<td class="message">{_text(test.message)}</td></tr>\n'
        for test in entry.tests
    )
    problems = [f"Cell {each['cell']}: {each['message']}" for each in entry.failures]
    if entry.message and not problems:
        problems = [entry.message]
    items = "".join(f"<li>{_text(problem)}</li>" for problem in problems)
    body = (
        f'<main class="narrow"><h1>Feedback for {_text(entry.name)}</h1>\n'
        f'<p class="total">{number(entry.score)} of {number(entry.max_score)} points</p>\n'
        '<table><thead><tr><th>Test</th><th>Result</th><th class="number">Points</th>'
        f"<th>Message</th></tr></thead>\n<tbody>{rows}</tbody></table>\n"
        + (f"<h2>Problems before the tests</h2><ul>{items}</ul>" if items else "")
        + "</main>"
    )
    return _page(f"Feedback for {entry.name}", body)


def overview(entries: list[FileSummary]) -> bytes:
    names = test_names(entries)
    heads = [("Student", ""), ("Score", "number"), ("Status", ""), ("Seconds", "number")]
    heads += [*((name, "number test") for name in names), ("What went wrong", "")]
    head = "".join(
        f'<th class="{kind}"><button>{_text(name)}</button></th>' for name, kind in heads
    )
    scores = [entry.score for entry in entries if entry.score is not None]
    total = f"Graded: {len(scores):,} of {len(entries):,}."
    if scores:
        best = max(entry.max_score or 0 for entry in entries)
        total += f" Mean {number(round(statistics.fmean(scores), 1))}, median"
        total += f" {number(statistics.median(scores))}, of {number(best)} points."
    passes = Counter(t.name for entry in entries for t in entry.tests if t.outcome == "passed")
    foot = "".join(f'<td class="number">{passes[name]}</td>' for name in names)
    body = (
        f'<h1>Overview</h1><p class="total">{total}</p>\n'
        "<p>Click a heading to sort. This page quotes the tests, so keep it from students.</p>\n"
        f"<table><thead><tr>{head}</tr></thead>\n"
        f"<tbody>{''.join(_overview_row(entry, names) for entry in entries)}</tbody>\n"
        f'<tfoot><tr><td colspan="4">Students who passed</td>{foot}<td></td></tr></tfoot></table>'
    )
    return _page("Overview", body, _SORTING)


def _overview_row(entry: FileSummary, names: list[str]) -> str:
    tests = {test.name: test for test in entry.tests if entry.score is not None}
    cells = [
        f'<td class="short">{_link(entry.name, entry.feedback)}</td>',
        f'<td class="number">{number(entry.score)}</td>',
        f"<td>{_link(entry.status, entry.copy)}</td>",
        f'<td class="number">{entry.seconds:.1f}</td>',
    ]
    for test in map(tests.get, names):
        points = f' class="number {_colour(test)}">{number(test.score)}' if test else ">"
        cells.append(f"<td{points}</td>")
    reasons = [f"{test.name}: {test.detail}" for test in tests.values() if test.detail]
    items = "".join(f"<li>{_text(reason)}</li>" for reason in reasons)
    count = f"{len(reasons)} {'test' if len(reasons) == 1 else 'tests'}"
    details = f"<details><summary>{count}</summary><ul>{items}</ul></details>" if items else ""
    cells.append(f'<td class="message">{_text(entry.message)}{details}</td>')
    return f"<tr>{''.join(cells)}</tr>\n"


def _page(title: str, body: str, script: str = "") -> bytes:
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    rules = "default-src 'none'; style-src 'unsafe-inline'"
    if script:
        rules += f"; script-src 'sha256-{digest}'"
        body += f"\n<script>{script}</script>"
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">{MARK}\n'
        f'<meta http-equiv="Content-Security-Policy" content="{rules}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_text(title)}</title><style>{_STYLE}</style></head>\n<body>{body}</body></html>\n"
    ).encode(errors="replace")


def _text(text: str) -> str:
    return html.escape("\n".join(one_line(line, 2000) for line in text.split("\n")))


def _link(text: str, path: str | None) -> str:
    return f'<a href="./{quote(os.fsencode(path))}">{_text(text)}</a>' if path else _text(text)


def _colour(test: Score) -> str:
    return "good" if test.outcome == "passed" else "bad"
