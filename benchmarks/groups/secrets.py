"""HTTPS from a sandbox to a server on the host's loopback: with a secret, and by a plain tunnel."""

import contextlib
import os
import socket
from collections.abc import Iterator
from functools import partial
from typing import Any

import pytest
import trustme

from nb_sandbox import Sandbox
from tests.support import servers

from ..bench import Bench
from ..rows import MB, Row, row
from ..timing import expect, interleave

VALUE = "sk-benchmark-" + "0123456789" * 4
PEER = "the plain proxy"
CLIENT = """
import http.client, os, ssl, time
context = ssl.create_default_context()
proxy = os.environ["https_proxy"].removeprefix("http://")
connection = None

def fetch(where, path, reconnect):
    global connection
    started = time.perf_counter()
    if reconnect or connection is None:
        connection = http.client.HTTPSConnection(proxy, context=context)
        connection.set_tunnel(where)
    connection.request("GET", path, headers={"X-Api-Key": os.environ["BENCH_KEY"]})
    size = len(connection.getresponse().read())
    return time.perf_counter() - started, size
"""


class _Api(servers.Web):
    def _serve(self, connection: socket.socket) -> None:
        # Otherwise each reply's body waits 40 ms for its head to be acknowledged.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super()._serve(connection)

    def answer(self, request: Any) -> Any:
        return super().answer(request) if request.headers["X-Api-Key"] == VALUE else (401, {}, b"")


def _fetch(box: Sandbox, api: _Api, path: str, reconnect: bool) -> float:
    """Timed inside the sandbox, so that the call around it doesn't count."""
    box.run(f"figures = fetch({api.entry!r}, {path!r}, {reconnect})").check()
    seconds, size = box.get("figures")
    expect(size, len(api.pages[path]))
    return float(seconds)


def measure(bench: Bench) -> Iterator[Row]:
    ca, bundle, size = trustme.CA(), bench.folder / "ca.pem", bench.size(50 * MB)
    ca.cert_pem.write_to_path(str(bundle))
    with contextlib.ExitStack() as stack:
        api = stack.enter_context(_Api({"/": b"x" * 1000, "/large": os.urandom(size)}, ca=ca))
        # The engine's image is made ready first, while the host's own settings still hold.
        bench.settings()
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        servers.plain_host(patch, SSL_CERT_FILE=bundle, BENCH_KEY=VALUE)
        boxes = {
            "ours": bench.sandbox(secrets={"BENCH_KEY": api.entry}),
            "plain": bench.sandbox(network=api.entry, forward_env="BENCH_KEY"),
        }
        for box in boxes.values():
            stack.enter_context(box).run(CLIENT).check()
        for name, path, reconnect, rounds in (
            ("A request on a new connection", "/", True, 201),
            ("A request on a kept connection", "/", False, 201),
            (f"A download of {size // MB} MB", "/large", False, 7),
        ):
            fetches = {key: partial(_fetch, b, api, path, reconnect) for key, b in boxes.items()}
            took = interleave(fetches, bench.rounds(rounds))
            yield row(name, took["ours"], (PEER, took["plain"]))
