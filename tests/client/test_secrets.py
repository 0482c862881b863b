"""Secrets that stay outside, with real clients in a sandbox and TLS servers of the tests' own."""

import hashlib
import json
import logging
import os
import ssl
import sys
import threading
from pathlib import Path

import pytest
import trustme

from nb_sandbox import Sandbox
from nb_sandbox.client.connection import Connection
from nb_sandbox.errors import PolicyError
from tests.conftest import settings_for
from tests.support import scope, servers
from tests.support.waiting import until

CURL = "curl -sS --max-time 60"
WITH_KEY = f'{CURL} -H "Authorization: Bearer $API_KEY"'
VALUE, OTHER_VALUE, CONTROL = (f"sk-canary-{os.urandom(16).hex()}" for _ in range(3))
HELD = "nb-sandbox-API_KEY-placeholder"
SDK_KEYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY")

SEARCH = r"""
import contextlib, glob, os, re
def search():
    found = {"env": set(), "files": set(), "memory": set()}
    def look(kind, data):
        found[kind].update(each.decode() for each in re.findall(rb"sk-canary-[0-9a-f]{32}", data))
    for path in glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline"):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            look("env", file.read())
    look("env", repr(dict(os.environ)).encode())
    for top in "/workspace", os.environ["HOME"], "/tmp", "/run", "/dev/shm":
        for folder, below, names in os.walk(top):
            if folder == KERNEL:  # bubblewrap shows its packages, which are large and read-only.
                below.clear()
            for path in filter(os.path.isfile, (os.path.join(folder, name) for name in names)):
                with contextlib.suppress(OSError), open(path, "rb") as file:
                    look("files", file.read())
    for process in glob.glob("/proc/[0-9]*"):
        with contextlib.suppress(OSError), open(process + "/mem", "rb", 0) as memory:
            with open(process + "/maps") as maps:
                spans = re.findall(r"(?m)^(\w+)-(\w+) rw", maps.read())
            for start, end in spans:
                with contextlib.suppress(OSError):
                    memory.seek(int(start, 16))
                    look("memory", memory.read(int(end, 16) - int(start, 16)))
    return {kind: sorted(values) for kind, values in found.items()}
open("/tmp/control", "w").write(os.environ["CONTROL"])
found = search()
"""


def assert_holds_no_value(box):
    """`CONTROL` was passed in, so a search that misses it is blind."""
    box.run(f"KERNEL = {sys.prefix!r}{SEARCH}").check()
    assert box.get("found") == {"env": [CONTROL], "files": [CONTROL], "memory": [CONTROL]}


class Api(servers.Web):
    """Wants the key, and answers as Anthropic's and OpenAI's APIs do."""

    def answer(self, request):
        key = request.headers["X-Api-Key"] or request.headers["Authorization"] or ""
        if request.path in self.pages:
            return super().answer(request)
        if key.removeprefix("Bearer ") != VALUE:
            return 401, {}, b"wrong key"
        body = {
            "/v1/messages": {"type": "message", "content": [{"type": "text", "text": "Claude"}]},
            "/v1/chat/completions": {"choices": [{"message": {"content": "GPT"}}]},
            "/echo": {"sent": key},
            "/hash": hashlib.sha256(request.body).hexdigest(),
        }.get(request.path, "welcome")
        return 200, {"Content-Type": "application/json"}, json.dumps(body).encode()


@pytest.fixture(scope="module", autouse=True)
def ca(tmp_path_factory):
    scope.needs_program("curl")
    authority, bundle = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    authority.cert_pem.write_to_path(bundle)
    with pytest.MonkeyPatch.context() as patch:
        keys = dict.fromkeys(("API_KEY", *SDK_KEYS), VALUE)
        servers.plain_host(patch, SSL_CERT_FILE=bundle, OTHER_KEY=OTHER_VALUE, **keys)
        yield authority


@pytest.fixture(scope="module")
def api(ca):
    with Api(ca=ca) as server:
        yield server


@pytest.fixture(scope="module")
def other(ca):
    with servers.Web({"/": b"elsewhere"}, ca=ca) as server:
        yield server


@pytest.fixture(scope="module")
def repositories(ca, tmp_path_factory):
    with servers.GitServer(tmp_path_factory.mktemp("git"), ca=ca, login=f"me:{VALUE}") as server:
        yield server


@pytest.fixture(scope="module")
def shared():
    with Sandbox(**settings_for("bubblewrap")) as sandbox:
        yield sandbox


@pytest.fixture
def box(shared, api, other):
    """A test may change its secrets and its network, neither of which takes a restart."""
    shared.configure(secrets={"API_KEY": api.entry, "OTHER_KEY": other.entry}, network=False)
    shared.shell("true")  # This takes the notices that are waiting.
    return shared


