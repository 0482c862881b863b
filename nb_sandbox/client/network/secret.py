"""``Secret``: a value that the proxy holds for one destination, and puts into headers."""

from __future__ import annotations

import base64
import binascii
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Secret:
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
