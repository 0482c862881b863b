"""The engine on a real kubelet and containerd, through its contract alone."""

import contextlib
import itertools
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import PROTECTIONS, Storage
from nb_sandbox.engines.kubernetes import KubernetesEngine, container
from nb_sandbox.errors import EngineError, ImageError
from tests.support import kubernetes
from tests.support.kubernetes_addons import UNENFORCED
from tests.support.kubernetes_node import PODS, entering
from tests.support.kubernetes_plane import API_SERVICE, SHIPPED, until

from .driver import PROGRAM, Box

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ECHO = "import os\nwhile data := os.read(0, 65536):\n while data: data = data[os.write(1, data):]"
CONNECT = f"socket.setdefaulttimeout(2) or socket.socket().connect_ex(({API_SERVICE!r}, 443))"


@pytest.fixture
def space():
    space = kubernetes.admin().namespace()
    yield space
    for kind in ("jobs", "pods", "persistentvolumeclaims"):
        space.admin.call("DELETE", space.path(kind))


@pytest.fixture
def storage(tmp_path):
    return Storage("key", tmp_path, named=False)


def engine(space, options=None, **settings):
    options = {"kubeconfig": space.kubeconfig, **(options or {})}
    settings = {"image": kubernetes.IMAGE, "engine_options": options, **settings}
    return KubernetesEngine(SandboxPolicy(**settings))


@contextlib.contextmanager
def running(engine, storage, program=PROGRAM):
    started = engine.start(program, storage, lambda line: None)
    try:
        yield Box(started)
    finally:
        started.kill()


def pod_of(box):
    return "pods/" + box.container.id.split("/")[1]


def ending(box):
    while box.container.receive():
        pass
    return box.container.explain()


@pytest.fixture(scope="module")
def shared_space():
    return kubernetes.admin().namespace()


@pytest.fixture(scope="module")
def box(shared_space, tmp_path_factory):
    chosen, storage = engine(shared_space), Storage("key", tmp_path_factory.mktemp("box"), False)
    with running(chosen, storage) as box:
        yield box
    chosen.erase(storage)


def test_the_program_is_a_hardened_pid_1(box):
    status = box.status()
    assert box.ask("os.getpid(), sys.argv, sys.flags.isolated") == (1, ["-c"], 1)
    assert (status["CapBnd"], status["NoNewPrivs"], status["Seccomp"]) == ("0" * 16, "1", "2")
    assert box.ask("os.statvfs('/').f_flag & os.ST_RDONLY")
    assert box.sh("cat /sys/fs/cgroup/memory/memory.limit_in_bytes") == str(2 << 30)
    assert box.sh("cat /sys/fs/cgroup/cpu/cpu.cfs_quota_us") == "200000"
    assert set(box.protections) == set(PROTECTIONS)
    assert {name for name, it in box.protections.items() if not it.enforced} == {"disk"}
    assert box.sh("ulimit -Hu; ulimit -Su") == "256\n256"


def test_the_pod_is_resized_where_it_can_be_and_otherwise_left_as_it_was(space, storage):
    def limits():
        return box.sh("cd /sys/fs/cgroup; cat memory/memory.limit_in_bytes cpu/cpu.cfs_quota_us")

    space.admin.create(yaml.safe_load((SHIPPED / "quota.yaml").read_text()), space.name)
    until(lambda: all(it["status"] for it in space.items("resourcequotas")), "the quota")
    chosen = engine(space, memory="512m", cpus=1)
    with running(chosen, storage) as box:
        larger, set_limits = chosen.policy.replace(memory="1g", cpus=1.5), box.container.set_limits
        assert set_limits(larger) and limits() == f"{1 << 30}\n150000"
        assert box.container.protections["memory"].detail.startswith("1g; /tmp")
        for change in {"memory": 0}, {"pids": 300}:
            assert not set_limits(larger.replace(**change)), change
        with pytest.raises(EngineError, match="exceeded quota"):
            set_limits(larger.replace(memory="100g"))
        assert set_limits(larger) and limits() == f"{1 << 30}\n150000"

        role = space.path("roles/nb-sandbox")
        older = space.admin.call("GET", role)
        older["rules"] = [rule for rule in older["rules"] if rule["resources"] != ["pods/resize"]]
        space.admin.call("PUT", role, older)
        # The authoriser hears of the role a moment later.
        policies = itertools.cycle([chosen.policy, larger])
        until(lambda: not set_limits(next(policies)), "a refusal")
        assert box.ask("1 + 1") == 2


