"""``Upstream``: the host's proxy, package indexes and CAs, for builds and for the allow-list.

The settings of pip, uv and conda are read here, since none can be asked. ``pip config list``
doesn't say which of two files wins, and ``pip config get`` reads only one. uv prints its indexes
only from ``uv pip compile``, which leaves out their logins and may overwrite a project's files.
"""

from __future__ import annotations

import base64
import configparser
import contextlib
import functools
import importlib
import ipaddress
import itertools
import netrc
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlsplit

from ..system import WINDOWS
from ..system.text import read_source, unix_newlines
from .hosts import AllowList, Reach, Rule, authority, is_address, is_loopback, normal_host
from .python_path import other_environments

if TYPE_CHECKING:
    import ssl

INDEX_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")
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
_CONDA_FILES = (
    *(
        f"{folder}/{name}"
        for folder in (
            *("/etc/conda", "/var/lib/conda", "$PROGRAMDATA/conda", "$CONDA_ROOT"),
            *("$MAMBA_ROOT_PREFIX", "$XDG_CONFIG_HOME/conda", "~/.config/conda", "~/.conda"),
        )
        for name in (".condarc", "condarc", ".mambarc")
    ),
    *("~/.condarc", "~/.mambarc", "$CONDA_PREFIX/.condarc", "$CONDARC", "$MAMBARC"),
)
_CONDA_FORGE = "https://conda.anaconda.org/conda-forge"
_LOOPBACK = re.compile(r"(^|//|@)(localhost|127(\.\d+){3}|\[::1\])(?=[:/\s]|$)")
_YES = ("1", "true", "yes", "on")
_NOT_URLS = ("NO_PROXY", "PIP_TRUSTED_HOST")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----")


@dataclass(frozen=True)
class PackageIndex:
    url: str
    """Without a user, a password or a query."""
    rule: Rule
    login: str = field(default="", repr=False)
    """``user:password``, if it has one."""

    @property
    def origin(self) -> tuple[str, str, int | None]:
        return urlsplit(self.url).scheme, self.rule.host, self.rule.port

    @property
    def authorization(self) -> str:
        return _basic(self.login)


@dataclass(frozen=True)
class Gateway:
    """A proxy of the host's."""

    host: str
    port: int
    headers: dict[str, str] = field(repr=False)


def indexes_in(text: str) -> list[PackageIndex]:
    found = []
    for word in text.split():
        with contextlib.suppress(ValueError, KeyError):
            url = urlsplit(word)
            host, usual = normal_host(url.hostname or ""), {"http": 80, "https": 443}[url.scheme]
            rule = Rule(host, url.port or usual, reach=Reach.LOCAL)
            plain = f"{url.scheme}://{authority(host, url.port)}{url.path}"
            login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
            found.append(PackageIndex(plain, rule, "" if login == ":" else login))
    return found


def nearest(indexes: Sequence[PackageIndex], path: str) -> PackageIndex:
    """Of one server's indexes, the one that a path is most likely part of."""

    def shared(index: PackageIndex) -> int:
        pairs = zip(urlsplit(index.url).path.split("/"), path.split("/"), strict=False)
        return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))

    return max(indexes, key=shared)


@dataclass(frozen=True, repr=False)
class Upstream:
    """It holds passwords, so it has no repr."""

    proxies: Mapping[str, str]
    pip: Mapping[str, str]
    authorities: bytes
    conda: str = _CONDA_FORGE
    """The URL of conda-forge, with any login."""
    wheel_folders: tuple[Path, ...] = ()
    no_index: bool = False

    @property
    def conda_forge(self) -> str:
        """The channel's URL, without a login."""
        return indexes_in(self.conda)[0].url

    def logins(self) -> list[PackageIndex]:
        """The indexes that have a login, in their URL or else in ``.netrc``."""
        found, saved = [], _netrc()
        for index in *self.indexes(), *indexes_in(self.conda):
            user, _, password = index.login.partition(":")
            name, _, secret = saved.get(index.rule.host, ("", "", ""))
            if secret and not password and user in ("", name):
                found.append(replace(index, login=f"{name}:{secret}"))
            elif index.login:
                found.append(index)
        return found

    def tls(self, host: str, port: int) -> ssl.SSLContext:
        """The TLS settings for an index. As in pip, a ``trusted-host`` is not verified."""
        import ssl

        trusted = self.pip.get("PIP_TRUSTED_HOST", "").lower().split()
        if {authority(host, None), authority(host, port)}.isdisjoint(trusted):
            return verifying_context(self.trusted)
        context = tls_context()
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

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
        return replace(self, proxies=proxies, pip=pip)

    def indexes(self, *variables: str) -> list[PackageIndex]:
        return indexes_in(" ".join(self.pip.get(name, "") for name in variables or INDEX_VARIABLES))

    @functools.cached_property
    def trusted(self) -> tuple[str, ...]:
        """The CAs of the host's named bundles, which may all be private, and the public ones."""
        found = _CERTIFICATE.findall(self.authorities + _public_authorities())
        return tuple(f"{each.decode()}\n" for each in dict.fromkeys(found))

    def gateway(self, host: str, port: int, tunnel: bool) -> Gateway | None:
        """The proxy to go through, if any. Raises ``ValueError`` for one that can't be used."""
        text = self.proxies.get("https_proxy" if tunnel else "http_proxy", "")
        if "PIP_PROXY" in self.pip:
            pypi = AllowList.of(["pypi"], {"pypi": [index.rule for index in self.indexes()]})
            text = self.pip["PIP_PROXY"] if pypi.names(host, port) else text
        if not text or is_loopback(host) or bypasses(self.proxies.get("no_proxy", ""), host, port):
            return None
        url = urlsplit(text if "://" in text else f"http://{text}")
        if url.scheme != "http" or not url.hostname:
            raise ValueError("not a plain HTTP proxy")
        headers = {}
        if url.username is not None:
            pair = f"{unquote(url.username)}:{unquote(url.password or '')}"
            headers["Proxy-Authorization"] = _basic(pair)
        return Gateway(url.hostname, url.port or 80, headers)


