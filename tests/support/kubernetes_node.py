"""A one-node cluster, confined to user, network, mount, cgroup and PID namespaces of its own.

A kubelet changes kernel tunables, cgroups and firewall rules. Here it runs as a user who is nobody
outside, so it can't. As a program, it takes a folder and an archive of images, and runs until
SIGTERM.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from . import kubernetes_addons as addons
from .kubernetes_plane import API_SERVICE, Plane, until

PAUSE = "localhost/pause:test"
PODS, NODE = "198.18.1.0/24", "198.18.0.2"

# The system's ids, then the range that the engine draws from.
_ROOT = 3_000_000_000
_ID_MAP = f"0 {_ROOT} 70000\n2000000000 {_ROOT + 70000} 100000000\n"
_HIERARCHIES = ("cpu", "cpuacct", "cpuset", "memory", "devices", "freezer", "blkio", "pids")

_SETUP = f"""
set -e
hostname node
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
for name in {" ".join(_HIERARCHIES)}; do
    mkdir /sys/fs/cgroup/$name
    mount -t cgroup -o $name cgroup /sys/fs/cgroup/$name
done
mkdir /sys/fs/cgroup/systemd
mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd
for path in /run /var/lib /var/log /tmp; do mount -t tmpfs tmpfs $path; done
mount --make-rshared /
ip link set lo up
ip link add node type bridge
ip link set node up
ip address add {NODE}/32 dev node
ip address add {API_SERVICE}/32 dev lo
"""

_CONTAINERD = """
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "{pause}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  disable_hugetlb_controller = true
  [plugins."io.containerd.grpc.v1.cri".cni]
    bin_dir = "/usr/lib/cni"
    conf_dir = "{folder}/cni"
"""


def _own_cgroups():
    paths = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, name, path = line.split(":", 2)
        name = name.removeprefix("name=")
        paths[name] = Path(f"/sys/fs/cgroup/{name}{path}")
    needed = (*_HIERARCHIES, "systemd")
    if not set(needed) <= set(paths):
        raise RuntimeError("The test node needs cgroup v1, with one hierarchy per controller.")
    return [paths[name] for name in needed]


@contextlib.contextmanager
def _cgroups():
    """Move into cgroups that the node owns. They lie inside ours, so our limits still hold."""
    groups = [parent / f"nbs-node-{os.getpid()}" for parent in _own_cgroups()]
    try:
        for group in groups:
            group.mkdir()
            for name in ("cpuset.cpus", "cpuset.mems"):
                if (group / name).exists():
                    (group / name).write_text((group.parent / name).read_text())
            for path in (group, *group.iterdir()):
                os.chown(path, _ROOT, _ROOT)
            (group / "cgroup.procs").write_text("0")
        yield
    finally:
        for group in groups:
            (group.parent / "cgroup.procs").write_text("0")
        for group in groups:
            until(lambda group=group: _remove_cgroup(group), f"{group} to empty", 30)


def _remove_cgroup(group):
    for path, _, _ in os.walk(group, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(path)
    return not group.exists()


@contextlib.contextmanager
def _namespaces():
    """Yield the id of their first process. Everything inside ends with it, and it with us."""
    kinds = ("--user", "--net", "--mount", "--cgroup", "--uts", "--ipc", "--pid")
    # bash reaps the orphans that runc leaves.
    command = ["unshare", *kinds, "--kill-child", "bash", "-c", "echo; read"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/") as outer:
        outer.stdout.readline()
        first = int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{first}/{name}").write_text(_ID_MAP)
        try:
            yield first
        finally:
            outer.kill()


def entering(folder):
    """A command prefix that runs a program on the node, as its root."""
    first = (folder / "first").read_text()
    return ["nsenter", "--all", f"--target={first}", "--setuid=0", "--setgid=0"]


def _configure(folder):
    (folder / "containerd.toml").write_text(_CONTAINERD.format(folder=folder, pause=PAUSE))
    addresses = {"type": "host-local", "subnet": PODS, "routes": [{"dst": "0.0.0.0/0"}]}
    network = {"cniVersion": "1.0.0", "name": "pods", "type": "ptp", "ipam": addresses}
    (folder / "cni").mkdir()
    (folder / "cni" / "pods.conf").write_text(json.dumps(network))
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "featureGates": {"KubeletInUserNamespace": True},
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        "resolvConf": "",
        "clusterDNS": [API_SERVICE],
        "failSwapOn": False,
        "makeIPTablesUtilChains": False,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "1Mi"},
        "volumePluginDir": f"{folder}/plugins",
        "volumeStatsAggPeriod": "2s",
    }
    (folder / "kubelet.json").write_text(json.dumps(kubelet))
    (folder / "volumes").mkdir()
    for path in (folder, *folder.rglob("*")):
        os.chown(path, _ROOT, _ROOT)


def _start(plane, folder, images):
    subprocess.run([*plane.enter, "sh", "-c", _SETUP], check=True)
    plane.spawn("containerd", f"--config={folder}/containerd.toml")
    plane.start()
    subprocess.run([*plane.enter, "ctr", "-n", "k8s.io", "images", "import", images], check=True)
    plane.spawn(
        plane.programs / "kubelet",
        f"--config={folder}/kubelet.json",
        f"--kubeconfig={plane.kubeconfig}",
        f"--root-dir={folder}/kubelet",
        f"--node-ip={NODE}",
    )

    def ready():
        plane.check()
        node = plane.admin.call("GET", "/api/v1/nodes/node", allow=(404,))
        conditions = node["status"]["conditions"] if node else ()
        return ("Ready", "True") in ((it["type"], it["status"]) for it in conditions)

    until(ready, "the node")


def main(folder, images):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    listener = socket.create_server(("127.0.0.1", 0))
    with _cgroups(), _namespaces() as first:
        (folder / "first").write_text(str(first))
        enter = entering(folder)
        server = f"https://127.0.0.1:{listener.getsockname()[1]}"
        plane = Plane(folder, enter, address="0.0.0.0", port=443, server=server)
        try:
            _configure(folder)
            addons.relay(listener, first, plane.port)
            _start(plane, folder, images)
            addons.provision_volumes(folder)
            addons.enforce_policies(folder, enter)
            (folder / "ready").touch()
            while True:
                plane.check()
                time.sleep(1)
        finally:
            os.kill(first, signal.SIGKILL)
            plane.stop()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
