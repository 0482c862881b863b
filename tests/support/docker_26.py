"""Docker 26 for the tests: Debian 13's daemon, containerd and runc, as a daemon of its own."""

import functools

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine

from .docker import copy_images
from .dockerd import Dockerd
from .rootfs import BASE_IMAGE, SCRATCH, locked, remove_tree, run

FOLDER = SCRATCH / "docker-26"
PACKAGES = FOLDER / "trixie"

# The daemon sees Debian 13's /usr and the rest of this machine, so a test's mounts mean the same.
_ENTER = 'mount --bind -o ro "$1/usr" /usr && shift && exec /usr/sbin/dockerd "$@"'


def daemon_from(root, folder):
    """The dockerd of the Debian 13 in ``root``, with its files in ``folder``."""
    program = ("unshare", "--mount", "sh", "-c", _ENTER, "sh", str(root))
    return Dockerd(folder, "--bridge=none", "--iptables=false", program=program)


DAEMON = daemon_from(PACKAGES, FOLDER)


def settings():
    return dict(_prepared())


@functools.cache
def _prepared():
    chosen = {"engine": "docker", "base_image": BASE_IMAGE, "engine_options": {"host": DAEMON.url}}
    unpack()
    with locked("docker-26"):
        DAEMON.start()
        copy_images(["docker", f"--host={DAEMON.url}"])
        DockerEngine(SandboxPolicy(**chosen, state_dir=FOLDER / "state")).build(lambda line: None)
    return chosen


def unpack():
    with locked("docker-26-packages"):
        if not PACKAGES.exists():
            partial = FOLDER / "partial"
            remove_tree(partial)
            FOLDER.mkdir(exist_ok=True)
            run("mmdebstrap", "--variant=extract", "--include=docker.io,dash", "trixie", partial)
            partial.rename(PACKAGES)
