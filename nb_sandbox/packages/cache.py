"""``PackageCache``: fetches packages, and keeps them in ``state_dir``, ready for the pipe.

Each is one file, a stream of ``tree`` that holds what ``pip install --user`` would put in ~/.local,
with its bytecode. It appears whole or not at all, so kernels share them with no lock. Nothing in it
ever came from a sandbox.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from importlib import metadata
from pathlib import Path, PurePosixPath

from ..client.files import free_space
from ..config.upstream import download_environment
from ..protocol import tree
from ..system import atomic, processes
from ..system.names import objection
from .kernel import SITES, Package
from .plan import Target

KEPT_DAYS = 30
TIMEOUT = 1800.0

_FOLDER = "packages-1"
_SHEBANG = b"#!/usr/bin/env python3\n"


class Unavailable(Exception):
    """Says why a package can't be had, in words that follow a colon."""


class PackageCache:
    """For one delivery. Any thread may call ``add``, and setting ``stopped`` ends all of them."""

    def __init__(self, state_dir: str, target: Target) -> None:
        self.stopped = threading.Event()
        self._root = Path(state_dir, _FOLDER)
        self._folder = self._root / target.key
        self._target = target

    def find(self, package: Package) -> Path | None:
        """A private one is never found, as it may have changed with no new version."""
        if package.origin:
            return None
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
        folder = scratch / package.name
        prefix = folder / "prefix"
        site = prefix / self._target.site
        site.mkdir(parents=True)
        wheel = None
        try:
            wheel = None if package.origin else self._download(package, folder)
        except Unavailable:
            # Any other that the index lacks may be private, such as a wheel from --find-links.
            if not (package.is_pure and package.is_from_conda):
                raise
        if wheel:
            self._unpack(wheel, prefix, site)
        else:
            self._copy(package, site)
        _write_scripts(prefix, site)
        if wheel and self._target.reads_our_bytecode:
            # Compile once for every sandbox. A file that fails is left as it is.
            options = ["-qq", "-j", "0", "-d", "site-packages", "-x", "/tests/"]
            self._run(["-m", "compileall", *options, "--invalidation-mode=timestamp", "."], site)
        path = self._path(package) if wheel else folder / "copy"
        with atomic.replacing(path, durable=bool(wheel)) as file:
            for piece in tree.pack(str(prefix)):
                self._check_stopped()
                file.write(piece)
        return path

    def _download(self, package: Package, folder: Path) -> Path:
        """Fetch one wheel. With no source archives and no dependencies, pip runs none of it."""
        options = ["-q", "--only-binary=:all:", "--no-deps", "--no-input", "--no-cache-dir"]
        options += ["--dest=.", *self._target.pip_options(), f"{package.name}=={package.version}"]
        status, output = self._run([_pip(), "download", *options], folder)
        wheels = list(folder.glob("*.whl"))
        if status == 0 and len(wheels) == 1:
            return wheels[0]
        lines = re.sub(r"//[^/ ]*@", "//", output).strip().splitlines()
        said = " ".join(line[:300] for line in lines[-3:])
        raise Unavailable(f"pip got no wheel of it for {self._target} ({said})")

    def _unpack(self, wheel: Path, prefix: Path, site: Path) -> None:
        """pip takes another platform's wheel only with ``--target``, which is not safe here.

        With that, pip 25.3 writes a script to whatever path of the host an entry point names. It
        also drops a wheel's ``data/lib``, and gives scripts the host's Python.
        """
        places = {"purelib": site, "platlib": site, "scripts": prefix / "bin", "data": prefix}
        try:
            with zipfile.ZipFile(wheel) as archive:
                members = [member for member in archive.infolist() if not member.is_dir()]
                _check_room(sum(member.file_size for member in members), site)
                for member in members:
                    self._check_stopped()
                    root, parts = site, PurePosixPath(member.filename).parts
                    if not _stays_inside(member.filename):
                        raise Unavailable("its wheel has a file that leads outside it")
                    if parts[0].endswith(".data") and len(parts) > 2:
                        root, parts = places.get(parts[1], prefix / "include"), parts[2:]
                    path = root.joinpath(*parts)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, open(path, "wb") as file:
                        if root == places["scripts"] and source.peek(8).startswith(b"#!python"):  # type: ignore[attr-defined]
                            source.readline()
                            file.write(_SHEBANG)
                        shutil.copyfileobj(source, file)
                    if member.external_attr >> 16 & 0o111 or root == places["scripts"]:
                        path.chmod(0o755)
        except zipfile.BadZipFile:
            raise Unavailable("its wheel is damaged") from None

    def _copy(self, package: Package, site: Path) -> None:
        files = package.files()
        _check_room(sum(path.stat().st_size for path in files.values()), site)
        for name in filter(_stays_inside, files):
            self._check_stopped()
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(files[name], site / name)

    def _run(self, arguments: list[str], folder: Path) -> tuple[int, str]:
        self._check_stopped()
        # With -I and -S, only the standard library is on the path: no cwd, and no editable project.
        with subprocess.Popen(
            [sys.executable, "-I", "-S", *arguments],
            cwd=folder,
            env=download_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **processes.APART,
        ) as process:
            try:
                for _ in range(int(TIMEOUT / 0.1)):
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        output = process.communicate(timeout=0.1)[0]
                        return process.returncode, output.decode(errors="replace")
                    self._check_stopped()
                raise Unavailable(f"it took over {TIMEOUT / 60:g} minutes")
            finally:
                if process.returncode is None:
                    processes.kill_apart(process)

    def _check_stopped(self) -> None:
        if self.stopped.is_set():
            raise Unavailable("it was stopped")

    def _path(self, package: Package) -> Path:
        return self._folder / f"{package.name}-{package.version}.tree"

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


def _pip() -> str:
    """The script that runs the kernel's pip. A notebook's folder is on ``sys.path`` too."""
    for folder in map(Path, sys.path):
        runner = folder / "pip/__pip-runner__.py"
        if folder.is_absolute() and folder.name in SITES and runner.is_file():
            return str(runner)
    raise Unavailable("the kernel's Python has no pip to fetch it with")


def _stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return bool(path.parts) and not (path.is_absolute() or ".." in path.parts or objection(name))


def _check_room(size: int, folder: Path) -> None:
    # It is there twice for a moment, and bytecode is added.
    if 3 * size > free_space(str(folder)):
        raise Unavailable("the disk that holds state_dir has no room for it")


def _write_scripts(prefix: Path, site: Path) -> None:
    for folder in site.glob("*.dist-info"):
        for entry in metadata.PathDistribution(folder).entry_points.select(group="console_scripts"):
            target = re.match(r"([\w.]+) *: *([\w.]+)", entry.value)
            if target and re.fullmatch(r"\w[\w.-]*", entry.name):
                module, function = target.groups()
                code = f"import sys\nfrom {module} import {function.partition('.')[0]}\n"
                path = prefix / "bin" / entry.name
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(_SHEBANG + f"{code}sys.exit({function}())\n".encode())
                path.chmod(0o755)
