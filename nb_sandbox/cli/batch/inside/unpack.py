"""Unpacks one student's upload, and finds the file to run. The host never opens an archive.

The argument is a JSON file with the request, which is replaced by the answer.
"""

from __future__ import annotations

import fnmatch
import json
import os
import re
import stat
import sys
from typing import TYPE_CHECKING, Iterator

if TYPE_CHECKING:
    import zipfile

RUNNABLE = (".ipynb", ".py", ".sh")
MAX_NESTING = 3

_NOT_THE_WORK = ("__MACOSX", "__pycache__", "node_modules", "site-packages")
_LEFTOVER = re.compile(r"(?i)untitled\d*\.|.*(-copy\d*|-checkpoint| - copy| copy)\.\w+$")
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class UnpackError(Exception):
    """The message says why, for the teacher and the student."""


class ZipUnpacker:
    """Keeps all the archives of one submission within one budget."""

    def __init__(self, max_bytes: int, max_files: int) -> None:
        self._bytes_left, self._files_left = max_bytes, max_files
        self._limits = f"{max_bytes / 2**30:g} GB and {max_files:,} files"

    def unpack(self, path: str, only_with_code: bool) -> None:
        """Replace an archive by a folder of what it holds."""
        import zipfile

        name, target = os.path.basename(path), path[: -len(".zip")]
        while os.path.lexists(target):
            target += "_"
        try:
            with zipfile.ZipFile(path) as archive:
                members = archive.infolist()
                has_code = any(m.filename.lower().endswith((*RUNNABLE, ".zip")) for m in members)
                if only_with_code and not has_code:
                    return
                # zipfile reads no more of a member than its header declares.
                self._bytes_left -= sum(member.file_size for member in members)
                self._files_left -= len(members)
                if self._bytes_left < 0 or self._files_left < 0:
                    raise UnpackError(f"{name} unpacks to more than the limit of {self._limits}.")
                if any(member.flag_bits & _ENCRYPTED for member in members):
                    raise UnpackError(f"{name} has a password. Zip it again without one.")
                for member in members:
                    _extract(archive, member, target)
        except UnpackError:
            raise
        except Exception as error:
            raise UnpackError(f"{name} can't be unpacked ({error}). Zip it again.") from None
        os.remove(path)


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: str) -> None:
    import shutil
    import unicodedata

    name, mode = member.filename, member.external_attr >> 16
    if not member.flag_bits & _UTF8_NAME:
        # macOS writes UTF-8 without saying so.
        try:
            name = name.encode("cp437").decode("utf-8")
        except UnicodeError:
            name = member.filename
    # It also splits accents from their letters, which the student's code doesn't.
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".", "..")]
    if not parts or "__MACOSX" in parts or stat.S_ISLNK(mode):
        return
    path = os.path.join(target, *parts)
    if name.endswith("/"):
        os.makedirs(path, exist_ok=True)
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with archive.open(member) as source, open(path, "wb") as file:
        shutil.copyfileobj(source, file)
    if mode & stat.S_IXUSR:
        os.chmod(path, 0o755)


def _files(root: str, suffixes: str | tuple[str, ...]) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        if "pyvenv.cfg" in names and folder != root:
            folders.clear()
            continue
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_THE_WORK)
        for name in sorted(names):
            path = os.path.join(folder, name)
            if name[0] != "." and name.lower().endswith(suffixes) and not os.path.islink(path):
                yield path


def _named(root: str, pattern: str) -> list[str]:
    files = _files(root, RUNNABLE) if pattern else ()
    return [path for path in files if fnmatch.fnmatch(path.lower(), f"*/{pattern.lower()}")]


def _programs(scripts: list[str]) -> list[str]:
    """Return the scripts that no other one imports."""
    imported = {"__init__.py"}
    for path in scripts:
        with open(path, encoding="utf-8", errors="replace") as file:
            for line in re.findall(r"(?m)^[ \t]*(?:from|import)[ \t]+(.*)", file.read(1 << 20)):
                imported.update(f"{word}.py" for word in re.findall(r"\w+", line))
    mains = [path for path in scripts if os.path.basename(path) == "main.py"]
    return mains or [path for path in scripts if os.path.basename(path) not in imported] or scripts


def choose(root: str, pattern: str) -> str:
    found = (
        _named(root, pattern)
        or list(_files(root, ".ipynb"))
        or _programs(list(_files(root, ".py")))
        or list(_files(root, ".sh"))
    )
    if not found:
        raise UnpackError("It holds no .ipynb, .py or .sh file.")
    found = [path for path in found if not _LEFTOVER.match(os.path.basename(path))] or found
    depth = min(path.count("/") for path in found)
    found = [path for path in found if path.count("/") == depth]
    if len(found) > 1:
        top = os.path.commonpath(found)
        names = ", ".join(os.path.relpath(path, top) for path in found[:5])
        raise UnpackError(f"It holds several files to run ({names}). Name one with --main.")
    return found[0]


def share(shared: str, folder: str) -> None:
    """Link what the teacher has mounted into the student's folder. The student's own files win."""
    for name in os.listdir(shared):
        theirs, own = os.path.join(shared, name), os.path.join(folder, name)
        if f"{folder}/".startswith(f"{theirs}/"):
            continue
        if not os.path.lexists(own):
            os.symlink(theirs, own)
        elif os.path.isdir(theirs) and os.path.isdir(own) and not os.path.islink(own):
            share(theirs, own)


def prepare(root: str, pattern: str, shared: str, max_bytes: int, max_files: int) -> str:
    unpacker = ZipUnpacker(max_bytes, max_files)
    for _ in range(MAX_NESTING):
        if _named(root, pattern) or any(_files(root, ".ipynb")):
            break
        # Beside a script, an archive with no code in it is that script's data.
        has_script = any(_files(root, RUNNABLE))
        for path in list(_files(root, ".zip")):
            unpacker.unpack(path, only_with_code=has_script)
    main = choose(root, pattern)
    os.chmod(os.path.dirname(main), 0o755)
    if os.path.isdir(shared):
        share(shared, os.path.dirname(main))
    return main


if __name__ == "__main__":
    with open(sys.argv[1], "r+") as exchange:
        try:
            answer = {"main": prepare(**json.load(exchange))}
        except (UnpackError, OSError) as refusal:
            answer = {"refused": str(refusal)}
        exchange.seek(0)
        exchange.truncate()
        json.dump(answer, exchange)