def codes(result):
    return [notice.code for notice in result.notice_data if notice.code.startswith("secret")]


@pytest.mark.needs(scope.TIME)
def test_curl_and_git_authenticate_and_the_sandbox_holds_no_value(
    make, api, repositories, settings
):
    box = make(secrets={"API_KEY": [api.entry, repositories.entry]}, env={"CONTROL": CONTROL})
    url = repositories.add(settings["engine"], {"README": "private"})
    result = box.shell(
        f"echo $API_KEY; {WITH_KEY} {api.url}/ {api.url}/echo -D headers; echo\n"
        f"git clone -q {url.replace('//', '//me:$API_KEY@')} clone && cat clone/README"
    ).check()
    echo = f'"welcome"{{"sent": "Bearer {"*" * len(VALUE)}"}}'
    assert result.stdout.splitlines() == [HELD, echo, "private"]
    assert codes(result) == ["secret_echoed"]
    assert_holds_no_value(box)


@pytest.mark.needs(scope.TIME)
def test_the_real_anthropic_and_openai_clients_authenticate(make_one, api, monkeypatch, caplog):
    crossed, post = bytearray(), Connection.post

    def recording(self, channel, kind, payload):
        crossed.extend(payload)
        post(self, channel, kind, payload)

    monkeypatch.setattr(Connection, "post", recording)
    caplog.set_level(logging.DEBUG)
    box = make_one("sdk", secrets=dict.fromkeys(SDK_KEYS, api.entry), env={"CONTROL": CONTROL})
    result = box.run(f"""
import anthropic, openai
ask = dict(model="m", max_tokens=9, messages=[{{"role": "user", "content": "Who?"}}])
claude = anthropic.Anthropic(base_url="{api.url}", max_retries=0)
gpt = openai.OpenAI(base_url="{api.url}/v1", max_retries=0)
print(claude.messages.create(**ask).content[0].text)
print(gpt.chat.completions.create(**ask).choices[0].message.content)
""").check()
    assert result.stdout.split() == ["Claude", "GPT"]
    assert_holds_no_value(box)
    box.save("used")
    # The supervisor's memory can't be read from inside, but all that it knows crossed the pipe.
    files = [path for path in Path(box.policy.state_dir).rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files if path.stat().st_size < 1 << 24)
    told = (
        f"{caplog.text} {box.status()} {box._runtime.running().network.traffic.recent()}".encode()
    )
    assert CONTROL.encode() in crossed and b"BEGIN CERTIFICATE" in crossed
    for data in crossed, stored, told:
        assert VALUE.encode() not in data and b"PRIVATE KEY-----" not in data


def test_no_other_host_gets_the_value(box, api, other):
    api.pages["/away"] = (307, {"Location": f"{other.url}/"}, b"")
    assert box.shell(f"{WITH_KEY} --location-trusted {api.url}/away").stdout == "elsewhere"
    assert api.requests[-1].headers["Authorization"] == f"Bearer {VALUE}"
    assert other.requests[-1].headers["Authorization"] == f"Bearer {HELD}"
    asked = len(api.requests)
    result = box.shell(f"{WITH_KEY} -i -H 'Host: {other.entry}' {api.url}/")
    assert " 421 " in result.stdout and codes(result) == ["secret_other_host"]
    assert len(api.requests) == asked


def test_large_bodies_cross_whole_on_one_connection(box, api):
    api.pages["/large"] = content = os.urandom(1 << 20)
    before = api.connections
    send = '-H "Authorization: $API_KEY" -H "Expect: 100-continue" --data-binary @large'
    result = box.shell(
        f"{CURL} -o large {api.url}/large; {CURL} {send} {api.url}/hash {api.url}/hash"
    )
    assert result.stdout == json.dumps(hashlib.sha256(content).hexdigest()) * 2
    assert api.connections == before + 2
    box.shell("rm large")


def test_many_connections_at_once_leave_no_thread_behind(box, api):
    result = box.shell(f"{WITH_KEY} --parallel --parallel-immediate '{api.url}/?[1-6]'")
    assert result.stdout == '"welcome"' * 6
    until(lambda: not box._runtime.ensure().network._proxy._served)


