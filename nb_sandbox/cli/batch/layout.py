"""Finds the submissions among the paths that were given, and names their copies."""

from __future__ import annotations

import itertools
import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ...errors import PolicyError
from ...protocol.text import one_line
from .folder import Row, holds_results
from .submission import SUFFIXES
from .summary import FileSummary

_NOT_WORK = ("__MACOSX", "__pycache__")
_MOODLE_ENDING = re.compile(r"_assignsubmission_file_?$")
_MAX_NAME = 200
"""In bytes. It leaves room for the endings that are added to it."""


def place(path: Path) -> Path:
    """Return where a path is, without following it if it is a link itself."""
    if path.name in ("", ".."):
        return path.resolve()
    return Path(os.path.realpath(path.parent), path.name)


class Layout:
    """``earlier`` has the rows that other runs have left in ``output``."""

    def __init__(
        self, output: Path, earlier: list[Row], per_student: bool, tests: Path | None = None
    ) -> None:
        self._output, self._per_student = output, per_student
        self._earlier = {row.source: row for row in earlier}
        self._not_work = {output.resolve(), *([place(tests), tests.resolve()] if tests else [])}

    def plan(self, given: list[str]) -> list[Row]:
        """Return a row for each submission. One that has run before keeps its copy's name."""
        paths = [Path(name) for name in given]
        self._refuse_mistyped(paths)
        expand = self._students if self._per_student else self._files
        found = {place(each): each for each in expand(paths) if place(each) not in self._not_work}
        if not found:
            kinds = "folder, zip, .ipynb" if self._per_student else ".ipynb"
            hint = "" if self._per_student else " For zips, add --per-student."
            raise PolicyError(
                f"There is no {kinds}, .py or .sh file in {one_line(', '.join(given))}.{hint}"
            )
        # A folder that is gone, and a zip of the same name, are one student who has sent it again.
        vacant = {
            _key(row.copy): row
            for row in self._earlier.values()
            if row.entry.student and not os.path.lexists(row.source)
        }
        taken = {_key(row.copy) for row in self._earlier.values()}
        top, rows = self._top(list(found)), []
        for source, path in found.items():
            wanted = _student_copy(source) if self._per_student else _file_copy(source, top)
            before = self._earlier.get(source) or vacant.pop(_key(wanted), None)
            copy = before.copy if before else _free(wanted, taken)
            student = copy.removesuffix(".ipynb") if self._per_student else None
            rows.append(Row(source, copy, FileSummary(str(path), student=student)))
        return rows

    def _refuse_mistyped(self, paths: list[Path]) -> None:
        """A missing file among others is only a row, unless that would replace a real one."""
        missing = [path for path in paths if not os.path.lexists(path)]
        for path in missing:
            is_file = path.suffix.lower() in SUFFIXES
            if len(missing) == len(paths) or not is_file or place(path) in self._earlier:
                raise PolicyError(f"Nothing ran, as {one_line(str(path))} doesn't exist.")

    def _files(self, paths: list[Path]) -> Iterator[Path]:
        for path in paths:
            if not os.path.isdir(path):
                yield path
                continue
            for folder, folders, names in os.walk(path):
                folders[:] = sorted(name for name in folders if self._is_work(Path(folder, name)))
                for name in sorted(names):
                    if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                        yield Path(folder, name)

    def _students(self, paths: list[Path]) -> Iterator[Path]:
        """One folder holds the class, unless it is known to be in a class. Several are students."""
        classes = {row.source.parent for row in self._earlier.values() if row.entry.student}
        here = paths[0].resolve()
        is_a_student = here.parent in classes and here not in classes
        if len(paths) > 1 or is_a_student or not here.is_dir():
            yield from (path for path in paths if path.name not in _NOT_WORK)
            return
        # Every other file gets a row too, so that a student who sent a .rar isn't overlooked.
        for path in sorted(paths[0].iterdir()):
            if self._is_work(path) and path.name.lower() not in ("thumbs.db", "desktop.ini"):
                yield path

    def _is_work(self, path: Path) -> bool:
        if path.name.startswith(".") or path.name in _NOT_WORK or place(path) in self._not_work:
            return False
        return not holds_results(path)

    def _top(self, sources: list[Path]) -> Path:
        """Return the folder that copies are named from, which keeps files of one name apart."""
        try:
            return Path(os.path.commonpath([each.parent for each in (*sources, *self._earlier)]))
        except ValueError:
            return Path()  # They are on different drives.


def _file_copy(source: Path, top: Path) -> str:
    copy = source.relative_to(top if source.is_relative_to(top) else source.anchor)
    stem = copy.stem if copy.suffix.lower() == ".ipynb" else copy.name
    return copy.with_name(f"{_short(stem)}.ipynb").as_posix()


def _student_copy(source: Path) -> str:
    has_suffix = source.suffix.lower() in (".zip", *SUFFIXES) and not source.is_dir()
    name = _MOODLE_ENDING.sub("", source.stem if has_suffix else source.name) or source.name
    return f"{_short(unicodedata.normalize('NFC', one_line(name)))}.ipynb"


def _short(name: str) -> str:
    while len(os.fsencode(name)) > _MAX_NAME:
        name = name[:-1]
    return name


def _free(wanted: str, taken: set[str]) -> str:
    stem = wanted.removesuffix(".ipynb")
    names = itertools.chain([wanted], (f"{stem}-{n}.ipynb" for n in itertools.count(2)))
    name = next(each for each in names if _key(each) not in taken)
    taken.add(_key(name))
    return name


def _key(name: str) -> str:
    """macOS and Windows take names that differ only in case for the same."""
    return unicodedata.normalize("NFC", name).casefold()
