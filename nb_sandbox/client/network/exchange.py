"""``Exchange``: the HTTP between the sandbox and a secret's host, read and written afresh."""

from __future__ import annotations

import re
import zlib
from collections.abc import Callable, Iterator, Sequence

import h11

from ...config.destinations import HTTPS
from ...config.hosts import authority
from ...notices import Notice
from .messages import MAX_HEAD, ProxyRefusal, check_length
from .secret import EchoMask, FrameMask, Secret, basic_login, forms_of

MAX_AHEAD = 1 << 20
"""How much the sandbox may send of later requests while it waits for a reply."""

_INFLATED_PIECE = 256 << 10
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS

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


class Exchange:
    """One connection, with no I/O and no lock. Give it each side's bytes, and an empty one last.

    What each side should be sent gathers in ``to_server`` and ``to_sandbox``, for the caller to
    take. Once ``ended`` is set, nothing more does.
    """

    def __init__(self, secrets: Sequence[Secret], tell: Callable[[Notice], object]) -> None:
        self.to_server, self.to_sandbox = bytearray(), bytearray()
        self.ended = False
        self._rewriter, self._tell = _HeadRewriter(secrets, tell), tell
        self._sandbox = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD)
        self._server = h11.Connection(h11.CLIENT, max_incomplete_event_size=MAX_HEAD)
        self._mask: EchoMask | None = None
        """Set from when a request is passed on until its reply has ended."""
        self._frames: FrameMask | None = None
        self._inflater: zlib._Decompress | None = None
        self._has_no_body = self._is_last = False
        self._ahead = 0

    def from_sandbox(self, data: bytes) -> None:
        if self.ended:
            return
        if self._frames:
            self.to_server += data
            return
        self._sandbox.receive_data(data)
        self._ahead += len(data)
        self._pass_requests()

    def from_server(self, data: bytes) -> Iterator[None]:
        """Pauses whenever ``to_sandbox`` should be emptied, since a body may inflate."""
        if self.ended:
            return
        if self._frames or not self._mask:
            self.to_sandbox += self._frames.feed(data) if self._frames else b""
            self.ended = not (self._frames and data)
            return
        self._server.receive_data(data)
        try:
            yield from self._pass_reply(self._mask)
        except (h11.ProtocolError, zlib.error):
            # Their messages quote the server, which may have quoted the secret.
            self.refuse(ProxyRefusal(502, "the server's reply broke off, or is not HTTP/1.1"))
        except ProxyRefusal as refusal:
            self.refuse(refusal)
        self._pass_requests()

    def _pass_requests(self) -> None:
        try:
            while not self.ended and not self._frames:
                self._start_next_cycle()
                event = self._sandbox.next_event()
                if event is h11.PAUSED:
                    self.ended |= self._ahead > MAX_AHEAD
                    return
                self._ahead = 0
                if isinstance(event, h11.Request):
                    self._pass_request(event)
                elif isinstance(event, h11.Data):
                    self.to_server += self._server.send(event) or b""
                elif isinstance(event, h11.EndOfMessage):
                    self.to_server += self._server.send(h11.EndOfMessage()) or b""
                else:
                    self.ended |= isinstance(event, h11.ConnectionClosed) and not self._mask
                    return
        except h11.ProtocolError:
            self.refuse(ProxyRefusal(400, "that is not an HTTP/1.1 request"))
        except ProxyRefusal as refusal:
            self.refuse(refusal)

    def _start_next_cycle(self) -> None:
        sides = self._sandbox, self._server
        if all(side.our_state is side.their_state is h11.DONE for side in sides):
            for side in sides:
                side.start_next_cycle()

    def _pass_request(self, request: h11.Request) -> None:
        rewritten, self._mask = self._rewriter.request(request)
        self._has_no_body = request.method == b"HEAD"
        self._is_last = (b"connection", b"close") in rewritten.headers
        self.to_server += self._server.send(rewritten) or b""

    def _pass_reply(self, mask: EchoMask) -> Iterator[None]:
        while not self.ended:
            event = self._server.next_event()
            if isinstance(event, h11.InformationalResponse):
                self._pass_interim(event, mask)
            elif isinstance(event, h11.Response):
                self._pass_head(event, mask)
            elif isinstance(event, h11.Data):
                for piece in self._inflated(bytes(event.data)):
                    self._pass_body(mask.feed(piece))
                    if self._inflater:
                        yield
            elif isinstance(event, h11.EndOfMessage):
                self._end_reply(mask)
                return
            else:
                return

    def _pass_interim(self, reply: h11.InformationalResponse, mask: EchoMask) -> None:
        status, reason = reply.status_code, mask.mask(reply.reason)
        headers = _reply_headers(reply, mask)
        self._send(h11.InformationalResponse(status_code=status, reason=reason, headers=headers))
        if status == 101:
            self._frames = FrameMask(mask)
            self.to_sandbox += self._frames.feed(self._server.trailing_data[0])
            self.to_server += self._sandbox.trailing_data[0]

    def _pass_head(self, reply: h11.Response, mask: EchoMask) -> None:
        headers = _reply_headers(reply, mask)
        self._inflater = None
        if not self._has_no_body and reply.status_code not in (204, 304):
            headers = self._without_compression(headers)
        if self._is_last or reply.http_version < b"1.1":
            headers.append((b"Connection", b"close"))
        reason = mask.mask(reply.reason)
        self._send(h11.Response(status_code=reply.status_code, reason=reason, headers=headers))

    def _without_compression(self, headers: Headers) -> Headers:
        """A server may compress though it was asked not to, and no mask can see into that."""
        named = [text.lower() for name, text in headers if name.lower() == b"content-encoding"]
        encodings = [each for each in named if each not in (b"", b"identity")]
        if not encodings:
            return headers
        if encodings not in ([b"gzip"], [b"x-gzip"], [b"deflate"]):
            text = (
                f"Blocked a reply from {self._rewriter.where}: it is compressed in a way that "
                "can't be searched for the secret."
            )
            self._tell(Notice("secret_compressed", text))
            raise ProxyRefusal(502, "the reply's compression can't be searched for the secret")
        self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        stale = b"content-encoding", b"content-length"
        return [(name, text) for name, text in headers if name.lower() not in stale]

    def _inflated(self, data: bytes) -> Iterator[bytes]:
        if not self._inflater:
            yield data
            return
        piece = b""
        while data or len(piece) == _INFLATED_PIECE:
            if self._inflater.eof:
                if not data:
                    return
                # gzip allows one stream to follow another.
                self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            piece = self._inflater.decompress(data, _INFLATED_PIECE)
            data = self._inflater.unused_data or self._inflater.unconsumed_tail
            yield piece

    def _pass_body(self, data: bytes) -> None:
        if data:
            self._send(h11.Data(data=data))

    def _end_reply(self, mask: EchoMask) -> None:
        if self._inflater and not self._inflater.eof:
            raise zlib.error
        self._pass_body(mask.flush())
        self._send(h11.EndOfMessage())
        self._mask = None
        must_close = h11.MUST_CLOSE in (self._sandbox.our_state, self._server.their_state)
        self.ended |= must_close or any(self._server.trailing_data)

    def _send(self, event: h11.Event) -> None:
        if not self.ended:
            self.to_sandbox += self._sandbox.send(event) or b""

    def refuse(self, refusal: ProxyRefusal) -> None:
        """Once a reply has begun, breaking it off is the only way to say that it failed."""
        if not self.ended and self._sandbox.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            self.to_sandbox += refusal.response()
        self.ended = True


class _HeadRewriter:
    """Changes the heads of one connection's requests. ``secrets`` share a host and a port."""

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
        check_length(request)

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


def _reply_headers(reply: h11.InformationalResponse | h11.Response, mask: EchoMask) -> Headers:
    """``Alt-Svc`` is left out: it would send the client around the proxy."""
    return [
        (mask.mask(name), mask.mask(text))
        for name, text in reply.headers.raw_items()
        if name.lower() != b"alt-svc"
    ]
