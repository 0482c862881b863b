"""An API server whose certificates have no key identifiers, as in older clusters."""

import http.server
import json
import ssl
import sys
import threading
import types

import pytest
import urllib3.util.ssl_

from nb_sandbox.engines.kubernetes.api import Api, ApiRefusal
from nb_sandbox.errors import EngineError
from tests.support.rootfs import run

pytestmark = pytest.mark.slow


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path == "/version" else 418)
        self.end_headers()
        self.wfile.write(b'{"gitVersion": "old"}')


def certify(folder, name, *options):
    (folder / "empty.cnf").write_text("[req]\ndistinguished_name=names\n[names]\n")
    run(
        *("openssl", "req", "-x509", "-config", folder / "empty.cnf", "-subj", f"/CN={name}"),
        *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
        *("-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"),
        *("-addext", "subjectKeyIdentifier=none", "-addext", "authorityKeyIdentifier=none"),
        *options,
    )


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """Gives an ``Api`` that trusts the named authority, under the defaults of Python 3.13."""
    newer = types.SimpleNamespace(**vars(sys) | {"version_info": max(sys.version_info, (3, 13))})
    monkeypatch.setattr(urllib3.util.ssl_, "sys", newer)
    assert urllib3.util.create_urllib3_context().verify_flags & ssl.VERIFY_X509_STRICT
    for name in "ca", "other":
        certify(tmp_path, name, "-addext", "basicConstraints=critical,CA:TRUE")
    signer = ("-CA", tmp_path / "ca.pem", "-CAkey", tmp_path / "ca.key")
    certify(tmp_path, "server", *signer, "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")

    def connect(authority, **more):
        entry = {"server": f"https://127.0.0.1:{server.server_port}", **more}
        entry["certificate-authority"] = str(tmp_path / f"{authority}.pem")
        config = {
            "clusters": [{"name": "c", "cluster": entry}],
            "users": [{"name": "u", "user": {"token": "t"}}],
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        return Api(str(tmp_path / "config"), "c", None)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield connect
        server.shutdown()


def test_requests_and_streams_accept_the_clusters_authority(cluster):
    api = cluster("ca")
    assert api.version() == "old"
    with pytest.raises(ApiRefusal, match="HTTP 418"):
        api.connect("pod", "attach", {})


def test_another_authority_and_another_name_are_still_refused(cluster):
    for api in cluster("other"), cluster("ca", **{"tls-server-name": "other.invalid"}):
        with pytest.raises(EngineError, match="CERTIFICATE_VERIFY_FAILED"):
            api.version()
        with pytest.raises(EngineError, match="CERTIFICATE_VERIFY_FAILED"):
            api.connect("pod", "attach", {})
