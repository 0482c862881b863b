"""Podman for the tests. As root it has a store of its own; anyone else gets their own Podman."""

import functools
import os
import sys

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.podman import PodmanEngine

from . import docker
from .dockerd import CGROUP_V1
from .rootfs import BASE_IMAGE, SCRATCH, locked, run

PRIVATE = sys.platform == "linux" and os.getuid() == 0
FOLDER = SCRATCH / "podman"

# Podman's default ulimits are above the hard limits of some test machines. With no network of
# their own, its builds leave the machine's bridges and firewall alone.
_CONTAINERS = """
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "none"

[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
tmp_dir = "{folder}/tmp"
"""
_STORAGE = """
[storage]
driver = "overlay"
graphroot = "{folder}/root"
runroot = "{folder}/run"
rootless_storage_path = "{folder}/root"
"""


def configure(folder):
    """Write the configuration of a private Podman, and return the variables that select it."""
    folder.mkdir(parents=True, exist_ok=True)
    variables = {}
    for name, text in ("CONTAINERS_CONF", _CONTAINERS), ("CONTAINERS_STORAGE_CONF", _STORAGE):
        path, text = folder / name.lower(), text.format(folder=folder)
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
        variables[name] = str(path)
    return variables


def settings():
    """The settings of a Sandbox on a Podman that has the default image."""
    chosen, variables = _prepared()
    os.environ.update(variables)
    return dict(chosen)


@functools.cache
def _prepared():
    chosen, variables = {"engine": "podman"}, {}
    with locked("podman"):
        if PRIVATE:
            chosen["base_image"] = BASE_IMAGE
            if CGROUP_V1:
                chosen["engine_options"] = {"cgroup_parent": "nbs"}
            variables = configure(FOLDER)
            os.environ.update(variables)
            docker.copy_images(["podman"])
        PodmanEngine(SandboxPolicy(**chosen, state_dir=SCRATCH / "state")).build(lambda line: None)
    return chosen, variables


def podman(*arguments, **options):
    """Run the podman command on the store of ``settings()``, and return its output."""
    settings()
    return run("podman", *arguments, **options)
