"""The parts of the Kubernetes engine that need no cluster."""

import ast
import json
import random
import socket
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
import trustme
import websocket

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import Storage
from nb_sandbox.engines.kubernetes import KubernetesEngine, inside
from nb_sandbox.engines.kubernetes.container import STDIN, PodStream
from nb_sandbox.engines.kubernetes.manifests import Manifests
from nb_sandbox.engines.kubernetes.options import read_options
from nb_sandbox.engines.kubernetes.protections import check_admitted, selects
from nb_sandbox.engines.kubernetes.record import ClaimRecord, load_record
from nb_sandbox.errors import EngineError, PolicyError
from nb_sandbox.system.formats import DamagedFormat, NewerFormat
from tests.support.kubernetes_plane import write_kubeconfig
from tests.support.ports import free_port


def engine(**options):
    return KubernetesEngine(SandboxPolicy(engine_options=options))


@pytest.fixture
def kubeconfig(tmp_path):
    """It leads to a loopback port where nothing listens."""
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    server = f"https://127.0.0.1:{free_port()}"
    return write_kubeconfig(tmp_path / "config", server, tmp_path / "ca.pem", "s3cret")


@pytest.mark.parametrize(
    ("settings", "way_out"),
    [
        ({"dockerfile": "Dockerfile"}, "push it to a registry"),
        ({"models": "a/b"}, "holds such a cache"),
        ({"mounts": "/usr/share"}, "volume=NAME"),
        ({"mounts": "volume=My_Data:/data"}, "kubectl get pvc"),
        ({"user": "root"}, "such as 1000"),
        ({"user": "jovyan"}, "such as 1000"),
        ({"user": "1000:0"}, "such as 1000"),
        ({"cap_add": "NET_RAW"}, "Docker or Podman"),
        ({"security_opt": "seccomp=unconfined"}, "RuntimeClass"),
        ({"gpus": "all"}, "gpus=1"),
        ({"gpus": "device=0"}, "gpus=1"),
        ({"runtime": "/usr/bin/runsc"}, "runtimeclasses"),
        ({"engine_network": "bridge"}, "'cluster'"),
        ({"engine_options": "namspace=a"}, "Did you mean 'namespace'"),
        ({"engine_options": "namespace=../a"}, "lower-case"),
        ({"engine_options": "lease=0"}, "between 5 seconds"),
        ({"engine_options": "node_selector=pool"}, "label=value"),
        ({"engine_options": "memory_request=lots"}, "512m"),
    ],
)
def test_a_setting_that_a_pod_cant_honour_is_refused_with_the_way_out(settings, way_out):
    with pytest.raises(PolicyError, match=way_out):
        KubernetesEngine(SandboxPolicy(**settings)).build(print)


def test_selectors_and_tolerations_read_as_kubectl_writes_them():
    text = "node_selector=a/b=c,d=e tolerations=gpu,hub/use=user:NoSchedule"
    options = read_options(SandboxPolicy(engine_options=text))
    assert options.node_selector == {"a/b": "c", "d": "e"}
    assert options.tolerations == (
        {"key": "gpu", "operator": "Exists", "effect": ""},
        {"key": "hub/use", "value": "user", "effect": "NoSchedule"},
    )


def test_a_missing_client_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes.client", None)
    with pytest.raises(EngineError, match="kubernetes extra"):
        engine().probe()


def test_no_configuration_says_how_to_give_one(tmp_path):
    with pytest.raises(EngineError, match="Set KUBECONFIG"):
        engine(kubeconfig=tmp_path / "missing").probe()


def test_a_mistyped_context_gets_a_suggestion(kubeconfig):
    with pytest.raises(EngineError, match="Did you mean 'test'"):
        engine(kubeconfig=kubeconfig, context="tset").probe()


@pytest.mark.parametrize("text", ["", "[1]", "users: {token: s3cret", "a: 1"])
def test_a_broken_kubeconfig_is_explained_without_quoting_it(kubeconfig, text):
    kubeconfig.write_text(text)
    with pytest.raises(EngineError, match="kubectl config view") as caught:
        engine(kubeconfig=kubeconfig).probe()
    assert "s3cret" not in str(caught.value)


def test_a_user_with_no_name_is_not_quoted(kubeconfig):
    text = kubeconfig.read_text()
    kubeconfig.write_text(text.replace("users:\n- name: test", "users:\n- name:"))
    with pytest.raises(EngineError, match="Expected key name") as caught:
        engine(kubeconfig=kubeconfig).probe()
    assert "s3cret" not in str(caught.value)
    assert "s3cret" in str(caught.value.__context__)


