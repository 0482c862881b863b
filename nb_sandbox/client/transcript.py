"""``Transcript``: what one call has output, passed on as it comes and kept within bounds."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from ..config.policy import DISPLAY_FACTOR, SandboxPolicy
from ..displays import sanitize
from ..notices import Notice, Wording
from ..protocol.widget_messages import WidgetChange
from ..protocol.worker_messages import PAGE, Display
from ..results import OnOutput, Output
from ..system.excerpts import HeadAndTail, gap
from .masks import Masks, StreamMask


class WidgetHost(Protocol):
    """What a front end offers if its page can show widgets.

    Any thread may call it. A change is hostile, and so is a widget's name.
    """

    def during_cell(self, catch_up: Callable[[], None]) -> AbstractContextManager[None]:
        """This thread's output goes to a page. ``catch_up`` shows the text that is held back."""

    def take(self, change: WidgetChange, size: int) -> Sequence[Notice]:
        """``size`` is that of the message, in bytes."""

    def outputs_kept(self, name: str) -> str | None:
        """As JSON, what an ``Output`` shows that a standby has just sent in an earlier state."""

    def view(self, name: str) -> str:
        """Return the id by which the page shows this widget, or raise ``Refused``."""

    def settle(self) -> Sequence[Notice]:
        """A request to the worker has ended."""

    def ask_again(self) -> None:
        """The widgets may change with no request, or a standby has taken over."""


Stream = Literal["stdout", "stderr"]

MAX_DISPLAYS = 1000
MAX_NOTICES = 50

_SWITCH_COST = 64
"""What a change of stream counts for, which bounds the memory of many tiny pieces."""


class Transcript:
    """Owns one call's output. It takes no lock, so one thread at a time may add to it."""

    def __init__(
        self,
        policy: SandboxPolicy,
        masks: Masks,
        on_output: OnOutput | None,
        wording: Wording,
        widgets: WidgetHost | None = None,
        has_extension: Callable[[], bool] = bool,
    ) -> None:
        self.widgets, self._has_extension = widgets, has_extension
        self._masks, self._wording = masks, wording
        self.notices: list[Notice] = []
        self.value_repr: str | None = None
        self.truncated = False
        self._policy, self._on_output = policy, on_output
        self._kept: HeadAndTail[bytes] = HeadAndTail(
            policy.max_output or None, switch_cost=_SWITCH_COST
        )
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
            self._emit(Output.of_notice(notice))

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
        is_allowed = self._policy.interactive_html
        safe = sanitize(
            message.data,
            message.metadata,
            scripts="offered" if self._has_extension() else "framed" if is_allowed else "named",
            view=self.widgets.view if self.widgets else None,
        )
        if PAGE in safe.data and self.widgets:
            # A page that sees this id arrive from the kernel knows that the output is no file's.
            safe.metadata[PAGE] = {"id": os.urandom(16).hex(), "allowed": is_allowed}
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

    def change_widget(self, change: WidgetChange, size: int) -> None:
        for notice in self.widgets.take(change, size) if self.widgets else ():
            self.notice(notice)

    def text(self, *streams: Stream) -> str:
        head = [piece for piece in self._kept.head if piece[0] in streams]
        tail = [piece for piece in self._kept.tail.pieces if piece[0] in streams]
        missing = sum(self._kept.tail.left_out[stream] for stream in streams)
        if not missing:
            return _decoded(head + tail)
        return _decoded(head) + gap(missing, "bytes") + _decoded(tail)

    def latest(self, limit: int) -> str:
        """The last bytes of both streams, as text. Any thread may ask."""
        kept, pieces, room = self._kept, [], limit
        tail = kept.tail.pieces.copy()
        for stream, data in reversed([*(() if kept.tail.left_out else kept.head), *tail]):
            pieces.append((stream, data[-room:]))
            if (room := room - len(data)) <= 0:
                break
        return _decoded(pieces[::-1])

    def _replace(self, name: str | None, data: dict[str, Any], size: int, budget: int) -> None:
        for at, (shown_name, _, before) in enumerate(self._displays):
            fits = not budget or self._display_size + size - before <= budget
            if shown_name == name and fits:
                self._displays[at] = name, data, size
                self._display_size += size - before

    def _add(self, stream: Stream, data: bytes, final: bool) -> None:
        self._kept.add(stream, data)
        if self._kept.tail.left_out:
            self.truncated = True
        if self._on_output and (text := self._streams[stream][1].decode(data, final)):
            self._emit(Output(stream, text))

    def _emit(self, output: Output) -> None:
        if self._on_output:
            self._on_output(output)


def _decoder() -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder("utf-8")(errors="replace")


def _decoded(pieces: list[tuple[str, bytes]]) -> str:
    """A character may be split between two pieces of one stream, with the other's in between."""
    if not pieces:
        return ""
    decoders = {"stdout": _decoder(), "stderr": _decoder()}
    texts = [decoders[stream].decode(data) for stream, data in pieces]
    return "".join([*texts, *(decoder.decode(b"", True) for decoder in decoders.values())])
