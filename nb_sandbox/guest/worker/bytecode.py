"""Keeps the bytecode of read-only packages in the home, where it outlasts a restart.

uv installs packages with no bytecode, and Python writes it at the first import. In a sandbox it
can't, so each new worker would spend seconds on compiling them again. ``PYTHONPYCACHEPREFIX``
would not do, as it also hides the bytecode that a package does have.
"""

from __future__ import annotations

import contextlib
import os
import sys
from importlib import machinery
from typing import Any

_FOLDER = os.path.expanduser("~/.cache/nb-sandbox/bytecode")


class _Loader(machinery.SourceFileLoader):
    """Python checks what is kept against its source, as it does any bytecode."""

    def get_data(self, path: str) -> bytes:
        if path.endswith(".pyc"):
            with contextlib.suppress(OSError):
                return super().get_data(f"{_FOLDER}/{path}")
        return super().get_data(path)

    def set_data(self, path: str, data: Any, **_: Any) -> None:
        # Python's own leaves half a file on a full disk (python/cpython#126606).
        kept = f"{_FOLDER}/{path}"
        draft = f"{kept}.{os.getpid()}"
        try:
            os.makedirs(os.path.dirname(kept), exist_ok=True)
            with open(draft, "wb") as file:
                file.write(data)
            os.replace(draft, kept)
        except OSError:
            with contextlib.suppress(OSError):
                os.unlink(draft)


def _finder(folder: str) -> machinery.FileFinder:
    if "-packages" not in folder or not os.path.isdir(folder) or os.access(folder, os.W_OK):
        raise ImportError("not a folder of read-only packages", path=folder)
    return machinery.FileFinder(
        folder,
        (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
        (_Loader, machinery.SOURCE_SUFFIXES),
        (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
    )


def keep_in_home() -> None:
    """From now on. Python's own finder still takes every other folder."""
    sys.path_hooks.insert(0, _finder)
    sys.path_importer_cache.clear()
