"""Docker for the tests. ``python -m tests.support.docker up|down`` starts or stops it by hand.

As root with dockerd installed, that is one private daemon, shared by all runs and never restarted.
Anyone else gets their own Docker and the stock base image.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import sys

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine
from nb_sandbox.engines.docker.images import Images

from .dockerd import Dockerd, Service
from .rootfs import BASE_IMAGE, SCRATCH, base_tar, locked, run

PRIVATE = sys.platform == "linux" and os.getuid() == 0 and bool(shutil.which("dockerd"))
SHARED = Dockerd(SCRATCH / "docker")


def settings():
    """The settings of a Sandbox on a running Docker that has the default image."""
    if PRIVATE:
        os.environ["DOCKER_HOST"] = SHARED.url
    return dict(_prepared())


@functools.cache
def _prepared():
    chosen = {"engine": "docker"}
    with locked("docker"):
        if PRIVATE:
            chosen["base_image"] = BASE_IMAGE
            start_with_base(SHARED)
        DockerEngine(SandboxPolicy(**chosen, state_dir=SCRATCH / "state")).build(lambda line: None)
    return chosen


def start_with_base(daemon, launcher=()):
    tar = base_tar()
    daemon.start(launcher)
    stamped = f"nb-sandbox-base:{tar.stem}"
    if not daemon.works("image", "inspect", stamped):
        daemon.docker("import", tar, stamped)
        daemon.docker("tag", stamped, BASE_IMAGE)


@contextlib.contextmanager
def spare_daemon(*flags):
    """A daemon that a test may ``stop()``, ``start()`` and have ``paused()``. Needs root.

    Its ``settings`` are those of a Sandbox on it, whose image has Python but no IPython.
    """
    with locked("spare"):
        daemon = Dockerd(SCRATCH / "spare", "--bridge=none", "--iptables=false", *flags)
        daemon.settings = {
            "engine": "docker",
            "image": BASE_IMAGE,
            "engine_options": {"host": daemon.url},
        }
        daemon.stop()
        try:
            start_with_base(daemon)
            yield daemon
        finally:
            daemon.stop()


def docker(*arguments, **options):
    """Run the docker command against the daemon of ``settings()``, and return its output."""
    settings()
    return run("docker", *arguments, **options)


def default_image():
    """The tag of the default image."""
    policy = SandboxPolicy(**settings(), state_dir=SCRATCH / "state")
    image = Images(DockerEngine(policy)._daemon(), policy, lambda line: None).wanted()
    return docker("inspect", "--format={{index .RepoTags 0}}", image.id)


def copy_images(client):
    """Copy the shared daemon's images, in place of a second build.

    ``client`` is the command line of another engine's ``docker`` or ``podman``.
    """
    names = [BASE_IMAGE, default_image()]
    found = subprocess.run([*client, "image", "inspect", names[1]], capture_output=True, cwd="/")
    if found.returncode:
        with subprocess.Popen(["docker", "save", *names], stdout=subprocess.PIPE) as save:
            run(*client, "load", stdin=save.stdout, cwd="/")


def down(scratch=SCRATCH):
    """Stop every server that the engines' tests leave running. Images are kept."""
    for note in scratch.glob("*/service.pid"):
        is_docker = (note.parent / "daemon.json").exists()
        (Dockerd if is_docker else Service)(note.parent).stop()


if __name__ == "__main__":
    if sys.argv[1:] == ["up"]:
        for name, value in settings().items():
            print(f"export NB_SANDBOX_{name.upper()}={value}")
        if PRIVATE:
            print(f"export DOCKER_HOST={SHARED.url}")
    elif sys.argv[1:] == ["down"]:
        down()
    else:
        sys.exit("Usage: python -m tests.support.docker up|down")
