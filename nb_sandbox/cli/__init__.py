"""The ``nb-sandbox`` command."""

from .command import main

__all__ = ["main"]
