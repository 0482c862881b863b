"""``Wanted``: what is to be installed, gathered from typed words and from requirements files.

It resolves nothing: uv and micromamba get the lines as they were written. The host reads them to
word a question, and to know which files and hosts a builder needs. Typed words are the user's own.
A file is not: it may name only what lies in its own repository, and it opens no host.
"""

from __future__ import annotations

import argparse
import contextlib
import errno
import os
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

from ..config import hosts
from ..config.mounts import HOME, WORKSPACE
from ..config.repository import BINDER
from ..errors import PolicyError
from ..notices import Notice
from ..protocol.text import one_line
from ..system.files import slashed
from ..system.text import decode, unix_newlines

MAX_FILE = 8 << 20
MAX_LINES = 100_000
MAX_REQUIREMENT = 1000
"""Characters of one, without its hashes. It bounds the work of the patterns too."""
MAX_IN_ALL = {"files": 100, "paths": 500, "arguments": 2000, "packages": 10_000, "bytes": 32 << 20}
"""Files can include each other many times over."""

SCRATCH = f"{HOME}/.build"
"""A builder's folder for all that it doesn't keep."""
ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar", ".zip")
NAME = re.compile(r"([A-Za-z0-9][\w.-]*) *(\[[\w, .-]*\])? *(?=$|[=<>!~@;(]| -)", re.ASCII)

_LISTS = (".txt", ".in", ".pip", ".lock")
_URL = re.compile(r"(?:https?|ssh|git)://[^\s'\"]+")
_VERSIONS = r"[=<>!~]*[\w.*+]+(?:[,|][=<>!~]*[\w.*+]+)*"
_CONDA_SPEC = re.compile(rf"(?:(\S+)::)?(\w[\w.-]*)(?![\w.-]) *(?:({_VERSIONS})(?:[= ](\S+))?)?")
_CONDA_FORGE = ("conda-forge", "defaults", "nodefaults", "anaconda", "main", "conda-forge/noarch")
"""conda-forge stands in for Anaconda's own channels."""
_CHANNELS = "https://conda.anaconda.org/"

_PASSED = (
    "--no-deps --pre --no-index --dry-run --require-hashes --force-reinstall --reinstall",
    "--index-url --extra-index-url --trusted-host --no-binary --only-binary --config-settings",
)
"""pip's options that uv gets as they are: those with no value, and those with one."""
_IGNORED = (
    "-y --yes --user --system --no-cache-dir --no-cache --no-input --no-color --prefer-binary "
    "--disable-pip-version-check --break-system-packages --no-warn-script-location --compile "
    "--no-warn-conflicts --no-compile --use-pep517 --no-build-isolation --override-channels",
    "--progress-bar --root-user-action --upgrade-strategy --timeout --default-timeout --retries "
    "--exists-action --cache-dir --use-feature --use-deprecated --python --prefix -p -n --name",
)
"""These say nothing of what is installed. Where it goes is the sandbox's Python."""


@dataclass(frozen=True)
class Copy:
    """A file or folder that a builder needs. ``source`` is the host's, or as text a sandbox's."""

    source: Path | str
    editable: bool = False
    only_archives: bool = False


@dataclass(frozen=True)
class Origin:
    """Where a line was written. With no ``root``, the user typed it."""

    folder: Path | str
    root: Path | None = None
    place: str = ""
    reading: tuple[Path | str, ...] = ()
    """The file, after those that include it."""