def test_nothing_of_the_cluster_is_inside(box):
    assert box.ask("[name for name in os.environ if 'KUBE' in name]") == []
    assert box.ask("os.listdir('/var/run/secrets')") == "ENOENT"


def test_the_user_has_a_name_a_home_and_owns_the_workspace(box):
    assert box.sh("whoami; id -gn; echo ~ ~sandbox ~root") == (
        "sandbox\nsandbox\n/home/sandbox /home/sandbox /root"
    )
    assert box.sh("cd /workspace && git init -q -b a && git status -sb").startswith("## ")
    assert box.sh("cp /bin/echo /tmp/e && /tmp/e ran; stat -fc %T /tmp") == "ran\ntmpfs"


def test_the_pipe_stays_out_of_the_nodes_log(box, shared_space):
    assert box.ask("os.write(2, b'diagnostic\\n') and 'private'") == "private"
    admin = shared_space.admin

    def log():
        return admin.http.get(admin.server + shared_space.path(f"{pod_of(box)}/log")).text

    assert until(log, "the log") == "diagnostic\n"


def test_the_pipe_survives_a_cell_that_kills_everything(box):
    box.ask("os.kill(-1, 9)")
    until(lambda: "nb-sandbox-pipe" not in box.sh("ps -e"), "the process to go")
    time.sleep(1)
    assert box.ask("1 + 1") == 2


def test_a_forked_host_lets_go_of_the_pipe_and_disturbs_nothing(box):
    if not (child := os.fork()):
        box.container.disown()
        box.container.kill()
        os._exit(len(box.container.receive()))
    assert os.waitpid(child, 0)[1] == 0
    assert box.ask("1 + 1") == 2


def test_the_network_is_closed_unless_the_clusters_is_asked_for(box, space, storage):
    assert box.ask(CONNECT) != 0
    with running(engine(space, engine_network="cluster"), storage) as opened:
        assert opened.ask(CONNECT) == 0
        assert not opened.protections["network"].enforced


def test_a_policy_that_the_cluster_ignores_is_found_before_any_code_runs(storage):
    space = kubernetes.admin().namespace(labels={UNENFORCED: "true"})
    with pytest.raises(EngineError, match="in spite of its NetworkPolicy"):
        engine(space).start(PROGRAM, storage, print)
    until(lambda: not space.leftovers(), "everything to go")


def test_a_firewall_around_the_checks_targets_does_not_pass_for_a_closed_network(storage):
    space = kubernetes.admin().namespace(labels={UNENFORCED: "true"})
    nft = [*entering(kubernetes.FOLDER), "nft"]
    chain = f"chain wall {{ type filter hook input priority 0; ip saddr {PODS} drop; }}"
    subprocess.run([*nft, "-f", "-"], input=f"table ip wall {{\n{chain}\n}}", text=True, check=True)
    try:
        with pytest.raises(EngineError, match="Can't confirm that the network is closed"):
            engine(space).start(PROGRAM, storage, print)
    finally:
        subprocess.run([*nft, "delete table ip wall"], check=True)


def test_the_pipe_carries_any_bytes_both_ways_at_once_and_outlasts_pings(
    space, storage, monkeypatch
):
    monkeypatch.setattr(container, "KEEP_ALIVE", 0.05)
    data, received = random.Random(0).randbytes(20 << 20), bytearray()
    program = f"assert len('$$(HOME)$(HOME)') == 15\n{ECHO}"
    with ThreadPoolExecutor() as pool, running(engine(space), storage, program) as box:
        time.sleep(1)
        pool.submit(box.container.send, memoryview(data))
        while len(received) < len(data) and (more := box.container.receive()):
            received += more
    assert received == data


