"""The kernel's Python environment: the least of the host that makes it run."""

from __future__ import annotations

import functools
import glob
import os
import site
import stat
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from ...config.python_path import other_environments

# A prefix also holds pip.conf, .condarc, conda's other environments and its download cache.
_PARTS = (
    *("bin", "sbin", "lib", "lib64", "libexec", "include", "share", "pyvenv.cfg"),
    *("ssl/cacert.pem", "ssl/cert.pem", "ssl/openssl.cnf", "etc/fonts", "fonts", "plugins"),
    *("*-conda*-linux-gnu", "compiler_compat", "nvvm", "targets"),
)
_LIBRARY = f"python{sys.version_info[0]}.{sys.version_info[1]}*"
# Where the prefix is also the user's own folder, bin, lib and share hold more than Python.
_BARE_PARTS = (
    *("pyvenv.cfg", "bin/python", "bin/python3", "lib/lib*.so*"),
    *(f"{folder}/{_LIBRARY}" for folder in ("lib", "lib64", "include")),
)


@dataclass(frozen=True)
class Interpreter:
    """``shown`` holds real paths, and ``links`` every symbolic link on the way to them.

    ``sites`` are the user's site-packages and those of other environments on ``sys.path``.
    ``programs`` has the ``bin`` of each such environment.
    """

    executable: str
    shown: tuple[Path, ...]
    links: dict[Path, str]
    prefixes: tuple[Path, ...]
    sites: tuple[Path, ...]
    programs: tuple[Path, ...]

    def is_public(self) -> bool:
        """Whether any user can read it, judged by its folders and each package's top."""
        packages = (*(Path(sysconfig.get_path(n)) for n in ("stdlib", "purelib")), *self.sites)
        folders = [folder for folder in packages if os.path.isdir(folder)]
        return all(map(_is_public, (*self.shown, *folders))) and all(
            _holds_only_public(str(folder), os.stat(folder).st_mtime_ns) for folder in folders
        )


def interpreter(personal: frozenset[Path]) -> Interpreter:
    """``personal`` holds the real paths of the user's own folders, which must stay unseen."""
    links: dict[Path, str] = {}
    executable = sys.executable
    if ".." in executable.split("/"):
        # The folder that it climbs out of doesn't exist in the sandbox.
        folder, name = os.path.split(executable)
        executable = os.path.join(os.path.realpath(folder), name)
    shown = [_resolve("/", executable, links)]
    others = other_environments()
    named = [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix, *map(str, others)]
    prefixes = tuple(dict.fromkeys(Path(_resolve("/", prefix, links)) for prefix in named))
    for prefix in prefixes:
        is_bare = prefix in personal or prefix == Path("/")
        for pattern in _BARE_PARTS if is_bare else _PARTS:
            for name in glob.glob(pattern, root_dir=prefix):
                if os.path.exists(os.path.join(prefix, name)):
                    shown.append(_resolve(str(prefix), name, links))
    sites = tuple(folder.resolve() for folder in others.values())
    if site.ENABLE_USER_SITE and site.USER_SITE in sys.path and os.path.isdir(site.USER_SITE):
        sites += (Path(site.USER_SITE).resolve(),)
    shown += map(str, sites)
    programs = tuple(prefix.resolve() / "bin" for prefix in others)
    # A part may be a link to anywhere.
    home = os.path.realpath(os.path.expanduser("~")) + "/"
    safe = [path for path in dict.fromkeys(shown) if not home.startswith(os.path.join(path, ""))]
    return Interpreter(executable, tuple(map(Path, safe)), links, prefixes, sites, programs)


def _resolve(real: str, path: str, links: dict[Path, str]) -> str:
    """Where a path that exists leads from a real folder, noting in ``links`` each link passed."""
    here = "/" if path.startswith("/") else real
    for name in path.split("/"):
        here = os.path.normpath(os.path.join(here, name))
        if os.path.islink(here):
            to = links[Path(here)] = os.readlink(here)
            here = _resolve(os.path.dirname(here), to, links)
    return here


@functools.lru_cache(maxsize=8)
def _holds_only_public(folder: str, changed_at: int) -> bool:
    return all(_is_public(f"{folder}/{name}") for name in os.listdir(folder) if name[0] != ".")


def _is_public(path: str | Path) -> bool:
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return True
    needed = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(mode) else 0)
    return mode & needed == needed
