"""A secret that the proxy holds: how it goes into a header, and is masked in a reply. No I/O.

Unlike the masks of output, these face code that watches them. A mask is as long as what it hides,
so lengths that the server declared stay true.
"""

from __future__ import annotations

import base64
import binascii
import html
import json
import string
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from ...config.destinations import Destination, placeholder

KEY_HEADERS = (
    b"authorization",
    b"api-key",
    b"apikey",
    b"ocp-apim-subscription-key",
    b"private-token",
    b"x-api-key",
    b"x-api-token",
    b"x-auth-token",
    b"x-goog-api-key",
    b"x-subscription-token",
    b"xi-api-key",
)
"""A server stores or repeats many other headers, from where the sandbox could read them back."""

_START = 2
"""How many of a form's first bytes decide that the end of a piece is held back.

If all of them did, code could learn a value byte by byte: it would have the server repeat a guess,
and see whether that was delayed.
"""
_KEY_BYTES = (string.ascii_letters + string.digits + "-_.~+/=%\\").encode()
_PRINTABLE = bytes(range(0x20, 0x7F))
_SHORTEST_BASE64 = 10


@dataclass(frozen=True)
class Secret:
    """A value that the proxy holds for one destination."""

    name: str
    value: str = field(repr=False)
    destination: Destination

    @property
    def placeholder(self) -> bytes:
        return placeholder(self.name).encode()

    def belongs_in(self, header: bytes) -> bool:
        return header.lower() in (*KEY_HEADERS, self.destination.header.lower().encode())

    def fill(self, text: bytes) -> bytes:
        """Return a header's text with the value in place of the placeholder, if it has that."""
        login = basic_login(text)
        if self.placeholder in login:
            return b"Basic " + base64.b64encode(self._replaced(login))
        return self._replaced(text)

    def _replaced(self, text: bytes) -> bytes:
        return text.replace(self.placeholder, self.value.encode(), 1)


def basic_login(text: bytes) -> bytes:
    """The ``user:password`` of a header for Basic auth. It is empty for any other."""
    scheme, _, token = text.partition(b" ")
    try:
        return base64.b64decode(token.strip(), validate=True) if scheme.lower() == b"basic" else b""
    except binascii.Error:
        return b""


def forms_of(value: str) -> set[bytes]:
    """The value as it is, and as JSON, a URL, HTML or base64 would spell it."""
    in_json = json.dumps(value)[1:-1]
    texts = {value, in_json, in_json.replace("/", "\\/"), html.escape(value)}
    texts |= {quote(value), quote(value, safe=""), quote_plus(value)}
    forms = {text.encode() for text in texts}
    for shift in range(3):
        # Only the characters that don't depend on what comes before or after the value.
        encoded = base64.b64encode(bytes(shift) + value.encode())
        own = encoded[(0, 2, 3)[shift] : (shift + len(value)) * 4 // 3]
        if len(own) >= _SHORTEST_BASE64:
            forms.add(own)
    return forms


class EchoMask:
    """Masks one reply. ``forms`` has each spelling with its secret's name, for ``on_found``."""

    def __init__(self, forms: Mapping[bytes, str], on_found: Callable[[str], object]) -> None:
        self._forms, self._on_found = forms, on_found
        # What may be part of a word. The value's own characters would tell which those are.
        self._alphabet = _PRINTABLE if b"".join(forms).translate(None, _KEY_BYTES) else _KEY_BYTES
        self._longest = max(map(len, forms))
        self._held = self._held_masked = b""

    def mask(self, data: bytes) -> bytes:
        """For a text that is whole."""
        return self._starred(data, data)

    def feed(self, data: bytes) -> bytes:
        """Return what can be passed on. At most the last word waits for the next piece."""
        plain = self._held + data
        masked = self._starred(plain, self._held_masked + data)
        cut = self._first_unfinished(plain)
        self._held, self._held_masked = plain[cut:], masked[cut:]
        return masked[:cut]

    def flush(self) -> bytes:
        rest, self._held, self._held_masked = self._held_masked, b"", b""
        return rest

    def _starred(self, plain: bytes, shown: bytes) -> bytes:
        """Search ``plain`` and change ``shown``, so that no mask hides an overlapping form."""
        result = bytearray(shown)
        for form, name in self._forms.items():
            at = plain.find(form)
            if at >= 0:
                self._on_found(name)
            while at >= 0:
                result[at : at + len(form)] = b"*" * len(form)
                at = plain.find(form, at + 1)
        return bytes(result)

    def _first_unfinished(self, data: bytes) -> int:
        end = data[-self._longest :]
        word = len(data) - len(end) + len(end.rstrip(self._alphabet))
        starts = [len(data)]
        for form in self._forms:
            at = data.find(form[:_START], max(word, len(data) - len(form) + 1))
            if at >= 0:
                starts.append(at)
            elif data.endswith(form[:1]):
                starts.append(len(data) - 1)
        return min(starts)


class FrameMask:
    """Masks what a WebSocket server sends. Nothing waits past the end of its frame."""

    def __init__(self, mask: EchoMask) -> None:
        self._mask = mask
        self._head = b""
        self._left = 0

    def feed(self, data: bytes) -> bytes:
        pieces, at = [], 0
        while at < len(data):
            if self._left:
                payload = data[at : at + self._left]
                at, self._left = at + len(payload), self._left - len(payload)
                pieces += [self._mask.feed(payload), b"" if self._left else self._mask.flush()]
                continue
            self._head, at = self._head + data[at : at + 1], at + 1
            if (length := _payload_length(self._head)) is not None:
                pieces.append(self._head)
                self._head, self._left = b"", length
        return b"".join(pieces)


def _payload_length(head: bytes) -> int | None:
    """None until the frame's head is whole. See RFC 6455, section 5.2."""
    if len(head) < 2:
        return None
    short = head[1] & 0x7F
    if len(head) < {126: 4, 127: 10}.get(short, 2):
        return None
    return short if short < 126 else int.from_bytes(head[2:], "big")
