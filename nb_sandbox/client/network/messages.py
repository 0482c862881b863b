"""The HTTP that the proxy reads and writes. No I/O."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from http import HTTPStatus

import h11

from ...config.hosts import authority, normal_host

MAX_HEAD = 64 << 10
ESTABLISHED = b"HTTP/1.1 200 Connection established\r\n\r\n"

_AUTHORITY = r"(?P<host>\[[^\]]*\]|[^:/?#@\[\]]+)(?::(?P<port>[0-9]{1,5}))"
_CONNECT = re.compile(_AUTHORITY)
_URL = re.compile(rf"(?i:http)://{_AUTHORITY}?(?P<path>[/?][^#]*)?(?:#.*)?")
_OURS = (b"host", b"connection", b"keep-alive", b"upgrade", b"te")
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")


class ProxyRefusal(Exception):
    """The proxy answers for itself. ``reason`` is for the status line, and must be plain ASCII."""

    def __init__(self, status: int, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.status, self.reason, self.advice = status, reason, advice

    def response(self) -> bytes:
        # After a CONNECT, the status line is all that most clients show.
        phrase = f"{HTTPStatus(self.status).phrase} (nb-sandbox: {self.reason})"
        body = f"{self.advice or self.reason}\n".encode()
        head = (
            f"HTTP/1.1 {self.status} {phrase}\r\nContent-Type: text/plain; charset=utf-8\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        return head.encode("ascii", "replace") + body


class Request:
    """The first request of a connection. Raises ``ProxyRefusal`` if it is none for a proxy."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._parser = h11.Connection(h11.SERVER, max_incomplete_event_size=MAX_HEAD)
        self._unread = b""
        self._head = self._read_head(read)
        self.is_tunnel = self._head.method == b"CONNECT"
        self.is_download = is_download(self._head)
        match = (_CONNECT if self.is_tunnel else _URL).fullmatch(self._head.target.decode())
        if not match or not 0 < int(match["port"] or 80) < 65536:
            raise ProxyRefusal(400, "this is a proxy, for CONNECT host:port and for http:// URLs")
        try:
            self.host, self.port = normal_host(match["host"]), int(match["port"] or 80)
        except ValueError:
            raise ProxyRefusal(
                400, "that is neither a name nor an address in its usual form"
            ) from None
        self._path = "" if self.is_tunnel else match["path"] or ""

    def _read_head(self, read: Callable[[], bytes]) -> h11.Request:
        size = 0
        try:
            while (event := self._parser.next_event()) is h11.NEED_DATA:
                # h11 limits only a head that is unfinished, and one frame can hold a longer one.
                if size >= MAX_HEAD:
                    raise ProxyRefusal(431, "the request's headers are over 64 kB")
                data = read()
                self._parser.receive_data(data[: MAX_HEAD - size])
                self._unread = data[MAX_HEAD - size :]
                size += len(data)
        except h11.RemoteProtocolError:
            raise ProxyRefusal(400, "that is not an HTTP request") from None
        if not isinstance(event, h11.Request):
            raise ConnectionAbortedError
        check_length(event)
        return event

    @property
    def early(self) -> bytes:
        """What followed a CONNECT without waiting for the answer."""
        return self._parser.trailing_data[0] + self._unread

    def forwarded(self, read: Callable[[], bytes], proxy: dict[str, str] | None) -> Iterator[bytes]:
        """This request alone, written afresh for the host that was judged.

        ``proxy`` holds the headers for the host's own proxy, if it goes through one.
        """
        where = authority(self.host, None if self.port == 80 else self.port)
        path = self._path if self._path.startswith("/") else "/" + self._path
        headers = [
            (b"Host", where.encode()),
            *(item for item in self._head.headers.raw_items() if _is_passed_on(item[0])),
            *((name.encode(), text.encode()) for name, text in (proxy or {}).items()),
            (b"Connection", b"close"),
        ]
        target = path if proxy is None else f"http://{where}{path}"
        writer = h11.Connection(h11.CLIENT)
        try:
            yield writer.send(h11.Request(method=self._head.method, target=target, headers=headers))
            while writer.our_state is h11.SEND_BODY:
                event = self._parser.next_event()
                if event is h11.NEED_DATA:
                    self._parser.receive_data(self._unread or read())
                    self._unread = b""
                else:
                    yield writer.send(event if isinstance(event, h11.Data) else h11.EndOfMessage())
        except h11.ProtocolError:
            return
        # A server may take a half-close for a client that has gone, so only pass on a true one.
        while read():
            pass


def check_length(request: h11.Request) -> None:
    """Refuse a request whose body two readers could take to end at different places."""
    if {b"content-length", b"transfer-encoding"} <= {name for name, _ in request.headers}:
        raise ProxyRefusal(400, "the request has both a length and a transfer encoding")


def has_a_body(request: h11.Request) -> bool:
    given = dict(request.headers)
    return b"transfer-encoding" in given or int(given.get(b"content-length", 0)) > 0


def is_download(request: h11.Request) -> bool:
    return request.method in (b"GET", b"HEAD") and not has_a_body(request)


def _is_passed_on(name: bytes) -> bool:
    return name.lower() not in _OURS and not name.lower().startswith(b"proxy-")


def split_head(source: Iterator[bytes], start: bytes = b"") -> tuple[bytes, bytes]:
    """A response's head and what came after it. If there is no head, the first is empty."""
    while not (end := _BLANK_LINE.search(start)):
        data = next(source, b"") if len(start) <= MAX_HEAD else b""
        if not data:
            return b"", start
        start += data
    return start[: end.end()], start[end.end() :]


def status_of(head: bytes) -> int:
    match = re.match(rb"HTTP/\d\.\d (\d{3})", head)
    return int(match[1]) if match else 0


def closing(response: Iterable[bytes]) -> Iterator[bytes]:
    """The response, marked as the connection's last. Not every server says so when it is."""
    source = iter(response)
    head, rest = split_head(source)
    while 100 <= status_of(head) < 200:
        yield head
        head, rest = split_head(source, rest)
    if status_of(head):
        kept = re.sub(rb"(?im)^(?:proxy-)?(?:connection|keep-alive):.*\n", b"", head)
        head = kept.rstrip(b"\r\n") + b"\r\nConnection: close\r\n\r\n"
    yield head + rest
    yield from source
