"""The engines, and the contract for adding one."""

from .base import PROTECTIONS, Container, Ending, Engine, Progress, Protection, Storage

__all__ = ["PROTECTIONS", "Container", "Ending", "Engine", "Progress", "Protection", "Storage"]
