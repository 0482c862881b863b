"""A sandbox's servers on the host's loopback."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from nb_sandbox import Sandbox
from nb_sandbox.errors import PolicyError
from tests.conftest import settings_for
from tests.support import servers
from tests.support.ports import free_port
from tests.support.waiting import until

SERVERS = """
import socket, threading

def listen(port, serve):
    listener = socket.create_server(("127.0.0.1", port), backlog=512)
    def each(connection):
        with connection:
            serve(connection)
    def accept():
        while True:
            threading.Thread(target=each, args=listener.accept()[:1], daemon=True).start()
    threading.Thread(target=accept, daemon=True).start()

def echo(connection):
    while data := connection.recv(65536):
        connection.sendall(data)
    connection.sendall(b"bye")

def speak_first(connection):
    global heard
    connection.sendall(b"hello")
    connection.shutdown(socket.SHUT_WR)
    heard = connection.makefile("rb").read()

heard = None
listen(8000, echo)
listen(8001, speak_first)
"""


@pytest.fixture(scope="module")
def box():
    """Ports cross the pipe, so they are the same on every engine."""
    with Sandbox(**settings_for("bubblewrap"), ports=[8000, 8001, 8002]) as sandbox:
        sandbox.run(SERVERS).check()
        yield sandbox


def dial(port):
    return socket.create_connection(("127.0.0.1", port), 60)


def rest_of(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def finish(connection, data):
    connection.sendall(data)
    connection.shutdown(socket.SHUT_WR)


def listening(port):
    found = psutil.Process().net_connections("tcp")
    return [each.laddr.ip for each in found if each.status == "LISTEN" and each.laddr.port == port]


def test_a_port_is_offered_on_loopback_alone(box):
    assert listening(box.host_port(8000)) == ["127.0.0.1"]


def test_a_large_stream_crosses_both_ways_at_once_and_the_answer_follows_a_half_close(box):
    data = os.urandom(8 << 20)
    with dial(box.host_port(8000)) as connection, ThreadPoolExecutor(1) as pool:
        pool.submit(finish, connection, data)
        assert rest_of(connection) == data + b"bye"


def test_the_server_may_half_close_first(box):
    with dial(box.host_port(8001)) as connection:
        assert rest_of(connection) == b"hello"
        finish(connection, b"after")
    assert until(lambda: box.get("heard")) == b"after"


def test_many_connections_at_once_keep_their_own_data(box):
    connections = [dial(box.host_port(8000)) for _ in range(300)]
    for number, connection in enumerate(connections):
        finish(connection, b"%d" % number)
    for number, connection in enumerate(connections):
        with connection:
            assert rest_of(connection) == b"%dbye" % number
    until(lambda: not box._runtime.running().network._listeners[8000]._relays)


def test_a_client_that_reads_nothing_holds_up_no_cell(box):
    with dial(box.host_port(8000)) as connection:
        connection.settimeout(0.3)
        with pytest.raises(TimeoutError):
            for _ in range(1000):
                connection.sendall(bytes(1 << 20))
        assert box.run("1 + 1").value_repr == "2"
    until(lambda: not box._runtime.running().network._listeners[8000]._relays)


def test_a_port_that_nothing_serves_closes_the_connection(box):
    with dial(box.host_port(8002)) as connection:
        assert rest_of(connection) == b""


def test_a_port_keeps_its_number_across_a_restart_and_is_freed_by_stop(make):
    fixed = free_port()
    box = make(ports=[8000, f"{fixed}:8001"])
    free = box.host_port(8000)
    box.run(SERVERS).check()
    with dial(free) as before:
        before.sendall(b"x")
        assert before.recv(1) == b"x"
        box.restart()
        assert rest_of(before) == b""
    box.run(SERVERS).check()
    assert (box.host_port(8000), box.host_port(8001)) == (free, fixed)
    with dial(fixed) as connection:
        assert rest_of(connection) == b"hello"
    box.stop()
    assert not listening(free) and not listening(fixed)


def test_ports_change_with_no_restart_and_a_taken_one_changes_nothing(make_one):
    box = make_one(ports=[8000])
    first = box.host_port(8000)
    with servers.Listener() as taken:
        with pytest.raises(PolicyError, match=f"port {taken.port}: it is in use"):
            box.configure(ports=[f"{taken.port}:8001"])
        with pytest.raises(PolicyError, match="it is in use"):
            make_one(ports=[f"{taken.port}:8001"]).start()
    assert box.status().ports == {8000: first} and listening(first)
    assert box.configure(ports=[8000, f"{first}:8001"]) is False
    assert box.host_port(8001) == first != box.host_port(8000)
    box.configure(ports=[])
    assert not listening(first)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_of_the_host_neither_holds_nor_breaks_a_port(box):
    port = box.host_port(8000)
    with dial(port) as connection:
        connection.sendall(b"x")
        assert connection.recv(1) == b"x"
        if not (child := os.fork()):
            os._exit(len(listening(port)))
        assert os.waitpid(child, 0)[1] == 0
        finish(connection, b"y")
        assert rest_of(connection) == b"ybye"
