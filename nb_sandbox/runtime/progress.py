"""One line that shows slow work, such as a pull or a build."""

from __future__ import annotations

import logging
import sys
import time

from ..displays import plain

WIDTH = 79


class ProgressLine:
    """Each call replaces the line, and an empty one clears it. A log gets a line at times."""

    def __init__(self, stream: str) -> None:
        self._stream = stream
        self._shown_at: float | None = None

    def __call__(self, line: str) -> None:
        stream, now = getattr(sys, self._stream), time.monotonic()
        redraws = stream.isatty() or "ipykernel" in sys.modules
        since = None if self._shown_at is None else now - self._shown_at
        if line:
            logging.getLogger("nb_sandbox").debug("%s", line)
            if since is None or since > (0.1 if redraws else 10):
                text = " ".join(plain(line).split())[:WIDTH]
                stream.write(f"\r{text:{WIDTH}}" if redraws else f"nb-sandbox: {text}\n")
                stream.flush()
                self._shown_at = now
        elif since is not None:
            if redraws:
                stream.write(f"\r{'':{WIDTH}}\r")
            self._shown_at = None