class Wanted:
    """``project`` is the host's folder that the sandbox has as /workspace.

    ``read_inside`` reads a file of the sandbox, whose folder is ``cwd``.
    """

    def __init__(
        self,
        project: str | None = None,
        read_inside: Callable[[str, int], bytes] | None = None,
        cwd: str = WORKSPACE,
    ) -> None:
        self.lines: list[str] = []
        self.constraints: list[str] = []
        self.options: list[str] = []
        self.conda: list[str] = []
        self.channels: list[str] = []
        """Besides conda-forge."""
        self.copies: dict[str, Copy] = {}
        self.texts: dict[str, str] = {}
        """Like ``copies``, by the path that the builder has it at."""
        self.shown: list[str] = []
        """Each package as a person would name it, safe to show."""
        self.own_hosts: list[str] = []
        self.other_hosts: list[str] = []
        """Entries for the hosts that the user typed, and for those that others wrote."""
        self.files: list[Path] = []
        self.notices: list[Notice] = []
        self.upgrades = self.is_quiet = False
        self.target = ""
        """The sandbox's folder that pip's ``--target`` names."""
        self._project = Path(os.path.realpath(project)) if project else None
        self._read_inside, self._cwd = read_inside, cwd
        self._named: set[Path] = set()
        self._counts: Counter[str] = Counter()

    def add_words(self, words: Sequence[str], origin: Origin, *, conda: bool = False) -> None:
        """Take the arguments of ``pip install``, or of ``conda install``."""
        self._count("arguments", len(words))
        try:
            given = parsed(words, conda)
        except PolicyError as error:
            raise PolicyError(f"{origin.place}{error}") from None
        if isinstance(origin.folder, Path) and not origin.root:
            files = (*given["requirement"], *given["constraint"])
            self._named |= {_real(origin.folder, name) for name in files}
        for channel in given["channel"]:
            self.add_channel(channel, origin)
        for word in given["words"]:
            self.add_conda(word, origin) if conda else self._add_requirement(word, origin)
        for word in given["editable"]:
            self._add_requirement(word, origin, editable=True)
        for name in given["requirement"]:
            self._include(name, origin, conda)
        for name in given["constraint"]:
            count, shown = len(self.lines), len(self.shown)
            self._include(name, origin, conda=False)
            self.constraints += self.lines[count:]
            del self.lines[count:], self.shown[shown:]
        for place in given["find_links"]:
            if not self.note_urls(place, origin):
                source = self._locate(place, origin)
                if isinstance(source, Path) and not source.is_dir():
                    raise PolicyError(f"{origin.place}{_shown(place)} is not a folder of wheels.")
                place = self.copy(Copy(source, only_archives=True))
            self.options.append(f"--find-links={place}")
        self.options += [flag for flag in _PASSED[0].split() if given[flag]]
        for flag in _PASSED[1].split():
            self.options += [f"{flag}={value}" for value in given[flag]]
            self.note_urls(" ".join(given[flag]), origin)
        self.upgrades |= given["upgrade"]
        self.is_quiet |= bool(given["quiet"])
        if given["target"] and not origin.reading:
            self.target = posixpath.join(self._cwd, given["target"])

    def add_line(self, line: str, origin: Origin) -> None:
        """Take one line of a requirements file."""
        if not line.startswith("-"):
            return self._add_requirement(line, origin)
        line = _short(line, origin).replace("\\", "/")
        try:
            words = shlex.split(line)
        except ValueError:
            raise PolicyError(f"{origin.place}A quote is not closed.") from None
        return self.add_words(words, origin)

    def add_file(self, path: Path | str, origin: Origin, conda: bool = False) -> None:
        if path in origin.reading:
            raise PolicyError(f"{_shown(path)} includes itself. Remove that -r or -c line.")
        self._count("files")
        folder = path.parent if isinstance(path, Path) else posixpath.dirname(path)
        origin = replace(origin, folder=folder, reading=(*origin.reading, path))
        for number, line in enumerate(lines_of(self.text_of(path)), 1):
            if line:
                here = replace(origin, place=f"Line {number} of {_shown(path)}: ")
                self.add_conda(line, here) if conda else self.add_line(line, here)

    def add_conda(self, text: str, origin: Origin) -> None:
        self._count("packages")
        text = _short(" ".join(text.split()), origin)
        spec = _CONDA_SPEC.fullmatch(re.sub(r"(?<=[=<>,|]) | (?=[,|])", "", text))
        if not spec:
            raise PolicyError(f"{origin.place}{_shown(text)} is not a package that conda knows.")
        channel, name, version, build = spec.groups("")
        if channel:
            self.add_channel(channel, origin)
        version = f"={version}" if version[:1].isdigit() else version
        # A build with a number is one channel's, for one system. One with none names a variant.
        variant = f"={build}" if build and not re.search(r"\d", build) else ""
        self.conda.append(f"{name.lower()}{version}{variant}")
        self.shown.append(_shown(self.conda[-1]))

    def add_channel(self, name: str, origin: Origin) -> None:
        name = name.removeprefix(_CHANNELS).rstrip("/")
        if name not in _CONDA_FORGE and not name.startswith("https://repo.anaconda.com/"):
            self.channels.append(name if "://" in name else _CHANNELS + name)
            self.note_urls(self.channels[-1], origin, exact=True)

    def note_urls(self, text: str, origin: Origin, *, exact: bool = False) -> bool:
        """Note the hosts that this text names, and return whether there is one."""
        is_typed = isinstance(origin.folder, Path) and not origin.root
        urls = _URL.findall(text)
        for each in urls:
            with contextlib.suppress(ValueError):
                url = urlsplit(each)
                place = hosts.normal_host(url.hostname or ""), url.port or _usual_port(url.scheme)
                entry = hosts.exact_entry(*place) if exact else hosts.entry_for(*place)
                (self.own_hosts if is_typed else self.other_hosts).append(entry)
        return bool(urls)

    def copy(self, copy: Copy) -> str:
        """Return where the builder will have it. It stays editable if the sandbox has it too."""
        self._count("paths")
        source, there = copy.source, ""
        if isinstance(source, str):
            there = source if f"{source}/".startswith(f"{WORKSPACE}/") else ""
        elif self._project and source.is_relative_to(self._project):
            there = posixpath.normpath(
                f"{WORKSPACE}/{source.relative_to(self._project).as_posix()}"
            )
        if copy.editable and not there:
            text = f"{_shown(Path(source).name)} is installed as a copy, so later edits won't show."
            self.notices.append(Notice("requirements", f"{text} For that, make it the project."))
        if not (copy.editable and there):
            copy, there = replace(copy, editable=False), f"{SCRATCH}/{len(self.copies)}"
            there += f"/{Path(source).name}"
        self.copies[there] = copy
        return there

    def text_of(self, path: Path | str, limit: int = MAX_FILE) -> str:
        if isinstance(path, str):
            assert self._read_inside
            data = self._read_inside(path, limit)
        else:
            self.files.append(path)
            data = read_bounded(path, limit)
        self._count("bytes", len(data))
        return _decoded(data, path)

    def _count(self, what: str, more: int = 1) -> None:
        self._counts[what] += more
        if self._counts[what] > MAX_IN_ALL[what]:
            raise PolicyError(f"That is over {MAX_IN_ALL[what]:,} {what}. Install less at once.")

    def _add_requirement(self, text: str, origin: Origin, editable: bool = False) -> None:
        self._count("packages")
        # A line end of any kind would give uv a requirement that nobody is shown.
        text = " ".join(text.splitlines()).strip()
        _short(text.partition(" --hash")[0], origin)
        if text.startswith("-"):
            raise PolicyError(f"{origin.place}{_shown(text)} is not a package's name.")
        value = shown = re.split(r";|\s--", text, maxsplit=1)[0].rstrip()
        rest = text[len(value) :]
        name, extras = re.fullmatch(r"(.*?)(\[[^\[]*\])?", value).groups("")  # type: ignore[union-attr]
        name = re.sub(r"^file:(?!/)", "", name)
        if self.note_urls(value, origin):
            # uv takes none as editable, and a login in it is not for the page.
            shown = without_logins(value)
        elif "file:/" not in name and (editable or _looks_like_path(name)):
            source = self._locate(name, origin)
            if isinstance(source, Path):
                source = _installable(source, name, origin)
            there = self.copy(Copy(source, editable))
            value = f"{'-e ' * self.copies[there].editable}{there}{extras}"
        self.lines.append(" ".join(f"{value}{rest}".splitlines()))
        self.shown.append(one_line(shown, MAX_REQUIREMENT))

    def _include(self, name: str, origin: Origin, conda: bool) -> None:
        if _URL.match(name):
            raise PolicyError(f"{origin.place}Download {_shown(name)}, and name that file.")
        path = self._locate(name, origin, is_list=True)
        if isinstance(path, Path) and (not origin.root or path in self._named):
            origin = replace(origin, root=path.parent)
        self.add_file(path, origin, conda)

    def _locate(self, name: str, origin: Origin, *, is_list: bool = False) -> Path | str:
        """A path of the host's, or else of the sandbox's."""
        folder, root = origin.folder, origin.root
        if isinstance(folder, Path):
            name = name.replace("\\", "/") if root else name
            path = _real(folder, name)
            is_allowed = not root or path in self._named or is_within(path, root)
            if is_list and root and path not in self._named:
                if not (is_allowed and path.suffix in _LISTS):
                    raise PolicyError(
                        f"{origin.place}It includes {_shown(name)}, but may include only "
                        f"{', '.join(_LISTS)} files of its own repository that are not hidden."
                    )
                if not path.exists():
                    raise PolicyError(f"{origin.place}{_shown(name)} does not exist.")
            if is_allowed and (path.exists() or (root and is_within(_real(root, name), root))):
                return path
            if not self._read_inside:
                raise PolicyError(f"{origin.place}{_shown(name)} is not in the repository.")
            text = (
                f"{origin.place}{_shown(name)} is looked for in the sandbox, and not on the host."
            )
            self.notices.append(Notice("requirements", text))
            folder = self._cwd
        return posixpath.normpath(posixpath.join(folder, re.sub(r"^~(?=/|$)", HOME, name)))


