"""The variables that a policy gives a sandbox. They travel on the pipe, never by the engine."""

from __future__ import annotations

import fnmatch
import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import PolicyError
from ..notices import Notice
from ..protocol.messages import MAX_VARIABLE
from .env_file import EnvFile
from .policy import SandboxPolicy
from .secrets import looks_secret, should_mask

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


@dataclass
class Environment:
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
    return values


def gather(policy: SandboxPolicy) -> Environment:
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


def given_by(policy: SandboxPolicy) -> Environment:
    """What ``gather`` gives, without a look at ``secrets``."""
    result = Environment()
    private: dict[str, str] = {}
    built_from_secrets: set[str] = set()
    if policy.env_file:
        file = EnvFile(policy.env_file)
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
