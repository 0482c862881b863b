"""Reads a ``.env`` file. ``${NAME}`` is filled in from its earlier lines, never from the host."""

from __future__ import annotations

import io
import re

from ..errors import PolicyError
from ..notices import Notice
from ..system import text as encodings
from .parsing import variable_name
from .secrets import should_mask

MAX_FILE = 1 << 20
MAX_EXPANSION = 4 << 20
"""Characters that references may add in all. A few short lines can double a value many times."""

_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)(?:(:?-)((?:[^{}]|\$\{\w+\})*))?\}", re.ASCII)
_SINGLE_QUOTED = re.compile(r"[^=]*=\s*'")


class EnvFile:
    """``values`` has the variables, and ``built_from_secrets`` names those that include one."""

    def __init__(self, path: str) -> None:
        from dotenv.parser import parse_stream

        self.values: dict[str, str] = {}
        self.built_from_secrets: set[str] = set()
        self._path = path
        self._unresolved: set[str] = set()
        self._budget = MAX_EXPANSION
        for binding in parse_stream(io.StringIO(_read(path))):
            if binding.key is None and not binding.error:
                continue
            written = binding.original.string
            if not _is_valid(binding.key, binding.value):
                blank_lines = written.removesuffix(written.lstrip()).count("\n")
                raise PolicyError(
                    f"Line {binding.original.line + blank_lines} of env_file {path} is not "
                    "NAME=value, with a name of letters, digits and '_', and any quotes closed."
                )
            literal = bool(_SINGLE_QUOTED.match(written))
            self._define(str(binding.key), str(binding.value), literal)

    def notices(self) -> list[Notice]:
        """What looks like a reference may be part of a password, so it is never shown."""
        if not self._unresolved:
            return []
        names = sorted(self._unresolved)
        listed = ", ".join(names[:5]) + (" and others" if len(names) > 5 else "")
        text = (
            f"In env_file {self._path}, a ${{...}} in {listed} was left as written, because no "
            "earlier line sets that name and the host's variables are not used. Set it on an "
            "earlier line, or put the value in single quotes if it is meant as it stands."
        )
        return [Notice("env_not_expanded", text)]

    def _define(self, name: str, value: str, literal: bool) -> None:
        used: set[str] = set()
        if not literal:
            value = self._expand(value, used)
        self._unresolved.discard(name)
        if any(each not in self.values for each in used):
            self._unresolved.add(name)
        if any(self._is_secret(each) for each in used if each in self.values):
            self.built_from_secrets.add(name)
        else:
            self.built_from_secrets.discard(name)
        self.values[name] = value

    def _expand(self, text: str, used: set[str]) -> str:
        """Fill in the references, and add to ``used`` each name whose value was wanted."""

        def fill(reference: re.Match[str]) -> str:
            name, operator, default = reference.groups()
            value = self.values.get(name)
            if operator and (value is None or (operator == ":-" and not value)):
                return self._expand(default, used)
            used.add(name)
            if value is None:
                return reference[0]
            self._budget -= len(value)
            if self._budget < 0:
                raise PolicyError(
                    f"The ${{...}} references of env_file {self._path} add over 4 MB. "
                    "Pass large values in a file instead."
                )
            return value

        return _REFERENCE.sub(fill, text)

    def _is_secret(self, name: str) -> bool:
        return name in self.built_from_secrets or should_mask(name, self.values[name], private=True)


def _is_valid(name: str | None, value: str | None) -> bool:
    try:
        variable_name(name)
    except ValueError:
        return False
    return value is not None and "\0" not in value


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_FILE + 1)
    except OSError as error:
        raise PolicyError(f"Can't read env_file {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE:
        raise PolicyError(f"env_file {path} is over 1 MB. Is it the right file?")
    try:
        # A wrong guess at the encoding would change a password in silence.
        text = encodings.decode(data, strict=True)
    except UnicodeError:
        raise PolicyError(f"env_file {path} is not UTF-8. Save it as UTF-8.") from None
    return encodings.unix_newlines(text).rstrip("\x1a")
