"""Knows a file of keys, tokens or passwords: by its name, or by how it starts."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from ..protocol import disk

_HEAD = 8192
_BACKUP = re.compile(
    r"(~|( -)?[-_. ](bak|backup|old|orig|save|copy)|[. ]\d+| ?\(\d+\))+(?=(\.\w+)?$)"
)
_SERVICE = "access|auth|api|app|bearer|bot|refresh|oauth|hf|huggingface|github|gitlab|slack|discord"
_NAME = re.compile(
    rf"""
    .*\.(pem|key|p8|p12|pfx|pkcs12|ppk|jks|keystore|keytab|kdbx|gpg|ovpn|env|tfstate|tfvars)
    | id_(rsa|dsa|ecdsa|ed25519).* | ssh_host_.*_key | .*\.tfvars\.json
    | (client_secret|service.?account).*\.json | kaggle\.json | token\.(pickle|pkl)
    | [._]?(netrc|pgpass|htpasswd) | pgpass\.conf | (.*\.)?kubeconfig(\.ya?ml)?
    | (secrets|api_?keys?)\.(py|r|sh)
    | (
        (.*[-_. ])?(credentials|creds|(api|access|secret|private)[-_ ]?keys?)
        | (.*[-_. ])?({_SERVICE})[-_ ]?(token|secret) | (openai|anthropic|wandb|aws)[-_ ]?key
        | rootkey | passwords? | (token|secrets?)(?!\.csv)
      ) (\.(txt|json|ya?ml|toml|ini|cfg|conf|properties|xml|csv))?
    """,
    re.VERBOSE,
)
_START = re.compile(
    rb"""
    (?:\s|(?:\#|//)[^\r\n]*[\r\n])*
    (?:
        # PEM, OpenSSH and PGP, also after a certificate or OpenSSL's notes.
        (?=-{4,5}\ ?BEGIN\ |Bag\ Attributes|Key\ Attributes|(?:RSA\ )?Private-Key:)
            .*?BEGIN\ [A-Z0-9 ]{0,30}(?:PRIVATE\ KEY|SECRET\ KEY|OpenVPN\ Static\ key)
        | PuTTY-User-Key-File- | SSH\ PRIVATE\ KEY\ FILE | AGE-SECRET-KEY-
        # A service account, or a login that a cloud's command has saved.
        | \{ .*? (?:"private_?[kK]ey"\s*:\s*"-----BEGIN | "type"\s*:\s*"authorized_user")
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_DER = re.compile(rb"\x30(?:\x82..|\x81.|.)\x02\x01\x00(?:\x02[\x81\x82]|\x30.\x06)", re.DOTALL)
"""PKCS #1 and #8: a sequence, the version 0, and then a modulus or an algorithm."""


def is_named_as_key(name: str) -> bool:
    """A backup of such a file counts too, as ``server.key.bak`` or ``credentials (1).csv``."""
    return bool(_NAME.fullmatch(_BACKUP.sub("", name.lower())))


def starts_as_key(path: str | Path) -> bool:
    """Follows no link. Raises if the file can't be read."""
    fd = disk.open_to_read(path, follow=False)
    try:
        head = os.read(fd, _HEAD)
    finally:
        os.close(fd)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "ignore").encode()
    return bool(_START.match(head.removeprefix(codecs.BOM_UTF8)) or _DER.match(head))


def looks_like_key(path: Path) -> bool:
    try:
        return is_named_as_key(path.name) or (path.is_file() and starts_as_key(path))
    except OSError:
        return False
