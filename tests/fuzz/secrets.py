"""Fuzzes the HTTP between a sandbox and a secret's host, from both sides.

python -m tests.fuzz.secrets -max_total_time=600
"""

import base64
import contextlib
import gzip
import sys

with (
    __import__("atheris").instrument_imports(include=["nb_sandbox", "h11"])
    if __name__ == "__main__"
    else contextlib.nullcontext()
):
    import h11

    from nb_sandbox.client.network.exchange import Exchange
    from nb_sandbox.client.network.rewriting import SecretRewriter
    from nb_sandbox.client.network.secret import Secret
    from nb_sandbox.config.destinations import Destination

# Longer than any run of free bytes below, so the fuzzer can't write it into a request itself.
VALUE = b"sk-Zq7w3vTmp0RrXy"
HOST = b"api.example.org"
SECRET = Secret("KEY", VALUE.decode(), Destination(HOST.decode(), 443))
HELD = SECRET.placeholder

METHODS = [b"GET", b"POST", b"GET", b"POST", b"HEAD", b"OPTIONS", b"TRACE", b"CONNECT"]
TARGETS = [b"/", b"/", b"/", b"/" + HELD, b"*", b"//other/", b"https://other/", b"other:443"]
VERSIONS = [b"HTTP/1.1"] * 6 + [b"HTTP/1.0", b"HTTP/2.0"]
HOSTS = [HOST] * 8 + [HOST + b":443", b"other", HOST + b".other", HOST + b"\r\n other"]
SHARED = [b"Connection: close", b"Content-Length: 3", b"Transfer-Encoding: chunked"]
UPGRADE = b"Connection: Upgrade\r\nUpgrade: websocket"
REQUEST_HEADERS = [
    *SHARED,
    UPGRADE,
    b"Authorization: Bearer " + HELD,
    b"Authorization: Basic " + base64.b64encode(b"me:" + HELD),
    b"Authorization: Basic " + base64.b64encode(b"\r\n" + HELD),
    b"X-Api-Key: " + HELD * 2,
    b"Referer: " + HELD,
    b"Host: other",
    b"X-Forwarded-Host: other",
    b"Expect: 100-continue",
]
STATUSES = [b"200 OK"] * 4 + [b"100 Go", b"101 Other", b"204 No", b"304 Old", b"401 " + VALUE]
REPLY_HEADERS = [*SHARED, UPGRADE, b"Echo: " + VALUE, VALUE + b": 1", b"Content-Encoding: br"]


def check(data):
    """The server gets the value only in a key's header for its host, and the sandbox never."""
    rest = iter(data)

    def pick(options):
        return options[next(rest, 0) % len(options)]

    def noise():
        return bytes(pick(range(256)) for _ in range(pick([1, 2, 3, 7])))

    def message(line, known, text, may_compress):
        headers = [pick(known) for _ in range(pick(range(4)))]
        body = pick([b"", text, text * 2, b"s" + text + b"sk"])
        if may_compress and pick([0, 0, 0, 1]):
            headers, body = [*headers, b"Content-Encoding: gzip"], gzip.compress(body, mtime=0)
        framing = pick(["length", "length", "chunks", "none"])
        if framing == "length":
            headers.append(b"Content-Length: %d" % len(body))
        elif framing == "chunks":
            headers.append(b"Transfer-Encoding: chunked")
            cut = pick(range(20))
            parts = filter(None, (body[:cut], body[cut:]))
            body = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in parts) + b"0\r\n\r\n"
        whole = b"\r\n".join([line, *headers, b"", body])
        if pick([0] * 5 + [1]):
            at = pick(range(256)) % len(whole)
            whole = whole[:at] + noise() + whole[at + pick([0, 1]) :]
        return whole

    notices = []
    exchange = Exchange(SecretRewriter([SECRET], notices.append))
    for turn in range(pick(range(2, 9))):
        is_request = (turn + pick([0] * 7 + [1])) % 2 == 0
        if is_request:
            line = b" ".join([pick(METHODS), pick(TARGETS), pick(VERSIONS)])
            sent = message(line + b"\r\nHost: " + pick(HOSTS), REQUEST_HEADERS, HELD, False)
        else:
            sent = message(pick(VERSIONS) + b" " + pick(STATUSES), REPLY_HEADERS, VALUE, True)
        step = pick([1000, 1000, 7, 50])
        for piece in [sent[at : at + step] for at in range(0, len(sent), step)]:
            exchange.from_sandbox(piece) if is_request else list(exchange.from_server(piece))
    exchange.from_sandbox(b"")
    list(exchange.from_server(b""))
    assert exchange.ended
    to_server, to_sandbox = bytes(exchange.to_server), bytes(exchange.to_sandbox)
    requests = _check_requests(to_server, upgraded=b"HTTP/1.1 101" in to_sandbox)
    _check_replies(to_sandbox, requests)
    assert not any(VALUE.decode() in str(notice) for notice in notices)
    return to_server, to_sandbox


def _check_requests(stream, upgraded):
    """Read as a server would, every value lies in a key's header of a request for its host."""
    unexplained, requests = stream.count(VALUE), []
    while stream:
        reader = h11.Connection(h11.SERVER)
        reader.receive_data(stream)
        requests.append(request := reader.next_event())
        headers = dict(request.headers)
        assert headers[b"host"].lower().removesuffix(b":443").removesuffix(b".") == HOST
        assert request.target[:1] in b"/*" and b"x-forwarded-host" not in headers
        keys = (text for name, text in request.headers if name in (b"authorization", b"x-api-key"))
        unexplained -= sum(text.count(VALUE) for text in keys)
        while isinstance(event := reader.next_event(), h11.Data):
            pass
        stream = b"" if event is h11.NEED_DATA else reader.trailing_data[0]
        if b"upgrade" in headers and upgraded and VALUE not in stream:
            break
    assert unexplained == 0
    return requests


def _check_replies(stream, requests):
    """Read as a client would, no reply has the value, however its body is cut into chunks."""
    # After an upgrade, a frame's head may be made of the value's own bytes.
    stream = stream.partition(b"HTTP/1.1 101")[0]
    assert VALUE not in stream
    for request in requests:
        if not stream:
            return
        reader, body = h11.Connection(h11.CLIENT), b""
        reader.send(request)
        reader.receive_data(stream)
        while not isinstance(event := reader.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                return
            body += event.data if isinstance(event, h11.Data) else b""
            assert VALUE not in body
        stream = reader.trailing_data[0]


if __name__ == "__main__":
    import atheris

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
