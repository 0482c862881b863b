"""How each file ran: as JSON, as CSV, and as a table for the terminal."""

from __future__ import annotations

import csv
import io
import json
import re
from collections import Counter
from dataclasses import asdict, dataclass, field, fields

from ...protocol.text import one_line

FORMAT_VERSION = 1
MAX_FAILURES = 100
MAX_SHOWN = 30

# Some locales split a line at semicolons, whatever its quotes.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")


@dataclass
class FileSummary:
    file: str
    status: str = "not_run"
    seconds: float = 0.0
    cells: int = 0
    cells_run: int = 0
    cells_failed: int = 0
    truncated: bool = False
    message: str = ""
    copy: str | None = None
    failures: list[dict[str, object]] = field(default_factory=list)

    def fail(self, cell: int | None, status: str, reason: str) -> None:
        """The first failure speaks for the file, unless a later one is more than an error."""
        message = one_line(" ".join(reason[:2000].split()), 300)
        if self.status in ("ok", "not_run") or status != "error":
            self.status, self.message = status, message
        if cell is not None:
            self.cells_failed += 1
            if len(self.failures) < MAX_FAILURES:
                self.failures.append({"cell": cell, "status": status, "message": message})


def as_json(entries: list[FileSummary]) -> bytes:
    summary = {"format_version": FORMAT_VERSION, "files": [asdict(entry) for entry in entries]}
    return json.dumps(summary, indent=1).encode() + b"\n"


def as_csv(entries: list[FileSummary]) -> bytes:
    names = [each.name for each in fields(FileSummary) if each.name != "failures"]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*names, "format_version"])
    for entry in entries:
        writer.writerow(
            [*(_without_formulas(getattr(entry, name)) for name in names), FORMAT_VERSION]
        )
    # Excel takes a file with no byte-order mark to be in the system's old encoding.
    return text.getvalue().encode("utf-8-sig")


def _without_formulas(value: object) -> object:
    return _FORMULA.sub(r"\1'", one_line(value, 4096)) if isinstance(value, str) else value


def as_table(entries: list[FileSummary]) -> str:
    """List every file, or in a large class only those that need a look."""
    shown = entries if len(entries) <= MAX_SHOWN else [e for e in entries if e.status != "ok"]
    rows = [
        (
            one_line(e.file),
            e.status,
            f"{e.seconds:.1f}",
            f"{e.cells_run}/{e.cells}",
            _cut(e.message),
        )
        for e in shown[:MAX_SHOWN]
    ]
    rows = [("FILE", "STATUS", "SECONDS", "CELLS", "MESSAGE"), *rows] if rows else []
    widths = [min(max(map(len, column)), 50) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if len(shown) > MAX_SHOWN:
        lines.append(f"... and {len(shown) - MAX_SHOWN} more")
    counts = Counter(entry.status for entry in entries).most_common()
    return "\n".join([*lines, ", ".join(f"{count} {status}" for status, count in counts) + "."])


def _cut(message: str) -> str:
    return message if len(message) <= 90 else message[:87] + "..."