def without_logins(text: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", text)


def read_bounded(path: Path, limit: int) -> bytes:
    if not path.is_file():
        code = errno.EINVAL if path.exists() else errno.ENOENT
        raise OSError(code, "No such requirements file", str(path))
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise PolicyError(f"{_shown(path)} is over {limit >> 20} MB. Is it the right file?")
    return data


def lines_of(text: str) -> list[str]:
    """Each line without its comment. A continued one is joined, and leaves blank ones after it."""
    lines: list[str] = []
    held: list[str] = []
    for line in [*text.replace("\xa0", " ").split("\n"), ""]:
        line = re.split(r"(?<!\S)#", line, maxsplit=1)[0].rstrip()
        held.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            lines += ["".join(held).strip(), *[""] * (len(held) - 1)]
            held = []
    return lines


def _decoded(data: bytes, path: Path | str) -> str:
    try:
        text = unix_newlines(decode(data)).rstrip("\x1a").replace("\ufeff", "")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise PolicyError(f"{_shown(path)} is not text that can be read. Save it as UTF-8.")
    if text.count("\n") > MAX_LINES:
        raise PolicyError(f"{_shown(path)} has over {MAX_LINES:,} lines. Is it the right file?")
    return text


class _InstallParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PolicyError(f"install can't take that: {one_line(message, 300)}.")


def parsed(words: Sequence[str], conda: bool) -> dict[str, Any]:
    """Each option by its name, and the other arguments as ``words``."""
    parser = _InstallParser(prog="install", add_help=False, allow_abbrev=False)
    lists = {
        "requirement": ("-r", "--requirement", "--requirements", "--file"),
        "constraint": ("--constraint", *["-c"] * (not conda)),
        "channel": ("--channel", *["-c"] * conda),
        "editable": ("-e", "--editable"),
        "find_links": ("-f", "--find-links"),
        **{flag: (flag,) for flag in _PASSED[1].split()},
        "--index-url": ("-i", "--index-url", "--default-index"),
        "--extra-index-url": ("--extra-index-url", "--index"),
        "--config-settings": ("-C", "--config-settings"),
        "ignored": tuple(_IGNORED[1].split()),
    }
    for name, flags in lists.items():
        parser.add_argument(*flags, dest=name, action="append", default=[])
    switches = {
        **{flag: (flag,) for flag in _PASSED[0].split()},
        "--reinstall": ("--reinstall", "-I", "--ignore-installed"),
        "upgrade": ("-U", "--upgrade"),
        "quiet": ("-q", "--quiet"),
        "unused": ("-v", "--verbose", *_IGNORED[0].split()),
    }
    for name, flags in switches.items():
        parser.add_argument(*flags, dest=name, action="store_true")
    parser.add_argument("-t", "--target")
    parser.add_argument("words", nargs="*")
    return vars(parser.parse_intermixed_args(words))


def _installable(path: Path, name: str, origin: Origin) -> Path:
    """pip starts at its own folder, so a file's path may also start at the repository's root."""
    for each in path, *filter(None, [origin.root and _real(origin.root, name)]):
        is_project = any((each / file).is_file() for file in ("pyproject.toml", "setup.py"))
        is_archive = name.endswith(ARCHIVES) and each.name.endswith(ARCHIVES) and each.is_file()
        if (is_project or is_archive) and (each == path or is_within(each, origin.root or each)):
            return each
    raise PolicyError(
        f"{origin.place}Can't install {_shown(path)}: it is no wheel, no source archive, and no "
        "folder with a pyproject.toml or setup.py. For a requirements file, put -r before it."
    )


def _looks_like_path(name: str) -> bool:
    """As for pip, a bare word is a package's name even if a folder has that name."""
    return "/" in slashed(name) or name.startswith((".", "~")) or name.endswith(ARCHIVES)


def _real(folder: Path, name: str) -> Path:
    return Path(os.path.realpath(folder / os.path.expanduser(name)))


def is_within(path: Path, root: Path) -> bool:
    """Hidden files don't count: the folder may be the user's home."""
    parts = path.relative_to(root).parts if path.is_relative_to(root) else [".."]
    return not any(part.startswith(".") and part not in BINDER for part in parts)


def _usual_port(scheme: str) -> int:
    return {"http": 80, "ssh": 22, "git": 9418}.get(scheme, 443)


def _short(text: str, origin: Origin) -> str:
    if len(text) > MAX_REQUIREMENT:
        raise PolicyError(f"{origin.place}{_shown(text)}... is too long for a requirement.")
    return text


def _shown(text: object) -> str:
    return one_line(str(text), 200)
