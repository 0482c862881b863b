"""``Exchange``: the HTTP between the sandbox and a secret's host, read and written afresh."""

from __future__ import annotations

import itertools
import zlib
from collections.abc import Iterator

import h11

from ...notices import Notice
from .messages import MAX_HEAD, ProxyRefusal
from .rewriting import Headers, HeadRewriter
from .secret import EchoMask, FrameMask

MAX_AHEAD = 1 << 20
"""How much the sandbox may send of later requests while it waits for a reply."""

_INFLATED_PIECE = 256 << 10
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Exchange:
    """One connection, with no I/O and no lock. Give it each side's bytes, and an empty one last.

    What each side should be sent gathers in ``to_server`` and ``to_sandbox``, for the caller to
    take. Once ``ended`` is set, nothing more does.
    """

    def __init__(self, rewriter: HeadRewriter) -> None:
        self.to_server, self.to_sandbox = bytearray(), bytearray()
        self.ended = False
        self._rewriter = rewriter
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

    def replies(self, inward: Iterator[bytes]) -> Iterator[bytes]:
        """What to send the sandbox, where it has no more requests and there is no TLS."""
        while not self.ended:
            for _ in itertools.chain(self.from_server(next(inward, b"")), [None]):
                yield bytes(self.to_sandbox)
                self.to_sandbox.clear()
        yield bytes(self.to_sandbox)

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
        headers = self._headers(reply, mask)
        self._send(h11.InformationalResponse(status_code=status, reason=reason, headers=headers))
        if status == 101:
            self._frames = FrameMask(mask)
            self.to_sandbox += self._frames.feed(self._server.trailing_data[0])
            self.to_server += self._sandbox.trailing_data[0]

    def _pass_head(self, reply: h11.Response, mask: EchoMask) -> None:
        headers = self._headers(reply, mask)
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
            self._rewriter.tell(Notice("secret_compressed", text))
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

    def _headers(self, reply: h11.InformationalResponse | h11.Response, mask: EchoMask) -> Headers:
        return [
            (mask.mask(name), mask.mask(text))
            for name, text in reply.headers.raw_items()
            if name.lower() not in self._rewriter.WITHHELD
        ]
