"""Prints a call's output on the host's own streams, where there is no front end to show it."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..displays import TextFilter, plain
from ..results import OnOutput, Output


@contextmanager
def printing(limit: int) -> Iterator[OnOutput]:
    """At most ``limit`` characters are printed, unless it is 0."""
    filters, total = {"stdout": TextFilter(), "stderr": TextFilter()}, 0

    def show(output: Output) -> None:
        nonlocal total
        if output.kind in filters:
            stream, text = getattr(sys, output.kind), filters[output.kind].feed(output.text)
        else:
            stream, text = sys.stdout, output.text and plain(output.text) + "\n"
        shown = text[: max(limit - total, 0)] if limit else text
        total += len(text)
        if shown:
            print(shown, end="", file=stream, flush=True)

    try:
        yield show
    finally:
        if 0 < limit < total:
            left_out = f"{total - limit:,} characters of output were left out (max_output)"
            print(f"\n[{left_out}.]", file=sys.stderr)
