"""The two ways in which a value fails to cross."""

from __future__ import annotations


class Unsendable(Exception):
    """The value can't cross, or can't be rebuilt here. The message follows "Can't get 'x': "."""


class Malformed(Exception):
    """The bytes are not a valid value. The message never quotes them."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Malformed(problem)
