"""A real Kubernetes control plane: etcd, the API server, the controllers and the scheduler."""

import json
import secrets
import shutil
import subprocess
import time
from pathlib import Path

import requests
import trustme
import yaml

from .ports import free_port
from .rootfs import SCRATCH, locked

VERSION = "1.34.3"
SHIPPED = Path(__file__).parents[2] / "jupyter-config" / "kubernetes"

# Set aside for tests by RFC 2544. These addresses exist only in the node's network namespace.
SERVICES, API_SERVICE = "198.18.0.0/24", "198.18.0.1"

_CONTROLLERS = (
    "garbagecollector,job,persistentvolume-binder,pv-protection,pvc-protection,resourcequota,"
    "root-ca-cert-publisher,serviceaccount,ttl-after-finished"
)
_COLLECTIONS = {
    "NetworkPolicy": "networkpolicies",
    "RuntimeClass": "runtimeclasses",
    "StorageClass": "storageclasses",
}


def binaries():
    """The folder with the programs, installed from conda-forge on first use."""
    prefix = SCRATCH / f"kubernetes-{VERSION}"
    with locked(prefix.name):
        if not (prefix / "complete").exists():
            if not shutil.which("micromamba"):
                raise RuntimeError("The Kubernetes tests need micromamba on PATH. Install it.")
            shutil.rmtree(prefix, ignore_errors=True)
            command = ["micromamba", "create", "-yq", "-p", prefix, "--override-channels"]
            command += ["-c", "conda-forge", "etcd", f"kubernetes-server={VERSION}"]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"Can't install Kubernetes from conda-forge:\n{done.stderr}")
            (prefix / "complete").touch()
    return prefix / "bin"


def until(condition, what, seconds=90):
    """Return the first true value of ``condition()``."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.1)
    return result


def write_kubeconfig(path, server, authority, token, namespace="default"):
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [
            {"name": "test", "cluster": {"server": server, "certificate-authority": str(authority)}}
        ],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [
            {"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}
        ],
    }
    path.write_text(yaml.safe_dump(config))
    return path


class Admin:
    """The cluster's administrator. Shares no code with the engine, whose work it checks."""

    def __init__(self, folder):
        self.folder = folder
        self.server = (folder / "server").read_text()
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.verify = str(folder / "ca.pem")
        self.http.headers["Authorization"] = f"Bearer {(folder / 'token').read_text()}"

    def call(self, method, path, body=None, allow=()):
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        reply = self.http.request(
            method, self.server + path, json=body, headers={"Content-Type": kind}, timeout=60
        )
        if reply.status_code in allow:
            return None
        assert reply.ok, reply.text
        return reply.json()

    def items(self, path):
        return self.call("GET", path)["items"]

    def create(self, body, namespace=None):
        group = f"/{'apis' if '/' in body['apiVersion'] else 'api'}/{body['apiVersion']}"
        scope = f"/namespaces/{namespace}" if namespace else ""
        collection = _COLLECTIONS.get(body["kind"], body["kind"].lower() + "s")
        return self.call("POST", f"{group}{scope}/{collection}", body)

    def namespace(self, files=("rbac.yaml", "network-policy.yaml"), labels=None):
        """A new namespace, set up as the docs say."""
        name = f"test-{secrets.token_hex(4)}"
        labels = {"pod-security.kubernetes.io/enforce": "restricted", **(labels or {})}
        metadata = {"name": name, "labels": labels}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        for file in files:
            for body in yaml.safe_load_all((SHIPPED / file).read_text()):
                self.create(body, name)
        space = Namespace(self, name)
        until(lambda: space.get("serviceaccounts/default"), "the default service account")
        until(lambda: all(it["status"] for it in space.items("resourcequotas")), "the quota")
        return space


