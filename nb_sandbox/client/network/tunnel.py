"""``Tunnel``: one connection to the proxy. It reads the request, judges, connects and relays."""

from __future__ import annotations

import contextlib
import errno
import itertools
import os
import socket
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ...config.hosts import AllowList, Reach, authority, is_address, normal_host, reach_of
from ...config.upstream import Gateway, PackageIndex, verifying_context
from ...notices import Notice
from . import messages
from .exchange import Exchange
from .messages import ProxyRefusal, Request
from .relay import SocketRelay
from .rewriting import HeadRewriter, LoginRewriter, SecretRewriter
from .secret import Secret
from .traffic import Visit

if TYPE_CHECKING:
    from .proxy import ProxyServer

CONNECT_TIMEOUT = 30.0
"""Seconds for a request's head to arrive, for a connection to be made, and for a refusal to go."""

_ATTEMPT = 4.0
_LOOKUP_FAILED = "the name could not be looked up"


class Tunnel:
    def __init__(self, proxy: ProxyServer, relay: SocketRelay) -> None:
        self._proxy, self._relay = proxy, relay
        self._visit: Visit | None = None
        self._address, self._needed = "", Reach.PUBLIC
        self._secrets: tuple[Secret, ...] | None = None
        """Those of the host that a CONNECT names, as they were when it was read."""

    def serve(self) -> None:
        relay, deadline = self._relay, time.monotonic() + CONNECT_TIMEOUT
        try:
            request = Request(lambda: relay.read(deadline))
            self._visit = visit = Visit(time.time(), request.host, request.port, allowed=True)
            try:
                outward, inward = self._open(request, visit)
            except ProxyRefusal as refusal:
                visit.allowed, visit.reason = refusal.status != 403, refusal.reason
                raise
            finally:
                self._proxy.traffic.add(visit)
        except ProxyRefusal as refusal:
            relay.answer(refusal.response(), time.monotonic() + CONNECT_TIMEOUT)
            return
        if request.is_tunnel:
            relay.channel.send(messages.ESTABLISHED)
        outward, inward = _counted(outward, visit, "sent"), _counted(inward, visit, "received")
        proxy, upstream = self._proxy, self._proxy.upstream
        if self._secrets:
            rewriter: HeadRewriter = SecretRewriter(self._secrets, proxy.tell)
            context = verifying_context(upstream.trusted)
        elif request.is_tunnel and (logins := self._logins("https", visit)):
            rewriter = LoginRewriter(logins, proxy.tell)
            context = upstream.tls(visit.host, visit.port)
        else:
            relay.run(outward, inward)
            return
        from .interception import Interception

        Interception(proxy, relay, visit, rewriter, context).run(outward, inward)

    def review(self, allowed: AllowList) -> None:
        """End the connection if a new list forbids it, or its host's secrets have changed."""
        visit = self._visit
        if visit and self._address and not self._is_within(allowed, visit):
            visit.reason = "closed when the allow-list changed"
            self._relay.cut()

    def _is_within(self, allowed: AllowList, visit: Visit) -> bool:
        if self._secrets not in (None, self._proxy.secrets_for(visit.host, visit.port)):
            return False
        return allowed.reaches(visit.host, visit.port, self._address, self._needed)

    def _open(self, request: Request, visit: Visit) -> tuple[Iterable[bytes], Iterable[bytes]]:
        relay, host, port = self._relay, visit.host, visit.port
        if not self._proxy.allowed.names(host, port):
            raise ProxyRefusal(403, "not on the allow-list", self._proxy.tell_unlisted(host, port))
        if request.is_tunnel:
            self._secrets = self._proxy.secrets_for(host, port)
        try:
            gateway = self._proxy.upstream.gateway(host, port, request.is_tunnel)
        except ValueError:
            raise self._failure("the host's proxy is not of the form http://host:port") from None
        if gateway:
            self._connect_through(gateway, visit)
        else:
            self._connect(visit)
        # The list may have changed since, and found no address here to review.
        if not self._is_within(self._proxy.allowed, visit):
            raise ProxyRefusal(403, "not on the allow-list")
        source = relay.from_socket()
        if not request.is_tunnel:
            headers = gateway.headers if gateway else None
            logins = self._logins("http", visit) if request.is_download else []
            if not logins:
                return request.forwarded(relay.read, headers), messages.closing(source)
            exchange = Exchange(LoginRewriter(logins, self._proxy.tell, headers))
            rest = request.forwarded(relay.read, None)
            exchange.from_sandbox(next(rest, b""))
            return itertools.chain([bytes(exchange.to_server)], rest), exchange.replies(source)
        first = self._ask_for_tunnel(gateway, visit, source) if gateway else b""
        outward = itertools.chain([request.early], relay.from_sandbox())
        return outward, itertools.chain([first], source)

    def _logins(self, scheme: str, visit: Visit) -> list[PackageIndex]:
        origin = scheme, visit.host, visit.port
        return [index for index in self._proxy.logins if index.origin == origin]

    def _connect(self, visit: Visit) -> None:
        found = _look_up(visit.host, visit.port)
        if not found:
            raise ProxyRefusal(502, _LOOKUP_FAILED)
        self._dial(self._judge(visit, found), visit.port, "")

    def _connect_through(self, gateway: Gateway, visit: Visit) -> None:
        """The gateway looks the name up again, so every address that we can see must pass."""
        found = _look_up(visit.host, visit.port)
        judged = [self._judge(visit, [address])[0] for address in found]
        # Behind a proxy, public names often don't resolve. A bare one is sure to be internal.
        unseen = (visit.host, Reach.PUBLIC if "." in visit.host else Reach.PRIVATE)
        address, needed = max(judged, key=lambda each: each[1], default=unseen)
        if not self._proxy.allowed.reaches(visit.host, visit.port, address, needed):
            raise self._too_close(visit, address, needed)
        ways = [(way, needed) for way in _look_up(gateway.host, gateway.port)]
        if not ways:
            raise self._failure(f"the host's proxy: {_LOOKUP_FAILED}")
        self._dial(ways, gateway.port, address)

    def _judge(self, visit: Visit, addresses: list[str]) -> list[tuple[str, Reach]]:
        allowed = self._proxy.allowed
        rated = [(address, _reach(address)) for address in addresses]
        passed = [each for each in rated if allowed.reaches(visit.host, visit.port, *each)]
        if not passed:
            raise self._too_close(visit, *rated[0])
        return passed

    def _too_close(self, visit: Visit, address: str, needed: Reach) -> ProxyRefusal:
        self._proxy.tell_not_public(visit.host, visit.port, address, needed)
        # The sandbox is not told the address: it could map the user's network by name.
        reason = "not a public address"
        return ProxyRefusal(403, reason, f"Blocked {authority(visit.host, visit.port)}: {reason}.")

    def _dial(self, ways: list[tuple[str, Reach]], port: int, beyond: str) -> None:
        """Connect to the first that answers. ``beyond``: where to, if these are a gateway's."""
        deadline, code = time.monotonic() + CONNECT_TIMEOUT, errno.ETIMEDOUT
        for at, (address, needed) in enumerate(ways, 1):
            left = deadline - time.monotonic()
            if left <= 0 or self._relay.channel.reply is not None:
                break
            try:
                connection = socket.socket(_family(address))
                self._relay.attach(connection)
                connection.settimeout(left if at == len(ways) else min(left, _ATTEMPT))
                connection.connect((address, port))
                connection.settimeout(CONNECT_TIMEOUT)
            except OSError as error:
                code = error.errno or errno.ETIMEDOUT
            else:
                self._needed, self._address = needed, beyond or address
                return
        if beyond:
            raise self._failure(f"the host's proxy: {os.strerror(code)}")
        raise ProxyRefusal(504 if code == errno.ETIMEDOUT else 502, os.strerror(code))

    def _ask_for_tunnel(self, gateway: Gateway, visit: Visit, source: Iterator[bytes]) -> bytes:
        where = authority(visit.host, visit.port)
        headers = "".join(f"{k}: {v}\r\n" for k, v in {"Host": where, **gateway.headers}.items())
        try:
            self._relay.write(f"CONNECT {where} HTTP/1.1\r\n{headers}\r\n".encode())
            head, rest = messages.split_head(source)
        except OSError:
            head = rest = b""
        status = messages.status_of(head)
        if not 200 <= status < 300:
            raise self._failure(f"the host's proxy answered {status or 'nothing'}")
        return rest

    def _failure(self, reason: str) -> ProxyRefusal:
        """A fault in the host's own settings, which nothing in the sandbox could explain."""
        assert self._visit
        self._proxy.tell(Notice("unreachable", f"Could not reach {self._visit.host}: {reason}."))
        return ProxyRefusal(502, reason)


