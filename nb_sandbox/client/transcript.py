"""``Transcript``: what one call has output, passed on as it comes and kept within bounds."""

from __future__ import annotations

import codecs
from collections import deque
from typing import Any, Literal

from ..config.policy import DISPLAY_FACTOR, SandboxPolicy
from ..displays import sanitize
from ..notices import Notice, Wording
from ..protocol.worker_messages import Display
from ..results import OnOutput, Output
from .masks import Masks, StreamMask

Stream = Literal["stdout", "stderr"]

MAX_DISPLAYS = 1000
MAX_NOTICES = 50

_PIECE = 64
"""What a change of stream counts for, which bounds the memory of many tiny pieces."""


class Transcript:
    def __init__(
        self, policy: SandboxPolicy, masks: Masks, on_output: OnOutput | None, wording: Wording
    ) -> None:
        self._masks, self._wording = masks, wording
        self.notices: list[Notice] = []
        self.value_repr: str | None = None
        self.truncated = False
        self._policy, self._on_output = policy, on_output
        self._half = policy.max_output // 2 or 1 << 62
        self._head: list[tuple[Stream, bytearray]] = []
        self._tail: deque[tuple[Stream, bytes]] = deque()
        self._head_size = self._tail_size = 0
        self._left_out: dict[Stream, int] = {}
        self._streams: dict[Stream, tuple[StreamMask, codecs.IncrementalDecoder]] = {}
        self._displays: list[tuple[str | None, dict[str, Any], int]] = []
        self._display_size = 0
        self._clear_next = False

    @property
    def displays(self) -> list[dict[str, Any]]:
        return [data for _, data, _ in self._displays]

    def write(self, stream: Stream, data: bytes) -> None:
        if stream not in self._streams:
            self._streams[stream] = StreamMask(self._masks), _decoder()
        self._add(stream, self._streams[stream][0].feed(data), final=False)

    def end(self) -> None:
        for stream, (mask, _) in self._streams.items():
            self._add(stream, mask.flush(), final=True)

    def notice(self, notice: Notice) -> None:
        notice = notice.worded(self._wording)
        if notice not in self.notices and len(self.notices) < MAX_NOTICES:
            self.notices.append(notice)
            self._emit(Output("notice", notice))

    def clear(self, wait: bool) -> None:
        self._clear_next = wait
        if not wait:
            self._displays, self._display_size = [], 0
        self._emit(Output("clear", wait=wait))

    def display(self, message: Display, size: int) -> None:
        """``size`` is that of the message, in bytes."""
        if self._clear_next:
            self._displays, self._display_size, self._clear_next = [], 0, False
        name = message.display_id
        update, value = bool(name) and message.kind == "update", message.kind == "value"
        budget = self._policy.max_output * DISPLAY_FACTOR
        first_value = value and self.value_repr is None
        crowded = len(self._displays) >= MAX_DISPLAYS or self._display_size + size > budget
        if budget and crowded and not (update or first_value):
            self.truncated = True
            text = "Further displays were left out, as this cell has shown so many."
            self.notice(Notice("too_many_displays", text))
            return
        safe = sanitize(
            message.data,
            message.metadata,
            interactive_html=self._policy.interactive_html,
        )
        plain = safe.data.get("text/plain", "")
        if value:
            self.value_repr = plain
        if update:
            self._replace(name, safe.data, size, budget)
        elif safe.data and (not first_value or set(safe.data) != {"text/plain"}):
            self._displays.append((name, safe.data, size))
            self._display_size += size
        # An empty display with a name holds a place for later updates.
        if safe.data or name:
            kind: Any = "update" if update else "value" if value else "display"
            self._emit(Output(kind, plain, safe.data, safe.metadata, name))
        for notice in safe.notices:
            self.notice(notice)

    def text(self, *streams: Stream) -> str:
        pieces = [piece for piece in self._head if piece[0] in streams]
        rest = [piece for piece in self._tail if piece[0] in streams]
        missing = sum(self._left_out.get(stream, 0) for stream in streams)
        if not missing:
            return _decoded([*pieces, *rest])
        return f"{_decoded(pieces)}\n[... {missing:,} bytes left out ...]\n{_decoded(rest)}"

    def _replace(self, name: str | None, data: dict[str, Any], size: int, budget: int) -> None:
        for at, (its, _, before) in enumerate(self._displays):
            if its == name and not 0 < budget < self._display_size + size - before:
                self._displays[at] = name, data, size
                self._display_size += size - before

    def _add(self, stream: Stream, data: bytes, final: bool) -> None:
        if data:
            self._keep(stream, data)
        if self._on_output and (text := self._streams[stream][1].decode(data, final)):
            self._emit(Output(stream, text))

    def _keep(self, stream: Stream, data: bytes) -> None:
        budget = self._half - self._head_size
        if budget > 0:
            if not self._head or self._head[-1][0] != stream:
                self._head_size += _PIECE * bool(self._head)
                self._head.append((stream, bytearray()))
            self._head[-1][1].extend(data[:budget])
            self._head_size += min(len(data), budget)
            data = data[budget:]
        if not data:
            return
        if self._tail and self._tail[-1][0] == stream and len(self._tail[-1][1]) < 4096:
            self._tail[-1] = stream, self._tail[-1][1] + data
        else:
            self._tail_size += _PIECE * bool(self._tail and self._tail[-1][0] != stream)
            self._tail.append((stream, data))
        self._tail_size += len(data)
        while (excess := self._tail_size - self._half) > 0:
            its, oldest = self._tail.popleft()
            if len(oldest) > excess:
                self._tail.appendleft((its, oldest[excess:]))
            elif self._tail and self._tail[0][0] != its:
                self._tail_size -= _PIECE
            dropped = min(len(oldest), excess)
            self._tail_size -= dropped
            self._left_out[its] = self._left_out.get(its, 0) + dropped
            self.truncated = True

    def _emit(self, output: Output) -> None:
        if self._on_output:
            self._on_output(output)


def _decoder() -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder("utf-8")(errors="replace")


def _decoded(pieces: list[tuple[Stream, bytes | bytearray]] | list[tuple[Stream, Any]]) -> str:
    """A character may be split between two pieces of one stream, with the other's in between."""
    if not pieces:
        return ""
    decoders = {"stdout": _decoder(), "stderr": _decoder()}
    texts = [decoders[stream].decode(data) for stream, data in pieces]
    return "".join([*texts, *(decoder.decode(b"", True) for decoder in decoders.values())])
