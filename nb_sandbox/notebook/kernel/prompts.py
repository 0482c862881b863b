"""A question at Jupyter's input prompt."""

from __future__ import annotations

import textwrap
import time
from typing import Any

from ...system.waiting import SLICE
from .person import Question

HEADING = "nb-sandbox asks: "
WIDTH = 88


def worded(question: Question) -> str:
    first, *rest = question.lines
    lines = [_wrapped(line) for line in (HEADING + first, *rest)]
    return "\n".join([*lines, "Type yes to agree. Anything else is no: "])


def is_yes(answer: str) -> bool:
    return answer.strip().lower() in ("yes", "y")


def request(kernel: Any, prompt: str, ident: object, parent: object, seconds: float) -> str:
    """Return what was typed, or raise ``TimeoutError``."""
    socket, deadline = kernel.stdin_socket, time.monotonic() + seconds
    # A late yes to an earlier question must not answer this one.
    while socket.poll(0):
        socket.recv_multipart()
    content = {"prompt": prompt, "password": False}
    kernel.session.send(socket, "input_request", content, parent, ident=ident)
    while not socket.poll(SLICE * 1000):
        if time.monotonic() > deadline:
            raise TimeoutError
    return str(kernel.session.recv(socket)[1]["content"].get("value"))


def _wrapped(line: str) -> str:
    """An indented line holds names, and stays indented so that none can pass for our words."""
    indent = line.removesuffix(line.lstrip(" "))
    return textwrap.fill(line, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
