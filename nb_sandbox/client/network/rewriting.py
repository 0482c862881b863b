"""How the head of a request changes on its way to a host that has a secret or a login. No I/O."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from urllib.parse import quote

import h11

from ...config.destinations import HTTPS
from ...config.hosts import authority
from ...config.upstream import PackageIndex, nearest
from ...notices import Notice
from .messages import ProxyRefusal, check_length, has_a_body, is_download
from .secret import EchoMask, Secret, basic_login, forms_of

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
_OTHER_METHOD = (b"x-http-method", b"x-http-method-override", b"x-method-override")
_SHORTEST_MASKED = 10
"""A shorter password may be in a package by chance, and a mask would damage that."""


class HeadRewriter:
    """Changes the heads of one connection's requests."""

    WITHHELD: tuple[bytes, ...] = (b"alt-svc",)
    """Left out of a reply. ``Alt-Svc`` would send the client around the proxy."""

    def __init__(self, host: str, port: int, usual: int, tell: Callable[[Notice], object]) -> None:
        self.tell = tell
        self.where = authority(host, None if port == usual else port)
        self._spellings = {self.where, authority(host, port)}

    def request(self, request: h11.Request) -> tuple[h11.Request, EchoMask]:
        """Return what to send, and the mask for its reply. Raises ``ProxyRefusal``."""
        host = dict(request.headers).get(b"host", self.where.encode())
        self._check(request, host)
        headers = [
            (name, text)
            for name, text in request.headers.raw_items()
            if name.lower() not in _DROPPED and not name.lower().startswith(b"proxy-")
        ]
        headers = [(b"Host", host), *headers, (b"Accept-Encoding", b"identity")]
        rewritten, forms = self._rewritten(request, headers)
        return rewritten, EchoMask(forms, self._tell_of_echo)

    def _rewritten(
        self, request: h11.Request, headers: Headers
    ) -> tuple[h11.Request, Mapping[bytes, str]]:
        """Return the request with these headers and its credentials, and what to mask."""
        raise NotImplementedError

    def _check(self, request: h11.Request, host: bytes) -> None:
        named = re.sub(r"\.(?=:\d+$|$)", "", host.decode("latin-1").lower())
        is_path = request.target.startswith(b"/") or request.target == b"*"
        if named not in self._spellings or not is_path:
            text = (
                f"Blocked a request that named another host on a connection to {self.where}, "
                "which has a secret."
            )
            self.tell(Notice("secret_other_host", text))
            raise ProxyRefusal(421, f"this connection is only for {self.where}")
        if request.method.upper() in (b"CONNECT", b"TRACE", b"TRACK"):
            raise ProxyRefusal(405, "that method is not passed to a host that has a secret")
        check_length(request)

    def _tell_of_echo(self, name: str) -> None:
        text = f"A reply from {self.where} held the value of {name}. The sandbox got stars instead."
        self.tell(Notice("secret_echoed", text))


class SecretRewriter(HeadRewriter):
    """Puts values in place of placeholders. ``secrets`` share a host and a port."""

    def __init__(self, secrets: Sequence[Secret], tell: Callable[[Notice], object]) -> None:
        super().__init__(secrets[0].destination.host, secrets[0].destination.port, HTTPS, tell)
        self._secrets = secrets
        self._forms = {form: each.name for each in secrets for form in forms_of(each.value)}

    def _rewritten(
        self, request: h11.Request, headers: Headers
    ) -> tuple[h11.Request, Mapping[bytes, str]]:
        self._tell_of_misplaced(request.target, headers)
        headers, logins = self._filled(headers)
        has_body = has_a_body(request)
        if has_body and request.method not in (b"POST", b"PUT", b"PATCH"):
            # A server that ignores such a body reads it as the start of the next request.
            headers.append((b"Connection", b"close"))
        elif not has_body and dict(request.headers).get(b"upgrade", b"").lower() == b"websocket":
            headers += [(b"Connection", b"Upgrade"), (b"Upgrade", b"websocket")]
        rewritten = h11.Request(method=request.method, target=request.target, headers=headers)
        return rewritten, self._forms | logins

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
                self.tell(Notice("secret_misplaced", text))
            same = [each for each in self._secrets if each.name == secret.name]
            for name, content in headers:
                if secret.placeholder in content and not any(s.belongs_in(name) for s in same):
                    # The header is not named: code could choose one that the server repeats.
                    text = (
                        f"{start}: it is in a header that is not known for keys. If that API takes "
                        f"it there, declare the header, as in {secret.name}=X-Key@{self.where}."
                    )
                    self.tell(Notice("secret_misplaced", text))
                    break


class LoginRewriter(HeadRewriter):
    """Adds the user's login to downloads. ``indexes`` share a scheme, a host and a port.

    ``proxy`` holds the headers for the host's own proxy, if plain HTTP goes through one.
    """

    # A session's cookie would be a login for uploads too.
    WITHHELD = (*HeadRewriter.WITHHELD, b"set-cookie")

    def __init__(
        self,
        indexes: Sequence[PackageIndex],
        tell: Callable[[Notice], object],
        proxy: Mapping[str, str] | None = None,
    ) -> None:
        scheme, host, port = indexes[0].origin
        usual = HTTPS if scheme == "https" else 80
        super().__init__(host, port or usual, usual, tell)
        self._indexes, self._proxy = indexes, proxy
        self._forms = {form: "your login" for each in indexes for form in _login_forms(each)}

    def _rewritten(
        self, request: h11.Request, headers: Headers
    ) -> tuple[h11.Request, Mapping[bytes, str]]:
        target = request.target
        if is_download(request):
            login = nearest(self._indexes, target.decode()).authorization
            replaced = b"authorization", *_OTHER_METHOD
            headers = [(name, text) for name, text in headers if name.lower() not in replaced]
            headers.append((b"Authorization", login.encode()))
        else:
            # A server that ignores its body would join that to the next request, and its login.
            headers.append((b"Connection", b"close"))
        if self._proxy is not None:
            target = f"http://{self.where}".encode() + target
            headers += [(name.encode(), text.encode()) for name, text in self._proxy.items()]
        return h11.Request(method=request.method, target=target, headers=headers), self._forms


def _login_forms(index: PackageIndex) -> set[bytes]:
    """A token may stand in the place of the user."""
    user, _, password = index.login.partition(":")
    texts = index.login, quote(index.login, safe=":"), password or user
    forms = {form for text in texts if len(text) >= _SHORTEST_MASKED for form in forms_of(text)}
    return forms | {index.authorization.split()[1].rstrip("=").encode()}
