"""A pseudo-terminal for a job."""

from __future__ import annotations

import fcntl
import os
import struct

ROWS, COLUMNS = 50, 120
ENV = {"TERM": "dumb", "PYTHON_BASIC_REPL": "1"}
"""What it outputs is read as text, so programs are asked not to draw."""


def open_pair() -> tuple[int, int]:
    """Return our end and the program's."""
    import termios

    ours, theirs = os.openpty()
    modes = termios.tcgetattr(theirs)
    # Lines end in \n, as they do without a terminal.
    modes[1] &= ~termios.ONLCR
    termios.tcsetattr(theirs, termios.TCSANOW, modes)
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    return ours, theirs
