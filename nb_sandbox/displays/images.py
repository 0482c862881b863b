"""Images, audio and video. The host reads a header for the type and size, and decodes none."""

import base64
import re
import struct
from typing import Any
from urllib.parse import unquote

from .omissions import Refused
from .text import encodable

RASTER_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
MAX_PIXELS = 100_000_000
_MAX_SIDE = 20_000
_MAX_JPEG_SEGMENTS = 1000
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}

_DATA_URI = re.compile(r"data:image/([a-z+]{1,10})(?:;[\w=-]{1,20})??(;base64)?,", re.IGNORECASE)
_SVG_ROOT = re.compile(r"<svg(?=[\s>/])[^>]*")
_SVG_SIZE = re.compile(
    r"""\s(width|height|viewBox)\s*=\s*(["'])"""
    r"""((?:[ ,]*-?[0-9]{1,5}(?:\.[0-9]{0,20})?(?![0-9])){1,4}"""
    r"""(?:p[txc]|[cme]m|in)?)\s*\2"""
)

MEDIA_MODELS = ("ImageModel", "AudioModel", "VideoModel")

# No playlists, and none of QuickTime's reference movies: a browser fetches what they name.
_SIGNATURES = {
    "mp4": re.compile(rb"\0\0..ftyp(?!qt)", re.DOTALL),
    "webm": re.compile(rb"\x1a\x45\xdf\xa3"),
    "ogg": re.compile(rb"OggS"),
    "wav": re.compile(rb"RIFF....WAVE", re.DOTALL),
    "flac": re.compile(rb"fLaC"),
    "mpeg": re.compile(rb"ID3|\xff[\xe0-\xff]"),
}


def raster(encoded: str) -> tuple[str, str, int]:
    """Return an image's true type, its bytes in canonical base64, and its pixel count."""
    try:
        content = base64.b64decode(encoded)
        mime, width, height = _header(content)
    except (ValueError, struct.error):
        raise Refused("an image that is not PNG, JPEG, GIF or WebP") from None
    if width * height > MAX_PIXELS:
        raise Refused(f"an image of over {MAX_PIXELS // 10**6} megapixels")
    return mime, base64.b64encode(content).decode(), width * height


def dimensions(encoded: str) -> tuple[int, int]:
    """Return the width and the height of an image that ``raster`` has passed."""
    return _header(base64.b64decode(encoded))[1:]


def svg_uri(source: str) -> str:
    """Browsers run no script and fetch nothing for an SVG that is loaded as an image."""
    root = _SVG_ROOT.search(source)
    if root is None:
        raise Refused("malformed image/svg+xml")
    if "<!ENTITY" in source:
        raise Refused("an SVG that defines entities")
    # An SVG written for inline use may lack the namespaces that a file of its own needs.
    spaces = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}
    added = "".join(
        f' {name}="{uri}"' for name, uri in spaces.items() if not re.search(rf"{name}\s*=", root[0])
    )
    whole = f"<svg{added}{source[root.start() + len('<svg') :]}"
    return "data:image/svg+xml;base64," + base64.b64encode(encodable(whole).encode()).decode()


def svg_document(source: str, background: str | None) -> str:
    """An SVG of our own that holds the sandbox's as an image. Some pages put an SVG inline."""
    uri, root = svg_uri(source), _SVG_ROOT.findall(source)[0][:10_000]
    attributes = {name: value for name, _, value in _SVG_SIZE.findall(root)}
    if background:
        attributes["style"] = f"background:{'#fff' if background == 'light' else '#111'}"
    # A percentage would be taken of the viewBox, wherever that begins.
    if "width" in attributes and "height" in attributes:
        attributes.pop("viewBox", None)
    elif "viewBox" in attributes:
        attributes["viewBox"] = " ".join(
            ["0 0", *re.split("[ ,]+", attributes["viewBox"].strip())[2:]]
        )
    written = "".join(f' {name}="{value}"' for name, value in attributes.items())
    image = f'<image width="100%" height="100%" href="{uri}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg"{written}>{image}</svg>'


