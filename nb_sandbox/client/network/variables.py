"""The variables that point a sandbox's programs at the proxy, the index and the certificates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...config.hosts import AllowList, is_loopback
from ...protocol.messages import RUN_FOLDER

if TYPE_CHECKING:
    from .site import Site

CERTIFICATES = "ca.pem"

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
)


def for_proxy(port: int, allowed: AllowList) -> dict[str, str]:
    """A loopback name means the sandbox's own, unless the list names it: then, the host's."""
    named = {rule.host for rule in allowed.rules if not rule.wildcard}
    url, direct = f"http://127.0.0.1:{port}", ",".join(n for n in _LOOPBACK if n not in named)
    values = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
    return values | {k.upper(): v for k, v in values.items()} | {"NODE_USE_ENV_PROXY": "1"}


def for_indexes(site: Site, allowed: AllowList | None) -> dict[str, str]:
    """The host's indexes that the list names. With no list, those that an engine's network has."""
    values, hosts = {}, set()
    for name, uv in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), ("PIP_EXTRA_INDEX_URL", "UV_INDEX"):
        usable = [
            index
            for index in site.indexes(name)
            if (
                allowed.names(index.rule.host, index.rule.port or 0)
                if allowed
                else not is_loopback(index.rule.host)
            )
        ]
        hosts |= {index.rule.host for index in usable}
        values[name] = values[uv] = " ".join(index.url for index in usable)
    trusted = site.pip.get("PIP_TRUSTED_HOST", "").split()
    values["PIP_TRUSTED_HOST"] = " ".join(
        word for word in trusted if allowed is None or hosts or allowed.names(word, 443)
    )
    return {name: text for name, text in values.items() if text}


def for_certificates() -> dict[str, str]:
    return dict.fromkeys(_BUNDLE_VARIABLES, f"{RUN_FOLDER}/{CERTIFICATES}")
