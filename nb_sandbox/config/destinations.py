"""The ``secrets`` setting: where each secret may go, and what the sandbox holds in its place."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from . import hosts, parsing

HTTPS = 443

_FORM = "Write NAME=host, as in OPENAI_API_KEY=api.openai.com. The value comes from your own NAME."
_HEADER = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_NOT_FOR_KEYS = re.compile(
    r"host|connection|keep-alive|upgrade|te|trailer|expect|range|forwarded"
    r"|(content|transfer|accept|proxy|x-forwarded)(-.*)?"
)


@dataclass(frozen=True)
class Destination:
    host: str
    port: int
    header: str = ""
    """One that may carry the secret there, besides the usual ones."""

    @property
    def entry(self) -> str:
        """What allows it, as an entry of ``network`` would."""
        return hosts.authority(self.host, self.port)

    def __str__(self) -> str:
        is_plain = self.port == HTTPS and "." in self.host
        where = self.host if is_plain else self.entry
        return f"{self.header}@{where}" if self.header else where


def placeholder(name: str) -> str:
    """The same in every sandbox and every release, since checkpoints and files hold it."""
    return f"nb-sandbox-{name}-placeholder"


def read_secrets(value: object) -> Mapping[str, str]:
    """Read the setting. No error repeats what was typed, which may be the secret itself."""
    found: dict[str, list[str]] = {}
    for name, word in _pairs(value):
        try:
            parsing.variable_name(name)
        except ValueError:
            raise ValueError(f"one of the names is not a variable's. {_FORM}") from None
        found.setdefault(name, []).append(str(_destination(name, word)))
    return MappingProxyType({name: ",".join(dict.fromkeys(each)) for name, each in found.items()})


def destinations(secrets: Mapping[str, str]) -> Iterator[tuple[str, Destination]]:
    """Each secret's name with each place that it may go, from what ``read_secrets`` gave."""
    for name, word in _pairs(secrets):
        yield name, _destination(name, word)


def hosts_of(secrets: Mapping[str, str]) -> list[str]:
    """The hosts that these secrets allow, as a person would write them."""
    plain = (Destination(each.host, each.port) for _, each in destinations(secrets))
    return list(dict.fromkeys(map(str, plain)))


def describe(secrets: Mapping[str, str]) -> str:
    """One line for a status report. It is empty if there are no secrets."""
    return "; ".join(
        f"{name}, only for {', '.join(hosts_of({name: where}))}" for name, where in secrets.items()
    )


def _pairs(value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, Mapping):
        for name, where in value.items():
            # No host at all is an error, and not a secret that is quietly left out.
            for word in _words(where) or [""]:
                yield name, word
        return
    name = None
    for word in _words(value):
        if "=" in word:
            name, _, word = word.partition("=")
        if name is None:
            raise ValueError(f"a secret needs a name and a host. {_FORM}")
        yield name, word


def _words(value: object) -> list[str]:
    parts = [value] if isinstance(value, str) else parsing.items(value)
    if isinstance(value, Mapping) or not all(isinstance(part, str) for part in parts):
        raise ValueError(f"hosts must be text, or a list of texts. {_FORM}")
    return re.findall(r"[^,\s]+", " ".join(map(str, parts)))


def _destination(name: str, word: str) -> Destination:
    if "/" in word:
        raise ValueError(f"{name} takes a host alone, with no https:// and no path. {_FORM}")
    if "*" in word or word.lower() in hosts.PRESETS:
        raise ValueError(f"{name} needs each host by its exact name, not a pattern or a preset.")
    header, at, where = word.rpartition("@")
    if at and (not _HEADER.fullmatch(header) or _NOT_FOR_KEYS.fullmatch(header.lower())):
        raise ValueError(f"before the @, {name} needs a header for keys, as in X-Key@example.org.")
    # A key that was pasted here by mistake could pass for a host's name.
    could_be_host = where == "localhost" or bool(set(where) & set(".:"))
    if could_be_host and word != os.environ.get(name):
        with contextlib.suppress(ValueError):
            (rule,) = hosts.parse_entry(where)
            return Destination(rule.host, rule.port or HTTPS, header)
    raise ValueError(f"{name} needs the host that it is for, and never its value. {_FORM}")
