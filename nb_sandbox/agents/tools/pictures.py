"""Fits an image to what models' APIs accept. One that they refuse spoils the whole conversation.

The host never decodes an image, so the sandbox scales it, and the host checks what comes back.
"""

from __future__ import annotations

import base64
import contextlib
import math
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...displays import images
from ...displays.omissions import Refused
from ...errors import SandboxDeadError

if TYPE_CHECKING:
    from ...api.sandbox import Sandbox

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


def fit(box: Sandbox, image: Image, room: int) -> tuple[list[Image], str]:
    """Return at most ``room`` images that show it, and what the model should know of them.

    A long image is cut into parts, since it could not be read if it were only scaled. With no
    images, the text says why.
    """
    if _fits(image.data):
        return [image], ""
    width, height = images.dimensions(image.data)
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
    return len(data) <= MAX_IMAGE and max(images.dimensions(data)) <= MAX_SIDE


def _scaled(box: Sandbox, image: Image, count: int, size: tuple[int, int]) -> list[Image]:
    """It takes Pillow, which matplotlib brings."""
    if box.policy.allow_commands is not None or not box.internal.is_running:
        return []
    path, limit = f"/tmp/.nb-sandbox-image-{os.urandom(8).hex()}", MAX_IMAGE * 3 // 4
    words = [path, *map(str, (count, *size, limit))]
    with contextlib.suppress(OSError, Refused, SandboxDeadError):
        try:
            box.internal.run_script(_SCALE, words, base64.b64decode(image.data), SCALE_TIMEOUT)
            files = [box.internal.read_up_to(f"{path}-{n}", limit) for n in range(count)]
        finally:
            box.internal.run_script(_DELETE, [path], b"", SCALE_TIMEOUT)
        parts = [Image(*images.raster(base64.b64encode(data).decode())[:2]) for data in files]
        return parts if all(_fits(part.data) for part in parts) else []
    return []
