"""The engine for Linux that needs no daemon and no image."""

from .engine import BubblewrapEngine

__all__ = ["BubblewrapEngine"]
