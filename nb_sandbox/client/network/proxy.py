"""``ProxyServer``: the connections that a sandbox opens, and the list that they are held to."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from ...config import hosts
from ...config.hosts import AllowList, Mirrors, Reach
from ...notices import AllowHost, Notice
from ...protocol import wire
from ..connection import Channel
from .traffic import Traffic

if TYPE_CHECKING:
    from ...config.upstream import PackageIndex, Upstream
    from ..client import Client
    from .interception import Authority
    from .relay import SocketRelay
    from .secret import Secret
    from .tunnel import Tunnel

MAX_SERVED = 2 * wire.MAX_TUNNELS
"""A closed channel's thread may still wait for a resolver, so the wire's limit is not enough."""

_MAX_WAITING_NOTICES = 8


class ProxyServer:
    upstream: Upstream
    """Set before ``allowed`` names anything."""

    def __init__(self, client: Client, traffic: Traffic) -> None:
        self.traffic = traffic
        self.allowed = AllowList()
        self.mirrors: Mirrors = {}
        self.secrets: tuple[Secret, ...] = ()
        self.logins: tuple[PackageIndex, ...] = ()
        self.authority: Authority | None = None
        """Set before ``secrets`` or ``logins`` has any."""
        self._client = client
        self._served: dict[Channel, tuple[SocketRelay, Tunnel] | None] = {}

    def accept(self, channel: Channel) -> None:
        if len(self._served) >= MAX_SERVED:
            channel.abandon()
            return
        self._served[channel] = None
        try:
            threading.Thread(
                target=self._serve, args=(channel,), name="nb-sandbox network", daemon=True
            ).start()
        except RuntimeError:
            del self._served[channel]
            channel.abandon()

    def hold_to(self, allowed: AllowList) -> None:
        self.allowed = allowed
        for _, tunnel in self._open():
            tunnel.review(allowed)

    def secrets_for(self, host: str, port: int) -> tuple[Secret, ...]:
        entry = hosts.authority(host, port)
        return tuple(secret for secret in self.secrets if secret.destination.entry == entry)

    def close(self) -> None:
        self.allowed = AllowList()
        for relay, _ in self._open():
            relay.cut()

    def disown(self) -> None:
        for relay, _ in self._open():
            relay.disown()

    def tell(self, notice: Notice) -> None:
        """A flood of requests must not push other notices out."""
        if len(self._client.backlog) < _MAX_WAITING_NOTICES:
            self._client.backlog.add(notice)

    def tell_unlisted(self, host: str, port: int) -> str:
        """Tell the user, and return what to tell the sandbox."""
        has_list = self._client.policy.network or self.secrets
        why = "it is not on the allow-list" if has_list else "the network is off"
        text = f"Blocked {hosts.authority(host, port)}: {why}."
        self._advise(text, hosts.entry_for(host, port, self.mirrors), host)
        return text

    def tell_not_public(self, host: str, port: int, address: str, needed: Reach) -> None:
        entry = hosts.entry_for(host, port, self.mirrors)
        for wider in entry, hosts.exact_entry(host, port), hosts.exact_entry(address, port):
            if AllowList.of([*self._entries, wider], self.mirrors).reaches(
                host, port, address, needed
            ):
                break
        what = "is" if host == address else f"leads to {address}, which is"
        text = f"Blocked {hosts.authority(host, port)}: it {what} not a public address."
        self._advise(text, wider, address)

    @property
    def _entries(self) -> tuple[str, ...]:
        return hosts.entries_of(self._client.policy.network)

    def _advise(self, text: str, entry: str, host: str) -> None:
        fix = AllowHost(entry, self._entries)
        # The sandbox chose the destination, so the advice must not read as harmless when it isn't.
        known = hosts.is_address(host) or hosts.is_loopback(host)
        if known and (not hosts.is_address(host) or hosts.reach_of(host) is Reach.LOCAL):
            self.tell(fix.with_warning("blocked_local", text))
        else:
            self.tell(Notice("blocked", text, fix, "Allow it with {}."))

    def _open(self) -> list[tuple[SocketRelay, Tunnel]]:
        return [each for each in self._served.copy().values() if each]

    def _serve(self, channel: Channel) -> None:
        try:
            from .relay import SocketRelay
            from .tunnel import Tunnel

            relay = SocketRelay(channel)
            tunnel = Tunnel(self, relay)
            self._served[channel] = relay, tunnel
            with relay.serving(self._client.connection):
                tunnel.serve()
        finally:
            del self._served[channel]
