"""Fetches and keeps others' programs. A builder is sent uv and micromamba, which run only there."""

from __future__ import annotations

import contextlib
import hashlib
import html
import io
import os
import platform
import re
import tarfile
import zipfile
import zlib
from importlib import metadata
from pathlib import Path
from urllib.parse import urljoin

from uv import find_uv_bin

from ..config.upstream import Upstream, read_upstream
from ..errors import ImageError
from ..system import LINUX, atomic
from .download import MAX_SIZE, DownloadFailure, download

UV_MACHINES = ("x86_64", "aarch64", "armv7l", "i686", "ppc64le", "riscv64", "s390x")
MICROMAMBA = "micromamba-2.9.0-0"
MICROMAMBA_BUILDS = {
    "x86_64": ("linux-64", "8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd"),
    "aarch64": (
        "linux-aarch64",
        "e705ffeed90ce0659eb546e4b1e1028c9eaf0bc9cc854867b19ac5ce0ba5852f",
    ),
}


def uv(machine: str, musl: bool, folder: Path) -> Path:
    """The installed uv if it suits such a sandbox, or else the same version from the index."""
    _check_machine("uv", machine, UV_MACHINES)
    is_same_machine = LINUX and platform.machine() == machine
    if is_same_machine and musl == (platform.libc_ver()[0] != "glibc"):
        with contextlib.suppress(FileNotFoundError):
            return Path(find_uv_bin())
    version, libc = metadata.version("uv"), "musllinux" if musl else "manylinux"
    path = folder / f"uv-{version}-{libc}-{machine}"
    if is_kept(path):
        return path
    name = rf"uv-{re.escape(version)}-py3-none-[\w.]*{libc}[\d_]*_{machine}(?:\.[\w.]+)?\.whl"
    try:
        files = zipfile.ZipFile(io.BytesIO(wheel(read_upstream(), "uv", name)))
        member = files.getinfo(f"uv-{version}.data/scripts/uv")
        if member.file_size <= MAX_SIZE:
            return keep(path, files.read(member))
        why = "Its wheel is too large. Check your index."
    except (zipfile.BadZipFile, zlib.error, KeyError):
        why = "Its wheel is damaged. Check your index, and try again."
    except DownloadFailure as failure:
        why = str(failure)
    raise ImageError(f"Can't get uv {version} for {libc} on {machine}, to install packages. {why}")


def micromamba(machine: str, folder: Path) -> Path:
    _check_machine("micromamba", machine, tuple(MICROMAMBA_BUILDS))
    subdir, digest = MICROMAMBA_BUILDS[machine]
    path = folder / f"{MICROMAMBA}-{machine}"
    if is_kept(path):
        return path
    upstream = read_upstream()
    try:
        url = f"{upstream.conda_forge}/{subdir}/{MICROMAMBA}.tar.bz2"
        content = _checked(download(upstream, url)[0], digest)
    except DownloadFailure as failure:
        raise ImageError(f"Can't get {MICROMAMBA}, to install conda packages. {failure}") from None
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        program = archive.extractfile("bin/micromamba")
        assert program
        return keep(path, program.read())


def _check_machine(tool: str, machine: str, known: tuple[str, ...]) -> None:
    if machine not in known:
        raise ImageError(
            f"There is no {tool} for the sandbox's processor, {machine[:40]!a}. "
            f"Use an image for one of {', '.join(known)}, or one that has the packages."
        )


def wheel(upstream: Upstream, package: str, name: str, pinned: str = "") -> bytes:
    """The first wheel whose file name fits that pattern, in the order in which uv would look."""
    for folder in upstream.wheel_folders:
        for path in sorted(folder.glob("*.whl")):
            if re.fullmatch(name, path.name):
                return _checked(path.read_bytes(), pinned)
    main = [each.url for each in upstream.indexes("PIP_INDEX_URL")] or ["https://pypi.org/simple"]
    extra = [each.url for each in upstream.indexes("PIP_EXTRA_INDEX_URL")]
    failures = []
    for index in () if upstream.no_index else (*extra, *main):
        try:
            page, base = download(upstream, f"{index.rstrip('/')}/{package}/")
            for link in re.findall(r"""href=["']([^"']+)""", page.decode(errors="replace")):
                url, _, digest = html.unescape(link).partition("#sha256=")
                if re.fullmatch(name, re.split("[?#]", url)[0].rpartition("/")[2]):
                    return _checked(download(upstream, urljoin(base, url))[0], pinned or digest)
        except (DownloadFailure, ValueError) as failure:
            failures.append(str(failure))
    missing = "No index of yours has that wheel. Add it to one, or to a folder in pip's find-links."
    raise DownloadFailure(" ".join(failures) or missing)


def _checked(content: bytes, digest: str) -> bytes:
    if digest and hashlib.sha256(content).hexdigest() != digest:
        raise DownloadFailure("The file has the wrong SHA-256. Try again, or check your mirror.")
    return content


def is_kept(path: Path) -> bool:
    """Its time tells the cache when it was last used."""
    with contextlib.suppress(OSError):
        os.utime(path)
    return path.is_file()


def keep(path: Path, program: bytes) -> Path:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    atomic.write(path, program, durable=True, mode=0o755)
    return path