def _counted(source: Iterable[bytes], visit: Visit, counter: str) -> Iterator[bytes]:
    for data in source:
        setattr(visit, counter, getattr(visit, counter) + len(data))
        yield data


def _family(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def _look_up(host: str, port: int) -> list[str]:
    """The addresses, with the two families in turn, as one of them often leads nowhere."""
    try:
        if is_address(host):
            return [normal_host(host)]
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        return []
    families: dict[int, list[str]] = {}
    for family, *_, address in found:
        families.setdefault(family, []).append(normal_host(str(address[0]).partition("%")[0]))
    turns = itertools.chain.from_iterable(itertools.zip_longest(*families.values()))
    return list(dict.fromkeys(filter(None, turns)))


def _reach(address: str) -> Reach:
    reach = reach_of(address)
    return Reach.PRIVATE if reach is Reach.PUBLIC and is_own(address) else reach


def is_own(address: str) -> bool:
    """Whether an address is this machine's, where servers that trust their network listen."""
    # A system may let any address be bound. Then only the route tells. Neither sends a packet.
    if not _can_bind("2001:db8::1" if ":" in address else "203.0.113.1"):
        return _can_bind(address)
    with contextlib.suppress(OSError), socket.socket(_family(address), socket.SOCK_DGRAM) as probe:
        probe.connect((address, 9))
        return bool(probe.getsockname()[0] == address)
    return False


def _can_bind(address: str) -> bool:
    with contextlib.suppress(OSError), socket.socket(_family(address)) as probe:
        probe.bind((address, 0))
        return True
    return False
