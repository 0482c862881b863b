"""``install``: runs pip in a sandbox, with the index open for just that long.

pip can read only the host files that are sent in for it. The arguments are the user's own. A
requirements file is not: it may name only what lies in its own folder, and opens no host.
"""

from __future__ import annotations

import contextlib
import errno
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from importlib import resources
from pathlib import Path
from urllib.parse import urlsplit

from ..client import files
from ..client.client import Client
from ..config import hosts
from ..config.mounts import HOME
from ..config.policy import SandboxPolicy
from ..errors import PolicyError, SandboxError
from ..notices import Notice
from ..protocol import messages, tree
from ..results import OnOutput, Result
from ..runtime.lifecycle import Runtime
from ..system.cancellation import Scope
from ..system.files import slashed
from ..system.text import decode, unix_newlines

_PROGRAMS = re.compile(r"(.*/)?(pip|python)(3(\.\d+)?)?")
_LEFT_BEHIND = (".env", ".env.*", ".envrc", ".npmrc", ".pypirc", ".git/config", ".tox", ".nox")
"""Of a project's folder: what may hold secrets, or is large, and that no build needs."""
_REMOVE = "import shutil, sys; shutil.rmtree(sys.argv[1], True)"

MAX_FILE = 8 << 20
MAX_FILES = 100
MAX_LINES = 100_000

