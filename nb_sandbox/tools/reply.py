"""``Reply``: what a tool call gives back, made to fit a model's context."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from ..config.policy import SandboxPolicy
from ..displays import plain
from ..displays.images import RASTER_TYPES
from ..results import Result

MAX_IMAGES = 8
MAX_IMAGE = 5_000_000
"""Characters of base64. An API that refuses one image refuses the whole conversation."""

_ESCAPE = re.compile(r"\x1b\[[0-9;:]*[A-Za-z]")


@dataclass(frozen=True)
class Image:
    """``data`` is base64."""

    mime_type: str
    data: str = field(repr=False)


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


def cut(text: str, most: int) -> str:
    """The head and the tail, in at most ``most`` characters."""
    if len(text) <= most:
        return text
    gap = "\n[... {:,} characters left out ...]\n"
    room = max(most - len(gap.format(len(text))), 0)
    head, tail = text[: room // 2], text[len(text) - (room - room // 2) :]
    return f"{head}{gap.format(len(text) - room)}{tail}"


def settled(text: str) -> str:
    """Text as a terminal would leave it: no colours, and of a progress bar only the last state."""
    text = _ESCAPE.sub("", plain(text))
    if "\r" not in text:
        return text
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))


def allowed_time(policy: SandboxPolicy, asked: float | None) -> float:
    """A model may ask for less time than the policy gives, and never for more."""
    return min((each for each in (asked, policy.timeout) if each and each > 0), default=0)


def notices(result: Result, extendable: bool) -> list[str]:
    """``extendable``: whether asking for a longer timeout would help."""
    return [n.text if n.code == "timeout" and not extendable else n for n in result.notices]


def reply_to(result: Result, most: int, extendable: bool) -> Reply:
    """A flood of output never crowds out the value, the error or the reason for a stop."""
    shown, images = _displays(result)
    notes = notices(result, extendable)
    failure = ""
    if result.error and result.status == "error":
        failure = result.error.traceback or f"{result.error.name}: {result.error.message}"
        failure = "" if failure.endswith(result.output.strip() or "\0") else failure
    if result.status == "error" and not failure:
        notes.insert(0, f"Exit status {result.returncode}.")
    parts = [result.output, "\n".join(shown), result.value_repr or "", failure]
    parts = [settled(part).strip("\n") for part in parts] + ["\n".join(f"[{n}]" for n in notes)]
    text = _shared([part for part in parts if part.strip()], most)
    return Reply(text or "(no output)", not result.success, tuple(images), result)


def _displays(result: Result) -> tuple[list[str], list[Image]]:
    shown: list[str] = []
    images: list[Image] = []
    for bundle in result.displays:
        mime = next((each for each in RASTER_TYPES if each in bundle), None)
        if mime is None:
            text = bundle.get("text/plain", f"[A display of {', '.join(bundle)}]")
            shown += [] if text == result.value_repr else [text]
        elif len(bundle[mime]) > MAX_IMAGE:
            shown.append("[An image was left out, as it is too large. Make it smaller.]")
        elif len(images) == MAX_IMAGES:
            shown.append(f"[An image was left out, as one call returns at most {MAX_IMAGES}.]")
        else:
            images.append(Image(mime, bundle[mime]))
            shown.append(f"[Image {len(images)}]")
    return shown, images


def _shared(parts: list[str], most: int) -> str:
    """Short parts stay whole, and the long ones share what room is left."""
    room = most - len(parts) + 1
    by_length = sorted(range(len(parts)), key=lambda at: len(parts[at]))
    for done, at in enumerate(by_length):
        parts[at] = cut(parts[at], room // (len(parts) - done))
        room -= len(parts[at])
    return "\n".join(parts)
