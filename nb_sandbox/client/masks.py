"""Hides forwarded values in output. It guards against accidents: code can always encode them."""

from __future__ import annotations

import hashlib
import html
import re
from collections.abc import Mapping

from ..displays import plain
from ..displays.images import RASTER_TYPES
from ..protocol.schema import Cleaner
from ..protocol.text import MASK

MAX_DEPTH = 100
RECOGNISABLE = 12
"""The start of a secret is masked too, from so many characters."""

_BASE64 = re.compile(r"(;base64,[A-Za-z0-9+/]{24,}=*)")
_MARKUP_TYPES = ("text/html", "text/markdown", "image/svg+xml")


class Masks(Cleaner):
    """``secrets`` has the values by name. ``used`` gains the name of each that is found."""

    def __init__(self, secrets: Mapping[str, str] | None = None) -> None:
        self.used: set[str] = set()
        names = {
            form: name
            for name, value in (secrets or {}).items()
            for form in (value, repr(value)[1:-1], html.escape(value), html.escape(value, False))
        }
        self.forms = {form: names[form] for form in sorted(names, key=len, reverse=True)}
        """Each way in which a value may be written, longest first, with its variable's name."""

    def copy(self) -> Masks:
        """Return the same masks with nothing ``used`` yet, for one call."""
        fresh = Masks()
        fresh.forms = self.forms
        return fresh

    def digests(self, salt: str) -> dict[str, tuple[str, int]]:
        """Return what lets ``found_in`` know the values again, and can be stored in their place."""
        return {_digest(salt, form): (name, len(form)) for form, name in self.forms.items()}

    @classmethod
    def found_in(cls, text: str, salt: str, digests: Mapping[str, tuple[str, int]]) -> Masks:
        masks = cls()
        for length in sorted({length for _, length in digests.values()}, reverse=True):
            for at in range(len(text) - length + 1):
                if known := digests.get(_digest(salt, form := text[at : at + length])):
                    masks.forms[form] = known[0]
        return masks

    def mask(self, text: str) -> str:
        for form, name in self.forms.items():
            if form in text:
                text = text.replace(form, MASK)
                self.used.add(name)
        return text

    def mask_cut_short(self, text: str) -> str:
        """Like ``mask``, for text that may end within a value."""
        text = self.mask(text)
        for form in self.forms:
            at = text.find(form[:RECOGNISABLE])
            while at >= 0 and not form.startswith(text[at:]):
                at = text.find(form[:RECOGNISABLE], at + 1)
            if at >= 0:
                text = text[:at] + MASK
        return text

    def printable(self, text: str) -> str:
        return plain(text)

    def mask_bundle(self, bundle: object) -> object:
        """Mask what a person reads: neither a form's MIME type, nor the base64 of an image."""
        if not self.forms or not isinstance(bundle, dict):
            return bundle
        return {mime: self._mask_form(mime, form) for mime, form in bundle.items()}

    def mask_json(self, value: object) -> object:
        return self._mask_json(value, 0) if self.forms else value

    def _mask_form(self, mime: str, form: object) -> object:
        if mime in RASTER_TYPES:
            return form
        is_lines = isinstance(form, list) and all(isinstance(line, str) for line in form)
        if isinstance(form, list) and is_lines and "json" not in mime:
            form = "".join(form)
        if mime not in _MARKUP_TYPES or not isinstance(form, str):
            return self._mask_json(form, 0)
        parts = _BASE64.split(form)
        parts[::2] = map(self.mask, parts[::2])
        return "".join(parts)

    def _mask_json(self, value: object, depth: int) -> object:
        if isinstance(value, str):
            return self.mask(value)
        if depth > MAX_DEPTH:
            return None
        if isinstance(value, list):
            return [self._mask_json(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return {self.mask(k): self._mask_json(v, depth + 1) for k, v in value.items()}
        return value


class StreamMask:
    """Holds back the end of a stream for as long as it could be the start of a secret."""

    def __init__(self, masks: Masks) -> None:
        self._masks = masks
        self._secrets = {
            form.encode(errors="surrogateescape"): name for form, name in masks.forms.items()
        }
        self._held = b""

    def feed(self, data: bytes) -> bytes:
        if not self._secrets:
            return data
        data = self._held + data
        keep = max(_overlap(data, secret) for secret in self._secrets)
        cut = len(data) - keep
        # Don't cut through a whole secret whose end happens to start another.
        while starts := [
            at
            for secret in self._secrets
            if 0 <= (at := data.find(secret, max(cut - len(secret) + 1, 0))) < cut
            and len(data) - at < 1 << 20
        ]:
            cut = min(starts)
        self._held = data[cut:]
        return self._masked(data[:cut])

    def flush(self) -> bytes:
        held, self._held = self._held, b""
        return self._masked(held)

    def _masked(self, data: bytes) -> bytes:
        for secret, name in self._secrets.items():
            if secret in data:
                data = data.replace(secret, MASK.encode())
                self._masks.used.add(name)
        return data


def _digest(salt: str, form: str) -> str:
    return hashlib.sha256(f"{salt}{form}".encode(errors="surrogatepass")).hexdigest()


def _overlap(data: bytes, secret: bytes) -> int:
    """The length of the longest end of ``data`` that starts ``secret`` but is not all of it."""
    at = data.find(secret[:1], max(len(data) - len(secret) + 1, 0))
    while at >= 0 and not secret.startswith(data[at:]):
        at = data.find(secret[:1], at + 1)
    return len(data) - at if at >= 0 else 0
