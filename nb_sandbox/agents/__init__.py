"""Adapters for agent frameworks. Each needs the optional extra of its own name."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..api.sandbox import Sandbox


@contextmanager
def needing(extra: str, python: tuple[int, int] = (3, 11)) -> Iterator[None]:
    """Word the error for a framework that is missing or too old."""
    try:
        yield
    except ImportError as error:
        fix = f"In your clone of nb-sandbox, run: pip install '.[{extra}]'"
        if sys.version_info < python:
            fix = f"That needs Python {python[0]}.{python[1]} or later. {fix}"
        module = f"{__name__}.{extra.replace('-', '_')}"
        text = f"{module} needs the {extra} extra ({error}). {fix}"
        raise ImportError(text, name=error.name) from None


def check_sandbox(adapter: object, box: object) -> None:
    """An ``AsyncSandbox`` is the likely mistake, and would fail only at the first call."""
    if not isinstance(box, Sandbox):
        raise TypeError(f"{type(adapter).__name__} takes a Sandbox, not a {type(box).__name__}.")
