"""The test cluster with a node: ``python -m tests.support.kubernetes up|down``.

``settings()`` reuses a cluster that is up, and otherwise starts one that ends with this process.
"""

import atexit
import contextlib
import functools
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import psutil

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine
from nb_sandbox.engines.docker.images import Images

from . import docker, package
from .kubernetes_node import PAUSE
from .kubernetes_plane import Admin, binaries, until
from .rootfs import BASE_PYTHON, SCRATCH, add_file, locked, pip_for, run

IMAGE = "localhost/nb-sandbox:test"
NO_PYTHON = PAUSE
FOLDER = SCRATCH / "kubernetes"

_AGENT = "tests.support.kubernetes_node"
_PACKAGES = {
    "containerd": "containerd",
    "/usr/lib/cni/ptp": "containernetworking-plugins",
    "ip": "iproute2",
    "nft": "nftables",
}


def _images():
    """An archive of Docker's default image, and of the same files as a Pod's pause image."""
    policy = SandboxPolicy(**docker.settings(), state_dir=SCRATCH / "state")
    image = Images(DockerEngine(policy)._daemon(), policy, lambda line: None).wanted().id
    path = SCRATCH / f"kubernetes-images-{image[-12:]}.tar"
    if not path.exists():
        for stale in SCRATCH.glob("kubernetes-images-*.tar"):
            stale.unlink()
        container = docker.docker("create", image, "true")
        try:
            docker.docker("export", "--output", FOLDER / "rootfs", container)
        finally:
            docker.docker("rm", "--volumes", container)
        env = json.loads(docker.docker("inspect", "--format={{json .Config.Env}}", image))
        _write_images(FOLDER / "draft", FOLDER / "rootfs", env)
        (FOLDER / "rootfs").unlink()
        (FOLDER / "draft").chmod(0o644)
        (FOLDER / "draft").rename(path)
    return path


def _write_images(path, rootfs, env):
    digest = hashlib.sha256()
    with open(rootfs, "rb") as layer:
        while block := layer.read(1 << 20):
            digest.update(block)
    files, manifest = {}, []
    pause = {"Env": ["PATH=/nowhere"], "Cmd": ["/bin/sleep", "inf"]}
    for number, (tag, config) in enumerate({IMAGE: {"Env": env}, PAUSE: pause}.items()):
        files[f"{number}.json"] = {
            "os": "linux",
            "architecture": "amd64",
            "config": config,
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest.hexdigest()}"]},
        }
        manifest.append({"Config": f"{number}.json", "RepoTags": [tag], "Layers": ["layer.tar"]})
    with tarfile.open(path, "w") as archive:
        archive.add(rootfs, "layer.tar")
        for name, content in {**files, "manifest.json": manifest}.items():
            add_file(archive, name, json.dumps(content).encode())


def _agent():
    with contextlib.suppress(OSError, psutil.Error):
        process = psutil.Process(int((FOLDER / "pid").read_text()))
        if _AGENT in process.cmdline():
            return process
    return None


def up():
    """Start the cluster unless it is up. Says whether it did."""
    with locked("kubernetes"):
        if _agent():
            return False
        if os.geteuid():
            raise RuntimeError("The test node needs root, to map its user ids.")
        if missing := [name for program, name in _PACKAGES.items() if not shutil.which(program)]:
            install = ["install", "-y", "--no-install-recommends", "-oDPkg::Lock::Timeout=300"]
            subprocess.run(["apt-get", *install, *missing], check=True)
        binaries()
        shutil.rmtree(FOLDER, ignore_errors=True)
        FOLDER.mkdir(0o711)
        with open(FOLDER / "agent.log", "wb") as log:
            agent = subprocess.Popen(
                [sys.executable, "-m", _AGENT, FOLDER, _images()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=Path(__file__).parents[2],
                start_new_session=True,
                umask=0o022,
            )
        (FOLDER / "pid").write_text(str(agent.pid))
        until(lambda: (FOLDER / "ready").exists() or agent.poll() is not None, "the cluster", 400)
        if agent.poll() is not None:
            raise RuntimeError(f"The cluster didn't start:\n{(FOLDER / 'agent.log').read_text()}")
        return True


def down():
    with locked("kubernetes"):
        if agent := _agent():
            agent.terminate()
            until(lambda: not _agent(), "the cluster to end")
        shutil.rmtree(FOLDER, ignore_errors=True)


@functools.cache
def admin():
    if up():
        atexit.register(down)
    return Admin(FOLDER)


@functools.cache
def _namespace():
    return admin().namespace()


def settings():
    """Settings for a sandbox on the node, under the shipped role and network policy."""
    options = {"kubeconfig": str(_namespace().kubeconfig)}
    return {"engine": "kubernetes", "image": IMAGE, "engine_options": options}


@contextlib.contextmanager
def installed_on_node():
    """A folder of the node's from which the image's Python can import the package.

    The node can't see a checkout that is private, or under a folder such as /tmp that it hides.
    """
    admin()
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        wheels = package.requirements("kubernetes")
        pip_for(BASE_PYTHON, "install", "--no-compile", f"--target={folder}", *wheels)
        package.copy_to(Path(folder))
        run("chmod", "-R", "a+rX", folder)
        yield folder


if __name__ == "__main__":
    if sys.argv[1:] == ["up"]:
        up()
        print(json.dumps(settings()))
    elif sys.argv[1:] == ["down"]:
        down()
    else:
        sys.exit(__doc__)
