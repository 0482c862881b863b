"""Docker by itself, on the default image and with Docker's own defaults."""

import contextlib
import subprocess
from collections.abc import Callable, Iterator

import docker

from tests.support.docker import default_image

from ..timing import Sampler, timed


def docker_run(*flags: str) -> Sampler:
    command = ["docker", "run", "--rm", *flags, default_image(), "bash", "-c", "echo 1"]
    return lambda: timed(lambda: subprocess.check_output(command), b"1\n")


@contextlib.contextmanager
def exec_run() -> Iterator[Callable[[str], float]]:
    """Yields a function that times one command in a running container."""
    with contextlib.closing(docker.from_env()) as client:
        container = client.containers.create(default_image(), ["sleep", "3600"], auto_remove=True)
        try:
            container.start()
            yield lambda command: timed(lambda: tuple(container.exec_run(command)), (0, b""))
        finally:
            container.remove(force=True)
