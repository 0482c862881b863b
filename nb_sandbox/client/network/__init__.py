"""TCP through the pipe: the allow-list proxy outwards, and forwarded ports inwards.

Every start passes through here, so whatever needs sockets or HTTP is imported on first use.
"""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...config import environment
from ...config.destinations import destinations, placeholder
from ...config.hosts import AllowList, entries_of, is_loopback
from ...errors import PolicyError
from ...protocol.messages import RUN_FOLDER, Done, Provide
from .proxy import ProxyServer
from .traffic import Traffic, Visit

if TYPE_CHECKING:
    from ...config.upstream import PackageIndex, Upstream
    from ..client import Client
    from .ports import Port

__all__ = ["Network", "Visit"]

_BUNDLE = "ca.pem"
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "NODE_EXTRA_CA_CERTS",
    "MAMBA_SSL_VERIFY",
)


class Network:
    """Owns one container's proxy and forwarded ports. Any thread may call any method."""

    def __init__(self, client: Client) -> None:
        self.traffic = Traffic(client.events)
        self.ports: dict[int, int] = {}
        """Each forwarded port of the sandbox, with the host's. Before ``open``, those to keep."""
        self._client = client
        self._proxy = ProxyServer(client, self.traffic)
        self._proxy_port = 0
        self._provided: dict[str, str] = {}
        self._certificates = ""
        self._secret_values: dict[str, str] = {}
        self._listeners: dict[int, Port] = {}
        self._closed = self._is_builder = False
        # ``_providing`` is held while the guest is asked, so a stalled one must delay no other.
        self._deciding, self._providing, self._listening = (threading.Lock() for _ in range(3))

    def open(self, proxy_port: int) -> None:
        """Start serving, once the guest has said where its proxy listens."""
        self._proxy_port = proxy_port
        self._client.connection.on_tunnel = self._proxy.accept
        self.update()

    def update(self) -> None:
        """Follow a change of ``network``, ``ports`` or ``secrets`` in the guest's policy."""
        self._read_secrets()
        self._listen()
        self._decide()
        self._provide()

    def add_logins(self, more: Sequence[PackageIndex] = ()) -> None:
        """From now on, add the user's login to each download from an index that has one."""
        from ...config.upstream import read_upstream

        proxy, logins = self._proxy, (*more, *read_upstream().logins())
        with self._deciding:
            if any(index.url.startswith("https:") for index in logins):
                from .interception import Authority

                proxy.authority = proxy.authority or Authority()
            proxy.logins, self._is_builder = logins, True
        self._provide()

    def close(self) -> None:
        """End every connection and listener."""
        with self._listening:
            self._closed = True
            while self._listeners:
                self._listeners.popitem()[1].close()
        self._proxy.close()

    def disown(self) -> None:
        """In a fork of the host: close this copy's sockets, and disturb nothing."""
        for port in self._listeners.values():
            port.disown()
        self._proxy.disown()

    def _listen(self) -> None:
        wanted, listeners = self._client.policy.ports, self._listeners
        with self._listening:
            if self._closed:
                return
            for inside, port in list(listeners.items()):
                claimed = any(n == port.number for at, n in wanted.items() if at != inside)
                if wanted.get(inside) not in (0, port.number) or claimed:
                    listeners.pop(inside).close()
            # Fixed ones first, so that a free one can't take their number.
            for inside in sorted(wanted.keys() - listeners.keys(), key=lambda at: not wanted[at]):
                from .ports import Port

                earlier = self.ports.get(inside, 0)
                listeners[inside] = Port(self._client.connection, inside, wanted[inside], earlier)
            self.ports = {inside: listeners[inside].number for inside in wanted}

    def _read_secrets(self) -> None:
        """A value is read once, so a change of another setting never swaps it for a newer one."""
        policy, proxy = self._client.policy, self._proxy
        with self._deciding:
            given = self._given() if policy.secrets else {}
            self._secret_values = environment.secret_values(policy, given, self._secret_values)
            if not policy.secrets:
                proxy.secrets = ()
                return
            from .interception import Authority
            from .secret import Secret

            proxy.authority = proxy.authority or Authority()
            proxy.secrets = tuple(
                Secret(name, self._secret_values[name], destination)
                for name, destination in destinations(policy.secrets)
            )

    def _decide(self) -> None:
        with self._deciding:
            policy, proxy = self._client.policy, self._proxy
            entries = [*entries_of(policy.network)]
            entries += [secret.destination.entry for secret in proxy.secrets]
            if entries or policy.engine_network:
                from ...config.upstream import INDEX_VARIABLES, indexes_in, read_upstream

                proxy.upstream, given = read_upstream(), self._given()
                named = indexes_in(" ".join(given.get(name, "") for name in INDEX_VARIABLES))
                proxy.mirrors = {
                    "pypi": [index.rule for index in (*proxy.upstream.indexes(), *named)],
                    "conda-forge": [index.rule for index in indexes_in(proxy.upstream.conda)],
                }
            proxy.hold_to(AllowList.of(entries, proxy.mirrors))

    def _provide(self) -> None:
        with self._providing:
            allowed, direct = self._proxy.allowed, self._client.policy.engine_network
            values = {} if direct else _proxy_variables(self._proxy_port, allowed)
            certificates = self._certificates
            if direct or allowed.rules:
                upstream = self._proxy.upstream
                values |= _index_variables(upstream, None if direct else allowed)
                secrets, authority = self._proxy.secrets, self._proxy.authority
                values |= {secret.name: placeholder(secret.name) for secret in secrets}
                own = authority.certificate if authority and (secrets or self._is_builder) else ""
                # micromamba has no CAs of its own, and an image may have none.
                if own or upstream.authorities or self._is_builder:
                    # It replaces the image's list, so it has the public CAs too.
                    certificates = own + "".join(upstream.trusted)
                    values |= dict.fromkeys(_BUNDLE_VARIABLES, f"{RUN_FOLDER}/{_BUNDLE}")
            # At the start the user's own variables are yet to come, and will win by that.
            for name in self._given() if self._client.ready else ():
                values.pop(name, None)
                self._provided.pop(name, None)
            before = self._provided
            env = {k: values.get(k) for k in before | values if values.get(k) != before.get(k)}
            fresh = certificates != self._certificates
            if env or fresh:
                # If the request is interrupted, nobody knows what these hold.
                self._provided = before | dict.fromkeys(env, "\0")
                files = {_BUNDLE: certificates} if fresh else {}
                self._client.request(Provide(env=env, files=files), Done)
                self._provided, self._certificates = values, certificates

    def _given(self) -> dict[str, str]:
        """The variables that the user has set or forwarded."""
        try:
            return environment.given_by(self._client.policy).values
        except PolicyError:
            return dict(self._client.policy.env)


