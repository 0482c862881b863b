"""The allow-list, with real curl and git in a sandbox, against servers of the tests' own."""

import hashlib
import os
import socket
import subprocess
import sys
import threading

import pytest
import trustme

from nb_sandbox import Sandbox
from nb_sandbox.notices import AllowHost
from tests.conftest import settings_for
from tests.support import docker, scope, servers
from tests.support.waiting import until

CURL = "curl -sS --max-time 60"


@pytest.fixture(scope="module", autouse=True)
def ca(tmp_path_factory):
    """The host trusts a CA whose bundle also holds its private key."""
    scope.needs_program("curl")
    authority, bundle = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    bundle.write_bytes(authority.private_key_pem.bytes() + authority.cert_pem.bytes())
    with pytest.MonkeyPatch.context() as patch:
        servers.plain_host(patch, SSL_CERT_FILE=bundle)
        yield authority


@pytest.fixture(scope="module")
def box():
    """The proxy is the same on every engine."""
    with Sandbox(**settings_for("bubblewrap")) as sandbox:
        yield sandbox


@pytest.fixture
def allow(box):
    yield lambda *entries: box.configure(network=list(entries))
    box.configure(network=False)


@pytest.fixture
def web():
    with servers.Web({"/": b"hello"}) as server:
        yield server


@pytest.fixture
def other():
    with servers.Web({"/": b"forbidden fruit"}) as server:
        yield server


def network(box):
    return box._runtime.ensure().network


def advice(result):
    """The code and the fix of the one notice that a refused request gave."""
    (notice,) = result.notice_data
    return notice.code, notice.fix


TUNNEL = """
import os, socket
def tunnel(target, early=b""):
    proxy = socket.create_connection(("127.0.0.1", os.environ["https_proxy"].split(":")[2]), 60)
    proxy.sendall(f"CONNECT {target} HTTP/1.1\\r\\nHost: x\\r\\n\\r\\n".encode() + early)
    head = b""
    while not head.endswith(b"\\r\\n\\r\\n"):
        head += proxy.recv(1) or 1 / 0
    assert b" 200 " in head, head
    return proxy
"""


def test_the_proxy_is_the_only_way_out_and_a_refusal_says_how_to_allow_it(make, ca):
    with servers.Web({"/": b"hello"}, ca=ca) as web:
        box = make()
        result = box.shell(f"{CURL} -i --noproxy '' http://{web.entry}")
        assert result.stdout.startswith("HTTP/1.1 403") and "the network is off" in result.stdout
        assert result.notices[-1] == (
            f"Blocked {web.entry}: the network is off. That would reach this machine or its cloud "
            f"account, outside the sandbox. If you are sure, allow it with network=['{web.entry}']."
        )
        box.configure(network=[web.entry])
        assert "(7)" in box.shell(f"{CURL} --noproxy '*' {web.url}").stderr
        assert web.connections == 0
        assert box.shell(f"{CURL} {web.url}").stdout == "hello"


def test_allowed_hosts_work_and_others_and_redirects_to_them_do_not(box, allow, ca, other):
    pages = {"/": b"hello", "/away": (302, {"Location": other.url}, b"")}
    with servers.Web(pages) as plain, servers.Web(pages, ca=ca) as secure:
        allow(plain.entry, secure.entry)
        for server in plain, secure:
            assert box.shell(f"{CURL} {server.url}").check().stdout == "hello"
            result = box.shell(f"{CURL} -fL {server.url}/away")
            assert "403" in result.stderr
            assert advice(result)[1] == AllowHost(other.entry, (plain.entry, secure.entry))
        code = f"import urllib.request as r; r.urlopen({secure.url!r}).read()"
        assert box.run(code).check().value_repr == "b'hello'"
    assert other.connections == 0


def test_git_clones_only_from_an_allowed_server(box, allow, ca, tmp_path):
    with servers.GitServer(tmp_path, ca=ca) as good, servers.GitServer(tmp_path, ca=ca) as bad:
        url = good.add("project", {"file": "content"})
        allow(good.entry)
        script = f"(cd $(mktemp -d); git clone -q {url} && cat project/file)"
        assert box.shell(script).check().stdout == "content"
        assert "403" in box.shell(f"git ls-remote {bad.url}/project").stderr
        assert bad.connections == 0


