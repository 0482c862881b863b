"""``Record``: what earlier runs have left in an output folder. A hidden file there holds it."""

from __future__ import annotations

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ...errors import PolicyError
from ...system import atomic
from ...system import text as encodings
from .summary import JSON_MARK, FileSummary, Score

FORMAT_VERSION = 1
NAME = ".nb-sandbox-run.json"


@dataclass
class Row:
    source: Path
    """Where the submission is, as an absolute path."""
    copy: str
    """The name that is kept for its copy, even while it has none."""
    entry: FileSummary
    tests_hash: str = ""
    """Of the file of tests that gave its scores."""

    @property
    def feedback(self) -> str:
        return f"feedback/{self.copy.removesuffix('.ipynb')}.html"


@dataclass
class Record:
    rows: list[Row] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)
    """Of each file as it was written. The first release kept none, and its files have ""."""

    def write(self, output: Path) -> None:
        home = output.resolve()
        rows = [{**asdict(row), "source": _relative(row.source, home)} for row in self.rows]
        document = {"format_version": FORMAT_VERSION, "rows": rows, "hashes": self.hashes}
        atomic.write(output / NAME, json.dumps(document).encode(), durable=True)


def holds_results(folder: Path) -> bool:
    return os.path.isfile(folder / NAME) or _has_summary(folder)


def read(output: Path) -> Record:
    has_record = (output / NAME).exists()
    if not (has_record or _has_summary(output)):
        return Record()
    path = output / (NAME if has_record else "summary.json")
    try:
        document = json.loads(encodings.decode(path.read_bytes()))
        if document["format_version"] > FORMAT_VERSION:
            raise PolicyError(f"{output} is from a later nb-sandbox. Upgrade, or use another -o.")
        return _from_record(document, output) if has_record else _from_summary(document)
    except PolicyError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise PolicyError(
            f"Nothing ran, as {path} is damaged. Delete it, or choose another folder with -o."
        ) from None


def _from_record(document: dict[str, Any], output: Path) -> Record:
    home = output.resolve()
    rows = [
        Row(
            Path(os.path.normpath(home / row["source"])),
            _inside(row["copy"]),
            _entry(row["entry"]),
            row["tests_hash"],
        )
        for row in document["rows"]
    ]
    return Record(rows, dict(document["hashes"]))


def _from_summary(document: dict[str, Any]) -> Record:
    """Its paths start at the folder of that run, which is taken to be the present one."""
    rows = []
    for number, entry in enumerate(map(_entry, document["files"]), 1):
        copy = Path(entry.copy or f"{Path(entry.file).stem}-{number}.ipynb").as_posix()
        source = Path(os.path.realpath(Path(entry.file).parent), Path(entry.file).name)
        rows.append(Row(source, _inside(copy), entry))
    names = ["summary.json", "summary.csv", *(row.copy for row in rows if row.entry.copy)]
    return Record(rows, dict.fromkeys(names, ""))


def _entry(stored: dict[str, Any]) -> FileSummary:
    return FileSummary(**{**stored, "tests": [Score(**each) for each in stored.get("tests", ())]})


def _inside(name: str) -> str:
    if ".." in PurePosixPath(name).parts or Path(name).anchor:
        raise ValueError(name)
    return name


def _has_summary(folder: Path) -> bool:
    path = folder / "summary.json"
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(len(JSON_MARK)) == JSON_MARK


def _relative(source: Path, home: Path) -> str:
    """So that a course's folder can be moved as a whole."""
    try:
        return Path(os.path.relpath(source, home)).as_posix()
    except ValueError:
        return str(source)  # It is on another drive.
