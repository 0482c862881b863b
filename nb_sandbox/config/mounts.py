"""``Mount``: one folder, file or volume of the user's, shown inside the sandbox."""

from __future__ import annotations

import os
import posixpath
import re
import stat
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import PolicyError
from ..system import WINDOWS
from ..system.files import shows_devices
from .sockets import engine_sockets

WORKSPACE = "/workspace"
HOME = "/home/sandbox"

_FORM = "Write it as host[:path][:rw], for example data, data:/data or results:rw."
_DRIVE = re.compile(r"([\\/]{2}\?[\\/])?[A-Za-z]:[\\/]")
_RESERVED = ("/proc", "/sys", "/dev", "/run/nb-sandbox")


def _session_name() -> str | None:
    import __main__

    name = vars(__main__).get("__vsc_ipynb_file__") or os.environ.get("JPY_SESSION_NAME")
    return name if isinstance(name, str) and os.path.isabs(name) else None


def notebook_path() -> Path | None:
    """The notebook that this kernel serves, where Jupyter or VS Code has said.

    nbclassic says only the folder, so that stands for the notebook, and names its sandbox.
    """
    name = _session_name()
    return Path(name) if name else None


_present_name: Callable[[], str | None] = _session_name


def find_notebook_by(present_name: Callable[[], str | None]) -> None:
    """Jupyter tells a kernel of no move, so a front end gives the way to follow one."""
    global _present_name
    _present_name = present_name


def named_folder() -> Path | None:
    """The notebook's present folder, where Jupyter or VS Code has said."""
    name = _present_name() or _session_name()
    # Unlike Path.parent, this keeps the whole of a name that ends with a slash.
    return Path(os.path.dirname(name)) if name else None


def notebook_folder() -> Path:
    folder = named_folder()
    return folder if folder and folder.is_dir() else Path.cwd()


@dataclass(frozen=True, init=False)
class Mount:
    """A host path, or with ``volume=True`` an engine's named volume, at ``target``.

    A relative ``source`` starts at the notebook's folder, and a relative ``target`` at
    ``/workspace``. With no ``target`` it appears in ``/workspace`` under its own name.
    ``unsafe=True`` allows what hands the machine over: ``/``, the whole home, a socket.
    """

    source: str
    target: str
    read_only: bool
    volume: bool
    unsafe: bool

    def __init__(
        self,
        source: str | os.PathLike[str],
        target: str | None = None,
        *,
        read_only: bool = True,
        volume: bool = False,
        unsafe: bool = False,
    ) -> None:
        source = os.fspath(source)
        if not source or target == "" or re.search(r"[\x00-\x1f]", source + (target or "")):
            raise PolicyError(f"A mount has an empty path or a control character. {_FORM}")
        if volume and not re.fullmatch(r"[A-Za-z0-9][\w.-]*", source):
            raise PolicyError(f"{source!r} is not a volume's name. Use letters, digits, - and _.")
        if not volume:
            source = os.path.abspath(notebook_folder() / os.path.expanduser(source))
        target = re.sub(r"^~(?=/|$)", HOME, target or os.path.basename(source) or "host")
        target = "/" + posixpath.normpath(posixpath.join(WORKSPACE, target)).lstrip("/")
        if target == "/" or any(PurePosixPath(target).is_relative_to(top) for top in _RESERVED):
            raise PolicyError(f"Nothing can be mounted at {target}. Choose a path such as /data.")
        vars(self)["_as_written"] = source
        if not volume:
            source = os.path.realpath(source)
        vars(self).update(
            source=source, target=target, read_only=read_only, volume=volume, unsafe=unsafe
        )

    def __str__(self) -> str:
        source = f"volume={self.source}" if self.volume else self.source
        marks = ("ro" if self.read_only else "rw") + (":unsafe" if self.unsafe else "")
        return f"{source}:{self.target}:{marks}"


