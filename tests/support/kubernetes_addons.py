"""Small stand-ins for what a cloud adds to a cluster: a way in, volumes and network policies."""

import contextlib
import ctypes
import json
import os
import shutil
import socket
import subprocess
import threading

from .kubernetes_plane import Admin

UNENFORCED = "test/unenforced"
"""A label for a namespace whose policies do nothing, as under a plugin that ignores them."""

_CLONE_NEWNET = 0x40000000

_RULES = """
table ip policies {
    set closed { type ipv4_addr; }
    chain gate {
        type filter hook prerouting priority 0;
        ip saddr @closed drop
        ip daddr @closed drop
    }
}
"""


def _background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _watch(folder, path):
    admin = Admin(folder)
    while True:
        with admin.http.get(f"{admin.server}{path}?watch=1", stream=True) as reply:
            for line in reply.iter_lines(chunk_size=None):
                event = json.loads(line)
                if event["type"] != "ERROR":
                    yield event["type"] == "DELETED", event["object"]


def relay(listener, pid, port):
    """Join connections to ``listener`` with a loopback port in the network of process ``pid``."""

    def copy(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
        source.close()

    def accept():
        # A network namespace belongs to one thread.
        with open(f"/proc/{pid}/ns/net") as network:
            assert ctypes.CDLL(None).setns(network.fileno(), _CLONE_NEWNET) == 0
        while True:
            outer, _ = listener.accept()
            try:
                inner = socket.create_connection(("127.0.0.1", port))
            except OSError:
                outer.close()
                continue
            for source, target in ((outer, inner), (inner, outer)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _background(copy, source, target)

    _background(accept)


def provision_volumes(folder):
    """Make the default StorageClass, which gives each claim a ``local`` volume."""
    default = {"storageclass.kubernetes.io/is-default-class": "true"}
    metadata = {"name": "local", "annotations": default}
    kind = {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass"}
    Admin(folder).create({**kind, "metadata": metadata, "provisioner": "test/local"})
    here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}

    def provision():
        admin, owner = Admin(folder), folder.stat()
        for deleted, claim in _watch(folder, "/api/v1/persistentvolumeclaims"):
            spec, uid = claim["spec"], claim["metadata"]["uid"]
            path = folder / "volumes" / uid
            if deleted:
                admin.call("DELETE", f"/api/v1/persistentvolumes/{uid}", allow=(404,))
                shutil.rmtree(path, ignore_errors=True)
            elif spec.get("storageClassName") == "local" and not path.exists():
                path.mkdir()
                os.chown(path, owner.st_uid, owner.st_gid)
                volume = {
                    "storageClassName": "local",
                    "accessModes": spec["accessModes"],
                    "capacity": spec["resources"]["requests"],
                    "claimRef": {
                        key: claim["metadata"][key] for key in ("namespace", "name", "uid")
                    },
                    "local": {"path": str(path)},
                    "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
                }
                body = {"metadata": {"name": uid}, "spec": volume}
                admin.call("POST", "/api/v1/persistentvolumes", body)

    _background(provision)


def enforce_policies(folder, enter):
    """Drop the packets of Pods that a NetworkPolicy selects. Like real plugins, it lags."""

    def nft(script):
        subprocess.run([*enter, "nft", "-f", "-"], input=script, text=True, check=True)

    def selected(admin, pod):
        space, labels = pod["metadata"]["namespace"], pod["metadata"].get("labels", {})
        if UNENFORCED in admin.call("GET", f"/api/v1/namespaces/{space}")["metadata"]["labels"]:
            return False
        policies = admin.items(f"/apis/networking.k8s.io/v1/namespaces/{space}/networkpolicies")
        selectors = (policy["spec"]["podSelector"].get("matchLabels", {}) for policy in policies)
        return any(selector.items() <= labels.items() for selector in selectors)

    def enforce():
        admin, closed = Admin(folder), {}
        for deleted, pod in _watch(folder, "/api/v1/pods"):
            uid, address = pod["metadata"]["uid"], pod["status"].get("podIP")
            if deleted or pod["status"]["phase"] in ("Succeeded", "Failed"):
                if uid in closed:
                    nft(f"delete element ip policies closed {{ {closed.pop(uid)} }}")
            elif address and uid not in closed and selected(admin, pod):
                closed[uid] = address
                nft(f"add element ip policies closed {{ {address} }}")

    nft(_RULES)
    _background(enforce)
