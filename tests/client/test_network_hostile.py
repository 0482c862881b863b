"""The proxy against bad requests, and against a guest that is only a script of frames."""

import queue
import random
import socket
import threading
from types import SimpleNamespace

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.client.backlog import Backlog
from nb_sandbox.client.connection import Connection
from nb_sandbox.client.network import Network, proxy, tunnel
from nb_sandbox.client.network.messages import MAX_HEAD, ProxyRefusal, Request, closing
from nb_sandbox.notices import Notice
from nb_sandbox.protocol import wire
from nb_sandbox.system.events import Events
from tests.support import servers
from tests.support.waiting import until


def reader(data, size=1 << 30):
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    return lambda: next(pieces, b"")


def get(target, headers=""):
    return f"GET {target} HTTP/1.1\r\nHost: x\r\n{headers}\r\n".encode()


@pytest.mark.parametrize("size", [1, 1 << 30])
def test_one_request_is_passed_on_to_the_judged_host_and_nothing_after_it(size):
    data = (
        b"POST http://A.example:81?q HTTP/1.1\r\nHost: b.example\r\nProxy-Authorization: x\r\n"
        b"Upgrade: h2c\r\nX-Kept: 1\r\nContent-Length: 2\r\n\r\nhi" + get("http://b.example/")
    )
    read = reader(data, size)
    assert b"".join(Request(read).forwarded(read, None)) == (
        b"POST /?q HTTP/1.1\r\nHost: a.example:81\r\nX-Kept: 1\r\nContent-Length: 2\r\n"
        b"Connection: close\r\n\r\nhi"
    )


def test_early_bytes_may_be_longer_than_a_head():
    early = bytes(range(256)) * 1000
    assert Request(reader(b"CONNECT [::1]:1 HTTP/1.0\r\n\r\n" + early)).early == early


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (get("/"), 400),
        (get("https://a.example/"), 400),
        (get("http://a.example@b.example/"), 400),
        (get("http://a.example\\.b.example/"), 400),
        (get("http://a.example:0/"), 400),
        (get("http://2130706433/"), 400),
        (get("http://a.example/", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n"), 400),
        (b"CONNECT a.example HTTP/1.0\r\n\r\n", 400),
        (b"\x16\x03\x01\x02\x00", 400),
        pytest.param(get("http://a.example/", f"X: {'x' * MAX_HEAD}\r\n"), 431, id="long"),
    ],
)
def test_a_bad_request_is_refused(data, status):
    with pytest.raises(ProxyRefusal) as caught:
        Request(reader(data))
    assert caught.value.response().startswith(b"HTTP/1.1 %d " % status)


def test_a_damaged_request_is_refused_or_has_the_judged_host():
    data = get("http://a.example/p", "Transfer-Encoding: chunked\r\n") + b"2\r\nhi\r\n0\r\n\r\n"
    source = random.Random(0)
    for at in [*range(len(data))] * 5:
        junk = bytes(source.choices(b"\0\t\r\n :/@?#.0a\xff", k=source.randrange(4)))
        read = reader(data[:at] + junk + data[at + source.randrange(4) :])
        try:
            request = Request(read)
        except ProxyRefusal:
            continue
        sent = b"".join(request.forwarded(read, None))
        assert sent.split(b"\r\n")[1].startswith(f"Host: {request.host}".encode())


@pytest.mark.parametrize("size", [1, 1 << 30])
def test_a_response_says_that_the_connection_ends(size):
    first = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n"
    response = first + b"connection: keep-alive\r\nA: b\r\n\r\nConnection: body\n"
    assert b"".join(closing(iter(reader(response, size), b""))) == (
        first + b"A: b\r\nConnection: close\r\n\r\nConnection: body\n"
    )


def frame(channel, kind, payload):
    return wire.frame_header(channel, kind, len(payload)) + payload


class Script:
    """Stands in for a container, since the real guest never misbehaves."""

    def __init__(self, **policy):
        self._out, self._decoder, self.heard = queue.SimpleQueue(), wire.Decoder(), []
        self.receive = self._out.get
        self.connection = Connection(self, b"")
        policy = SandboxPolicy(**policy)
        self.client = SimpleNamespace(
            connection=self.connection,
            policy=policy,
            backlog=Backlog(),
            events=Events(),
            request=lambda message, reply: reply(),
            ready=False,
        )
        self.client.backlog.add(Notice("test", "earlier"))
        self.network = Network(self.client)
        self.connection.on_end = self.network.close
        self.network.open(1)

    def send(self, data):
        self.heard += self._decoder.feed(bytes(data))

    def kill(self):
        self._out.put(b"")

    def ask(self, number, data, kind=wire.DATA, close=False):
        frames = frame(number, wire.OPEN, b"{}") + frame(number, kind, data)
        self._out.put(frames + frame(number, wire.CLOSE, b"{}") * close)

    def told(self, kind):
        return {number for number, each, _ in self.heard if each == kind}


@pytest.fixture
def script(monkeypatch):
    servers.plain_host(monkeypatch)
    made = Script(network=["*.example"])
    yield made
    made.connection.close()
    until(lambda: not made.network._proxy._served)


def test_channels_opened_and_closed_without_end_take_a_bounded_number_of_threads(
    script, monkeypatch
):
    release, waiting = threading.Event(), []

    def slow_resolver(*_, **__):
        waiting.append(1)
        release.wait(60)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", slow_resolver)
    try:
        for number in range(2, 2002, 2):
            script.ask(number, get("http://a.example/"), close=True)
        script.ask(2002, get("http://a.example/"))
        until(lambda: 2002 in script.told(wire.CLOSE) and len(waiting) >= proxy.MAX_SERVED)
        assert len(waiting) == proxy.MAX_SERVED
    finally:
        release.set()
    until(lambda: not script.network._proxy._served)
    script.ask(2004, get("http://a.invalid/"))
    until(lambda: 2004 in script.told(wire.DATA))


def test_a_request_that_never_ends_and_a_refusal_never_read_are_dropped(script, monkeypatch):
    monkeypatch.setattr(tunnel, "CONNECT_TIMEOUT", 0.2)
    script.ask(2, b"GET http://a.example/ HT")
    script.ask(4, get("http://a.invalid/"))
    until(lambda: script.told(wire.CLOSE) == {2, 4})
    assert script.connection.failure is None


def test_anything_but_data_on_a_connection_ends_the_sandbox(script):
    script.ask(2, b"{}", kind=wire.MESSAGE)
    assert "broke the protocol" in str(until(lambda: script.connection.failure))


def test_a_flood_of_blocked_hosts_pushes_out_no_other_notice(script):
    for number in range(2, 202, 2):
        script.ask(number, get(f"http://n{number}.invalid/"))
    until(lambda: len(script.told(wire.DATA)) == 100)
    earlier, first, *rest = script.client.backlog.take_notices()
    assert (earlier.code, first.code) == ("test", "blocked") and len(rest) < 20


def test_an_address_of_this_machine_is_known_as_its_own(monkeypatch):
    assert tunnel.is_own("127.0.0.1")
    monkeypatch.setattr(tunnel, "_can_bind", lambda address: address == "93.184.216.34")
    assert tunnel._reach("93.184.216.34").name == "PRIVATE"
    assert tunnel._reach("93.184.216.35").name == "PUBLIC"