def parse_mount(entry: object) -> Mount:
    """Read ``host[:path][:rw][:unsafe]``, where ``host`` may be ``volume=NAME``."""
    if isinstance(entry, Mount):
        return entry
    if isinstance(entry, os.PathLike):
        return Mount(entry)
    if not isinstance(entry, str):
        raise PolicyError(f"{entry!r} is not a mount. {_FORM}")
    source, *rest = split_entry(entry, drives=WINDOWS)
    marks = set()
    while rest and rest[-1] in ("ro", "rw", "unsafe"):
        marks.add(rest.pop())
    if len(rest) > 1 or {"ro", "rw"} <= marks:
        raise PolicyError(f"The mount {entry!r} is malformed. {_FORM}")
    return Mount(
        source.removeprefix("volume="),
        rest[0] if rest else None,
        read_only="rw" not in marks,
        volume=source.startswith("volume="),
        unsafe="unsafe" in marks,
    )


def split_entry(entry: str, *, drives: bool) -> list[str]:
    """Split a mount at its colons. With ``drives``, a drive's is part of the host's path."""
    drive = _DRIVE.match(entry) if drives else None
    start = drive.end() if drive else 0
    source, *rest = entry[start:].split(":")
    return [entry[:start] + source, *rest]


def leaves_by_link(mount: Mount, folder: Path) -> Path | None:
    """Return the mount's path as it was written, if that lies in the folder but leads out of it."""
    folder = folder.resolve()
    if mount.volume or Path(mount.source).is_relative_to(folder):
        return None
    written = Path(vars(mount)["_as_written"])
    inside = any(parent.resolve().is_relative_to(folder) for parent in written.parents)
    return written if inside else None


def check_mounts(mounts: Sequence[Mount], state_dir: str) -> list[str]:
    """Raise for a mount that can't be made, and return warnings of those that can."""
    writable = [Path(mount.source) for mount in mounts if not (mount.read_only or mount.volume)]
    for mount in mounts:
        _check_mount(mount, state_dir)
        for folder in writable:
            if written := leaves_by_link(mount, folder):
                raise PolicyError(
                    f"{written} is a link to {mount.source}, in a folder that the sandbox can "
                    "write to, so the sandbox may have made it. If it is yours, name its target."
                )
    imported = [notebook_folder(), *(Path(each) for each in sys.path if os.path.isabs(each))]
    return [
        f"The sandbox can write to {folder}, where a module, a package or a git hook that it "
        "leaves would run outside the sandbox. A folder just for results is safer."
        for folder in writable
        if (folder / ".git").exists() or any(p.resolve().is_relative_to(folder) for p in imported)
    ]


def check_source(mount: Mount) -> None:
    """It was a real path, but a sandbox that can write to its parent may have put a link there."""
    if (real := os.path.realpath(mount.source)) != mount.source:
        raise PolicyError(
            f"Refusing to mount {mount.source}: it has become a link to {real}. "
            "If that is what you want, mount it by that path."
        )


def _check_mount(mount: Mount, state_dir: str) -> None:
    """Refuse a path that is missing, or that would give the sandbox the machine."""
    if mount.volume:
        return
    try:
        mode = os.stat(mount.source).st_mode
    except OSError as error:
        raise PolicyError(
            f"Can't mount {mount.source}: {error.strerror}. Create it, or correct the path. "
            "For an engine's named volume, write volume=NAME:/path."
        ) from None
    check_source(mount)
    danger = _danger(Path(mount.source), mode, state_dir)
    if danger and not mount.unsafe:
        raise PolicyError(
            f"Refusing to mount {mount.source}: it {danger}. Mount only the folder that the code "
            "needs, or add :unsafe to the entry if you trust the code."
        )


def _danger(source: Path, mode: int, state_dir: str) -> str | None:
    def holds(path: str) -> bool:
        return Path(os.path.expanduser(os.path.expandvars(path))).resolve().is_relative_to(source)

    if source == source.parent and not shows_devices(source):
        return "is a whole drive or share" if source.drive else "is the whole machine"
    if holds("~"):
        return "holds your whole home folder, with its keys and tokens"
    if stat.S_ISSOCK(mode):
        return "is a socket, which works even when read-only"
    if shows_devices(source):
        return "shows the host's processes or devices"
    if any(Path(os.path.realpath(path)).is_relative_to(source) for path in engine_sockets()):
        return "holds the engine's socket, which controls the machine"
    stores = Path(state_dir, "sandboxes").resolve()
    if holds(state_dir) or stores in (source, source.parent):
        return "holds the files of your other sandboxes, and the sockets that apply their changes"
    return None
