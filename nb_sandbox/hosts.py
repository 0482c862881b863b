"""The entries of a network allow-list, and the rules that judge a destination. No I/O."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass

from .parsing import suggest

PRESETS: dict[str, tuple[str, ...]] = {
    "pypi": ("pypi.org", "files.pythonhosted.org"),
    "conda-forge": ("conda.anaconda.org",),
    "npm": ("registry.npmjs.org", "registry.yarnpkg.com"),
    "apt": (
        "deb.debian.org",
        "security.debian.org",
        "archive.ubuntu.com",
        "*.archive.ubuntu.com",
        "security.ubuntu.com",
        "ports.ubuntu.com",
    ),
    "github": ("github.com", "api.github.com", "codeload.github.com", "*.githubusercontent.com"),
    "huggingface": ("huggingface.co", "*.huggingface.co", "hf.co", "*.hf.co"),
}
WEB_PORTS = (80, 443)

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_FORM = "Write a preset, a host, *.domain or host:port."


@dataclass(frozen=True)
class Rule:
    """One host, or with ``wildcard`` every name below it. No port means 80 and 443."""

    host: str
    port: int | None = None
    wildcard: bool = False

    def matches(self, host: str, port: int) -> bool:
        if port not in (WEB_PORTS if self.port is None else (self.port,)):
            return False
        return host.endswith("." + self.host) if self.wildcard else host == self.host


def normal_host(host: str) -> str:
    """The one spelling of a name or an address. Raises ``ValueError`` if it is neither."""
    try:
        return str(ipaddress.ip_address(host.removeprefix("[").removesuffix("]")))
    except ValueError:
        pass
    try:
        name = host.removesuffix(".").encode("idna").decode().lower()
    except UnicodeError:
        name = ""
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError(f"{host[:80]!r} is not a host's name. {_FORM}")
    return name


def parse_entry(entry: str) -> tuple[Rule, ...]:
    """The rules that one entry of ``network`` stands for."""
    if entry.lower() in PRESETS:
        return tuple(rule for host in PRESETS[entry.lower()] for rule in parse_entry(host))
    if "/" in entry:
        host = entry.split("://")[-1].split("/")[0]
        raise ValueError(f"{entry!r} is more than a host. Did you mean {host!r}?")
    match = re.fullmatch(r"(\*\.)?(\[.*\]|[^:]*|.*:.*:.*?)(?::(\d+))?", entry)
    if entry.count(":") > 1 and not entry.startswith("["):
        return (Rule(normal_host(entry)),)
    if not match or (match[3] and not 0 < int(match[3]) < 65536):
        raise ValueError(f"{entry!r} has no valid port. {_FORM}")
    rule = Rule(normal_host(match[2]), int(match[3]) if match[3] else None, bool(match[1]))
    guess = suggest(rule.host, PRESETS) if rule.host.replace("-", "").isalpha() else ""
    if guess and rule.port is None:
        raise ValueError(f"{entry!r} is not a preset.{guess} For a host of that name, add :443.")
    return (rule,)
