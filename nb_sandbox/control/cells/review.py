"""Shows a project's diff, and what was applied, for a notebook or a terminal.

The sandbox chose every name and line, so the only control sequences here are our own colours.
"""

from __future__ import annotations

import re
import shlex

from ...project.changes import Applied, summarize, visible

MAX_LISTED = 20

_HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_HUNK_IS_CUT = re.compile(r"\\ Cut: [\d,]+ more lines")
_PLAIN_NAME = re.compile(r"\w[\w./+@,=()-]*(?: [\w./+@,=()-]+)*")
_KINDS = {"-": "removed", "+": "added", "\\": "note", "@": "hunk"}
_COLOURS = {"heading": "1", "removed": "31", "added": "32", "note": "33", "hunk": "36"}


def classified(diff_text: str) -> list[tuple[str, str]]:
    """Give each line its kind. They are counted, so that none of a file's passes for a heading."""
    lines, old, new = [], 0, 0
    for line in diff_text.split("\n"):
        sign = line[:1]
        kind = _KINDS.get(sign, "")
        if hunk := _HUNK.fullmatch(line):
            old, new = int(hunk[1] or 1), int(hunk[2] or 1)
        elif _HUNK_IS_CUT.match(line):
            old = new = 0
        elif old > 0 or new > 0:
            old, new = old - (sign in (" ", "-")), new - (sign in (" ", "+"))
        elif sign in ("-", "+"):
            kind = "heading"
        lines.append((kind, visible(line)))
    return lines


def coloured(diff_text: str) -> str:
    lines = classified(diff_text)
    return "\n".join(
        f"\x1b[{_COLOURS[kind]}m{line}\x1b[0m" if kind else line for kind, line in lines
    )


def has_conflict(diff_text: str) -> bool:
    """Only the host starts a diff's line with a backslash."""
    return "\n\\ Conflict:" in diff_text


def describe_applied(applied: Applied, command: str = "%sandbox apply") -> str:
    """``command`` is what the reader types before the paths. This says all of ``warnings`` too."""
    lines = []
    if applied.changes:
        lines.append(f"Applied {summarize(applied.changes, MAX_LISTED)}.")
    if applied.backup:
        lines.append(f"What was replaced or deleted is kept in {visible(str(applied.backup))}")
    if left := applied.must_be_named:
        names = summarize(left, MAX_LISTED)
        lines.append(f"Not applied, because your machine might run them: {names}.")
        listed = [change.path for change in left[:MAX_LISTED]]
        plain = [path for path in listed if len(path) <= 200 and _PLAIN_NAME.fullmatch(path)]
        if len(plain) < len(listed):
            lines.append("Those with odd names are not offered: rename them in the sandbox first.")
        if plain:
            lines += ["Once you have read them, use:", f"{command} {shlex.join(plain)}"]
    return "\n".join(lines) or "There are no changes to apply."
