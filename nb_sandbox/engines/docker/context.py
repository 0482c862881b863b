"""``BuildContext``: the files of one build, named by their content."""

from __future__ import annotations

import functools
import hashlib
import io
import os
import re
import stat
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from docker.utils.build import PatternMatcher

from ...errors import ImageError
from ...system.text import decode

RECIPE = Path(__file__).with_name("recipe")
DOCKERFILE = ".nb-sandbox.Dockerfile"


@dataclass(frozen=True)
class BuildContext:
    """``texts`` by name, and the ``paths`` under ``folder``."""

    texts: Mapping[str, bytes]
    folder: Path = RECIPE
    paths: Sequence[str] = ()

    def digest(self) -> str:
        try:
            files = [(path, _describe(self.folder / path)) for path in self.paths]
        except OSError as error:
            raise _unreadable(error) from None
        return hashlib.sha256(repr((sorted(self.texts.items()), files)).encode()).hexdigest()

    def write(self, file: IO[bytes]) -> None:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, text in self.texts.items():
                entry = tarfile.TarInfo(name)
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text))
            try:
                for path in self.paths:
                    archive.add(self.folder / path, path, recursive=False)
            except OSError as error:
                raise _unreadable(error) from None
        file.seek(0)


def recipe_context() -> BuildContext:
    """The package's own Dockerfile, which makes the default image."""
    names = ("install.sh", "python.sh", "requirements.txt")
    texts = {name: _read_text_file(RECIPE / name) for name in names}
    return BuildContext({DOCKERFILE: _read_text_file(RECIPE / "Dockerfile"), **texts})


def user_context(dockerfile: str) -> BuildContext:
    """A Dockerfile, or the one in a folder, with the files beside it that aren't ignored."""
    path = Path(dockerfile, "Dockerfile") if os.path.isdir(dockerfile) else Path(dockerfile)
    try:
        text = _read_text_file(path)
    except OSError as error:
        raise ImageError(f"Can't read {path}: {error.strerror}. Correct dockerfile.") from None
    try:
        ignores = [path.with_name(f"{path.name}.dockerignore"), path.with_name(".dockerignore")]
        ignore = next((_read_text_file(each) for each in ignores if each.exists()), b"")
        lines = [line.strip() for line in ignore.decode().splitlines()]
        matcher = PatternMatcher([line for line in lines if line and not line.startswith("#")])
        paths = sorted(set(matcher.walk(str(path.parent))) - {".dockerignore"})
    except OSError as error:
        raise _unreadable(error) from None
    if not _reads_files(text):
        # Else a Dockerfile beside the notebook would be built again each time that it is saved.
        paths = []
    hidden = f".dockerignore\n{DOCKERFILE}\n".encode()
    return BuildContext({DOCKERFILE: text, ".dockerignore": hidden}, path.parent, paths)


def images_in(dockerfile: bytes) -> list[str]:
    """The images that a Dockerfile starts from or copies from, with its arguments' defaults."""
    text = re.sub(r"(?m)^[ \t]*#.*\n?", "", dockerfile.decode())
    values: dict[str, str] = {}
    stages, images = {"scratch"}, []

    def expand(word: str) -> str:
        pattern = r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})"
        return re.sub(pattern, lambda m: values.get(m[1] or m[2]) or m[3] or "", word).strip("\"'")

    for line in re.sub(r"\\[ \t]*\n", "", text).splitlines():
        verb, *words = line.split() or [""]
        plain = [word for word in words if not word.startswith("--")]
        if verb.upper() == "ARG":
            for name, _, value in (word.partition("=") for word in words):
                values[name] = values.get(name) or expand(value)
            continue
        sources = [word.removeprefix("--from=") for word in words if word.startswith("--from=")]
        named = {"FROM": plain[:1], "COPY": sources}.get(verb.upper(), [])
        for name in map(expand, named):
            if name and name.lower() not in stages and not name.isdecimal():
                images.append(name)
        if verb.upper() == "FROM":
            stages.update(name.lower() for name in plain[2:3])
    return images


def _reads_files(dockerfile: bytes) -> bool:
    words = dockerfile.upper().split()
    return b"COPY" in words or b"ADD" in words or any(w.startswith(b"--MOUNT") for w in words)


def _read_text_file(path: Path) -> bytes:
    try:
        return decode(path.read_bytes()).replace("\r\n", "\n").encode()
    except UnicodeError:
        raise ImageError(f"Can't read {path} as text. Save it as UTF-8.") from None


def _describe(path: Path) -> tuple[int, str]:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return status.st_mode, os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return status.st_mode, _digest(path, stamp)


@functools.cache
def _digest(path: Path, stamp: tuple[int, ...]) -> str:
    """Reading a large folder at each start is slow, so a file is read once for each change."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()


def _unreadable(error: OSError) -> ImageError:
    return ImageError(
        f"Can't read {error.filename} for the build: {error.strerror}. List it in .dockerignore."
    )
