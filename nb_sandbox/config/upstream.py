"""``Upstream``: the host's proxy, package index and CA, for builds and for the allow-list."""

from __future__ import annotations

import configparser
import contextlib
import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..system import text as encodings
from .uv_indexes import read_indexes

_PIP_FILES = (
    "/etc/xdg/pip/pip.conf",
    "/etc/pip.conf",
    "~/.pip/pip.conf",
    "~/Library/Application Support/pip/pip.conf",
    "~/.config/pip/pip.conf",
    "$XDG_CONFIG_HOME/pip/pip.conf",
    f"{sys.prefix}/pip.conf",
    *("$PROGRAMDATA/pip/pip.ini", "~/pip/pip.ini", "$APPDATA/pip/pip.ini", f"{sys.prefix}/pip.ini"),
    "$PIP_CONFIG_FILE",
)
_OF_THE_INDEX = (
    *("index-url", "extra-index-url", "find-links", "no-index", "trusted-host", "proxy"),
    *("cert", "client-cert", "keyring-provider", "timeout", "default-timeout", "retries"),
)
_LOOPBACK = re.compile(r"(^|//|@)(localhost|127(\.\d+){3}|\[::1\])(?=[:/\s]|$)")


@dataclass(frozen=True)
class Upstream:
    proxies: Mapping[str, str]
    pip: Mapping[str, str]
    authorities: bytes

    def arguments(self, index: bool) -> dict[str, str]:
        """Build arguments. Only the package's own Dockerfile is told of the ``index``."""
        exports = "".join(f"export {k}={shlex.quote(v)}\n" for k, v in self.pip.items())
        # See recipe/install.sh for why it is this variable.
        return {**self.proxies, **({"FTP_PROXY": exports} if index else {})}

    def on_loopback(self, index: bool) -> bool:
        """Whether a build can reach these only from the host's own network."""
        arguments = {**self.proxies, **(self.pip if index else {})}
        urls = (v for k, v in arguments.items() if k.upper() not in _NOT_URLS)
        return any(_LOOPBACK.search(url) for url in urls)

    def through(self, host: str) -> Upstream:
        """Return a copy for a virtual machine, which calls this machine's loopback ``host``."""

        def moved(settings: Mapping[str, str]) -> dict[str, str]:
            return {
                name: value if name.upper() in _NOT_URLS else _LOOPBACK.sub(rf"\g<1>{host}", value)
                for name, value in settings.items()
            }

        proxies, pip = moved(self.proxies), moved(self.pip)
        if any(pip[name] != self.pip[name] for name in pip if name.endswith("URL")):
            # pip trusts loopback with no TLS, and a proxy elsewhere can't reach it.
            pip["PIP_TRUSTED_HOST"] = f"{pip.get('PIP_TRUSTED_HOST', '')} {host}".strip()
            direct = f"{proxies.get('no_proxy', '')},{host}".lstrip(",")
            proxies |= {"no_proxy": direct, "NO_PROXY": direct}
        return Upstream(proxies, pip, self.authorities)


_NOT_URLS = ("NO_PROXY", "PIP_TRUSTED_HOST")


def read_upstream() -> Upstream:
    proxies: dict[str, str] = {}
    for name in "http_proxy", "https_proxy", "no_proxy":
        if value := os.environ.get(name) or os.environ.get(name.upper()):
            proxies |= {name: value, name.upper(): value}
    settings = _pip_settings()
    pip = {}
    for name in "index-url", "extra-index-url", "trusted-host", "proxy":
        # An index that is a folder of the host doesn't exist in a build.
        words = settings.get(name, "").split()
        words = [w for w in words if not name.endswith("url") or w.startswith("http")]
        if words:
            pip[f"PIP_{name.upper().replace('-', '_')}"] = " ".join(words)
    bundles = (os.environ.get(name) for name in ("REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"))
    return Upstream(proxies, pip, _certificates([settings.get("cert"), *bundles]))


def download_environment() -> dict[str, str]:
    """The environment for the host's own pip: where its index is, and none of its other settings.

    A setting such as ``no-binary`` or ``constraint`` would change what is fetched.
    """
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "PYTHON"))}
    settings = {"retries": "1", "disable-pip-version-check": "1", "config-file": os.devnull}
    settings |= {name: value for name, value in _pip_settings().items() if name in _OF_THE_INDEX}
    return kept | {f"PIP_{name.upper().replace('-', '_')}": v for name, v in settings.items()}


def _pip_settings() -> dict[str, str]:
    from_files = os.environ.get("PIP_CONFIG_FILE") != os.devnull
    settings = read_indexes(from_files)
    for path in _PIP_FILES if from_files else ():
        parser = configparser.RawConfigParser()
        with contextlib.suppress(configparser.Error, OSError):
            data = Path(os.path.expanduser(os.path.expandvars(path))).read_bytes()
            parser.read_string(encodings.unix_newlines(encodings.decode(data)))
        for section in filter(parser.has_section, ("global", "install")):
            settings |= {key.replace("_", "-"): value for key, value in parser.items(section)}
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[name[4:].lower().replace("_", "-")] = value
    return settings


def _certificates(paths: list[str | None]) -> bytes:
    """Return only the certificates. They stay in a layer, and a bundle may hold a private key."""
    pattern = rb"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----"
    found = []
    for path in filter(None, paths):
        with contextlib.suppress(OSError):
            found += re.findall(pattern, Path(path).expanduser().read_bytes(), re.DOTALL)
    return b"\n".join(dict.fromkeys(found))
