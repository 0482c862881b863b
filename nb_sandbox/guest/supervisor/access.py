"""Reaching files and folders that their owner has closed, as the sandbox's code can."""

from __future__ import annotations

import contextlib
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable, TypeVar

    T = TypeVar("T")


def even_if_closed(use: Callable[[str], T], path: str) -> T:
    """If ``use(path)`` is refused, open the path and the folders above it for a second try."""
    try:
        return use(path)
    except PermissionError:
        pass
    parts = path.rstrip("/").split("/")
    with contextlib.ExitStack() as stack:
        for count in range(2, len(parts) + 1):
            each = "/".join(parts[:count])
            mode = os.lstat(each).st_mode
            needed = stat.S_IRUSR | stat.S_IXUSR * stat.S_ISDIR(mode)
            if mode & needed != needed:
                os.chmod(each, stat.S_IMODE(mode) | needed)
                stack.callback(os.chmod, each, stat.S_IMODE(mode))
        return use(path)
