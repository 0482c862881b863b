"""The entries of a network allow-list, and the rules that judge a destination. No I/O."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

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
ANY = "*"
"""The entry that ``network=True`` stands for, so that others can be listed beside it."""

_LABEL = r"[a-z0-9_](?:[a-z0-9_-]{0,61}[a-z0-9_])?"
_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_NUMBER = re.compile(r"\d+|0x[0-9a-f]*")
_FORM = "Write a preset, a host, *.domain or host:port."

_CARRIERS = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")))
"""IPv6 ranges whose last four bytes are the IPv4 address that is reached."""
_GLOBAL_IPV6 = ipaddress.IPv6Network("2000::/3")
_PRIVATE = tuple(
    map(
        ipaddress.ip_network,
        # The last two of IPv4 are what VPNs and overlay networks hand out.
        (
            "10.0.0.0/8",
            "172.16.0.0/12",
            "192.168.0.0/16",
            "100.64.0.0/10",
            "198.18.0.0/15",
            "fc00::/7",
        ),
    )
)
_PLATFORM = tuple(
    map(
        ipaddress.ip_network,
        # Cloud metadata outside the link-local range: Alibaba, Azure, Oracle, AWS and Google.
        ("100.100.100.200", "168.63.129.16", "192.0.0.0/24", "fd00:ec2::/32", "fd20:ce::254"),
    )
)


class Reach(IntEnum):
    """How close to the host an address is, and how close a rule may lead."""

    PUBLIC = 0
    PRIVATE = 1
    LOCAL = 2
    """Loopback, link-local, cloud metadata, and whatever is neither of the others."""


@dataclass(frozen=True)
class Rule:
    """One host, or with ``wildcard`` every name below it. No port means 80 and 443."""

    host: str
    port: int | None = None
    wildcard: bool = False
    reach: Reach = Reach.PUBLIC

    def matches(self, host: str, port: int) -> bool:
        if self.host == ANY:
            return True
        if port not in (WEB_PORTS if self.port is None else (self.port,)):
            return False
        return host.endswith("." + self.host) if self.wildcard else host == self.host


Mirrors = Mapping[str, Sequence[Rule]]
"""The user's own package indexes, by the preset that they join."""


@dataclass(frozen=True)
class AllowList:
    """Its methods take hosts and addresses as ``normal_host`` spells them."""

    rules: tuple[Rule, ...] = ()

    @classmethod
    def of(cls, entries: Iterable[str], mirrors: Mirrors | None = None) -> AllowList:
        entries = [entry.lower() for entry in entries]
        rules = [rule for entry in entries for rule in parse_entry(entry)]
        own = [rule for entry in entries for rule in (mirrors or {}).get(entry, ())]
        return cls((*rules, *own))

    def names(self, host: str, port: int) -> bool:
        """Whether the host may be looked up at all. A look-up can carry data to its owner."""
        return any(rule.matches(host, port) for rule in self.rules)

    def reaches(self, host: str, port: int, address: str, needed: Reach) -> bool:
        return self.names(host, port) and any(
            rule.reach >= needed and (rule.matches(host, port) or rule.matches(address, port))
            for rule in self.rules
        )


def reach_of(address: str) -> Reach:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if any(ip in carrier for carrier in _CARRIERS):
            ip = ipaddress.IPv4Address(ip.packed[-4:])
        else:
            ip = ip.sixtofour or ip
    if any(ip in network for network in _PLATFORM):
        return Reach.LOCAL
    if any(ip in network for network in _PRIVATE):
        return Reach.PRIVATE
    assigned = ip in _GLOBAL_IPV6 if ip.version == 6 else not ip.is_multicast
    return Reach.PUBLIC if assigned and ip.is_global else Reach.LOCAL


def is_address(host: str) -> bool:
    return ":" in host or host.rpartition(".")[2].isdigit()


def is_loopback(host: str) -> bool:
    if is_address(host):
        return ipaddress.ip_address(host).is_loopback
    return host.rpartition(".")[2] == "localhost"


