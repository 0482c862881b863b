"""Finds the hidden drafts that the last container left, when it ended during a transfer."""

from __future__ import annotations

import contextlib
import os

from ...protocol import tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Iterator, Sequence

_NOTE = ".nb-sandbox-writing-"
"""A link in the home, to a folder that may hold a draft."""


@contextlib.contextmanager
def noted(roots: Sequence[str], folder: str) -> Iterator[None]:
    if folder in roots:
        yield
        return
    note = f"{roots[-1]}/{_NOTE}{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        os.symlink(folder, note)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.unlink(note)


def sweep(roots: Sequence[str]) -> None:
    for root in roots:
        tree.sweep(root)
    with contextlib.suppress(OSError):
        for name in os.listdir(roots[-1]):
            if name.startswith(_NOTE):
                tree.sweep(os.readlink(f"{roots[-1]}/{name}"))
                os.unlink(f"{roots[-1]}/{name}")
