"""gVisor for the tests: Docker, with runsc as the runtime."""

from . import docker


def settings():
    return docker.settings() | {"runtime": "runsc"}
