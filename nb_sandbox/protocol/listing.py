"""Lists a folder with all that shows a change to it. Both ends do this for each cell."""

from __future__ import annotations

import itertools

from . import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import List, Tuple

    Listing = List[Tuple[str, int, int, int, int, int]]
    """Each entry's name, mode, mtime, ctime, inode and size."""


def list_entries(folder: str, limit: int) -> Listing:
    """Return up to ``limit`` entries, following no link. Equal listings mean no change."""
    listing = []
    with disk.scanning(folder) as entries:
        for entry in itertools.islice(entries, limit):
            try:
                info = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            listing.append(
                (
                    entry.name,
                    info.st_mode,
                    info.st_mtime_ns,
                    info.st_ctime_ns,
                    info.st_ino,
                    info.st_size,
                )
            )
    return listing
