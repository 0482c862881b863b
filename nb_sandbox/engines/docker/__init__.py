"""Docker, and what Podman shares with it."""

from .engine import DockerEngine

__all__ = ["DockerEngine"]
