"""The HTTP on a connection to a secret's host, as bytes in and bytes out."""

import base64
import gzip
import json
import random
import zlib
from urllib.parse import quote

import h11
import pytest

from nb_sandbox.client.network.exchange import MAX_AHEAD, Exchange
from nb_sandbox.client.network.rewriting import SecretRewriter
from nb_sandbox.client.network.secret import EchoMask, Secret, forms_of
from nb_sandbox.config.destinations import Destination
from tests.fuzz import secrets as fuzz

VALUE = b'sk-Zq7/w+"3vTmp0RrX'
STARS = b"*" * len(VALUE)
SECRET = Secret("KEY", VALUE.decode(), Destination("api.example.org", 443, "X-Mine"))
HELD = SECRET.placeholder
BEARER = b"Authorization: Bearer " + HELD


def request(*headers, line=b"GET / HTTP/1.1", host=b"api.example.org"):
    return b"\r\n".join([line, b"Host: " + host, *headers, b"", b""])


def reply(body, *headers):
    length = b"Content-Length: %d" % len(body)
    return b"\r\n".join([b"HTTP/1.1 200 OK", length, *headers, b"", body])


def body_of(response):
    reader = h11.Connection(h11.CLIENT)
    reader.send(h11.Request(method="GET", target="/", headers=[("Host", "x")]))
    reader.receive_data(response)
    body = b""
    while not isinstance(event := reader.next_event(), h11.EndOfMessage):
        assert event is not h11.NEED_DATA, "the reply is not whole"
        body += event.data if isinstance(event, h11.Data) else b""
    return body


class Link:
    def __init__(self, step):
        self.step, self.notices = step, []
        self.exchange = Exchange(SecretRewriter([SECRET], self.notices.append))

    def ask(self, data):
        """Returns what the server gets."""
        for at in range(0, len(data), self.step):
            self.exchange.from_sandbox(data[at : at + self.step])
        return self.take(self.exchange.to_server)

    def answer(self, data=b""):
        """Returns what the sandbox gets."""
        for at in range(0, len(data), self.step):
            list(self.exchange.from_server(data[at : at + self.step]))
        return self.take(self.exchange.to_sandbox)

    def take(self, waiting):
        data = bytes(waiting)
        waiting.clear()
        return data


@pytest.fixture(params=[1, 1 << 20], ids=["bytewise", "whole"])
def link(request):
    return Link(request.param)


@pytest.mark.parametrize("header", [b"Authorization: token ", b"x-API-key: ", b"X-Mine: id:"])
def test_the_value_goes_into_a_header_for_keys(link, header):
    assert header + VALUE + b"\r\n" in link.ask(request(header + HELD))
    assert not link.notices


@pytest.mark.parametrize("login", [b"me:%s", b"%s:", b"\xff:%s"])
def test_the_value_goes_into_basic_auth_and_its_echo_is_masked(link, login):
    sent = link.ask(request(b"Authorization: basic " + base64.b64encode(login % HELD)))
    token = base64.b64encode(login % VALUE)
    assert b"Authorization: Basic " + token + b"\r\n" in sent
    assert set(body_of(link.answer(reply(token)))) <= set(b"*=")


def test_the_value_goes_nowhere_else_in_a_request(link):
    headers = b"User-Agent: " + HELD, b"Content-Length: %d" % len(HELD)
    sent = link.ask(request(*headers, line=b"POST /?key=" + HELD + b" HTTP/1.1") + HELD)
    assert sent.count(HELD) == 3 and VALUE not in sent
    assert [notice.code for notice in link.notices] == ["secret_misplaced"] * 2


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (request(BEARER, host=b"other.example.org"), 421),
        (request(BEARER, host=b"api.example.org:8443"), 421),
        (request(BEARER, host=b"api.example.org@other.example.org"), 421),
        (request(BEARER, line=b"GET https://other.example.org/ HTTP/1.1"), 421),
        (request(BEARER, b"Host: other.example.org"), 400),
        (request(BEARER, line=b"TRACE / HTTP/1.1"), 405),
        (request(BEARER, b"Content-Length: 1", b"Transfer-Encoding: chunked"), 400),
        (request(*[BEARER] * 9), 400),
        (b"\x00\x01 not HTTP\r\n\r\n", 400),
    ],
)
def test_a_request_that_could_reach_another_host_is_not_sent(link, data, status):
    assert link.ask(data) == b""
    assert link.answer().startswith(b"HTTP/1.1 %d" % status) and link.exchange.ended


def test_headers_that_reroute_or_compress_are_left_out(link):
    headers = b"X-Forwarded-Host: other", b"Accept-Encoding: br", b"Upgrade: h2c"
    sent = link.ask(request(*headers, host=b"API.example.org.:443"))
    assert sent == request(b"Accept-Encoding: identity", host=b"API.example.org.:443")


def test_each_request_of_a_connection_is_judged_in_its_turn(link):
    assert link.ask(request(BEARER) * 2 + request(BEARER, host=b"other")).count(VALUE) == 1
    assert body_of(link.answer(reply(b"one"))) == b"one"
    assert link.ask(b"").count(VALUE) == 1
    assert link.answer(reply(b"two")).partition(b"two")[2].startswith(b"HTTP/1.1 421")
    assert link.ask(b"") == b""


