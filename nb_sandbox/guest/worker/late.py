"""What tasks and threads output while no cell runs. The latest of it waits for the next cell.

Any thread may call any of it. A forked child holds nothing.
"""

from __future__ import annotations

import os
from collections import deque
from typing import Tuple, Union

from ...protocol.worker_messages import ClearOutput, Display

MAX_PIECES, MAX_PIECE, MAX_DISPLAYS = 200, 10_000, 10

Piece = Union[Tuple[int, str], Display]
"""Text comes with its descriptor."""

holding = False
serving = 0
"""The thread that serves a request, whose output is never held."""
_pieces: deque[Piece] = deque(maxlen=MAX_PIECES)
_is_cut = False


def hold_text(fd: int, text: str) -> None:
    global _is_cut
    _is_cut |= len(text) > MAX_PIECE or len(_pieces) == MAX_PIECES
    if text:
        _pieces.append((fd, text[-MAX_PIECE:]))


def hold_display(message: Display | ClearOutput) -> None:
    global _is_cut
    if isinstance(message, ClearOutput):
        take()
        return
    held = [each for each in _pieces.copy() if isinstance(each, Display)]
    same = [each for each in held if (each.kind, each.display_id) == ("update", message.display_id)]
    _is_cut |= len(_pieces) == MAX_PIECES or (not same and len(held) >= MAX_DISPLAYS)
    for old in same or held[: 1 - MAX_DISPLAYS]:
        try:
            _pieces.remove(old)
        except (ValueError, IndexError):  # Another thread got there first.
            break
    _pieces.append(message)


def take() -> tuple[list[Piece], bool]:
    """Return what is held, and whether more came before it."""
    global _pieces, _is_cut
    if not _pieces:
        return [], False
    pieces, was_cut = _pieces, _is_cut
    _pieces, _is_cut = deque(maxlen=MAX_PIECES), False
    return list(pieces.copy()), was_cut


def _forget() -> None:
    global holding
    holding = False
    take()


os.register_at_fork(after_in_child=_forget)
