"""What the kernel has installed, read from its metadata. None of its code is imported."""

from __future__ import annotations

import contextlib
import csv
import json
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

SITES = ("site-packages", "dist-packages")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._]*")
_VERSION = re.compile(r"[0-9][A-Za-z0-9.!+]*")


class Package:
    """One installed distribution. ``folder`` is its .dist-info or .egg-info."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name: str = canonicalize_name(folder.stem.partition("-")[0])
        self._metadata = metadata.PathDistribution(folder)

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def version(self) -> str:
        found = re.search(r"^Version: *(\S+)", self._read("METADATA") or self._read(), re.MULTILINE)
        return found[1] if found and _VERSION.fullmatch(found[1]) else "0"

    @cached_property
    def requirements(self) -> list[Requirement]:
        found = []
        for text in self._metadata.requires or ():
            with contextlib.suppress(InvalidRequirement):
                found.append(Requirement(text))
        return found

    @cached_property
    def origin(self) -> str | None:
        """The folder, file or URL that it was installed from, or None for an index."""
        site = self.folder.parent
        if site.name not in SITES:
            return str(site)
        # conda's builds name the folder that they were built in.
        if self.is_from_conda:
            return None
        if self._read("direct_url.json"):
            return self._direct_url[0]
        by_a_distributor = site.is_relative_to("/usr/lib") or any(
            (prefix / "conda-meta").is_dir() for prefix in site.parents[1:3]
        )
        return None if self.folder.suffix == ".dist-info" or by_a_distributor else str(site)

    @cached_property
    def size(self) -> int:
        return sum(int(row[2]) for row in self._rows if len(row) > 2 and row[2].isdecimal())

    @property
    def is_from_conda(self) -> bool:
        return self._read("INSTALLER").strip() == "conda"

    @property
    def top_modules(self) -> set[str]:
        return {re.split(r"[/.]", row[0])[0] for row in self._rows}

    def has_module(self, path: str) -> bool:
        """``path`` is the module's name with slashes. Nothing is opened by it."""
        if path in self._top_level and not self._record:
            return True
        for place in self._places(path):
            if (place / "__init__.py").is_file() or place.with_suffix(".py").is_file():
                return True
        pattern = rf"\n{re.escape(path)}(/__init__)?(\.py|(\.[\w-]+)?\.(so|pyd)),"
        return f"\n{path}" in self._record and bool(re.search(pattern, self._record))

    def has_folder(self, path: str) -> bool:
        has_part = any(name.startswith(f"{path}/") for name in self._sources)
        return has_part or f"\n{path}/" in self._record or any(map(Path.is_dir, self._places(path)))

    def _places(self, path: str) -> Iterator[Path]:
        """Where its source would have that module."""
        for name, places in self._sources.items():
            if f"{path}/".startswith(f"{name}/".lstrip("/")):
                yield from (Path(f"{place}/{path[len(name) :]}") for place in places)

    @cached_property
    def _sources(self) -> dict[str, list[Path]]:
        """Where one that runs from its source has its modules, by their path. "" is for any."""
        site = self.folder.parent
        if not self._record:
            return {name: [site / name] for name in self._top_level if self.origin}
        own = [site / row[0] for row in self._rows] if self._direct_url[1] else []
        lines = (line for path in own if path.suffix == ".pth" for line in _text(path).splitlines())
        found = {"": [Path(line) for line in lines if os.path.isabs(line)]}
        # setuptools and hatchling write a module with a table, for a layout that no folder has.
        for text in (_text(path) for path in own if path.suffix == ".py"):
            for name, place in re.findall(
                r"""['"]([\w.]+)['"][:,] *['"](/[^'"]+|\w:[^'"]+)""", text
            ):
                found[name.replace(".", "/")] = [Path(place.removesuffix(".py"))]
        return found

    @cached_property
    def _direct_url(self) -> tuple[str, bool]:
        """What pip would take to install it again, and whether it is editable."""
        try:
            stored = json.loads(self._read("direct_url.json"))
            url = urlsplit(stored["url"])
            if vcs := stored.get("vcs_info"):
                return f"{vcs['vcs']}+{stored['url']}@{vcs['commit_id']}", False
            editable = bool(stored.get("dir_info", {}).get("editable"))
            return unquote(url.path) if url.scheme == "file" else stored["url"], editable
        except (ValueError, LookupError, TypeError, AttributeError):
            return str(self.folder.parent), False

    @cached_property
    def _record(self) -> str:
        text = self._read("RECORD")
        return text and f"\n{text}"

    @cached_property
    def _rows(self) -> list[list[str]]:
        return list(filter(None, csv.reader(self._record.splitlines())))

    @cached_property
    def _top_level(self) -> list[str]:
        return self._read("top_level.txt").split()

    def _read(self, name: str = "PKG-INFO") -> str:
        return _text(self.folder / name)


class KernelPackages:
    """The packages on ``sys.path`` at the moment that it is made."""

    def __init__(self) -> None:
        self._packages: dict[str, Package] = {}
        # Those outside site-packages come last, as an editable one also has metadata there.
        for folder in sorted(sys.path, key=lambda each: os.path.basename(each) not in SITES):
            with contextlib.suppress(OSError):
                for name in sorted(os.listdir(folder)) if os.path.isabs(folder) else ():
                    if name.endswith((".dist-info", ".egg-info")) and _NAME.match(name):
                        package = Package(Path(folder, name))
                        if _NAME.fullmatch(package.name.replace("-", "_")):
                            self._packages.setdefault(package.name, package)

    def folders(self) -> list[Path]:
        """Of those that are installed. The rest of ``sys.path`` changes as code runs."""
        return [each.folder for each in self._packages.values() if each.folder.parent.name in SITES]

    def named(self, name: str) -> Package | None:
        return self._packages.get(canonicalize_name(name))

    def owners(self, module: str) -> list[Package]:
        path = module.replace(".", "/")
        return [package for package in self._packages.values() if package.has_module(path)]

    def sharers(self, module: str) -> list[Package]:
        """Those that have files in the folder of a namespace package."""
        path = module.replace(".", "/")
        return [package for package in self._packages.values() if package.has_folder(path)]


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace")
    except OSError:
        return ""
