"""The request that reads many files at once."""

from __future__ import annotations

import struct

from .schema import Message, unchecked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Sequence

MARK = struct.Struct(">i")
"""The length of the piece that follows, or how a file ended."""
WHOLE, UNREADABLE, NO_ROOM = 0, -1, -2
OVERHEAD = 4096
"""What a file takes of a budget beside its bytes."""


class ReadFiles(Message):
    """Sends each regular file in turn, as pieces after a ``MARK`` each. Replies with ``Done``.

    One that doesn't fit what is left of ``budget`` is passed over. With ``head``, only that many
    bytes of each are sent.
    """

    folder: str = unchecked()
    paths: Sequence[str] = unchecked()
    budget: int = unchecked()
    head: int = unchecked(default=0)
