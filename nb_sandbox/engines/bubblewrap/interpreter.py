"""The kernel's Python environment: the least of the host that makes it run."""

from __future__ import annotations

import functools
import os
import site
import stat
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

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
    ``public``: any user can read it all."""

    executable: str
    shown: tuple[Path, ...]
    links: dict[Path, str]
    prefixes: tuple[Path, ...]
    user_site: Path | None
    public: bool


@functools.lru_cache(maxsize=4)
def interpreter(personal: frozenset[Path]) -> Interpreter:
    """``personal`` holds the real paths of the user's own folders, which must stay unseen."""
    links: dict[Path, str] = {}
    executable = _resolve(Path(sys.executable), links)
    named = [sys.prefix, sys.exec_prefix, sys.base_prefix, sys.base_exec_prefix]
    prefixes = tuple(dict.fromkeys(_resolve(Path(prefix), links) for prefix in named))
    shown = [executable]
    for prefix in prefixes:
        is_bare = prefix in personal or prefix == Path("/")
        for pattern in _BARE_PARTS if is_bare else _PARTS:
            shown += [_resolve(path, links) for path in prefix.glob(pattern) if path.exists()]
    user_site = None
    if site.ENABLE_USER_SITE and site.USER_SITE in sys.path and os.path.isdir(site.USER_SITE):
        user_site = Path(site.USER_SITE).resolve()
        shown.append(user_site)
    # A part may be a link to anywhere.
    home = Path(os.path.realpath(os.path.expanduser("~")))
    shown = [path for path in shown if not home.is_relative_to(path)]
    packages = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib")]
    folders = [folder for folder in (*packages, user_site) if folder and folder.is_dir()]
    inner = [path for folder in folders for path in folder.iterdir() if path.name[0] != "."]
    public = all(map(_is_public, (*shown, *folders, *inner)))
    return Interpreter(
        sys.executable, tuple(dict.fromkeys(shown)), links, prefixes, user_site, public
    )


def _resolve(path: Path, links: dict[Path, str]) -> Path:
    """The real path of one that exists, noting in ``links`` each link that led there."""
    here = Path("/")
    for name in path.parts[1:]:
        here = here.parent if name == ".." else here / name
        if here.is_symlink():
            links[here] = os.readlink(here)
            here = _resolve(here.parent / links[here], links)
    return here


def _is_public(path: Path) -> bool:
    try:
        mode = path.lstat().st_mode
    except FileNotFoundError:
        return True
    needed = stat.S_IROTH | (stat.S_IXOTH if stat.S_ISDIR(mode) else 0)
    return mode & needed == needed