def verifying_context(authorities: tuple[str, ...]) -> ssl.SSLContext:
    """The TLS settings with which to reach a real server. They trust no sandbox's CA."""
    import ssl

    return _verifying_context(authorities, ssl.get_default_verify_paths().capath)


@functools.lru_cache(maxsize=4)
def _verifying_context(authorities: tuple[str, ...], folder: str | None) -> ssl.SSLContext:
    context = tls_context()
    if folder:
        context.load_verify_locations(capath=folder)
    for each in authorities:
        with contextlib.suppress(OSError):
            context.load_verify_locations(cadata=each)
    return context


def tls_context(protocol: int | None = None) -> ssl.SSLContext:
    """By default, a client's that trusts nobody."""
    import ssl

    context = ssl.SSLContext(protocol or ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.options |= ssl.OP_NO_RENEGOTIATION
    context.set_alpn_protocols(["http/1.1"])
    return context


def _basic(login: str) -> str:
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def _netrc() -> Mapping[str, tuple[str, str | None, str | None]]:
    try:
        return netrc.netrc(os.path.expanduser(os.environ.get("NETRC") or "~/.netrc")).hosts
    except (OSError, ValueError, netrc.NetrcParseError):
        return {}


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
    conda = _conda_settings()
    return Upstream(
        proxies,
        pip,
        _certificates([settings.get("cert"), *bundles, conda.get("ssl_verify")]),
        _conda_forge(conda),
        _folders(settings.get("find-links", "").split(), os.environ.get("UV_FIND_LINKS", "")),
        settings.get("no-index", "").lower() in _YES,
    )


def _pip_settings() -> dict[str, str]:
    from_files = os.environ.get("PIP_CONFIG_FILE") != os.devnull
    settings = _uv_indexes(from_files)
    for path in _PIP_FILES if from_files else ():
        parser = configparser.RawConfigParser()
        with contextlib.suppress(configparser.Error, OSError):
            data = Path(os.path.expanduser(os.path.expandvars(path))).read_bytes()
            # Any bytes are Latin-1, so a comment in another code page doesn't hide the index.
            parser.read_string(unix_newlines(read_source(data, "latin-1").text))
        for section in filter(parser.has_section, ("global", "install")):
            settings |= {key.replace("_", "-"): value for key, value in parser.items(section)}
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[name[4:].lower().replace("_", "-")] = value
    return settings


def _folders(of_pip: list[str], of_uv: str) -> tuple[Path, ...]:
    """A relative path is left out: it would name a folder that came with the notebook."""
    found = []
    for word in *of_pip, *of_uv.split(","):
        path = os.path.expanduser(word.strip())
        if path.startswith("file:"):
            from urllib.request import url2pathname

            path = url2pathname(urlsplit(path).path)
        if os.path.isabs(path) and os.path.isdir(path):
            found.append(Path(path))
    return tuple(dict.fromkeys(found))


def _conda_settings() -> dict[str, str]:
    """Those that bear on conda-forge. A later file wins, and a variable wins over all."""
    settings = {}
    for name in _CONDA_FILES:
        table = _read_yaml(Path(os.path.expanduser(os.path.expandvars(name))))
        for key in "channel_alias", "custom_channels", "mirrored_channels", "ssl_verify":
            value = table.get(key)
            value = value.get("conda-forge") if isinstance(value, dict) else value
            value = value[0] if value and isinstance(value, list) else value
            if isinstance(value, str):
                settings[key] = os.path.expandvars(value)
    for name in (
        "CONDA_CHANNEL_ALIAS",
        "MAMBA_CHANNEL_ALIAS",
        "CONDA_SSL_VERIFY",
        "MAMBA_SSL_VERIFY",
    ):
        if value := os.environ.get(name):
            settings[name.partition("_")[2].lower()] = value
    return settings


def _conda_forge(settings: Mapping[str, str]) -> str:
    for key in "mirrored_channels", "custom_channels", "channel_alias":
        url = settings.get(key, "").strip().rstrip("/")
        if _urls([url]) and indexes_in(url):
            return url if key == "mirrored_channels" else f"{url}/conda-forge"
    return _CONDA_FORGE


def _read_yaml(path: Path) -> dict[str, Any]:
    if not (path.is_absolute() and os.path.isfile(path)):
        return {}
    import yaml

    try:
        table = yaml.safe_load(path.read_bytes())
    except (OSError, ValueError, yaml.YAMLError):
        return {}
    return table if isinstance(table, dict) else {}


def _certificates(paths: list[str | None]) -> bytes:
    """Return only the certificates. They stay in a layer, and a bundle may hold a private key."""
    found = []
    for path in filter(None, paths):
        with contextlib.suppress(OSError):
            found += _CERTIFICATE.findall(Path(path).expanduser().read_bytes())
    return b"\n".join(dict.fromkeys(found))


@functools.cache
def _public_authorities() -> bytes:
    """The system's. Where Python finds none, as on a Mac, they are certifi's."""
    import ssl

    import certifi

    if found := _certificates([ssl.get_default_verify_paths().openssl_cafile]):
        return found
    stored = ssl.create_default_context().get_ca_certs(binary_form=True) if WINDOWS else []
    return (
        _certificates([certifi.where()]) + "".join(map(ssl.DER_cert_to_PEM_cert, stored)).encode()
    )


def _uv_indexes(from_files: bool) -> dict[str, str]:
    """As pip would name them. Variables come first, then the project, the user and the system."""
    env = os.environ
    defaults = f"{env.get('UV_DEFAULT_INDEX', '')} {env.get('UV_INDEX_URL', '')}".split()
    extras = f"{env.get('UV_INDEX', '')} {env.get('UV_EXTRA_INDEX_URL', '')}".split()
    defaults, extras = list(map(_from_variable, defaults)), list(map(_from_variable, extras))
    for table in _uv_tables() if from_files else ():
        # uv itself refuses a file that has another shape.
        with contextlib.suppress(LookupError, TypeError, AttributeError):
            for index in table.get("index", ()):
                # An explicit one is only for the packages that name it, which pip can't express.
                if not index.get("explicit") and index.get("format") != "flat":
                    url = _with_login(index.get("name", ""), index["url"])
                    (defaults if index.get("default") else extras).extend(_urls([url]))
            for part in table.get("pip", {}), table:
                defaults += _urls([part.get("index-url", "")])
                extras += _urls(part.get("extra-index-url", ()))
    found = {"index-url": "".join(defaults[:1]), "extra-index-url": " ".join(dict.fromkeys(extras))}
    return {name: value for name, value in found.items() if value}


def _uv_tables() -> Iterator[dict[str, Any]]:
    """Only the project that the kernel's environment was made from is read.

    A file beside the notebook may have come with it, and must not choose what the host fetches.
    """
    env = os.environ
    if named := env.get("UV_CONFIG_FILE"):
        yield _read_toml(Path(named))
        return
    if env.get("UV_NO_CONFIG", "").lower() in _YES:
        return
    for prefix in Path(sys.prefix), *other_environments():
        if prefix.name == ".venv":
            own = prefix.with_name("uv.toml")
            yield _read_toml(own if os.path.isfile(own) else prefix.with_name("pyproject.toml"))
    if WINDOWS:
        folders = [env.get("APPDATA"), env.get("PROGRAMDATA")]
    else:
        folders = [env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "/etc"]
    for folder in filter(None, folders):
        yield _read_toml(Path(folder, "uv/uv.toml"))


def _read_toml(path: Path) -> Any:
    toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        table = toml.loads(path.read_text("utf-8-sig"))
        return table["tool"]["uv"] if path.name == "pyproject.toml" else table
    return {}


def _from_variable(word: str) -> str:
    named = re.fullmatch(r"([\w.-]+)=(.+)", word)
    return _with_login(named[1], named[2]) if named else word


def _with_login(name: str, url: str) -> str:
    stem = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
    user, password = (os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD"))
    if not (user or password) or re.match(r"\w+://[^/]*@", url):
        return url
    return url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


def _urls(words: list[str]) -> list[str]:
    return [word for word in words if re.fullmatch(r"https?://\S+", word)]