ARCHIVES = (".whl", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar", ".zip")
_LIST_SUFFIXES = (".txt", ".in", ".pip", ".lock")
_SHORT_FORMS = {
    "--requirement": "-r",
    "--constraint": "-c",
    "--editable": "-e",
    "--find-links": "-f",
}
_OPTION = re.compile(rf"({'|'.join(_SHORT_FORMS)})(?:[=\s]\s*(.*))?|(-[rcef])\s*(.+)?", re.DOTALL)
_SANDBOX_PATH_OPTIONS = (
    "-t",
    "--target",
    "--prefix",
    "--root",
    "--src",
    "--cache-dir",
    "--cert",
    "--report",
)
"""Options that take a path, which is one of the sandbox's."""
_URL = re.compile(r"https?://[^\s'\"]+")


def pip_words(
    policy: SandboxPolicy, packages: Iterable[str], requirements: str | None
) -> list[str]:
    """Return pip's arguments, or refuse."""
    allowed = policy.allow_commands
    if allowed is not None and not any(map(_PROGRAMS.fullmatch, allowed)):
        raise PolicyError(
            f"install is off, because allow_commands ({', '.join(allowed)}) has neither pip nor "
            "python."
        )
    words = [*filter(None, packages), *(["-r", requirements] if requirements is not None else [])]
    if not words:
        raise PolicyError("There is nothing to install. Name packages, or a requirements file.")
    return words


def install(
    runtime: Runtime, words: list[str], seconds: float, on_output: OnOutput | None
) -> Result:
    # In the home, since /tmp counts as memory and large wheels don't fit there.
    folder = f"{HOME}/.cache/nb-sandbox-install-{os.urandom(4).hex()}"
    pip = PipArguments(folder, words)
    entries = pip.hosts if "--no-index" in words else ["pypi", *pip.hosts]
    env = {
        "HOME": HOME,
        "TMPDIR": folder,
        "PYTHONUSERBASE": f"{HOME}/.local",
        "PIP_NO_CACHE_DIR": "1",
        "PIP_NO_INPUT": "1",
        "PIP_ROOT_USER_ACTION": "ignore",
    }
    command = shlex.join(["pip", "install", *words])
    with runtime.client() as client:
        request = messages.RunProgram(
            argv=[client.python_path, f"{folder}/installer.py", *pip.arguments], env=env
        )
        try:
            _deliver(client, pip, folder)
            with client.network.allowing(entries):
                client.backlog.add(*(Notice("requirements", text) for text in pip.notices[:5]))
                return client.run_process(request, command, seconds, on_output=on_output)
        finally:
            # A scope of its own, because the caller's may have been cancelled.
            Scope().run(lambda: _remove(client, folder))


def _deliver(client: Client, pip: PipArguments, folder: str) -> None:
    script = (resources.files("nb_sandbox") / "guest/installer.py").read_bytes()
    files.write(client, f"{folder}/installer.py", script)
    for there, text in pip.texts.items():
        files.write(client, there, text.encode(errors="replace"))
    for there, path in pip.copies.items():
        skip = {str(each) for pattern in _LEFT_BEHIND for each in path.glob(pattern)}
        skip |= {str(each.parent) for each in path.glob("*/pyvenv.cfg")}
        unpack = messages.UnpackTree(path=there)
        client.request(unpack, messages.Unpacked, send=tree.pack(str(path), skip))


def _remove(client: Client, folder: str) -> None:
    request = messages.RunProgram(argv=[client.python_path, "-ISc", _REMOVE, folder])
    with contextlib.suppress(SandboxError, OSError):
        client.backlog.put_back(client.run_process(request, "", timeout=60))


class PipArguments:
    """pip's arguments as a sandbox gets them, and the host files that go with them."""

    def __init__(self, folder: str, words: Sequence[str]) -> None:
        """``folder`` is where the sandbox will have it."""
        self.texts: dict[str, str] = {}
        self.copies: dict[str, Path] = {}
        """Both map a path in the sandbox to what goes there."""
        self.hosts: list[str] = []
        """Entries for the hosts of the URLs that the user typed."""
        self.notices: list[str] = []
        self.arguments: list[str] = []
        self._folder = folder
        self._lists: dict[Path, str] = {}
        self._numbers: dict[tuple[Path, bool], int] = {}
        self._reading: list[Path] = []
        pairs = list(_pairs(words))
        self._named = {_real(value) for option, value in pairs if option in ("-r", "-c")}
        for option, value in pairs:
            self.arguments += self._argument(option, value)
            self.hosts += [entry for url in _URL.findall(value) for entry in _entries(url)]

    def _argument(self, option: str, value: str) -> list[str]:
        name, extras = _split_extras(value)
        is_path = option in _SHORT_FORMS.values() or (not option and _looks_like_path(name))
        if is_path and not _is_url(value):
            path = _real(name)
            if not os.path.exists(path):
                self.notices.append(f"The host has no {name}, so it is looked for in the sandbox.")
            elif option in ("-r", "-c"):
                return [option, self._list(path, Path(name).name, path.parent)]
            else:
                return self._copy(option, path, Path(name).name, extras)
        return [option, value] if option else [value]

    def _copy(self, option: str, path: Path, name: str, extras: str) -> list[str]:
        number = self._numbers.setdefault((path, option == "-f"), len(self._numbers))
        there = f"{self._folder}/copy-{number}"
        if option == "-f":
            for each in sorted(path.iterdir()) if path.is_dir() else ():
                if each.name.endswith(ARCHIVES) and each.is_file() and not each.is_symlink():
                    self.copies[f"{there}/{each.name}"] = each
            return [option, there]
        if path.is_dir():
            if not any((path / each).is_file() for each in ("pyproject.toml", "setup.py")):
                raise PolicyError(f"Can't install {path}: it has no pyproject.toml or setup.py.")
            name = path.name
        elif not (name.endswith(ARCHIVES) and path.name.endswith(ARCHIVES) and path.is_file()):
            raise PolicyError(
                f"Can't install {path}: it is no wheel, source archive or project folder. "
                "For a requirements file, put -r before it."
            )
        if option == "-e":
            self.notices.append(
                f"{path.name} is installed as a copy, so later edits won't show. For that, mount "
                "its folder, and name it by its path in the sandbox."
            )
        self.copies[f"{there}/{name}"] = path
        return [f"{there}/{name}{extras}"]

    def _list(self, path: Path, name: str, root: Path) -> str:
        if path in self._reading:
            raise PolicyError(f"{path} includes itself. Remove that -r or -c line.")
        if path not in self._lists:
            if len(self._lists) >= MAX_FILES:
                raise PolicyError(f"{self._reading[0]} includes more than {MAX_FILES} files.")
            there = self._lists[path] = f"{self._folder}/list-{len(self._lists)}/{name}"
            self._reading.append(path)
            self.texts[there] = "".join(
                self._line(line, path, root, number) + "\n"
                for number, line in enumerate(lines_of(path), 1)
            )
            self._reading.pop()
        return self._lists[path]

    def _line(self, line: str, file: Path, root: Path, number: int) -> str:
        option, value, rest = _split_line(line)
        name, extras = _split_extras(value)
        if _is_url(value) or not (option or _looks_like_path(name)):
            return line
        name = name.replace("\\", "/")
        path = _real(file.parent, name)
        if option in ("-r", "-c"):
            shown = f"Line {number} of {file} includes {name[:200]!r}"
            if path not in self._named and not (
                _is_within(path, root) and path.suffix in _LIST_SUFFIXES
            ):
                suffixes = ", ".join(_LIST_SUFFIXES)
                raise PolicyError(
                    f"{shown}, but a requirements file may include only {suffixes} files "
                    "in its own folder that are not hidden. If you trust it, name that file too, "
                    f"with {option}."
                )
            if not os.path.exists(path):
                raise PolicyError(f"{shown}, which does not exist.")
            below = root if _is_within(path, root) else path.parent
            return shlex.join([option, self._list(path, path.name, below)])
        if not (_is_within(path, root) and os.path.exists(path)):
            self.notices.append(
                f"Line {number} of {file.name} names a path that is not in that file's folder, "
                "so it is looked for in the sandbox."
            )
            return line
        words = self._copy(option, path, path.name, extras)
        return shlex.join(words) if option == "-f" else words[0] + rest


def lines_of(path: Path) -> list[str]:
    """Each line without its comment. A continued one is joined, and leaves blank ones after it."""
    text = _text(path).rstrip("\x1a").replace("\ufeff", "").replace("\xa0", " ")
    lines: list[str] = []
    held: list[str] = []
    for line in [*text.split("\n"), ""]:
        line = re.split(r"(?<!\S)#", line, maxsplit=1)[0].rstrip()
        held.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            lines.append("".join(held).strip())
            lines.extend("" for _ in held[1:])
            held = []
    return lines


def _text(path: Path) -> str:
    if not path.is_file():
        code = errno.EINVAL if path.exists() else errno.ENOENT
        raise OSError(code, "No such requirements file", str(path))
    with open(path, "rb") as file:
        data = file.read(MAX_FILE + 1)
    if len(data) > MAX_FILE:
        raise PolicyError(f"{path} is over 8 MB. Is it the right requirements file?")
    unreadable = PolicyError(f"{path} is not text that can be read. Save it as UTF-8.")
    try:
        text = unix_newlines(decode(data))
    except UnicodeError:
        raise unreadable from None
    if text.count("\n") > MAX_LINES:
        raise PolicyError(f"{path} has over {MAX_LINES:,} lines. Is it the right file?")
    if "\0" in text:
        raise unreadable
    return text


def _pairs(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """An option that takes a path with its value, or no option with any other word."""
    rest = iter(words)
    for word in rest:
        match = _OPTION.fullmatch(word)
        if not match and word not in _SANDBOX_PATH_OPTIONS:
            yield "", word
            continue
        value = (match and (match[2] or match[4])) or next(rest, "")
        if not value:
            raise PolicyError(f"{word} needs a path after it.")
        yield (match[3] or _SHORT_FORMS[match[1]]) if match else word, value


def _split_line(line: str) -> tuple[str, str, str]:
    """The option that takes a path if any, the value, and what follows, such as a marker."""
    if match := _OPTION.fullmatch(line):
        value = (match[2] or match[4] or "").strip("'\"")
        return (match[3] or _SHORT_FORMS[match[1]]) if value else "", value, ""
    value = re.split(r";|\s--", line, maxsplit=1)[0].rstrip()
    return "", value, line[len(value) :]


def _split_extras(value: str) -> tuple[str, str]:
    name, bracket, extras = value.rpartition("[")
    return (name, bracket + extras) if name and value.endswith("]") else (value, "")


def _is_url(value: str) -> bool:
    return "://" in value or value.startswith("file:")


def _looks_like_path(name: str) -> bool:
    """As for pip, a bare word is a package's name even if a folder has that name."""
    if name.startswith("-"):
        return False
    return "/" in slashed(name) or name.startswith((".", "~")) or name.endswith(ARCHIVES)


def _real(*parts: str | Path) -> Path:
    return Path(os.path.realpath(os.path.expanduser(os.path.join(*parts))))


def _is_within(path: Path, root: Path) -> bool:
    """Hidden files don't count: the folder may be the user's home."""
    if not path.is_relative_to(root):
        return False
    return not any(part.startswith(".") for part in path.relative_to(root).parts)


def _entries(text: str) -> list[str]:
    with contextlib.suppress(ValueError):
        url = urlsplit(text)
        port = url.port or (443 if url.scheme == "https" else 80)
        return [hosts.entry_for(hosts.normal_host(url.hostname or ""), port)]
    return []