def test_a_streamed_reply_stays_streamed_and_ends_when_the_client_goes(box, ca):
    context, seen, gone = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), threading.Event(), []
    ca.issue_cert("127.0.0.1").configure_cert(context)

    def serve(connection):
        with context.wrap_socket(connection, server_side=True) as secured:

            def send(text):
                secured.sendall(b"%x\r\n%s\r\n" % (len(text), text.encode()))

            secured.recv(65536)
            secured.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            send(f"first\n{VALUE[:20]}")
            if seen.wait(60):
                send(f"{VALUE[20:]} last\n")
            gone.append(secured.recv(1))

    with servers.Listener(serve) as server:
        box.configure(secrets={"API_KEY": server.entry})
        result = box.run(
            "import ssl, urllib.request\n"
            "strict = ssl.create_default_context()\n"
            "strict.verify_flags |= ssl.VERIFY_X509_STRICT\n"
            f"with urllib.request.urlopen('https://{server.entry}', context=strict) as r:\n"
            "    for _ in range(2): print(r.readline().decode(), end='')",
            on_output=lambda output: seen.set() if "first" in str(output.text) else None,
        )
        assert result.stdout == f"first\n{'*' * len(VALUE)} last\n"
        until(lambda: gone == [b""])


def test_only_a_verified_server_gets_the_value_also_behind_the_hosts_proxy(
    box, ca, other, monkeypatch
):
    # No resolver is asked: behind a proxy, the host often can't look a public name up.
    monkeypatch.setattr(
        "nb_sandbox.client.network.tunnel._look_up",
        lambda host, port: [host] if host == "127.0.0.1" else [],
    )
    with Api(ca=ca) as named, Api(ca=trustme.CA()) as stranger, Api() as plain:
        ca.issue_cert("api.example.test").configure_cert(named._tls)
        routes = {"api.example.test:443": named, "wrong.example.test:443": named}
        with servers.Gateway(routes, login="me:word") as gateway:
            monkeypatch.setenv("HTTPS_PROXY", f"http://me:word@{gateway.entry}")
            refused = ["wrong.example.test", stranger.entry, plain.entry]
            box.configure(secrets={"API_KEY": ["api.example.test", *refused]}, network=other.entry)
            assert box.shell(f"{WITH_KEY} https://api.example.test/").stdout == '"welcome"'
            for where in refused:
                result = box.shell(f"{WITH_KEY} -k -i https://{where}/")
                assert " 502 " in result.stdout and codes(result) == ["secret_unverified"]
            assert (len(named.requests), stranger.requests) == (1, [])
            assert VALUE not in "".join(gateway.heads)
            assert "403" in box.shell(f"{WITH_KEY} -i http://api.example.test/").stdout

            # With only the real CA, a client reaches another host, and not the secret's.
            box.write_file("real.pem", ca.cert_pem.bytes())
            assert box.shell(f"{CURL} --cacert real.pem {other.url}").stdout == "elsewhere"
            result = box.shell(f"{CURL} --cacert real.pem https://api.example.test/")
            assert "(60) SSL certificate" in result.stderr
            until(lambda: "secret_distrusted" in codes(result) + codes(box.shell("true")))


def test_a_restart_and_a_checkpoint_keep_working_with_a_new_value(make_one, api, monkeypatch):
    monkeypatch.setenv("API_KEY", "an-expired-key")
    box = make_one("kept", secrets={"API_KEY": api.entry})
    ask = f"os.system(f'{CURL} -H X-Api-Key:{{key}} {api.url}/');"
    assert box.run(f"import os\nkey = os.environ['API_KEY']\n{ask}").stdout == "wrong key"
    box.shell('export COPY="Bearer $API_KEY"').check()
    box.save("ready")
    first_ca = box.shell("head -5 $SSL_CERT_FILE").stdout
    monkeypatch.setenv("API_KEY", f"{VALUE}\n")
    box.restart()
    assert box.shell("head -5 $SSL_CERT_FILE").stdout != first_ca
    assert box.shell(f'{CURL} -H "Authorization: $COPY" {api.url}/').stdout == '"welcome"'
    box.load("ready")
    assert box.run(ask).stdout == '"welcome"'
    with box.fork("ready") as another:
        assert another.run(ask).stdout == '"welcome"'


def test_a_secret_is_given_and_withdrawn_on_a_running_sandbox(box, api):
    box.configure(secrets=None, network=api.entry)
    box.run("import os, requests\nclient = requests.Session()").check()
    ask = f"print(client.get('{api.url}/', headers={{'X-Api-Key': '{HELD}'}}).text)"
    retried = f"try: {ask}\nexcept requests.ConnectionError: {ask}"
    assert box.run(ask).stdout == "wrong key\n"
    with pytest.raises(PolicyError, match="UNSET_KEY is in secrets, but it is not set here"):
        box.configure(secrets={"UNSET_KEY": api.entry})
    assert not box.configure(secrets={"API_KEY": api.entry})
    assert box.run(retried).stdout == '"welcome"\n'
    assert not box.configure(secrets=None)
    assert box.run(retried).stdout == "wrong key\n"
    assert box.run("print(os.environ.get('API_KEY'))").stdout == "None\n"
