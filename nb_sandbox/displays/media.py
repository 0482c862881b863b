"""The bytes of an ``Image``, ``Audio`` or ``Video`` widget, with the type that they really have."""

import base64
import re
from typing import Any

from . import images
from .omissions import Refused

MODELS = ("ImageModel", "AudioModel", "VideoModel")

# No playlists, and none of QuickTime's reference movies: a browser fetches what they name.
_SIGNATURES = {
    "mp4": re.compile(rb"\0\0..ftyp(?!qt)", re.DOTALL),
    "webm": re.compile(rb"\x1a\x45\xdf\xa3"),
    "ogg": re.compile(rb"OggS"),
    "wav": re.compile(rb"RIFF....WAVE", re.DOTALL),
    "flac": re.compile(rb"fLaC"),
    "mpeg": re.compile(rb"ID3|\xff[\xe0-\xff]"),
}


def clean(model: str, encoded: str, claimed: object) -> dict[str, Any]:
    """Return the widget's ``value`` and ``format``."""
    content = base64.b64decode(encoded)
    if not content:
        return {"value": b"", "format": "png" if model == "ImageModel" else "mp4"}
    if model == "ImageModel":
        return _image(content, encoded, claimed)
    for name, signature in _SIGNATURES.items():
        if claimed != "url" and signature.match(content):
            return {"value": content, "format": name}
    raise Refused("audio or video from a URL, or that is not MP4, WebM, Ogg, WAV, FLAC or MP3")


def _image(content: bytes, encoded: str, claimed: object) -> dict[str, Any]:
    if claimed == "url":
        return {"value": images.embedded(content.decode())[0].encode(), "format": "url"}
    if claimed in ("svg", "svg+xml"):
        # As a blob it would have Jupyter's origin, and run its script if opened in a tab.
        return {"value": images.svg_uri(content.decode()).encode(), "format": "url"}
    return {"value": content, "format": images.raster(encoded)[0].removeprefix("image/")}
