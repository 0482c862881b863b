"""The engine against a real API server, controllers and scheduler. With no node, no Pod runs."""

import copy
import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import Storage
from nb_sandbox.engines.kubernetes import KubernetesEngine
from nb_sandbox.engines.kubernetes.api import Api
from nb_sandbox.engines.kubernetes.record import ClaimRecord, load_record
from nb_sandbox.errors import EngineError, PolicyError
from tests.support.kubernetes_plane import SHIPPED, VERSION, Plane, until

# Installing the programs counts against the first test.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

FILES = ("rbac.yaml", "network-policy.yaml", "quota.yaml")


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    plane = Plane(tmp_path_factory.mktemp("plane"))
    try:
        plane.start()
        yield plane.admin
    finally:
        plane.stop()


@pytest.fixture
def space(admin):
    return admin.namespace(FILES)


@pytest.fixture
def storage(tmp_path):
    return Storage("k" * 40, tmp_path, named=False)


def engine(space, options=None, **settings):
    options = {"kubeconfig": space.kubeconfig, **(options or {})}
    return KubernetesEngine(SandboxPolicy(engine_options=options, **settings))


def failure(engine, storage):
    with pytest.raises(EngineError) as caught:
        engine.start("pass", storage, lambda line: None)
    return str(caught.value)


def while_pending(engine, storage, look):
    """Return what ``look`` gives while the Pod waits for a node, and interrupt the start."""

    def progress(line):
        if line.startswith("Waiting"):
            raise KeyboardInterrupt(look())

    with pytest.raises(KeyboardInterrupt) as caught:
        engine.start("pass", storage, progress)
    return caught.value.args[0]


def sandbox_pod(space):
    return next(pod for pod in space.items("pods") if "control" not in pod["metadata"]["name"])


def hold_files(space, storage):
    """Make it a named sandbox that has run before."""
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    space.create("PersistentVolumeClaim", "nbs-key-0", spec=claim)
    ClaimRecord("nbs-key-0", None, "test", space.name, space.admin.server).save(storage)
    return replace(storage, named=True)


def test_probe_names_the_version_and_the_namespace(space):
    assert engine(space).probe() == f"Kubernetes v{VERSION}, namespace {space.name}"


def test_wrong_credentials_say_to_log_in(space):
    text = space.kubeconfig.read_text()
    space.kubeconfig.write_text(text.replace("token: ", "token: x"))
    with pytest.raises(EngineError, match="Log in"):
        engine(space).probe()


def test_the_restricted_standard_admits_the_pod_and_would_refuse_a_looser_one(space, storage):
    pod = while_pending(engine(space), storage, lambda: sandbox_pod(space))
    spec, container = pod["spec"], pod["spec"]["containers"][0]
    assert container["image"] == f"python:3.{sys.version_info.minor}-slim"
    assert container["stdinOnce"] and container["securityContext"]["readOnlyRootFilesystem"]
    assert container["resources"] == {
        "limits": {"cpu": "2", "memory": "2147483648"},
        "requests": {"cpu": "100m", "memory": "268435456"},
    }
    assert not spec["enableServiceLinks"]
    assert not any("projected" in volume for volume in spec["volumes"])
    looser = copy.deepcopy(spec)
    del looser["securityContext"]["seccompProfile"]
    with pytest.raises(AssertionError, match="violates PodSecurity"):
        space.create("Pod", "looser", spec=looser)


def test_a_platform_selects_nodes(space, storage):
    chosen = engine(space, {"node_selector": "a=b"}, platform="linux/arm/v7")
    assert while_pending(chosen, storage, lambda: sandbox_pod(space))["spec"]["nodeSelector"] == {
        "a": "b",
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "arm",
    }
    with pytest.raises(PolicyError, match="only one"):
        engine(space, {"node_selector": "kubernetes.io/arch=amd64"}, platform="arm64").probe()


