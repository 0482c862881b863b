"""Adapters for agent frameworks. Each needs the optional extra of its own name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(extra: str, python: tuple[int, int] = (3, 11)) -> Iterator[None]:
    """Word the error for a framework that is missing or too old."""
    try:
        yield
    except ImportError as error:
        fix = f"In your clone of nb-sandbox, run: pip install '.[{extra}]'"
        if sys.version_info < python:
            fix = f"That needs Python {python[0]}.{python[1]} or later. {fix}"
        raise ImportError(
            f"nb_sandbox.agents.{extra} needs the {extra} extra ({error}). {fix}", name=error.name
        ) from None
