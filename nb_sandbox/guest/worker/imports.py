"""``MissingModules``: the last finder of modules, which asks the host for one that is needed."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import site
import sys
from collections import deque
from importlib.machinery import ModuleSpec
from typing import Any

from ...protocol import package_messages as messages
from .link import HostLink
from .necessity import is_needed


class MissingModules:
    def __init__(self, host: HostLink) -> None:
        self._host = host
        self._busy = False
        self._passed_over: deque[str] = deque(maxlen=200)
        """The latest modules that were not found, and that the host was not asked for."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Python calls it under its import lock, so one thread at a time."""
        if self._busy or not self._host.connected or sys.implementation.name != "cpython":
            return None
        self._busy = True
        try:
            if not is_needed(name, sys._getframe(1)):  # noqa: SLF001
                self._passed_over.append(name)
                return None
            # A finder that was added after this one may have it.
            spec = _find(name, path, target)
            return _find(name, path, target) if spec is None and self._ask_for(name) else spec
        finally:
            self._busy = False

    def explain(self, error: BaseException) -> None:
        """Tell the host which modules a cell's error blames, of those that were passed over."""
        named: list[str] = []
        mentioned: list[str] = []
        cause: BaseException | None = error
        for _ in range(10):
            if isinstance(cause, ImportError):
                named += filter(None, [cause.name])
                mentioned += re.findall(r"\w+", str(cause.msg)[:2000])
            elif cause is not None and cause.args and isinstance(cause.args[0], str):
                mentioned += re.findall(r"(?:requires|install) ['`]?(\w+)", cause.args[0][:2000])
            cause = cause and (cause.__cause__ or cause.__context__)
        names = [n for n in dict.fromkeys(named or mentioned) if n in self._passed_over]
        names = [name for name in names if name not in sys.modules]
        if names and self._host.connected:
            self._host.send(messages.FailedWithout(names=names[:5]))

    def _ask_for(self, name: str) -> bool:
        folder = site.getusersitepackages()
        before = _metadata_folders(folder)
        question = messages.MissingModule(
            name=name,
            platform=_platform(),
            prefix=site.getuserbase(),
            installed=_installed(),
            imported=[each for each in list(sys.modules) if "." not in each],
        )
        if self._host.ask(question) is None:
            return False
        for new in _metadata_folders(folder) - before:
            for old in before:
                if _name_and_version(old)[0] == _name_and_version(new)[0]:
                    _remove_replaced(folder, old, new)
        sys.path_importer_cache.pop(folder, None)
        importlib.invalidate_caches()
        site.addsitedir(folder)
        return True


def _find(name: str, path: Any, target: Any) -> ModuleSpec | None:
    finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
    return next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)


def _platform() -> messages.Platform:
    try:
        glibc = int(re.findall(r"\d+", os.confstr("CS_GNU_LIBC_VERSION") or "")[1])
    except (ValueError, OSError, IndexError):
        glibc = 0
    machine = os.uname().machine
    if sys.maxsize < 1 << 32:
        machine = {"x86_64": "i686", "aarch64": "armv7l"}.get(machine, machine)
    return messages.Platform(
        minor=sys.version_info[1],
        micro=sys.version_info[2],
        free_threaded="t" in sys.abiflags,
        machine=machine,
        glibc=glibc,
    )


def _installed() -> dict[str, str]:
    """The first of a name on the path counts. Folders' names are far quicker than metadata."""
    folders = [folder for folder in reversed(sys.path) if isinstance(folder, str) and folder]
    return dict(_name_and_version(name) for each in folders for name in _metadata_folders(each))


def _metadata_folders(folder: str) -> set[str]:
    try:
        return {name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))}
    except OSError:
        return set()


def _name_and_version(folder: str) -> tuple[str, str]:
    name, version, *_ = [*folder.rpartition(".")[0].split("-"), ""]
    return re.sub(r"[_.]+", "-", name).lower(), version


def _remove_replaced(folder: str, old: str, new: str) -> None:
    """Delete what only the older version of a package had."""
    import csv
    import shutil

    def files(metadata: str) -> set[str]:
        with open(f"{folder}/{metadata}/RECORD", encoding="utf-8", newline="") as record:
            return {row[0] for row in csv.reader(record) if row}

    with contextlib.suppress(OSError):
        for path in sorted(files(old) - files(new), reverse=True):
            if not path.startswith(("/", "..")):
                with contextlib.suppress(OSError):
                    os.unlink(f"{folder}/{path}")
                    os.removedirs(os.path.dirname(f"{folder}/{path}"))
    shutil.rmtree(f"{folder}/{old}", ignore_errors=True)
