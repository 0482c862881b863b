"""``Rewriter``: changes the heads of requests to a secret's host, and of its replies. No I/O."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import h11

from ...config.destinations import HTTPS
from ...config.hosts import authority
from ...notices import Notice
from .echoes import EchoMask, forms_of
from .messages import ProxyRefusal
from .secret import Secret, basic_login

Headers = list[tuple[bytes, bytes]]

MAX_FILLED = 8
"""A request gets no more values than this, so a small one can't make a large one."""

_OF_THE_CONNECTION = (b"connection", b"keep-alive", b"upgrade", b"te", b"trailer")
_COMPRESSING = (b"accept-encoding", b"sec-websocket-extensions")
_REROUTING = (
    b"forwarded",
    b"x-forwarded-host",
    b"x-forwarded-server",
    b"x-host",
    b"x-http-host-override",
    b"x-original-host",
    b"x-original-url",
    b"x-rewrite-url",
)
"""Some front servers choose the host behind them by one of these."""
_DROPPED = (b"host", *_OF_THE_CONNECTION, *_COMPRESSING, *_REROUTING)


class Rewriter:
    """For one connection. All of ``secrets`` are for the same host and port."""

    def __init__(self, secrets: Sequence[Secret], tell: Callable[[Notice], object]) -> None:
        self._secrets, self._tell = secrets, tell
        host, port = secrets[0].destination.host, secrets[0].destination.port
        self.where = authority(host, None if port == HTTPS else port)
        self._spellings = {self.where, authority(host, port)}
        self._forms = {form: each.name for each in secrets for form in forms_of(each.value)}

    def request(self, request: h11.Request) -> tuple[h11.Request, EchoMask]:
        """Return what to send, and the mask for its reply. Raises ``ProxyRefusal``."""
        given = dict(request.headers)
        host = given.get(b"host", self.where.encode())
        self._check(request, host)
        headers = [
            (name, text)
            for name, text in request.headers.raw_items()
            if name.lower() not in _DROPPED and not name.lower().startswith(b"proxy-")
        ]
        self._tell_of_misplaced(request.target, headers)
        headers, logins = self._filled(headers)
        headers = [(b"Host", host), *headers, (b"Accept-Encoding", b"identity")]
        has_body = b"transfer-encoding" in given or int(given.get(b"content-length", 0))
        if has_body and request.method not in (b"POST", b"PUT", b"PATCH"):
            # A server that ignores such a body reads it as the start of the next request.
            headers.append((b"Connection", b"close"))
        elif not has_body and given.get(b"upgrade", b"").lower() == b"websocket":
            headers += [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
        rewritten = h11.Request(method=request.method, target=request.target, headers=headers)
        return rewritten, EchoMask(self._forms | logins, self._tell_of_echo)

    def _check(self, request: h11.Request, host: bytes) -> None:
        named = re.sub(r"\.(?=:\d+$|$)", "", host.decode("latin-1").lower())
        is_path = request.target.startswith(b"/") or request.target == b"*"
        if named not in self._spellings or not is_path:
            text = (
                f"Blocked a request that named another host on a connection to {self.where}, "
                "which has a secret."
            )
            self._tell(Notice("secret_other_host", text))
            raise ProxyRefusal(421, f"this connection is only for {self.where}")
        if request.method.upper() in (b"CONNECT", b"TRACE", b"TRACK"):
            raise ProxyRefusal(405, "that method is not passed to a host that has a secret")
        if {b"content-length", b"transfer-encoding"} <= {name for name, _ in request.headers}:
            raise ProxyRefusal(400, "the request has both a length and a transfer encoding")

    def _filled(self, headers: Headers) -> tuple[Headers, dict[bytes, str]]:
        """Also return each Basic login that was made, which is one more form of its secret."""
        result, logins, count = [], {}, 0
        for name, text in headers:
            for secret in self._secrets:
                if secret.belongs_in(name) and (filled := secret.fill(text)) != text:
                    text, count = filled, count + 1
                    if count > MAX_FILLED:
                        raise ProxyRefusal(400, f"the request asks for over {MAX_FILLED} secrets")
                    if basic_login(text):
                        logins[text.split()[-1].rstrip(b"=")] = secret.name
            result.append((name, text))
        return result, logins

    def _tell_of_misplaced(self, target: bytes, headers: Headers) -> None:
        for secret in self._secrets:
            start = f"{secret.name} was not filled in for {self.where}"
            if secret.placeholder in target:
                text = f"{start}: it is in the URL. Send it in a header, such as Authorization."
                self._tell(Notice("secret_misplaced", text))
            same = [each for each in self._secrets if each.name == secret.name]
            for name, content in headers:
                if secret.placeholder in content and not any(s.belongs_in(name) for s in same):
                    # The header is not named: code could choose one that the server repeats.
                    text = (
                        f"{start}: it is in a header that is not known for keys. If that API takes "
                        f"it there, declare the header, as in {secret.name}=X-Key@{self.where}."
                    )
                    self._tell(Notice("secret_misplaced", text))
                    break

    def _tell_of_echo(self, name: str) -> None:
        text = f"A reply from {self.where} held the value of {name}. The sandbox got stars instead."
        self._tell(Notice("secret_echoed", text))


def reply_headers(reply: h11.InformationalResponse | h11.Response, mask: EchoMask) -> Headers:
    """``Alt-Svc`` is left out: it would send the client around the proxy."""
    return [
        (mask.mask(name), mask.mask(text))
        for name, text in reply.headers.raw_items()
        if name.lower() != b"alt-svc"
    ]
