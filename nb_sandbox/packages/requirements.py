"""``Requirements``: the Python and the packages that a policy asks for, read as bounded data."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from ..config.mounts import notebook_path
from ..config.policy import OLDEST_PYTHON, SandboxPolicy
from ..config.repository import BINDER, REQUIREMENTS, repository_root
from ..errors import BuildError, PolicyError
from ..notices import ChangeSetting, Notice
from ..protocol.text import one_line
from .wanted import NAME, SCRATCH, Copy, Origin, Wanted, is_within, read_bounded

NEWEST_PYTHON = max(15, sys.version_info.minor)
MAX_NOTEBOOK = 256 << 20
MAX_YAML = 1 << 20

_METADATA = re.compile(r"^# /// script *\n((?:#(?: .*)?\n)*?)# /// *$", re.MULTILINE)
_ELSEWHERE = re.compile(r'^source = \{ (?:git|url) = "(.*)"', re.MULTILINE)
_LOCAL = re.compile(r'^source = \{ (?:editable|directory|path) = "(.*)"', re.MULTILINE)


def nearest(folder: Path, project: str | None = None) -> Path | None:
    """Find the requirements of a folder: those of the notebook in it, or of a folder above."""
    folder, notebook = folder.resolve(), notebook_path()
    is_beside = notebook and notebook.is_file() and notebook.parent.resolve() == folder
    if notebook and is_beside and _script_metadata(notebook):
        return folder / notebook.name
    root = _root(folder, project)
    for each in (folder, *folder.parents)[: len(folder.parts) - len(root.parts) + 1]:
        for place in *(each / name for name in BINDER), each:
            for name in REQUIREMENTS:
                path = place / ("pyproject.toml" if name == "uv.lock" else name)
                if (place / name).is_file() and path.is_file() and _counts(path, root):
                    return path
    return None


class Requirements(Wanted):
    """All that ``requirements``, ``python``, ``pins`` and ``packages`` ask for."""

    def __init__(self, policy: SandboxPolicy) -> None:
        super().__init__(policy.project)
        self.path: Path | None = None
        self.root = Path()
        self.python = SpecifierSet()
        self.python_from = ""
        """The name of the file that asks for it."""
        self.variables: dict[str, str] = {}
        self.pyproject = ""
        """The builder's folder that has a pyproject.toml to follow."""
        self.is_locked = False
        self.dependencies: list[str] = []
        """Those of that file, which uv reads from there."""
        self.pins = policy.pins
        self.extends = not (policy.requirements or policy.python)
        """The packages join those that the sandbox has anyway."""
        try:
            if policy.requirements:
                self._read(Path(policy.requirements), policy.project)
        except OSError as error:
            raise PolicyError(f"Can't read {error.filename}: {error.strerror}.") from None
        if policy.packages:
            self.add_words(policy.packages, Origin(Path.cwd()))
        if policy.python:
            self.python, self.python_from = _exactly(policy.python), ""

    @property
    def digest(self) -> str:
        """It changes with what is asked for, and not with a comment or a notebook's cells."""
        asked = (self.lines, self.constraints, self.options, self.conda, self.channels)
        more = (str(self.python), self.variables, self.texts, self.pins, self.extends)
        return hashlib.sha256(json.dumps([asked, more]).encode()).hexdigest()[:32]

    def pythons(self, minor: int = sys.version_info.minor) -> dict[int, list[int]]:
        """The micro versions that fit, for each minor one, the nearest to ``minor`` first."""
        minors = sorted(range(OLDEST_PYTHON, NEWEST_PYTHON + 1), key=lambda m: abs(m - minor))
        fit = {m: [n for n in range(50) if self.python.contains(f"3.{m}.{n}")] for m in minors}
        if not any(fit.values()):
            is_old = not any(self.python.contains(f"3.{m}") for m in range(NEWEST_PYTHON, 99))
            other = f"3.{OLDEST_PYTHON if is_old else NEWEST_PYTHON}"
            text = (
                f"{self.python_from or 'The setting'} asks for Python {_plain(self.python)}, and a "
                f"sandbox has 3.{OLDEST_PYTHON} to 3.{NEWEST_PYTHON}."
            )
            fix = ChangeSetting("python", other)
            raise BuildError(Notice("python_refused", text, fix, "To try the nearest, use {}"))
        return {m: micros for m, micros in fit.items() if micros}

    def _read(self, named: Path, project: str | None) -> None:
        path = nearest(named, project) if named.is_dir() else named.parent.resolve() / named.name
        if not path:
            raise PolicyError(
                f"There is no requirements.txt, pyproject.toml or environment.yml in {named}, or "
                "above it in its repository. Name the file, or leave requirements out."
            )
        self.path = path = path.with_name("pyproject.toml") if path.name == "uv.lock" else path
        self.root = _root(
            path.parent.parent if path.parent.name in BINDER else path.parent, project
        )
        readers: dict[str, Callable[[Path, Origin], None]] = {
            ".toml": self._read_project,
            **dict.fromkeys((".yml", ".yaml"), self._read_conda),
            **dict.fromkeys((".py", ".ipynb"), self._read_script),
        }
        origin = Origin(path.parent, self.root, f"{one_line(str(path), 200)}: ")
        try:
            readers.get(path.suffix, self.add_file)(self._confined(path), origin)
            self._read_python(path.parent)
        except (TypeError, AttributeError, LookupError, RecursionError):
            raise PolicyError(f"{origin.place}It is not laid out as such a file is.") from None

    def _confined(self, path: Path) -> Path:
        """A stranger's link must not have a file of the user's read, shown and sent."""
        if not _stays_in(path, self.root):
            raise PolicyError(f"{path} is a link to a hidden file, or out of its repository.")
        return path

    def _read_script(self, path: Path, origin: Origin) -> None:
        self.files.append(path)
        text = _script_metadata(path)
        if text is None:
            raise PolicyError(f"{origin.place}It has no block that starts with '# /// script'.")
        table = _toml(text, path)
        self._ask_for_python(table.get("requires-python", ""), path)
        for line in _texts(table.get("dependencies", [])):
            self.add_line(line, origin)
        for index in table.get("tool", {}).get("uv", {}).get("index", []):
            self.add_words(["--extra-index-url", index["url"]], origin)

    def _read_conda(self, path: Path, origin: Origin) -> None:
        import yaml

        try:
            # With no types, 3.10 stays as it was written.
            table = yaml.load(self.text_of(path, MAX_YAML), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise PolicyError(f"{origin.place}{one_line(str(error), 300)}") from None
        for channel in _texts(table.get("channels") or []):
            self.add_channel(channel, origin)
        if not isinstance(table["dependencies"], list):
            raise TypeError
        for entry in table["dependencies"]:
            if isinstance(entry, dict):
                for line in _texts(entry["pip"] or []):
                    self.add_line(line.strip(), origin)
                continue
            self.add_conda(entry, origin)
            name, version = conda_parts(self.conda[-1])
            if name == "python":
                self._ask_for_python(version, path)
                del self.conda[-1], self.shown[-1]
        self.conda += ["pip"] * ("pip" not in self.conda)
        self.variables = dict(table.get("variables") or {})
        _texts(list(self.variables.values()))

    def _read_project(self, path: Path, origin: Origin) -> None:
        """As ``uv run`` has it: the dependencies, the group dev, and the project if it builds."""
        texts = {"pyproject.toml": self.text_of(path)}
        table, lock = _toml(texts["pyproject.toml"], path), path.with_name("uv.lock")
        self.files.append(lock)
        if lock.exists() and self.pins:
            texts["uv.lock"], self.is_locked = self.text_of(self._confined(lock)), True
        project, uv = table.get("project", {}), table.get("tool", {}).get("uv", {})
        groups = table.get("dependency-groups", {})
        dev = [*_group(groups, "dev", set()), *uv.get("dev-dependencies", [])]
        self.dependencies = _texts([*project.get("dependencies", []), *dev])
        self.shown += [one_line(re.sub(r"//[^/]*@", "//", e), 200) for e in self.dependencies]
        self.lines += dev
        sources = json.dumps(uv.get("sources", {}))
        named = [*self.dependencies, sources, *(each["url"] for each in uv.get("index", []))]
        self.note_urls(" ".join(named + _ELSEWHERE.findall(texts.get("uv.lock", ""))), origin)
        builds = uv.get("package", "build-system" in table)
        local = re.findall(r'"path": "(.*?)"', sources) + _LOCAL.findall(texts.get("uv.lock", ""))
        self.pyproject = f"{SCRATCH}/project"
        if builds or local or "workspace" in uv:
            top = self.root if any(each.startswith("..") for each in local) else path.parent
            there = self.copy(Copy(top, editable=True))
            self.pyproject = f"{there}/{path.parent.relative_to(top).as_posix()}".removesuffix("/.")
            if builds:
                self.lines.append("-e " * self.copies[there].editable + self.pyproject)
                self.shown.append("its own code")
        self.texts = {f"{self.pyproject}/{name}": text for name, text in texts.items()}

    def _read_python(self, folder: Path) -> None:
        """A version in the file itself wins, then a file that names one, then a range."""
        line = (folder, *folder.parents)[: len(folder.parts) - len(self.root.parts) + 1]
        for path in (each / name for each in line for name in ("runtime.txt", ".python-version")):
            self.files.append(path)
            if path.is_file() and _stays_in(path, self.root):
                pattern = r"^(?:c?python[-@]?)?([23]\.\d+(?:\.\d+)?)\b"
                if found := re.search(pattern, self.text_of(path), re.MULTILINE):
                    if not self.python or any(self.python.filter([found[1], f"{found[1]}.40"])):
                        self._ask_for_python(str(_exactly(found[1]) & self.python), path)
                    break
        path = folder / "pyproject.toml"
        if not self.python and path.is_file() and _stays_in(path, self.root):
            table = _toml(self.text_of(path), path)
            self._ask_for_python(table.get("project", {}).get("requires-python", ""), path)

    def _ask_for_python(self, specifier: str, path: Path) -> None:
        try:
            self.python, self.python_from = SpecifierSet(specifier), one_line(path.name, 80)
        except InvalidSpecifier:
            raise PolicyError(f"{path} asks for Python {specifier[:80]!a}, no version.") from None


def conda_parts(spec: str) -> tuple[str, str]:
    """The name of a spec such as ``python=3.10``, and its version as pip would ask for it."""
    name, version = re.split(r"(?=[=<>!~]|$)", re.sub(r"=[^\d=]+$", "", spec), maxsplit=1)
    plain = re.fullmatch(r"=*(\d[\d.]*?)(?:\.?\*)?", version)
    return name, f"=={plain[1]}.*" if plain else version.removeprefix("=*")


def unpinned(line: str) -> str:
    """A requirement with no version. A path, or a URL that still leads somewhere, stays."""
    name, marker = NAME.match(line), re.search(r";.*?(?= --|$)", line)
    if not name or re.search(r"@ *(?!file:)\w", line):
        return line
    return f"{name[1]}{name[2] or ''}{marker[0] if marker else ''}"


def _exactly(version: str) -> SpecifierSet:
    return SpecifierSet(f"=={version}.*")


def _plain(python: SpecifierSet) -> str:
    return str(python).replace("==", "").removesuffix(".*")


def _root(folder: Path, project: str | None) -> Path:
    """The wider of its repository and the project that holds it."""
    root, given = repository_root(folder), Path(os.path.realpath(project or folder))
    return given if root.is_relative_to(given) else root


def _stays_in(path: Path, root: Path) -> bool:
    return path.resolve() == path or is_within(path.resolve(), root)


def _counts(path: Path, root: Path) -> bool:
    """A pyproject.toml may hold only the settings of tools."""
    if path.suffix != ".toml" or not _stays_in(path, root):
        return True
    table = rb"(?m)^\W*\[ *(project|build-system|dependency-groups|tool\.uv\.workspace) *\]"
    return bool(re.search(table, read_bounded(path, MAX_YAML).replace(b"\0", b"")))


def _script_metadata(path: Path) -> str | None:
    """The TOML of a PEP 723 block, in a script or in a notebook's cell."""
    if path.suffix == ".ipynb":
        data = read_bounded(path, MAX_NOTEBOOK)
        try:
            cells = json.loads(data)["cells"] if b"/// script" in data.replace(b"\0", b"") else []
            text = "\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "code")
        except (ValueError, LookupError, TypeError, RecursionError):
            raise PolicyError(f"{path} is not a notebook that can be read.") from None
    else:
        text = Wanted().text_of(path)
    block = _METADATA.search(text.replace("\r\n", "\n"))
    return re.sub(r"(?m)^# ?", "", block[1]) if block else None


def _toml(text: str, path: Path) -> Any:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    try:
        return toml.loads(text)
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"Can't read {path}: {one_line(str(error), 300)}.") from None


def _group(groups: Any, name: str, seen: set[str]) -> list[str]:
    entries = [] if name in seen else groups.get(name, [])
    seen.add(name)
    nested = (
        [e] if isinstance(e, str) else _group(groups, e["include-group"], seen) for e in entries
    )
    return [line for lines in nested for line in lines]


def _texts(items: Any) -> list[str]:
    if not (isinstance(items, list) and all(isinstance(each, str) for each in items)):
        raise TypeError
    return items