def test_kill_ends_a_program_that_ignores_its_stdin_and_wakes_both_threads(space, storage):
    program = "import time; time.sleep(600)"
    with ThreadPoolExecutor() as pool, running(engine(space), storage, program) as box:
        reading = pool.submit(box.container.receive)
        writing = pool.submit(box.container.send, bytes(200 << 20))
        box.container.kill()
        assert reading.result(30) == b""
        assert isinstance(writing.exception(30), OSError)
    until(lambda: not space.items("pods"), "the Pod to go")


@pytest.mark.parametrize("named", [False, True])
def test_files_outlast_a_pod_until_they_are_erased(space, tmp_path, named):
    storage = Storage("key", tmp_path, named)
    with running(engine(space, {"lease": 10}), storage) as box:
        box.sh("echo a >/workspace/f; echo b >~/f; chmod 600 ~/f; echo c >/tmp/f")
    # Past the first lease, which only an unnamed sandbox's files depend on.
    time.sleep(0 if named else 12)
    with running(engine(space, disk="20g"), storage) as box:
        assert box.sh("cat /workspace/f ~/f; stat -c %a ~/f; ls /tmp") == "a\nb\n600"
        assert "Enlarge the claim" in box.protections["disk"].fix
    engine(space).erase(storage)
    until(lambda: not space.leftovers(), "everything to go")


def test_a_mounted_claim_is_shared_read_only_unless_marked_and_never_erased(space, storage):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    space.create("PersistentVolumeClaim", "data", spec=claim)
    for mount, command, expected in [
        ("volume=data:/workspace:rw", "echo a >/workspace/f && echo written", "written"),
        ("volume=data", "cd /workspace/data; cat f; touch g 2>&- || echo refused", "a\nrefused"),
    ]:
        chosen = engine(space, mounts=mount)
        with running(chosen, storage) as box:
            assert box.sh(command) == expected
        chosen.erase(storage)


def test_a_dead_hosts_pod_stops_at_once_and_then_vanishes(space, storage):
    code = f"""if True:
        import os, pathlib
        from nb_sandbox.engines import Storage
        from nb_sandbox.engines.kubernetes import KubernetesEngine
        from nb_sandbox import SandboxPolicy
        storage = Storage("key", pathlib.Path({str(storage.folder)!r}), named=False)
        policy = SandboxPolicy(image={kubernetes.IMAGE!r}, engine_options="lease=30")
        KubernetesEngine(policy).start({ECHO!r}, storage, print)
        os.kill(os.getpid(), 9)
    """
    env = {**os.environ, "KUBECONFIG": str(space.kubeconfig)}
    assert subprocess.run([sys.executable, "-c", code], env=env).returncode == -9
    until(lambda: [pod["status"]["phase"] for pod in space.items("pods")] == ["Succeeded"], "exit")
    until(lambda: not space.leftovers(), "the lease to run out")


@pytest.fixture
def libraries():
    with kubernetes.installed_on_node() as folder:
        yield folder