def test_any_public_host_does_not_include_the_hosts_loopback(box, allow, web):
    allow(True)
    for host in "127.0.0.1", "localhost", "[::ffff:127.0.0.1]":
        result = box.shell(f"{CURL} -fg --noproxy '' http://{host}:{web.port}")
        assert "403" in result.stderr and "not a public address" in result.notices[0]
    assert advice(result) == ("blocked_local", AllowHost(web.entry, ("*",)))
    assert web.connections == 0
    allow("*", web.entry)
    assert box.shell(f"{CURL} {web.url}").stdout == "hello"


def test_the_sandboxs_own_loopback_stays_direct_but_for_names_on_the_list(box, allow):
    assert box.shell("echo $NO_PROXY").stdout == "localhost,127.0.0.1,::1,0.0.0.0\n"
    allow("localhost:81")
    assert box.shell("echo $no_proxy").stdout == "127.0.0.1,::1,0.0.0.0\n"


def test_large_bodies_cross_whole_and_are_counted(box, allow, web):
    web.pages["/large"] = content = os.urandom(2 << 20)
    allow(web.entry)
    script = f"{CURL} {web.url}/large | tee /tmp/large | md5sum; {CURL} -T - {web.url}/large"
    result = box.shell(f"{script} -o /dev/null </tmp/large").check()
    assert result.stdout.split()[0] == hashlib.md5(content).hexdigest()
    assert web.requests[-1].body == content
    down, up = network(box).traffic.recent()[-2:]
    assert (down.host, down.port, down.allowed, down.reason) == ("127.0.0.1", web.port, True, "")
    assert down.sent < 1000 and 0 < down.received - len(content) < 1000 and up.sent > len(content)


def test_a_tunnel_carries_early_bytes_and_half_closes(box, allow):
    def count(connection):
        connection.sendall(b"got " + connection.makefile("rb").read())

    with servers.Listener(count) as server:
        allow(server.entry)
        code = f"t = tunnel({server.entry!r}, b'early '); t.send(b'late'); t.shutdown(1)"
        result = box.run(f"{TUNNEL}{code}; t.makefile('rb').read()")
    assert result.check().value_repr == "b'got early late'"


def test_a_sender_learns_that_the_server_has_gone(box, allow):
    with servers.Listener() as server:
        allow(server.entry)
        code = f"t = tunnel({server.entry!r})\nwhile True: t.sendall(bytes(65536))"
        error = box.run(TUNNEL + code, timeout=60).error
    assert error.name in ("BrokenPipeError", "ConnectionResetError")


def test_more_connections_than_the_wire_allows_wait_their_turn(box, allow, web):
    allow(web.entry)
    result = box.shell(f"{CURL} -Z --parallel-immediate --parallel-max 200 '{web.url}/#[1-210]'")
    assert result.check().stdout == "hello" * 210
    assert len(network(box).traffic.recent()) == 200


def test_a_change_of_the_list_closes_only_what_it_forbids_and_restarts_nothing(box, allow):
    with servers.Listener(servers.echo) as kept, servers.Listener(servers.echo) as dropped:
        allow(kept.entry, dropped.entry)
        box.run(f"{TUNNEL}a, b = tunnel({kept.entry!r}), tunnel({dropped.entry!r})").check()
        assert allow(kept.entry) is False
        assert box.run("a.send(b'x'); a.recv(1), b.recv(1)").check().value_repr == "(b'x', b'')"
    assert "allow-list changed" in network(box).traffic.recent()[-1].reason


def test_certificates_enter_without_keys_and_only_while_the_network_is_open(box, allow, ca):
    assert box.shell("echo $PIP_CERT").stdout == "\n"
    allow("a.example")
    bundle = box.shell("cat $PIP_CERT").stdout
    assert ca.cert_pem.bytes().decode() in bundle and "PRIVATE" not in bundle
    allow(False)
    assert box.shell("echo $PIP_CERT; export CHANGED=$RANDOM").stdout == "\n"
    assert b"proxy" not in box._runtime.keep_session().lower()


