"""Checks what a caller passes to ``run``, ``shell`` and ``exec``, before anything starts."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from ..config import parsing
from ..config.environment import check_size
from ..config.policy import SandboxPolicy
from ..errors import PolicyError

StrPath = str | os.PathLike[str]

_INSTALLERS = re.compile(r"(.*/)?(pip|python)(3(\.\d+)?)?")

MAX_CODE = 128 << 20


def code(policy: SandboxPolicy, text: object, method: str) -> str:
    if policy.allow_commands is not None:
        raise PolicyError(
            f"{method} is off, because allow_commands is set. Use exec with one of: "
            f"{', '.join(policy.allow_commands)}."
        )
    if not isinstance(text, str):
        hint = " For a list of arguments, use exec." if isinstance(text, list | tuple) else ""
        raise TypeError(f"{method} takes text, not a {type(text).__name__}.{hint}")
    if len(text) > MAX_CODE:
        raise ValueError("The code is over the limit of 128 MB. Send data with write_file.")
    if "\0" in text:
        raise ValueError("The code holds a NUL character. Send binary data with write_file.")
    return text.removeprefix("\ufeff")


def script(policy: SandboxPolicy, text: object) -> str:
    """A script saved on Windows runs like any other. A lone CR in a Unix script is data."""
    checked = code(policy, text, "shell")
    windows = "\r\n" in checked and checked.count("\r\n") == checked.count("\n")
    return checked.replace("\r\n", "\n") if windows else checked


def argv(policy: SandboxPolicy, words: Sequence[StrPath]) -> list[str]:
    if isinstance(words, str | bytes) or not words:
        raise TypeError("exec takes a list such as ['ls', '-l']. For a command line, use shell.")
    checked = [path(word) for word in words]
    allowed = policy.allow_commands
    if allowed is not None and checked[0] not in allowed:
        raise PolicyError(f"{checked[0]!r} is not in allow_commands ({', '.join(allowed)}).")
    return checked


def path(value: StrPath) -> str:
    # Windows would spell a Path with backslashes, which a sandbox takes for part of a name.
    text = value.as_posix() if isinstance(value, PurePath) else os.fsdecode(value)
    if "\0" in text:
        raise ValueError(f"{text[:80]!r} holds a NUL character, which no path or argument can.")
    return text


def _package(value: object) -> str:
    """Text is an argument for pip, and a path is always a path."""
    if not isinstance(value, str | os.PathLike):
        hint = " Unpack a list: install(*names)." if isinstance(value, list | tuple) else ""
        raise TypeError(f"install takes text or paths, not a {type(value).__name__}.{hint}")
    word = path(value).strip()
    return word if isinstance(value, str) else os.path.abspath(word)


def pip_words(
    policy: SandboxPolicy, packages: Sequence[StrPath], requirements: StrPath | None
) -> list[str]:
    allowed = policy.allow_commands
    if allowed is not None and not any(map(_INSTALLERS.fullmatch, allowed)):
        raise PolicyError(
            f"install is off, because allow_commands ({', '.join(allowed)}) has neither pip nor "
            "python."
        )
    words = list(filter(None, map(_package, packages)))
    words += [] if requirements is None else ["-r", path(requirements)]
    if not words:
        raise PolicyError("There is nothing to install. Name packages, or a requirements file.")
    return words


def timeout(policy: SandboxPolicy, seconds: float | str | None) -> float:
    try:
        return policy.timeout if seconds is None else parsing.duration(seconds)
    except ValueError as error:
        raise PolicyError(f"Can't use timeout = {seconds!r}: {error}") from None


def env(variables: Mapping[str, str] | None) -> dict[str, str]:
    try:
        checked = dict(parsing.variables(variables)) if variables else {}
    except ValueError as error:
        raise PolicyError(f"Can't use env: {error}") from None
    for name, text in checked.items():
        check_size(name, text)
    return checked


def stdin(data: str | bytes | None) -> list[bytes] | None:
    return None if data is None else [data.encode() if isinstance(data, str) else data]
