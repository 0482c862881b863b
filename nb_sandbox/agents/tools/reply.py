"""``Reply``: what a tool call gives back, made to fit a model's context.

An image that a model's API refuses spoils the whole conversation. The host never decodes one, so
the sandbox scales it, and the host checks what comes back.
"""

from __future__ import annotations

import base64
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...control import unattended
from ...displays.images import RASTER_TYPES, dimensions, raster
from ...displays.omissions import Refused
from ...displays.text import as_terminal_shows
from ...displays.words import is_only_a_name, words
from ...errors import SandboxDeadError
from ...results import Result
from ...system.excerpts import excerpt
from .wording import mask_notes

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

MAX_IMAGES = 8

MAX_SIDE = 2000
"""Pixels. Anthropic's API takes no more once a conversation has over 20 images."""
MAX_IMAGE = 5_000_000
"""Characters of base64."""
MAX_PARTS = 5
SCALE_TIMEOUT = 60.0

_SCALE = """\
import io, sys
from PIL import Image
path, count, width, height, limit = sys.argv[1], *map(int, sys.argv[2:])
Image.MAX_IMAGE_PIXELS = None
image = Image.open(io.BytesIO(sys.stdin.buffer.read())).convert("RGBA")
image = image.resize((width, height), Image.LANCZOS)
for n in range(count):
    start, end = (max(width, height) * at // count for at in (n, n + 1))
    part = image.crop((0, start, width, end) if height > width else (start, 0, end, height))
    data = io.BytesIO()
    part.save(data, "PNG")
    if data.tell() > limit:
        data = io.BytesIO()
        flat = Image.alpha_composite(Image.new("RGBA", part.size, "white"), part)
        flat.convert("RGB").save(data, "JPEG", quality=80)
    with open(f"{path}-{n}", "wb") as file:
        file.write(data.getvalue())
"""
_DELETE = "import glob, os, sys; [os.unlink(path) for path in glob.glob(sys.argv[1] + '-*')]"


@dataclass(frozen=True)
class Image:
    """``data`` is base64."""

    mime_type: str
    data: str = field(repr=False)


@dataclass(frozen=True)
class Reply:
    """``text`` is for the model, and never empty. ``result`` is the uncut result of code.

    ``is_invalid`` marks the error of a call that fits no tool's schema, so that nothing ran.
    """

    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()
    result: Result | None = field(default=None, repr=False)
    is_invalid: bool = field(default=False, repr=False)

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


def for_model(box: Sandbox, text: str) -> str:
    """Mask it again: a value that colours had split, as grep's do, is whole without them."""
    return unattended.mask(box, as_terminal_shows(text))[0]


def reply_to(box: Sandbox, result: Result, limit: int, notices: Sequence[str]) -> Reply:
    """A flood of output never crowds out the value, the error or the reason for a stop."""
    bundles, value = displays_and_value(result)
    shown, images = _displays(box, bundles)
    notes = list(notices)
    failure = ""
    if result.error and result.status == "error":
        failure = result.error.text
        printed = result.output.strip()
        if printed and failure.endswith(printed):
            failure = ""
    if result.status == "error" and not failure:
        notes.insert(0, f"Exit status {result.returncode}.")
    parts = [result.output, "\n".join(shown), value, failure]
    parts = [for_model(box, part).strip("\n") for part in parts]
    notes += [note for note in mask_notes(box.policy, *parts) if note not in notes]
    parts.append("\n".join(f"[{n}]" for n in notes))
    text = _share([part for part in parts if part.strip()], limit)
    return Reply(text or "(no output)", not result.success, tuple(images), result)


def displays_and_value(result: Result) -> tuple[list[dict[str, Any]], str]:
    """A value with a rich form is also the last display like it. Only an image stays there."""
    bundles, text = list(result.displays), result.value_repr
    if text is None:
        return bundles, ""
    alike = [at for at, each in enumerate(bundles) if each.get("text/plain", "") == text]
    if not alike:
        return bundles, words({"text/plain": text})
    if bundles[alike[-1]].keys().isdisjoint(RASTER_TYPES):
        return bundles, words(bundles.pop(alike[-1]))
    return bundles, "" if is_only_a_name(text) else text