@pytest.mark.parametrize("prefix", ["", "\ufeff", "\n\n"])
def test_an_unreachable_cluster_is_named(kubeconfig, monkeypatch, prefix):
    kubeconfig.write_text(prefix + kubeconfig.read_text(), "utf-8", newline="\r\n")
    monkeypatch.setenv("KUBECONFIG", f"{kubeconfig}.missing:{kubeconfig}")
    with pytest.raises(EngineError, match=r"Can't reach Kubernetes at https://127\.0\.0\.1"):
        engine().probe()


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ({"key": "a", "operator": "In", "values": ["1", "2"]}, True),
        ({"key": "b", "operator": "In", "values": ["1"]}, False),
        ({"key": "a", "operator": "NotIn", "values": ["1"]}, False),
        ({"key": "b", "operator": "NotIn", "values": ["1"]}, True),
        ({"key": "a", "operator": "Exists"}, True),
        ({"key": "b", "operator": "Exists"}, False),
        ({"key": "a", "operator": "DoesNotExist"}, False),
        ({"key": "b", "operator": "DoesNotExist"}, True),
    ],
)
def test_a_selector_matches_as_in_kubernetes(test, expected):
    assert selects({"matchExpressions": [test]}, {"a": "1"}) is expected
    assert not selects({"matchExpressions": [test], "matchLabels": {"a": "2"}}, {"a": "1"})


def test_the_network_check_tells_a_listener_from_a_closed_port():
    closed = ("127.0.0.1", free_port())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert inside.reachable([closed, ("127.0.0.1", port)]) == f"127.0.0.1:{port}"
    assert inside.reachable([closed]) == ""


def test_what_runs_in_the_pod_is_python_3_8_with_no_imports_of_ours():
    tree = ast.parse(Path(inside.__file__).read_text(), feature_version=(3, 8))
    modules = {node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert modules == {"__future__"}


@pytest.mark.parametrize(("version", "status"), [((3, 7), 127), ((3, 8), 0)])
def test_a_pod_tells_of_an_old_python_by_its_status(version, status):
    policy, record = SandboxPolicy(), ClaimRecord("nbs-a", None, None, "n", "s")
    control = Manifests(policy, read_options(policy), record).control("a", {})
    *_, source, step = control["spec"]["containers"][0]["command"]
    code = f"import sys; sys.version_info = {version}; {source.replace('$$', '$')}"
    with socket.create_server(("127.0.0.1", 0)) as server:
        host, port = server.getsockname()
        env = {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": str(port)}
        assert subprocess.call([sys.executable, "-ISc", code, step], env=env) == status


def test_a_token_that_a_webhook_added_is_refused():
    volume = {"name": "iam", "projected": {"sources": [{"serviceAccountToken": {}}]}}
    container = {"name": "sandbox", "volumeMounts": [{"name": "iam"}]}
    with pytest.raises(EngineError, match="service-account token"):
        check_admitted({"spec": {"containers": [container], "volumes": [volume]}})


def test_the_first_format_of_the_record_opens_and_keeps_its_user(tmp_path):
    storage = Storage("key", tmp_path, named=True)
    fields = {"name": "nbs-a", "kubeconfig": None, "context": "c", "namespace": "n", "server": "s"}
    (tmp_path / "kubernetes.json").write_text(json.dumps({"version": 1, **fields}))
    assert load_record(storage) == ClaimRecord(**fields)
    assert load_record(storage).uid == 2_027_140_680
    load_record(storage).save(storage)
    assert json.loads((tmp_path / "kubernetes.json").read_text()) == {"version": 1, **fields}


@pytest.mark.parametrize(
    ("text", "error"), [("", DamagedFormat), ("[]", DamagedFormat), ('{"version": 2}', NewerFormat)]
)
def test_a_record_that_cant_be_read_is_kept(tmp_path, text, error):
    (tmp_path / "kubernetes.json").write_text(text)
    with pytest.raises(error):
        engine().start("", Storage("key", tmp_path, named=True), print)
    assert (tmp_path / "kubernetes.json").read_text() == text


@pytest.fixture
def streams():
    """The two ends of a WebSocket over TLS, and threads to drive them."""
    authority = trustme.CA()
    server, client = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
    authority.issue_cert("localhost").configure_cert(server)
    authority.configure_trust(client)
    left, right = socket.socketpair()
    with ThreadPoolExecutor(4) as pool:
        accepted = pool.submit(server.wrap_socket, right, server_side=True)
        ends = []
        for secured in (client.wrap_socket(left, server_hostname="localhost"), accepted.result()):
            connection = websocket.WebSocket(enable_multithread=True)
            connection.sock, connection.connected = secured, True
            ends.append(PodStream(connection))
        yield *ends, pool
        for end in ends:
            end.close()


def test_a_stream_carries_bytes_both_ways_at_once(streams):
    *ends, pool = streams
    data = random.Random(0).randbytes(3 << 20)

    def read(end):
        received = bytearray()
        while len(received) < len(data):
            received += end.read()[1]
        return received

    for end in ends:
        pool.submit(end.write, data)
    assert all(received == data for received in pool.map(read, ends))


def test_keeping_alive_adds_no_data_and_a_silence_loses_none(streams):
    near, far, _ = streams
    near.keep_alive()
    with pytest.raises(TimeoutError):
        far.read(0.05)
    near.write(b"\0")
    assert far.read(30) == (STDIN, b"\0")


def test_closing_a_stream_wakes_its_reader_and_its_writer(streams):
    near, _, pool = streams
    reading, writing = pool.submit(near.read), pool.submit(near.write, bytes(32 << 20))
    assert not wait([reading, writing], 0.2).done
    near.close()
    assert reading.result(30) is None
    assert isinstance(writing.exception(30), BrokenPipeError)
