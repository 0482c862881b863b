"""Tools that let a model work in a sandbox: what ``Sandbox.tools()`` gives."""

from .dispatch import Tools
from .reply import Image, Reply

__all__ = ["Image", "Reply", "Tools"]