def test_settings_and_options_reach_the_pod(admin, storage):
    space = admin.namespace()
    kind = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
    admin.create({**kind, "metadata": {"name": "gvisor"}, "handler": "runsc"})
    options = {"storage_class": "fast", "node_selector": "a=b", "tolerations": "gpu"}
    settings = {"runtime": "gvisor", "gpus": 2, "user": "1000:100", "cpus": 0, "memory": "64m"}
    mounts = ["volume=data:/data", "volume=out:/out:rw", "volume=out:/again"]
    chosen = engine(space, options, base_image="mine", disk="1g", mounts=mounts, **settings)
    pod, [claim] = while_pending(
        chosen, storage, lambda: (sandbox_pod(space), space.items("persistentvolumeclaims"))
    )
    spec, container = pod["spec"], pod["spec"]["containers"][0]
    assert (spec["runtimeClassName"], container["image"]) == ("gvisor", "mine")
    assert container["resources"]["limits"] == {"memory": "67108864", "nvidia.com/gpu": "2"}
    assert spec["securityContext"].items() >= {"runAsUser": 1000, "runAsGroup": 100}.items()
    assert spec["nodeSelector"] == {"a": "b"}
    assert {"key": "gpu", "operator": "Exists"} in spec["tolerations"]
    read_only = {mount["mountPath"] for mount in container["volumeMounts"] if "readOnly" in mount}
    assert read_only == {"/data", "/again", "/etc/passwd", "/etc/group"}
    assert claim["spec"]["storageClassName"] == "fast"
    assert claim["spec"]["resources"]["requests"] == {"storage": "1073741824"}


@pytest.mark.parametrize("named", [False, True])
def test_an_interrupted_first_start_leaves_nothing(space, storage, named):
    made = while_pending(engine(space), replace(storage, named=named), space.leftovers)
    assert {name.split("/")[0] for name in made} == {"pods", "jobs", "persistentvolumeclaims"}
    until(lambda: not space.leftovers(), "everything to go")
    assert load_record(storage) is None


def test_a_failed_start_keeps_the_files_of_a_named_sandbox_and_erase_deletes_them(space, storage):
    storage = hold_files(space, storage)
    assert "No node can take the Pod" in failure(engine(space, {"schedule_timeout": 0.1}), storage)
    assert space.leftovers() == ["persistentvolumeclaims/nbs-key-0"]
    assert "deletionTimestamp" not in space.items("persistentvolumeclaims")[0]["metadata"]
    engine(space, {"namespace": "elsewhere"}, user="root").erase(storage)
    until(lambda: not space.leftovers(), "the claim to go")


def test_a_named_sandbox_is_not_restarted_empty_in_another_place(space, storage):
    storage = hold_files(space, storage)
    with pytest.raises(PolicyError, match=f"files are in namespace {space.name}"):
        engine(space, {"namespace": "elsewhere"}).start("pass", storage, print)
    moved = replace(load_record(storage), name="nbs-key-1", server="https://another.invalid")
    moved.save(storage)
    assert "files are in the cluster at https://another" in failure(engine(space), storage)
    assert load_record(storage) == moved


def test_a_dead_host_leaves_nothing_once_its_lease_runs_out(space, storage):
    code = f"""if True:
        import os, pathlib
        from nb_sandbox.engines import Storage
        from nb_sandbox.engines.kubernetes import KubernetesEngine
        from nb_sandbox import SandboxPolicy
        storage = Storage("key", pathlib.Path({str(storage.folder)!r}), named=False)
        engine = KubernetesEngine(SandboxPolicy(engine_options="lease=5"))
        engine.start("pass", storage, lambda line: os.kill(os.getpid(), 9))
    """
    env = {**os.environ, "KUBECONFIG": str(space.kubeconfig)}
    assert subprocess.run([sys.executable, "-c", code], env=env).returncode == -9
    assert load_record(storage)
    until(lambda: not space.leftovers(), "the lease to run out")