def embedded(uri: str) -> tuple[str, int]:
    """Rebuild the `src` of an image in HTML. Returns it with its pixel count."""
    prefix = _DATA_URI.match(uri)
    if prefix is None:
        raise Refused("an image loaded from a URL or a path")
    payload = uri[prefix.end() :]
    if prefix[1].lower() != "svg+xml":
        mime, encoded, pixels = raster(payload)
        return f"data:{mime};base64,{encoded}", pixels
    if not prefix[2]:
        return svg_uri(unquote(payload)), 0
    try:
        return svg_uri(base64.b64decode(payload).decode()), 0
    except ValueError:
        raise Refused("malformed image/svg+xml") from None


def display_size(metadata: dict[Any, Any]) -> dict[str, int]:
    size = {}
    for side in ("width", "height"):
        value = metadata.get(side)
        if isinstance(value, str) and re.fullmatch(r"[0-9]{1,5}(px)?", value):
            value = int(value.removesuffix("px"))
        if isinstance(value, int | float) and 1 <= value <= _MAX_SIDE:
            size[side] = int(value)
    return size


def _header(content: bytes) -> tuple[str, int, int]:
    if content.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"):
        mime, size = "image/png", struct.unpack_from(">II", content, 16)
    elif content.startswith((b"GIF87a", b"GIF89a")):
        mime, size = "image/gif", struct.unpack_from("<HH", content, 6)
    elif content.startswith(b"\xff\xd8\xff"):
        mime, size = "image/jpeg", _jpeg_size(content)
    elif content.startswith(b"RIFF") and content[8:12] == b"WEBP":
        mime, size = "image/webp", _webp_size(content)
    else:
        raise ValueError("no known signature")
    return mime, size[0], size[1]


def _jpeg_size(content: bytes) -> tuple[int, int]:
    offset = 2
    for _ in range(_MAX_JPEG_SEGMENTS):
        lead, marker, length = struct.unpack_from(">BBH", content, offset)
        # Markers with no length don't belong before the frame, and would put us out of step.
        if lead != 0xFF or marker < 0xC0 or 0xD0 <= marker <= 0xDA:
            break
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", content, offset + 5)
            return width, height
        offset += 1 if marker == 0xFF else 2 + length
    raise ValueError("no frame header")


def _webp_size(content: bytes) -> tuple[int, int]:
    kind = content[12:16]
    if kind == b"VP8 ":
        width, height = struct.unpack_from("<HH", content, 26)
        return width & 0x3FFF, height & 0x3FFF
    if kind == b"VP8L":
        (bits,) = struct.unpack_from("<I", content, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    if kind == b"VP8X":
        width, height = struct.unpack_from("3s3s", content, 24)
        return int.from_bytes(width, "little") + 1, int.from_bytes(height, "little") + 1
    raise ValueError("no image chunk")


def widget_media(model: str, encoded: str, claimed: object) -> dict[str, Any]:
    """Return a media widget's ``value``, and the ``format`` that it really has."""
    content = base64.b64decode(encoded)
    if not content:
        return {"value": b"", "format": "png" if model == "ImageModel" else "mp4"}
    if model == "ImageModel":
        return _widget_image(content, encoded, claimed)
    for name, signature in _SIGNATURES.items():
        if claimed != "url" and signature.match(content):
            return {"value": content, "format": name}
    raise Refused("audio or video from a URL, or that is not MP4, WebM, Ogg, WAV, FLAC or MP3")


def _widget_image(content: bytes, encoded: str, claimed: object) -> dict[str, Any]:
    if claimed == "url":
        return {"value": embedded(content.decode())[0].encode(), "format": "url"}
    if claimed in ("svg", "svg+xml"):
        # As a blob it would have Jupyter's origin, and run its script if opened in a tab.
        return {"value": svg_uri(content.decode()).encode(), "format": "url"}
    return {"value": content, "format": raster(encoded)[0].removeprefix("image/")}
