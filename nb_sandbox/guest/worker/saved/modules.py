"""What variables need of the import system, which a fresh interpreter doesn't have."""

from __future__ import annotations

import contextlib
import importlib
import linecache
import os
import pickle
import site
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType
from typing import Any, Sequence

from . import first_path

MAX_SOURCES = 8 << 20
_NEVER_OWNED = (type(None), bool, int, float, complex, str, bytes, tuple, frozenset, FunctionType)


def _libraries(paths: Sequence[object]) -> tuple[str, ...]:
    found = (os.path.dirname(os.__file__), site.getusersitepackages())
    return (*found, *(str(path) for path in paths if str(path).endswith("-packages")))


class Modules:
    """The modules of this process, and the objects that belong to them."""

    def __init__(self) -> None:
        self.of_library: dict[int, tuple[str, str]] = {}
        """By id, the module and name of each object that an import gives back."""
        self.of_user: dict[int, tuple[str, str]] = {}
        """The same for the user's own modules, whose objects may hold data."""
        self.unimportable: list[ModuleType] = []
        self._files: dict[str, str] = {}
        self._libraries = _libraries(sys.path)
        for name, module in sorted(sys.modules.copy().items(), key=lambda each: len(each[0])):
            # Anything else may be lazy, and run code when it is looked at.
            if type(module) is ModuleType and name not in ("__main__", "__mp_main__", "builtins"):
                self._add(name, module)

    def _add(self, name: str, module: ModuleType) -> None:
        contents = vars(module)
        file = contents.get("__file__")
        users = isinstance(file, str) and not file.startswith(self._libraries)
        if contents.get("__name__") != name or name.startswith("_"):
            return
        if not os.path.exists(str(file)) if users else not (file or contents.get("__spec__")):
            if "." not in name:
                self.unimportable.append(module)
            return
        if users:
            self._files[name] = str(file)
        listed = contents.get("__all__")
        public = set(listed) if isinstance(listed, (list, tuple)) else set()
        for key, value in list(contents.items()):
            kind = type(value)
            if kind in _NEVER_OWNED or issubclass(kind, (type, ModuleType)) or key[:1] == "_":
                continue
            # A cell may have hung its own data on a library, so not all of it counts.
            given = key in public or (name == "sys" and not key.startswith("last_"))
            if kind in (MethodType, BuiltinMethodType, object) or (given and not users):
                self.of_library.setdefault(id(value), (name, key))
            elif users:
                self.of_user.setdefault(id(value), (name, key))

    def describe(self) -> dict[str, Any]:
        """The sources are for modules that can't be found later, such as those in /tmp."""
        sources, left = {}, MAX_SOURCES
        for name, file in self._files.items():
            with contextlib.suppress(OSError):
                if file.endswith(".py") and os.path.getsize(file) <= left:
                    with open(file, "rb") as source:
                        sources[name] = file, source.read().decode("latin-1")
                    left -= len(sources[name][1])
        given = _libraries(first_path)
        path = [
            (at, entry)
            for at, entry in enumerate(sys.path)
            if isinstance(entry, str) and entry not in first_path and not entry.startswith(given)
        ]
        return {"python": sys.version_info[:2], "path": path, "sources": sources}

    def own_names(self) -> list[str]:
        """The user's own modules and packages."""
        return sorted({name.partition(".")[0] for name in self._files})

    def ties(self, value: object) -> dict[str, Any]:
        if not issubclass(type(value), ModuleType):
            owner = None if id(value) in self.of_library else self.of_user.get(id(value))
            return {"owner": owner} if owner else {}
        names = [name for name, module in sys.modules.copy().items() if module is value]
        below = tuple(f"{name}." for name in names)
        imported = [name for name in list(sys.modules) if name.startswith(below)]
        return {"names": names, "submodules": [name for name in imported if "._" not in name]}


class _SavedSource(SourceFileLoader):
    source = b""

    def get_code(self, fullname: str | None) -> Any:
        return compile(self.source, self.path, "exec", dont_inherit=True)


class _LastResort:
    def __init__(self, sources: dict[str, Any]) -> None:
        self._sources = sources

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self._sources:
            return None
        file, source = self._sources[name]
        loader = _SavedSource(name, file)
        loader.source = source.encode("latin-1")
        spec = ModuleSpec(name, loader, origin=file)
        spec.has_location = True
        if file.endswith("/__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(file)]
        return spec


def prepare(described: dict[str, Any]) -> None:
    for at, entry in described.get("path", ()):
        if entry not in sys.path:
            sys.path.insert(at, entry)
    if described.get("sources"):
        sys.meta_path.append(_LastResort(described["sources"]))


def tie(value: Any, ties: dict[str, Any]) -> None:
    for name in ties.get("names", ()):
        sys.modules.setdefault(name, value)
    for name in ties.get("submodules", ()):
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    if "owner" in ties:
        with contextlib.suppress(Exception):
            setattr(importlib.import_module(ties["owner"][0]), ties["owner"][1], value)


def dump_context() -> bytes:
    """The cells' source, which tracebacks and ``inspect`` need."""
    sources = {
        name: entry
        for name, entry in linecache.cache.items()
        if isinstance(name, str) and len(entry) == 4 and entry[1] is None
    }
    return pickle.dumps(sources)


def load_context(data: bytes | bytearray) -> None:
    linecache.cache.update(pickle.loads(data))
