"""Hides forwarded values in output. It guards against accidents: code can always encode them."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from typing import Any

MASK = "***"

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|COOKIE|APIKEY|ACCESSKEY|CONNECTION_STRING"
    r"|DATABASE_URL|(?:^|_)(?:KEYS?|PASS|AUTH\w*|PAT|DSN|JWT|BEARER|CREDS?|SESSION|WEBHOOK)(?:_|$)"
    r"|._PWD$",
    re.IGNORECASE,
)


def looks_secret(name: str, value: str = "") -> bool:
    return bool(_SECRET_NAME.search(name) or re.search(r"://[^/\s@]*:[^/\s@]+@", value))


class Masks:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        forms = {
            f for s in secrets for f in (s, repr(s)[1:-1], html.escape(s), html.escape(s, False))
        }
        self._texts = sorted(forms, key=len, reverse=True)
        self.encoded = [text.encode(errors="surrogateescape") for text in self._texts]

    def apply(self, value: Any, depth: int = 0) -> Any:
        """Mask text, or all the text in what JSON can hold."""
        if not self._texts:
            return value
        if isinstance(value, str):
            for secret in self._texts:
                value = value.replace(secret, MASK)
        elif depth > 100:
            return None
        elif isinstance(value, list):
            return [self.apply(item, depth + 1) for item in value]
        elif isinstance(value, dict):
            return {self.apply(key): self.apply(item, depth + 1) for key, item in value.items()}
        return value


class StreamMask:
    """Holds back the end of a stream for as long as it could be the start of a secret."""

    def __init__(self, masks: Masks) -> None:
        self._secrets = masks.encoded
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
        for secret in self._secrets:
            data = data.replace(secret, MASK.encode())
        return data


def _overlap(data: bytes, secret: bytes) -> int:
    """The length of the longest end of ``data`` that starts ``secret`` but is not all of it."""
    at = data.find(secret[:1], max(len(data) - len(secret) + 1, 0))
    while at >= 0 and not secret.startswith(data[at:]):
        at = data.find(secret[:1], at + 1)
    return len(data) - at if at >= 0 else 0
