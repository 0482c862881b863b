"""An index's login stays on the host, and the proxy adds it to downloads."""

import gzip
import shutil
from types import SimpleNamespace

import pytest
import trustme

from nb_sandbox import Sandbox
from tests.client.test_secrets import CONTROL, CURL, VALUE, assert_holds_no_value
from tests.conftest import settings_for
from tests.support import scope, servers

LOGIN = f"me:{VALUE}"
INSTALL = "uv pip install -q --no-cache --no-config --python python3 --target /tmp/site"


def with_login(url, login=LOGIN):
    return url.replace("://", f"://{login}@")


def builder(**settings):
    return Sandbox(**settings_for("bubblewrap"), network=["pypi", "conda-forge"], **settings)


def add_logins(box):
    box._runtime.ensure().network.add_logins()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Two indexes with a login, one of them in .netrc, and a mirror of conda-forge with none."""
    scope.needs_program("curl")
    ca, folder = trustme.CA(), tmp_path_factory.mktemp("logins")
    ca.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "netrc").write_text(f"machine localhost login me password {VALUE}")
    with (
        pytest.MonkeyPatch.context() as patch,
        servers.Index(ca=ca, login=LOGIN) as https,
        servers.Index(login=LOGIN) as http,
        servers.Web({"/": b"open"}, ca=ca) as mirror,
    ):
        http.url = f"http://localhost:{http.port}"
        servers.plain_host(
            patch,
            SSL_CERT_FILE=folder / "ca.pem",
            NETRC=folder / "netrc",
            PIP_INDEX_URL=with_login(f"{https.url}/simple"),
            PIP_EXTRA_INDEX_URL=f"{http.url}/simple",
            CONDA_CHANNEL_ALIAS=mirror.url,
        )
        with builder(env={"CONTROL": CONTROL}) as box:
            before = box.shell(f"{CURL} -w %{{http_code}} {https.url}").stdout
            add_logins(box)
            yield SimpleNamespace(box=box, https=https, http=http, mirror=mirror, before=before)


@pytest.fixture(params=["https", "http"])
def index(site, request):
    server = getattr(site, request.param)
    server.requests.clear()
    return server


def test_only_a_builder_has_the_login(site):
    assert site.before == "401"


@pytest.mark.needs(scope.TIME)
def test_uv_installs_many_packages_at_once(site, index):
    names = [f"{index.url.partition(':')[0]}{n}" for n in range(60)]
    for name in names:
        index.add(*servers.wheel(name))
    site.box.shell(f"{INSTALL} {' '.join(names)} && test -d /tmp/site/{names[-1]}").check()


def test_only_downloads_get_the_login(site, index):
    ways = "-H 'X-HTTP-Method-Override: PUT'", "-I", "-d x", "-X PUT", "-X GET -d x", "-X TRACE"
    site.box.shell("; ".join(f"{CURL} {way} {index.url}" for way in ways))
    seen = [(each.method, each.headers["Authorization"]) for each in index.requests]
    sent = servers.basic(LOGIN)
    assert seen == [("GET", sent), ("HEAD", sent), ("POST", None), ("PUT", None), ("GET", None)]
    assert "X-HTTP-Method-Override" not in index.requests[0].headers


def test_another_server_gets_no_login_and_a_plain_tunnel(site, index):
    index.pages["/away"] = 302, {"Location": f"{site.mirror.url}/"}, b""
    result = site.box.shell(f"{CURL} -L {index.url}/away")
    assert result.stdout == "open"
    headers = site.mirror.requests[-1].headers
    assert "Authorization" not in headers and "Accept-Encoding" not in headers


def test_a_reply_shows_no_login_and_no_cookie(site, index):
    header = servers.basic(LOGIN)
    headers = {"X-Sent": header, "Set-Cookie": "session=1", "Content-Encoding": "gzip"}
    index.pages["/echo"] = 200, headers, gzip.compress(f"<{header} {VALUE}>".encode())
    shown = site.box.shell(f"{CURL} -i --compressed {index.url}/echo").check().stdout
    assert "X-Sent: Basic ***" in shown and shown.endswith("***>")
    assert VALUE not in shown and header[6:20] not in shown and "session" not in shown


@pytest.mark.needs(scope.TIME)
def test_the_sandbox_holds_no_password(site):
    site.box.shell(f"{CURL} {site.https.url} {site.http.url}").check()
    assert_holds_no_value(site.box)


def test_a_trusted_host_a_short_password_and_the_hosts_proxy(monkeypatch):
    with (
        servers.Index(ca=trustme.CA(), login="me:one") as unsigned,
        servers.Index(ca=trustme.CA()) as public,
        servers.Index(login="me:two") as behind,
        servers.Gateway({"index.test:80": behind}, login="gate:way") as gateway,
    ):
        for server, name in (unsigned, "one"), (behind, "two"), (public, "three"):
            server.add(*servers.wheel(name))
        servers.plain_host(
            monkeypatch,
            PIP_INDEX_URL=with_login(f"{unsigned.url}/simple", "me:one"),
            PIP_EXTRA_INDEX_URL=f"http://me:two@index.test/simple {public.url}/simple",
            PIP_TRUSTED_HOST=f"{unsigned.entry} {public.entry}",
            HTTP_PROXY=with_login(gateway.url, "gate:way"),
        )
        monkeypatch.setattr(
            "nb_sandbox.client.network.tunnel._look_up",
            lambda host, port: [host] if host == "127.0.0.1" else [],
        )
        with builder() as box:
            add_logins(box)
            box.shell(f"{INSTALL} one two three").check()


@pytest.mark.needs(scope.TIME)
def test_micromamba_reads_a_mirror_that_has_a_login(monkeypatch, tmp_path):
    scope.needs_program("micromamba")
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    record = b'{"name": "tiny", "version": "4.2", "build": "0", "build_number": 0, "depends": []}'
    pages = {
        "/conda-forge/noarch/repodata.json": b'{"packages": {"tiny-4.2-0.tar.bz2": %s}}' % record
    }
    with servers.Web(pages, ca=ca, login=LOGIN) as mirror:
        alias = with_login(mirror.url)
        servers.plain_host(
            monkeypatch, CONDA_CHANNEL_ALIAS=alias, CONDA_SSL_VERIFY=tmp_path / "ca.pem"
        )
        with builder() as box:
            add_logins(box)
            create = f"{shutil.which('micromamba')} create --dry-run -y -p /tmp/env"
            assert "4.2" in box.shell(f"{create} -c {mirror.url}/conda-forge tiny").check().stdout