def test_the_users_own_variables_outlast_a_change_of_the_list(make_one):
    box = make_one(env={"NO_PROXY": "mine", "PIP_CERT": "/mine"}, network=["a.example"])
    box.shell("export CURL_CA_BUNDLE=/set")
    for entries in ["localhost:81"], False, True:
        box.configure(network=entries)
        assert box.shell("echo $NO_PROXY $PIP_CERT $CURL_CA_BUNDLE").stdout == "mine /mine /set\n"


@pytest.fixture
def lookups(monkeypatch):
    """Stands in for DNS: `*.loop.example` is loopback, and no other name exists."""
    asked, real = [], socket.getaddrinfo

    def getaddrinfo(host, *more, **options):
        asked.append(host)
        if host != "127.0.0.1" and not host.endswith(".loop.example"):
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return real("127.0.0.1", *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return asked


def test_a_name_is_looked_up_only_if_allowed_and_judged_by_its_address(box, allow, lookups, web):
    name = f"a.loop.example:{web.port}"
    allow(name, "gone.example")
    result = box.shell(f"{CURL} -f http://leak.loop.example")
    assert "403" in result.stderr and not lookups
    assert advice(result) == ("blocked", AllowHost("leak.loop.example", (name, "gone.example")))
    result = box.shell(f"{CURL} http://{name}")
    assert "127.0.0.1" not in result.output and web.connections == 0
    assert "leads to 127.0.0.1" in result.notices[0] and advice(result)[1].entry == web.entry
    assert "502" in box.shell(f"{CURL} -f http://gone.example").stderr
    allow(name, web.entry)
    assert box.shell(f"{CURL} -H 'Host: elsewhere' http://{name}").stdout == "hello"
    assert web.requests[0].headers.get_all("Host") == [name]


def test_the_hosts_proxy_carries_what_is_allowed_and_keeps_its_password(
    box, allow, lookups, monkeypatch, web
):
    routes = {"far.example:80": web, "far.example:443": web, "unlisted.example:80": web}
    with servers.Gateway(routes, login="me:p@ss") as gateway:
        for name in "HTTP_PROXY", "https_proxy":
            monkeypatch.setenv(name, f"http://me:p%40ss@{gateway.entry}")
        monkeypatch.setenv("NO_PROXY", ".direct.example")
        allow("*.example", web.entry)
        script = f"{CURL} http://far.example; {CURL} -p http://far.example:443; {CURL} {web.url}"
        assert box.shell(script).check().stdout == "hello" * 3
        assert [head.split()[0] for head in gateway.heads] == ["GET", "CONNECT"]
        for url, status in ("a.direct.example", 502), ("a.loop.example", 403), ("a.invalid", 403):
            assert str(status) in box.shell(f"{CURL} -f http://{url}").stderr
        assert len(gateway.heads) == 2
        assert "p%40ss" not in box.shell("env").stdout

        gateway.login = "me:changed"
        assert "proxy answered 407" in box.shell(f"{CURL} https://far.example").notices[0]
    assert "Connection refused" in box.shell(f"{CURL} https://far.example").notices[0]
    monkeypatch.setenv("https_proxy", f"socks5://{gateway.entry}")
    allow("*.example")
    assert "http://host:port" in box.shell(f"{CURL} https://far.example").notices[-1]


def test_a_sandbox_on_an_engines_network_is_not_pointed_at_the_proxy():
    with Sandbox(**docker.settings(), engine_network="bridge") as box:
        found = box.shell("env").stdout
    assert "_proxy" not in found.lower() and "PIP_CERT" in found


def test_only_what_the_settings_call_for_is_imported(web):
    code = f"""if True:
        import sys, nb_sandbox
        heavy = {{"h11", "ssl", "urllib.request", "docker", "nb_sandbox.client.network.relay"}}
        with nb_sandbox.Sandbox(engine="bubblewrap") as box:
            box.start()
            print(sorted(heavy & set(sys.modules)))
            box.configure(network="{web.entry}")
            print(box.shell("{CURL} {web.url}").stdout, "cryptography" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\nhello False\n"


def test_stopping_ends_every_connection(make_one):
    ended = threading.Event()
    with servers.Listener(lambda connection: (servers.echo(connection), ended.set())) as server:
        box = make_one(network=[server.entry])
        box.run(f"{TUNNEL}t = tunnel({server.entry!r})").check()
        proxy = network(box)._proxy
        box.stop()
        assert ended.wait(30)
    until(lambda: not proxy._served)