def _proxy_variables(port: int, allowed: AllowList) -> dict[str, str]:
    """A loopback name means the sandbox's own, unless the list names it: then, the host's."""
    named = {rule.host for rule in allowed.rules if not rule.wildcard}
    url, direct = f"http://127.0.0.1:{port}", ",".join(n for n in _LOOPBACK if n not in named)
    values = {"http_proxy": url, "https_proxy": url, "no_proxy": direct}
    return values | {k.upper(): v for k, v in values.items()} | {"NODE_USE_ENV_PROXY": "1"}


def _index_variables(upstream: Upstream, allowed: AllowList | None) -> dict[str, str]:
    """The host's indexes that the list names. With no list, those that an engine's network has."""
    values, hosts = {}, set()
    for name, uv in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"), ("PIP_EXTRA_INDEX_URL", "UV_INDEX"):
        usable = [
            index
            for index in upstream.indexes(name)
            if (
                allowed.names(index.rule.host, index.rule.port or 0)
                if allowed
                else not is_loopback(index.rule.host)
            )
        ]
        hosts |= {index.rule.host for index in usable}
        values[name] = values[uv] = " ".join(index.url for index in usable)
    trusted = upstream.pip.get("PIP_TRUSTED_HOST", "").split()
    values["PIP_TRUSTED_HOST"] = values["UV_INSECURE_HOST"] = " ".join(
        word for word in trusted if allowed is None or hosts or allowed.names(word, 443)
    )
    return {name: text for name, text in values.items() if text}