class Namespace:
    """A namespace, with a kubeconfig that has the shipped role there and nothing else."""

    def __init__(self, admin, name):
        self.admin, self.name = admin, name
        request = {"spec": {"expirationSeconds": 86400}}
        token = admin.call("POST", self.path("serviceaccounts/nb-sandbox/token"), request)
        self.kubeconfig = write_kubeconfig(
            admin.folder / f"{name}.yaml",
            admin.server,
            admin.folder / "ca.pem",
            token["status"]["token"],
            name,
        )

    def path(self, rest):
        group = {
            "jobs": "apis/batch/v1",
            "networkpolicies": "apis/networking.k8s.io/v1",
            "roles": "apis/rbac.authorization.k8s.io/v1",
        }.get(rest.split("/")[0], "api/v1")
        return f"/{group}/namespaces/{self.name}/{rest}"

    def get(self, rest):
        return self.admin.call("GET", self.path(rest), allow=(404,))

    def items(self, collection):
        return self.admin.items(self.path(collection))

    def create(self, kind, name, api="v1", **fields):
        body = {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}
        return self.admin.create(body, self.name)

    def leftovers(self):
        kinds = ("pods", "jobs", "persistentvolumeclaims")
        return [f"{kind}/{it['metadata']['name']}" for kind in kinds for it in self.items(kind)]


class Plane:
    """The programs of the control plane. ``enter`` is a command prefix that confines them."""

    def __init__(self, folder, enter=(), address="127.0.0.1", port=None, server=None):
        self.folder, self.enter, self.address = folder, list(enter), address
        self.port = port or free_port()
        self.programs = binaries()
        self.processes = {}
        token = secrets.token_hex(16)
        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1", API_SERVICE)
        authority.cert_pem.write_to_path(folder / "ca.pem")
        certificate.cert_chain_pems[0].write_to_path(folder / "cert.pem")
        certificate.private_key_pem.write_to_path(folder / "key.pem")
        local = f"https://127.0.0.1:{self.port}"
        (folder / "server").write_text(server or local)
        (folder / "token").write_text(token)
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        rules = [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}]
        audit = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}
        (folder / "audit.json").write_text(json.dumps(audit))
        self.kubeconfig = write_kubeconfig(folder / "admin.yaml", local, folder / "ca.pem", token)
        self.admin = Admin(folder)

    def spawn(self, program, *arguments):
        name = Path(program).name
        with open(self.folder / f"{name}.log", "wb") as log:
            self.processes[name] = subprocess.Popen(
                [*self.enter, program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"},
            )

    def check(self):
        for name, process in self.processes.items():
            if process.poll() is not None:
                log = (self.folder / f"{name}.log").read_text(errors="replace")
                raise RuntimeError(f"{name} ended:\n{log[-2000:]}")

    def start(self):
        folder, etcd = self.folder, f"http://127.0.0.1:{free_port()}"
        self.spawn(
            self.programs / "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls=http://127.0.0.1:{free_port()}",
            "--unsafe-no-fsync",
        )
        self.spawn(
            self.programs / "kube-apiserver",
            f"--etcd-servers={etcd}",
            f"--bind-address={self.address}",
            f"--secure-port={self.port}",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--service-cluster-ip-range={SERVICES}",
            f"--tls-cert-file={folder}/cert.pem",
            f"--tls-private-key-file={folder}/key.pem",
            f"--token-auth-file={folder}/tokens.csv",
            "--authorization-mode=RBAC",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            "--disable-admission-plugins=TaintNodesByCondition",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={folder}/cert.pem",
            f"--service-account-signing-key-file={folder}/key.pem",
            "--kubelet-preferred-address-types=InternalIP",
            f"--audit-policy-file={folder}/audit.json",
            f"--audit-log-path={folder}/audit.log",
        )
        until(self._ready, "the API server", 150)
        shared = (f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0")
        self.spawn(
            self.programs / "kube-controller-manager",
            *shared,
            f"--controllers={_CONTROLLERS}",
            f"--root-ca-file={folder}/ca.pem",
        )
        self.spawn(self.programs / "kube-scheduler", *shared)

    def _ready(self):
        self.check()
        try:
            return self.admin.http.get(f"{self.admin.server}/readyz", timeout=5).ok
        except requests.RequestException:
            return False

    def stop(self):
        for process in self.processes.values():
            process.kill()
            process.wait()
