"""``Reply``: what a tool call gives back, made to fit a model's context."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...displays import plain
from ...displays.images import RASTER_TYPES
from ...results import Result
from ...system.excerpts import excerpt
from . import masks
from .pictures import Image, fit

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

MAX_IMAGES = 8

_ESCAPE = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]")


@dataclass(frozen=True)
class Reply:
    """``text`` is for the model, and never empty. ``result`` is the uncut result of code."""

    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    result: Result | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return self.text

    def anthropic(self, tool_use_id: str) -> dict[str, Any]:
        """A ``tool_result`` block for Anthropic's Messages API."""
        content: list[dict[str, Any]] = [{"type": "text", "text": self.text}]
        # The API takes only text in an error.
        for image in () if self.is_error else self.images:
            source = {"type": "base64", "media_type": image.mime_type, "data": image.data}
            content.append({"type": "image", "source": source})
        return {
            "type": "tool_result",
            "tool_use_id": tool_use_id,
            "content": content,
            "is_error": self.is_error,
        }

    def openai(self, call_id: str, *, responses: bool = False) -> dict[str, Any]:
        """A message for OpenAI's Chat Completions, or an item for its Responses API. Text only."""
        if responses:
            return {"type": "function_call_output", "call_id": call_id, "output": self.text}
        return {"role": "tool", "tool_call_id": call_id, "content": self.text}


def as_terminal_shows(text: str) -> str:
    """Text as a terminal would leave it: no colours, and of a progress bar only the last state."""
    text = _ESCAPE.sub("", plain(text))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def for_model(box: Sandbox, text: str) -> str:
    """Mask it again: a value that colours had split, as grep's do, is whole without them."""
    return box.internal.mask(as_terminal_shows(text))[0]


def reply_to(box: Sandbox | None, result: Result, limit: int, notices: Sequence[str]) -> Reply:
    """A flood of output never crowds out the value, the error or the reason for a stop.

    ``box`` scales the images that are too large. It is None where no image reaches the model.
    """
    shown, images = _displays(box, result)
    notes = list(notices)
    failure = ""
    if result.error and result.status == "error":
        failure = result.error.traceback or f"{result.error.name}: {result.error.message}"
        printed = result.output.strip()
        if printed and failure.endswith(printed):
            failure = ""
    if result.status == "error" and not failure:
        notes.insert(0, f"Exit status {result.returncode}.")
    parts = [result.output, "\n".join(shown), result.value_repr or "", failure]
    parts = [(for_model(box, p) if box else as_terminal_shows(p)).strip("\n") for p in parts]
    if box:
        notes += [note for note in masks.notes(box.policy, *parts) if note not in notes]
    parts.append("\n".join(f"[{n}]" for n in notes))
    text = _fit([part for part in parts if part.strip()], limit)
    return Reply(text or "(no output)", not result.success, tuple(images), result)


def _displays(box: Sandbox | None, result: Result) -> tuple[list[str], list[Image]]:
    shown: list[str] = []
    images: list[Image] = []
    for bundle in result.displays:
        mime = next((each for each in RASTER_TYPES if each in bundle), None)
        if mime is None:
            text = bundle.get("text/plain", f"[A display of {', '.join(bundle)}]")
            if text != result.value_repr:
                shown.append(text)
        elif len(images) == MAX_IMAGES:
            shown.append(f"[An image was left out, as one call returns at most {MAX_IMAGES}.]")
        else:
            image = Image(mime, bundle[mime])
            parts, note = fit(box, image, MAX_IMAGES - len(images)) if box else ([image], "")
            first = len(images) + 1
            images += parts
            name = f"Images {first}-{len(images)}" if len(parts) > 1 else f"Image {first}"
            shown.append(f"[{': '.join(filter(None, [name if parts else '', note]))}]")
    return shown, images


def _fit(parts: list[str], limit: int) -> str:
    """Short parts stay whole, and the long ones share what is left."""
    budget = limit - len(parts) + 1
    by_length = sorted(range(len(parts)), key=lambda at: len(parts[at]))
    for done, at in enumerate(by_length):
        parts[at] = excerpt(parts[at], budget // (len(parts) - done))
        budget -= len(parts[at])
    return "\n".join(parts)