def _displays(box: Sandbox, bundles: list[dict[str, Any]]) -> tuple[list[str], list[Image]]:
    shown: list[str] = []
    images: list[Image] = []
    for bundle in bundles:
        mime = next((each for each in RASTER_TYPES if each in bundle), None)
        if mime is None:
            shown.append(words(bundle))
        elif len(images) == MAX_IMAGES:
            shown.append(f"[An image was left out, as one call returns at most {MAX_IMAGES}.]")
        else:
            parts, note = fit_image(box, Image(mime, bundle[mime]), MAX_IMAGES - len(images))
            first = len(images) + 1
            images += parts
            name = f"Images {first}-{len(images)}" if len(parts) > 1 else f"Image {first}"
            shown.append(f"[{': '.join(filter(None, [name if parts else '', note]))}]")
    return shown, images


def _share(parts: list[str], limit: int) -> str:
    """Short parts stay whole, and the long ones share what is left."""
    budget = limit - len(parts) + 1
    by_length = sorted(range(len(parts)), key=lambda at: len(parts[at]))
    for done, at in enumerate(by_length):
        parts[at] = excerpt(parts[at], budget // (len(parts) - done))
        budget -= len(parts[at])
    return "\n".join(parts)


def fit_image(box: Sandbox, image: Image, room: int) -> tuple[list[Image], str]:
    """Return at most ``room`` images that show it, and what the model should know of them.

    A long image is cut into parts, since it could not be read if it were only scaled. With no
    images, the text says why.
    """
    if _fits(image.data):
        return [image], ""
    width, height = dimensions(image.data)
    long, short = max(width, height, 1), max(min(width, height), 1)
    count = max(min(room, MAX_PARTS, math.ceil(long / MAX_SIDE), int(long / short / 1.5)), 1)
    scale = min(1, MAX_SIDE / short, MAX_SIDE * count / long)
    size = max(int(width * scale), 1), max(int(height * scale), 1)
    parts = _scaled(box, image, count, size)
    if not parts:
        return [], (
            f"An image of {width:,} by {height:,} pixels was left out, as it is too large. Make "
            f"it at most {MAX_SIDE:,} pixels on each side, and under 3 MB."
        )
    changes = [f"scaled to {size[0]:,} by {size[1]:,}"] if scale < 1 else []
    if count > 1:
        changes.append(
            f"cut in {count} from {'top to bottom' if height > width else 'left to right'}"
        )
    return parts, f"{width:,} by {height:,} pixels, {' and '.join(changes) or 'compressed'}"


def _fits(data: str) -> bool:
    return len(data) <= MAX_IMAGE and max(dimensions(data)) <= MAX_SIDE


def _scaled(box: Sandbox, image: Image, count: int, size: tuple[int, int]) -> list[Image]:
    """It takes Pillow, which matplotlib brings."""
    if box.policy.allow_commands is not None or box.status().state not in ("idle", "busy"):
        return []
    path, limit = f"/tmp/.nb-sandbox-image-{os.urandom(8).hex()}", MAX_IMAGE * 3 // 4
    argv = [path, *map(str, (count, *size, limit))]
    try:
        try:
            unattended.run_script(box, _SCALE, argv, base64.b64decode(image.data), SCALE_TIMEOUT)
            files = [box.read_file(f"{path}-{n}", limit=limit) for n in range(count)]
        finally:
            unattended.run_script(box, _DELETE, [path], b"", SCALE_TIMEOUT)
        parts = [Image(*raster(base64.b64encode(data).decode())[:2]) for data in files]
    except (OSError, Refused, SandboxDeadError):
        return []
    return parts if all(_fits(part.data) for part in parts) else []