def test_a_host_in_a_pod_uses_its_account_and_is_its_own_control(libraries):
    labels = {"pod-security.kubernetes.io/enforce": "privileged"}
    space = kubernetes.admin().namespace(labels=labels)
    # Room for the host and the sandbox, but not for a control Pod.
    space.create("ResourceQuota", "two", spec={"hard": {"pods": "2"}})
    code = f"""if True:
        import pathlib
        from nb_sandbox.engines import Storage
        from nb_sandbox.engines.kubernetes import KubernetesEngine
        from nb_sandbox import SandboxPolicy
        storage = Storage("key", pathlib.Path("/tmp"), named=False)
        policy = SandboxPolicy(image={kubernetes.IMAGE!r}, engine_options="lease=10")
        box = KubernetesEngine(policy).start({ECHO!r}, storage, print)
        box.send(b"echo")
        assert box.receive() == b"echo"
    """
    host = {
        "name": "host",
        "image": kubernetes.IMAGE,
        "command": ["python3", "-c", code],
        "env": [{"name": "PYTHONPATH", "value": "/libraries"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "libraries", "mountPath": "/libraries", "readOnly": True}],
    }
    volumes = [{"name": "libraries", "hostPath": {"path": libraries}}]
    spec = {"serviceAccountName": "nb-sandbox", "restartPolicy": "Never", "volumes": volumes}
    space.create("Pod", "host", spec={**spec, "containers": [host]})

    def ended():
        statuses = space.get("pods/host")["status"].get("containerStatuses")
        return statuses and statuses[0]["state"].get("terminated")

    result = until(ended, "the host to end", 300)
    assert result["exitCode"] == 0, result
    until(lambda: space.leftovers() == ["pods/host"], "the lease to run out")


def test_an_exit_is_explained_with_its_status_and_stderr(space, storage):
    with running(engine(space), storage, "import sys; input(); sys.exit('broken')") as box:
        box.container.send(b"\n")
        assert ending(box).text == "The container ended with status 1. broken"


def test_running_out_of_memory_is_explained(space, storage):
    with running(engine(space, memory="64m"), storage) as box:
        assert box.sh("cat /sys/fs/cgroup/memory/memory.limit_in_bytes") == str(64 << 20)
        box.container.send(b"len(b'x' * (200 << 20))\n")
        assert "out of memory (OOMKilled): its limit is 64m" in ending(box).text


def test_an_eviction_is_explained(space, storage):
    with running(engine(space), storage) as box:
        metadata = {"name": pod_of(box).split("/")[1]}
        body = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
        space.admin.call("POST", space.path(f"{pod_of(box)}/eviction"), body)
        assert "evicted" in ending(box).text


def test_ephemeral_files_need_no_claim_and_the_kubelet_bounds_them(space, storage):
    with running(engine(space, {"ephemeral": True}, disk="1m"), storage) as box:
        assert not box.container.keeps_files
        assert space.items("persistentvolumeclaims") == []
        box.sh("head -c 5M /dev/zero >/workspace/f")
        assert "evicted" in ending(box).text


@pytest.mark.parametrize("image", ["127.0.0.1:1/absent:1", "Not An Image"])
def test_an_image_that_cant_be_pulled_is_explained(space, storage, image):
    with pytest.raises(ImageError, match=f"can't pull {image}.*pull_secret"):
        engine(space, image=image).start(PROGRAM, storage, print)
    until(lambda: not space.leftovers(), "everything to go")


def test_an_image_without_python_is_explained(space, storage):
    with pytest.raises(ImageError, match="has no python3"):
        engine(space, image=kubernetes.NO_PYTHON).start(PROGRAM, storage, print)


@pytest.mark.parametrize(
    ("options", "settings", "words"),
    [
        ({}, {"gpus": 1}, r"Insufficient nvidia\.com/gpu.*Lower gpus"),
        ({"storage_class": "absent"}, {}, r'"absent" not found.*option storage_class'),
        ({}, {"mounts": "volume=absent"}, r'"absent" not found.*Create that claim'),
    ],
)
def test_an_unschedulable_pod_is_explained(space, storage, options, settings, words):
    chosen = engine(space, {"schedule_timeout": 8, **options}, engine_network="cluster", **settings)
    with pytest.raises(EngineError, match=words):
        chosen.start(PROGRAM, storage, print)


def test_a_runtime_that_the_node_lacks_is_explained(space, storage):
    kind = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
    space.admin.create({**kind, "metadata": {"name": space.name}, "handler": "absent"})
    with pytest.raises(EngineError, match="node lacks the runtime"):
        engine(space, runtime=space.name).start(PROGRAM, storage, print)
