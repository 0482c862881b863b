"""``Cache``: packages that are ready for the pipe, in ``state_dir``.

Each is one file, a stream of ``tree`` with its bytecode, which appears whole or not at all. So
kernels share them with no lock. Nothing in it ever came from a sandbox.
"""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from pathlib import Path

from ..protocol import tree
from ..system import atomic
from . import layout
from .kernel import Package
from .programs import Programs, Unavailable
from .target import Target

KEPT_DAYS = 30
_FOLDER = "packages-1"


class Cache:
    def __init__(self, state_dir: str, target: Target, programs: Programs) -> None:
        self._root = Path(state_dir, _FOLDER)
        self._folder = self._root / target.key
        self._target, self._programs = target, programs

    def find(self, package: Package) -> Path | None:
        """A private one is never found, as it may have changed with no new version."""
        path = self._path(package)
        try:
            os.utime(path)
        except OSError:
            return None
        return path

    def scratch(self) -> Path:
        """Make a folder for ``add``, which the caller deletes."""
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(exist_ok=True)
        self._drop_unused()
        folder = atomic.draft_path(self._folder)
        folder.mkdir()
        return folder

    def add(self, package: Package, scratch: Path) -> Path:
        """Return its file. A copy of the kernel's own files is not kept, and is in ``scratch``."""
        folder, check = scratch / package.name, self._programs.check_stopped
        prefix = folder / "prefix"
        site = prefix / self._target.site
        site.mkdir(parents=True)
        wheel = None
        try:
            wheel = None if package.origin else self._programs.download(package, folder)
        except Unavailable:
            # Any other that the index lacks may be private, such as a wheel from --find-links.
            if not (package.is_pure and package.is_from_conda):
                raise
        if wheel:
            layout.unpack_wheel(wheel, prefix, site, check)
        else:
            layout.copy_installed(package, prefix, site, check)
        if self._target.reads_our_bytecode:
            self._programs.compile(site)
        path = self._path(package) if wheel else folder / "copy"
        with atomic.replacing(path, durable=bool(wheel)) as file:
            for piece in tree.pack(str(prefix)):
                check()
                file.write(piece)
        return path

    def _path(self, package: Package) -> Path:
        kind = "private" if package.origin else "tree"
        return self._folder / f"{package.name}-{package.version}.{kind}"

    def _drop_unused(self) -> None:
        for path in self._root.glob("*/*"):
            days = 1 if path.name.startswith(atomic.DRAFT_PREFIX) else KEPT_DAYS
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > days * 86400:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()


def unused_since(state_dir: str, cutoff: float) -> dict[Path, int]:
    """Return the size of each package that no sandbox has been given since that time."""
    found = {}
    for path in Path(state_dir, _FOLDER).glob("*/*.tree"):
        with contextlib.suppress(OSError):
            if (info := path.stat()).st_mtime <= cutoff:
                found[path] = info.st_size
    return found
