"""The policy's settings as flags, for ``%sandbox start`` and ``set``, and the command line."""

from __future__ import annotations

import argparse
import itertools
import re
import shlex
from collections.abc import Sequence
from typing import Any, NoReturn

from .parsing import suggest
from .policy import SETTINGS

_SWITCHES = ("read_only", "recover", "interactive_html", "kernel_packages", "ask", "pins")
_SINGULAR = {
    "mounts": "--mount",
    "ports": "--port",
    "packages": "--package",
    "models": "--model",
    "env": "-e",
    "secrets": "--secret",
}


class FlagError(ValueError):
    pass


class Parser(argparse.ArgumentParser):
    """Takes no abbreviations, so that a new flag breaks no old line, and raises its errors."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"allow_abbrev": False, **options})

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: None = None
    ) -> tuple[argparse.Namespace, list[str]]:
        # Found first, or argparse would take its value for a positional and complain of that.
        for word in itertools.takewhile("--".__ne__, () if self._subparsers else args or ()):
            if re.fullmatch(r"--[\w-]+", word) and word not in self._option_string_actions:
                self.unknown(word)
        found, unknown = super().parse_known_args(args, namespace)
        if unknown:
            word = next((word for word in unknown if word.startswith("-")), unknown[0])
            self.unknown(word.split("=")[0])
        return found, []

    def unknown(self, word: str) -> NoReturn:
        guess = suggest(word, self._option_string_actions)
        raise FlagError(f"{self.prog} doesn't take {word}.{guess}")

    def error(self, message: str) -> NoReturn:
        choice = re.search(r"invalid choice: '(.*?)' \(choose from (.*)\)", message)
        if choice:
            choices = re.findall(r"[\w-]+", choice[2])
            message = f"there is no {choice[1]!r}.{suggest(choice[1], choices)}"
            message += f" There are: {', '.join(choices)}"
        raise FlagError(f"{self.prog}: {message}.")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def as_flag(name: str, value: str | bool | tuple[str, ...]) -> str:
    """Write a setting as it is typed on a command line."""
    if value is True:
        return flag(name)
    text = ",".join(value) if isinstance(value, tuple) else str(value)
    return f"{flag(name)} {shlex.quote(text)}"


def add_settings(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("settings")
    for name, setting in SETTINGS.items():
        options: dict[str, Any] = {"metavar": "VALUE", "action": "append" if setting.many else None}
        if name in _SWITCHES:
            options |= {"nargs": "?", "const": "true", "metavar": "BOOL"}
        if name in ("project", "requirements"):
            options |= {"nargs": "?", "const": ".", "metavar": "PATH"}
        spellings = [flag(name), *filter(None, [_SINGULAR.get(name)])]
        group.add_argument(*spellings, dest=name, help=setting.help.replace("%", "%%"), **options)


def settings_in(args: argparse.Namespace) -> dict[str, object]:
    """The settings that were given. A list may be repeated flags, commas, or both."""
    given = {name: value for name in SETTINGS if (value := getattr(args, name)) is not None}
    for name, value in given.items():
        if SETTINGS[name].many and name not in ("env", "engine_options"):
            given[name] = ",".join(value)
    return given