def test_a_body_that_a_server_may_ignore_ends_the_connection(link):
    assert b"Connection: close" in link.ask(request(b"Content-Length: 2") + b"hi" + request(BEARER))
    link.answer(reply(b""))
    assert link.ask(b"") == b"" and link.exchange.ended


def test_what_is_sent_ahead_is_bounded():
    link = Link(1 << 16)
    link.ask(request() + bytes(MAX_AHEAD + (1 << 17)))
    assert link.exchange.ended


def test_an_echo_is_masked_in_every_part_of_a_reply(link):
    link.ask(request(BEARER))
    chunks = b"".join(b"1\r\n%c\r\n" % byte for byte in b"a " + VALUE * 2 + b" sk")
    got = link.answer(
        b"HTTP/1.1 103 %s\r\nLink: %s\r\n\r\n" % (VALUE, VALUE)
        + b"HTTP/1.1 302 %s\r\nLocation: //other/%s\r\n" % (VALUE, VALUE)
        + b"Transfer-Encoding: chunked\r\n\r\n%s0\r\nTrailer: %s\r\n\r\n" % (chunks, VALUE)
    )
    assert b"Zq7" not in got and b"Location: //other/" + STARS in got
    assert body_of(got) == b"a " + STARS * 2 + b" sk"
    assert {notice.code for notice in link.notices} == {"secret_echoed"}


@pytest.mark.parametrize(
    "echo",
    [
        json.dumps(VALUE.decode()).encode(),
        json.dumps(VALUE.decode()).replace("/", "\\/").encode(),
        quote(VALUE, safe="").encode(),
        *(base64.b64encode(before + VALUE + b"!") for before in (b"", b"a", b"ab")),
    ],
)
def test_the_usual_spellings_of_an_echo_are_masked(link, echo):
    link.ask(request())
    assert body_of(link.answer(reply(echo))).count(b"*") >= len(VALUE)


@pytest.mark.parametrize(
    ("name", "compress"),
    [
        (b"gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        (b"Deflate", zlib.compress),
    ],
)
def test_a_reply_that_is_compressed_anyway_is_searched(link, name, compress):
    link.ask(request())
    got = link.answer(reply(compress(VALUE + bytes(600_000)), b"Content-Encoding: " + name))
    assert body_of(got) == STARS + bytes(600_000) and b"Content-Encoding" not in got


def test_a_reply_inflates_a_piece_at_a_time():
    link = Link(1 << 20)
    link.ask(request())
    data = reply(gzip.compress(bytes(4 << 20)), b"Content-Encoding: gzip")
    sizes = [len(link.answer()) for _ in link.exchange.from_server(data)]
    assert max(sizes) < 300_000 and sum(sizes) > 4 << 20


@pytest.mark.parametrize("data", [reply(b"x", b"Content-Encoding: br"), VALUE + b"\r\n\r\n"])
def test_a_reply_that_cannot_be_searched_is_refused(link, data):
    link.ask(request())
    got = link.answer(data)
    assert got.startswith(b"HTTP/1.1 502") and b"Zq7" not in got


def test_a_reply_that_breaks_off_does_not_look_whole_or_show_a_part(link):
    link.ask(request())
    got = link.answer(reply(b"a " + VALUE)[:-1])
    list(link.exchange.from_server(b""))
    assert (got + link.answer()).endswith(b"\r\n\r\na ") and link.exchange.ended


def test_a_delay_tells_nothing_of_a_guess():
    def passed(guess):
        return EchoMask(dict.fromkeys(forms_of(SECRET.value), "KEY"), print).feed(b"say " + guess)

    assert passed(VALUE[:8]) == passed(VALUE[:7] + b"x") == passed(b"sk-other") == b"say "
    assert passed(b"hello") == b"say hello" and passed(b"asks\n") == b"say asks\n"


def test_a_websocket_gets_the_value_and_its_frames_are_masked(link):
    upgrade = b"Connection: Upgrade\r\nUpgrade: websocket"
    sent = link.ask(request(BEARER, upgrade, b"Sec-WebSocket-Extensions: permessage-deflate"))
    assert VALUE in sent and upgrade in sent and b"deflate" not in sent
    head = b"HTTP/1.1 101 Switching\r\n" + upgrade + b"\r\n\r\n"
    frames = b"\x82\x7e\x01\x00" + VALUE.rjust(256) + b"\x81\x02sk"
    assert link.answer(head + frames) == head + frames.replace(VALUE, STARS)
    assert link.ask(request(BEARER)) == request(BEARER)


def test_a_request_with_a_body_is_not_upgraded(link):
    headers = b"Upgrade: websocket", b"Transfer-Encoding: chunked"
    assert b"Upgrade" not in link.ask(request(*headers, line=b"POST / HTTP/1.1"))
    assert link.answer(b"HTTP/1.1 101 Switching\r\n\r\n").startswith(b"HTTP/1.1 502")


def test_the_proxy_withstands_any_http_from_either_side():
    source = random.Random(0)
    sent, shown = zip(*(fuzz.check(source.randbytes(200)) for _ in range(500)), strict=True)
    # Else the target would have stopped reaching the code that it is for.
    for sign, streams in (fuzz.VALUE, sent), (b"*" * 17, shown), (b" 421 ", shown), (b"502", shown):
        assert sum(sign in each for each in streams) >= 5, sign