def normal_host(host: str) -> str:
    """The one spelling of a name or an address. Raises ``ValueError`` if it is neither."""
    try:
        ip = ipaddress.ip_address(host[1:-1] if host[:1] + host[-1:] == "[]" else host)
        # A zone may hold any text.
        if "%" not in host:
            return str(getattr(ip, "ipv4_mapped", None) or ip)
    except ValueError:
        pass
    try:
        name = host[:1000].removesuffix(".").encode("idna").decode().lower()
    except UnicodeError:
        name = ""
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError(f"{host[:80]!r} is not a host's name. {_FORM}")
    # Resolvers read 2130706433, 0x7f.1 and 0177.0.0.1 as addresses, and not all as the same one.
    if _NUMBER.fullmatch(name.rpartition(".")[2]):
        raise ValueError(f"{host[:80]!r} is not a name, nor an address such as 10.0.0.5. {_FORM}")
    return name


def authority(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + ("" if port is None else f":{port}")


def entries_of(network: bool | tuple[str, ...]) -> tuple[str, ...]:
    """Return the setting as a list."""
    return (ANY,) if network is True else network or ()


def parse_entry(entry: str) -> tuple[Rule, ...]:
    """The rules that one entry of ``network`` stands for."""
    if entry == ANY:
        return (Rule(ANY, wildcard=True),)
    if entry.lower() in PRESETS:
        rules = [rule for host in PRESETS[entry.lower()] for rule in parse_entry(host)]
        # No stranger decides where these names lead, and a site may point them at its own cache.
        return tuple(r if r.wildcard else replace(r, reach=Reach.LOCAL) for r in rules)
    if "/" in entry:
        host = entry.split("://")[-1].split("/")[0].rpartition("@")[2]
        if re.fullmatch(r"[\d.:a-f]+/\d+", entry):
            raise ValueError(f"{entry!r} is a range. Name each address.")
        raise ValueError(f"it takes hosts, not URLs or paths. Did you mean {host!r}?")
    if entry.count(":") > 1 and not entry.startswith("["):
        return (Rule(normal_host(entry), reach=Reach.LOCAL),)
    match = re.fullmatch(r"(\*\.)?(\[.*\]|[^:]*)(?::([0-9]{1,5}))?", entry)
    if not match or (match[3] and not 0 < int(match[3]) < 65536):
        raise ValueError(f"{entry!r} has no valid port. {_FORM}")
    host, port = normal_host(match[2]), int(match[3]) if match[3] else None
    if match[1]:
        if is_address(host):
            raise ValueError(f"{entry!r} puts * before an address. {_FORM}")
        return (Rule(host, port, wildcard=True),)
    if port is None and host.replace("-", "").isalpha() and host != "localhost":
        guess = suggest(host, PRESETS) or f" There are: {', '.join(PRESETS)}."
        raise ValueError(f"{entry!r} is not a preset.{guess} For a host of that name, add :443.")
    # Whoever owns a name can point it at the host's loopback, or at cloud metadata.
    fixed = is_address(host) or is_loopback(host)
    return (Rule(host, port, reach=Reach.LOCAL if fixed else Reach.PRIVATE),)


def entry_for(host: str, port: int, mirrors: Mirrors | None = None) -> str:
    """The entry to suggest for a destination: its preset, or the narrowest that names it."""
    for preset in PRESETS:
        if AllowList.of([preset], mirrors).names(host, port):
            return preset
    return exact_entry(host, port)


def exact_entry(host: str, port: int) -> str:
    # A bare word could be read as a preset, or as a switch such as "yes".
    return authority(host, None if port in WEB_PORTS and "." in host else port)


def looks_public(host: str) -> bool:
    """Judge a host by its name or address alone. To look a name up could carry data out."""
    if is_address(host):
        return reach_of(host) is Reach.PUBLIC
    name, _, domain = host.rpartition(".")
    inner = ("local", "localdomain", "internal", "intranet", "lan", "corp", "home", "arpa")
    return bool(name) and domain not in inner and not is_loopback(host)