def test_the_shipped_role_is_enough_and_grants_nothing_unused(space, storage):
    def use_the_rest():
        job = space.path(f"jobs/{sandbox_pod(space)['metadata']['name']}")
        until(
            lambda: space.admin.call("GET", job)["spec"]["ttlSecondsAfterFinished"] > 10, "renewal"
        )
        for verb in ("attach", "exec"):
            with pytest.raises(EngineError, match="does not have a host assigned"):
                api = Api(str(space.kubeconfig), None, None)
                query = {"container": "sandbox", "stdout": "true", "command": "true"}
                api.connect(sandbox_pod(space)["metadata"]["name"], verb, query)
        assert api.patch("pods", f"{sandbox_pod(space)['metadata']['name']}/resize", {})

    storage = hold_files(space, storage)
    failure(engine(space, {"schedule_timeout": 0.1}), storage)
    engine(space).erase(storage)
    while_pending(engine(space, {"lease": 10}), storage, use_the_rest)

    used = set()
    for line in (space.admin.folder / "audit.log").read_text().splitlines():
        event = json.loads(line)
        if space.name in event["user"]["username"]:
            assert event.get("responseStatus", {}).get("code") != 403
            parts = (event["objectRef"].get(key) for key in ("resource", "subresource"))
            used.add(("/".join(filter(None, parts)), event["verb"]))
    _, role, _ = yaml.safe_load_all((SHIPPED / "rbac.yaml").read_text())
    granted = {(r, v) for rule in role["rules"] for r in rule["resources"] for v in rule["verbs"]}
    for_later_servers = {("pods/attach", "create"), ("pods/exec", "create")}
    assert used == granted - for_later_servers


def test_a_missing_right_names_it_and_the_shipped_role(space, storage):
    message = failure(engine(space, {"namespace": "default"}), storage)
    assert 'cannot list resource "networkpolicies"' in message and "rbac.yaml" in message


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"memory": "100g"}, ["exceeded quota", "limits.memory", "Stop or remove other"]),
        ({"memory": 0}, ["must specify limits.memory", "Set memory and cpus above 0"]),
        ({"runtime": "absent"}, ['RuntimeClass "absent" not found', "get runtimeclasses"]),
    ],
)
def test_a_refused_pod_is_explained_and_leaves_nothing(space, storage, settings, words):
    message = failure(engine(space, **settings), storage)
    assert [word for word in words if word not in message] == []
    until(lambda: not space.leftovers(), "everything to go")


def test_an_admission_rule_is_quoted(space, storage):
    space.create("LimitRange", "small", spec={"limits": [{"type": "Pod", "max": {"cpu": "1"}}]})
    message = failure(engine(space), storage)
    assert "maximum cpu usage per Pod is 1" in message and "admission rule" in message


def test_a_pod_evicted_before_it_runs_is_explained(space, storage):
    def evict(line):
        name = sandbox_pod(space)["metadata"]["name"]
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
        space.admin.call("POST", space.path(f"pods/{name}/eviction"), body)

    with pytest.raises(EngineError, match=r"didn't start.*evicted"):
        engine(space, engine_network="cluster").start("pass", storage, evict)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (None, "No NetworkPolicy closes"),
        ({"podSelector": {}, "policyTypes": ["Ingress"]}, "No NetworkPolicy closes"),
        ({"podSelector": {}, "egress": [{"ports": [{"port": 53}]}]}, "other .* allows egress"),
        ({"podSelector": {}, "ingress": [{}]}, "other .* allows ingress"),
    ],
)
def test_policies_that_leave_the_network_open_are_refused(admin, storage, spec, words):
    space = admin.namespace(["rbac.yaml"])
    if spec:
        space.create("NetworkPolicy", "other", "networking.k8s.io/v1", spec=spec)
    with pytest.raises(EngineError, match=words):
        engine(space).start("pass", storage, print)
    assert space.leftovers() == []
