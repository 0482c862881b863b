"""Which files run, and where each one's copy goes. Only an earlier run's files are replaced."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ... import atomic
from ...errors import PolicyError
from ...protocol.text import one_line
from .copies import MARK
from .submission import SUFFIXES

_MARKS = {".ipynb": MARK, ".csv": b",format_version\r\n", ".json": b'{\n "format_version": '}


def plan(given: list[str], output: Path) -> dict[Path, Path]:
    """Map each file to its copy's path in ``output``, keeping folders that tell files apart."""
    files = {_place(path): path for name in given for path in _expand(Path(name), output)}
    if not files:
        raise PolicyError(f"There is no .ipynb, .py or .sh file in {one_line(', '.join(given))}.")
    top = os.path.commonpath([place.parent for place in files])
    copies: dict[Path, Path] = {}
    taken: set[str] = set()
    for place, path in files.items():
        copy = place.relative_to(top)
        stem, number = copy.stem if copy.suffix.lower() == ".ipynb" else copy.name, 1
        copy = copy.with_name(f"{stem}.ipynb")
        # macOS and Windows take names that differ only in case for the same.
        while (key := unicodedata.normalize("NFC", str(copy)).casefold()) in taken:
            number += 1
            copy = copy.with_name(f"{stem}-{number}.ipynb")
        taken.add(key)
        copies[path] = copy
    originals = set(map(_identity, files))
    for name in (*copies.values(), Path("summary.csv"), Path("summary.json")):
        target = output / name
        if os.path.lexists(target) and (_identity(target) in originals or not _is_ours(target)):
            raise PolicyError(
                f"Nothing ran, as {one_line(str(target))} would be overwritten. "
                "Choose another folder with -o."
            )
    return copies


def prepare(output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    if not os.access(output, os.W_OK | os.X_OK):
        raise PolicyError(f"Can't write to {output}. Choose another folder with -o.")


def write(output: Path, name: Path | str, content: bytes) -> None:
    """Write whole or not at all, and never through a link that leads out of ``output``."""
    target = output / name
    if not target.parent.resolve().is_relative_to(output.resolve()):
        raise OSError(f"{target.parent} leads out of {output}")
    target.parent.mkdir(parents=True, exist_ok=True)
    atomic.write(target, content)


def _expand(path: Path, output: Path) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and _place(Path(folder, name)) != output.resolve()
        )
        for name in sorted(names):
            if name.lower().endswith(SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def _place(path: Path) -> Path:
    return Path(os.path.realpath(path.parent), path.name)


def _identity(path: Path) -> object:
    try:
        info = path.lstat()
    except OSError:
        return path
    return info.st_dev, info.st_ino


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        if path.suffix == ".ipynb":
            file.seek(max(path.stat().st_size - 300, 0))
        return _MARKS[path.suffix] in file.read(300)
