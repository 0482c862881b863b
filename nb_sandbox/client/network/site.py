"""``Site``: the host's own proxy, package indexes and certificates, as a sandbox may use them."""

from __future__ import annotations

import base64
import contextlib
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from ...config.hosts import AllowList, Reach, Rule, authority, is_address, is_loopback, normal_host

INDEX_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")


@dataclass(frozen=True)
class Index:
    url: str
    """Without a user, a password or a query."""
    rule: Rule


@dataclass(frozen=True)
class Gateway:
    """A proxy of the host's."""

    host: str
    port: int
    headers: dict[str, str] = field(repr=False)


def indexes_in(text: str) -> list[Index]:
    found = []
    for word in text.split():
        with contextlib.suppress(ValueError, KeyError):
            url = urlsplit(word)
            host, usual = normal_host(url.hostname or ""), {"http": 80, "https": 443}[url.scheme]
            rule = Rule(host, url.port or usual, reach=Reach.LOCAL)
            found.append(Index(f"{url.scheme}://{authority(host, url.port)}{url.path}", rule))
    return found


@dataclass(frozen=True, repr=False)
class Site:
    proxies: Mapping[str, str] = field(default_factory=dict)
    pip: Mapping[str, str] = field(default_factory=dict)
    authorities: bytes = b""

    @classmethod
    def read(cls) -> Site:
        from ...config.upstream import read_upstream

        found = read_upstream()
        return cls(found.proxies, found.pip, found.authorities)

    def indexes(self, *variables: str) -> list[Index]:
        return indexes_in(" ".join(self.pip.get(name, "") for name in variables or INDEX_VARIABLES))

    def certificates(self) -> str:
        """The host's named bundles, and its system's: the first may hold private CAs alone."""
        if not self.authorities:
            return ""
        import ssl

        text = self.authorities
        with contextlib.suppress(OSError):
            text += Path(ssl.get_default_verify_paths().openssl_cafile).read_bytes()
        pattern = rb"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----"
        return "".join(f"{each.decode()}\n" for each in dict.fromkeys(re.findall(pattern, text)))

    def gateway(self, host: str, port: int, tunnel: bool) -> Gateway | None:
        """The proxy to go through, if any. Raises ``ValueError`` for one that can't be used."""
        text = self.proxies.get("https_proxy" if tunnel else "http_proxy", "")
        if "PIP_PROXY" in self.pip:
            pypi = AllowList.of(["pypi"], [index.rule for index in self.indexes()])
            text = self.pip["PIP_PROXY"] if pypi.names(host, port) else text
        if not text or is_loopback(host) or bypasses(self.proxies.get("no_proxy", ""), host, port):
            return None
        url = urlsplit(text if "://" in text else f"http://{text}")
        if url.scheme != "http" or not url.hostname:
            raise ValueError("not a plain HTTP proxy")
        headers = {}
        if url.username is not None:
            pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
            headers["Proxy-Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return Gateway(url.hostname, url.port or 80, headers)


def bypasses(no_proxy: str, host: str, port: int) -> bool:
    """Whether ``NO_PROXY`` covers a host: by ``*``, by name or domain, or by address or range."""
    for word in no_proxy.lower().replace(",", " ").split():
        name = word.lstrip("*.").removesuffix(f":{port}").strip("[]")
        if word == "*" or name == host:
            return True
        if not is_address(host):
            if host.endswith("." + name):
                return True
            continue
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(name, strict=False):
                return True
    return False
