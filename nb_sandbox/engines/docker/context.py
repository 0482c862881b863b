"""``BuildContext``: the files of one build, named by their content."""

from __future__ import annotations

import hashlib
import io
import os
import stat
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from docker.utils.build import PatternMatcher

from ...errors import ImageError
from ...system import text as encodings

RECIPE = Path(__file__).with_name("recipe")
DOCKERFILE = ".nb-sandbox.Dockerfile"

# Reading a large folder at every start would be slow, so a file is read once while it stands still.
_digests: dict[str, tuple[tuple[int, ...], str]] = {}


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


def recipe_context(packages: Sequence[str] = ()) -> BuildContext:
    """The package's own Dockerfile, with the default image's requirements unless given others."""
    names = ("install.sh", "python.sh", "requirements.txt")
    texts = {name: _read_text_file(RECIPE / name) for name in names}
    if packages:
        texts["requirements.txt"] = "".join(f"{each}\n" for each in sorted(packages)).encode()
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
        lines = [line.strip() for line in ignore.decode(errors="surrogateescape").splitlines()]
        matcher = PatternMatcher([line for line in lines if line and not line.startswith("#")])
        paths = sorted(set(matcher.walk(str(path.parent))) - {".dockerignore"})
    except OSError as error:
        raise _unreadable(error) from None
    if not _reads_files(text):
        # Else a Dockerfile beside the notebook would be built again each time that it is saved.
        paths = []
    hidden = f".dockerignore\n{DOCKERFILE}\n".encode()
    return BuildContext({DOCKERFILE: text, ".dockerignore": hidden}, path.parent, paths)


def _reads_files(dockerfile: bytes) -> bool:
    words = dockerfile.upper().split()
    return b"COPY" in words or b"ADD" in words or any(w.startswith(b"--MOUNT") for w in words)


def _read_text_file(path: Path) -> bytes:
    return encodings.to_utf8(path.read_bytes()).replace(b"\r\n", b"\n")


def _describe(path: Path) -> tuple[int, str]:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        return status.st_mode, os.readlink(path) if stat.S_ISLNK(status.st_mode) else ""
    stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    known = _digests.get(str(path))
    if known is None or known[0] != stamp:
        digest = hashlib.sha256()
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        known = _digests[str(path)] = stamp, digest.hexdigest()
    return status.st_mode, known[1]


def _unreadable(error: OSError) -> ImageError:
    return ImageError(
        f"Can't read {error.filename} for the build: {error.strerror}. List it in .dockerignore."
    )
