"""Replaces a file of the host's whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from . import files

DRAFT_PREFIX = ".nb-sandbox-"
"""A draft's name goes on with the id of the process that writes it."""


def draft_path(folder: Path) -> Path:
    return folder / f"{DRAFT_PREFIX}{os.getpid()}-{os.urandom(8).hex()}"


@contextmanager
def replacing(path: Path, *, durable: bool = False, mode: int | None = None) -> Iterator[BinaryIO]:
    """Yield a hidden draft, which takes the place of ``path`` if the block ends with no error.

    ``durable`` waits for the disk first, so that a power cut leaves the old file or the new.
    """
    draft = draft_path(path.parent)
    try:
        with open(draft, "xb") as file:
            if mode is not None:
                draft.chmod(mode)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        files.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, data: bytes, *, durable: bool = False, mode: int | None = None) -> None:
    with replacing(path, durable=durable, mode=mode) as file:
        file.write(data)
