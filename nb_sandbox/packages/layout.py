"""Lays a package out in a folder as ``pip install --user`` would in ~/.local."""

from __future__ import annotations

import re
import shutil
import zipfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path, PurePosixPath

from ..client.files import free_space
from ..system.names import objection
from .kernel import Package
from .programs import Unavailable

_SHEBANG = b"#!/usr/bin/env python3\n"


def unpack_wheel(wheel: Path, prefix: Path, site: Path, check: Callable[[], None]) -> None:
    """``check`` raises to stop it."""
    places = {"purelib": site, "platlib": site, "scripts": prefix / "bin", "data": prefix}
    try:
        with zipfile.ZipFile(wheel) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            _check_room(sum(member.file_size for member in members), prefix)
            for member in members:
                check()
                root, parts = site, PurePosixPath(member.filename).parts
                if (
                    not parts
                    or parts[0].startswith("/")
                    or ".." in parts
                    or objection(member.filename)
                ):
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
    _write_scripts(prefix, site)


def copy_installed(package: Package, prefix: Path, site: Path, check: Callable[[], None]) -> None:
    files = package.files()
    _check_room(sum(path.stat().st_size for path in files.values()), prefix)
    for name, path in files.items():
        check()
        if ".." not in PurePosixPath(name).parts:
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, site / name)
    _write_scripts(prefix, site)


def _check_room(size: int, prefix: Path) -> None:
    # It is there twice for a moment, and bytecode is added.
    if 3 * size > free_space(str(prefix)):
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
