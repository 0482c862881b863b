"""The variables that a policy gives a sandbox. They travel on the pipe, never by the engine."""

from __future__ import annotations

import fnmatch
import io
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import PolicyError
from ..notices import Notice
from ..protocol.messages import MAX_VARIABLE
from ..system.text import decode, unix_newlines
from . import models
from .parsing import variable_name
from .policy import SandboxPolicy

_SECRET_VALUE = re.compile(r"[ -~]{4,8192}")
_UNMISTAKABLE = 8
"""A shorter secret may be part of another value by chance."""

_THREAD_POOLS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "PYTHON_CPU_COUNT",
)

MAX_FILE = 1 << 20
MAX_EXPANSION = 4 << 20
"""Characters that references may add in all. A few short lines can double a value many times."""

_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)(?:(:?-)((?:[^{}]|\$\{\w+\})*))?\}", re.ASCII)
_SINGLE_QUOTED = re.compile(r"[^=]*=\s*'")

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|APIKEY|ACCESSKEY|CONNECTION_STRING"
    r"|DATABASE_URL|(?:^|_)(?:KEYS?|PASS|AUTH\w*|PAT|DSN|JWT|BEARER|CREDS?|SESSION|WEBHOOK)(?:_|$)"
    r"|._PWD$",
    re.IGNORECASE,
)
_HARMLESS = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?|[a-z]{1,15}|[A-Z][a-z]{0,14}|[A-Z]{1,15}")
"""A number, or one plain word, which a boolean is too."""


@dataclass
class GivenVariables:
    values: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """Those of ``values`` to mask."""
    notices: list[Notice] = field(default_factory=list)


def defaults(policy: SandboxPolicy, on_this_machine: bool) -> dict[str, str]:
    """What the image's own ``ENV`` may override."""
    values = {
        "LANG": "C.UTF-8",
        "PAGER": "cat",
        "GIT_PAGER": "cat",
        "GIT_TERMINAL_PROMPT": "0",
        "PYTHONUNBUFFERED": "1",
        "PIP_BREAK_SYSTEM_PACKAGES": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    if policy.cpus:
        count = math.ceil(policy.cpus)
        if on_this_machine:
            count = min(count, os.cpu_count() or count)
        values |= dict.fromkeys(_THREAD_POOLS, str(count))
    return values | models.variables(policy)


def gather(policy: SandboxPolicy) -> GivenVariables:
    """Later wins: ``env_file``, ``forward_env``, ``env``. Raises if a secret can't be kept out."""
    result = given_by(policy)
    secret_values(policy, result.values, {})
    return result


def secret_values(
    policy: SandboxPolicy, given: Mapping[str, str], known: Mapping[str, str]
) -> dict[str, str]:
    """The values of ``secrets``. Those that are not ``known`` come from the host's variables."""
    values = {}
    for name in policy.secrets:
        if name in given:
            raise PolicyError(
                f"{name} is in secrets, which keeps it out of the sandbox, and in env_file, which "
                "passes it in. Take it out of one of them."
            )
        values[name] = value = known.get(name) or os.environ.get(name, "").strip()
        if not value:
            raise PolicyError(
                f"{name} is in secrets, but it is not set here. Set it outside the sandbox first, "
                f"as with os.environ[{name!r}] = getpass.getpass()."
            )
        if not _SECRET_VALUE.fullmatch(value):
            raise PolicyError(
                f"{name} can't be a secret: it goes into a header, so it must be one line of 4 to "
                "8,192 ASCII characters. To pass it in, use forward_env."
            )
        for other, text in given.items():
            if value == text or (len(value) >= _UNMISTAKABLE and value in text):
                raise PolicyError(
                    f"{other} holds the value of the secret {name}, and would pass it into the "
                    f"sandbox. Take {other} out of env, env_file or forward_env."
                )
    return values


def given_by(policy: SandboxPolicy) -> GivenVariables:
    """What ``gather`` gives, without a look at ``secrets``."""
    result = GivenVariables()
    private: dict[str, str] = {}
    built_from_secrets: set[str] = set()
    if policy.env_file:
        file = _EnvFile(policy.env_file)
        private = dict(file.values)
        built_from_secrets = {file.values[name] for name in file.built_from_secrets}
        result.notices += file.notices()
    for pattern in policy.forward_env:
        if not set(pattern) & set("*?"):
            if pattern in os.environ:
                private[pattern] = os.environ[pattern]
            else:
                text = f"{pattern} is not set here, so it was not forwarded."
                result.notices.append(Notice("not_forwarded", text))
            continue
        for name, value in os.environ.items():
            is_named = name in policy.forward_env or name in policy.secrets
            if is_named or not fnmatch.fnmatchcase(name, pattern):
                continue
            if looks_secret(name, value):
                text = (
                    f"{name} looks secret, so {pattern} did not forward it. To forward it, "
                    "name it exactly."
                )
                result.notices.append(Notice("not_forwarded", text))
            elif name not in ("HOME", "PATH", "PWD"):
                private[name] = value
    result.values = private | dict(policy.env)
    for name, value in result.values.items():
        check_size(name, value)
        if value in built_from_secrets or should_mask(name, value, private=name not in policy.env):
            result.secrets[name] = value
    return result


def check_size(name: str, value: str) -> None:
    if len(f"{name}={value}".encode(errors="replace")) >= MAX_VARIABLE:
        raise PolicyError(f"{name} is over Linux's limit of 128 kB. Pass it in a file instead.")


class _EnvFile:
    """A ``.env`` file. ``${NAME}`` is filled in from its earlier lines, never from the host.

    ``values`` has the variables, and ``built_from_secrets`` names those that include a secret.
    """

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
        text = decode(data, strict=True)
    except UnicodeError:
        raise PolicyError(f"env_file {path} is not UTF-8. Save it as UTF-8.") from None
    return unix_newlines(text).rstrip("\x1a")


def looks_secret(name: str, value: str = "") -> bool:
    return bool(_SECRET_NAME.search(name) or re.search(r"://[^/\s@]*:[^/\s@]+@", value))


def should_mask(name: str, value: str, *, private: bool) -> bool:
    """``private``: it was forwarded or read from a file, and not typed as part of ``env``.

    Masking a value as short or as common as "1" or "production" would only garble the output.
    """
    if looks_secret(name, value):
        return len(value) >= 4
    return private and len(value) >= 6 and not _HARMLESS.fullmatch(value)
