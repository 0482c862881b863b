"""``Authority``: one container's own CA, with which the proxy answers for a secret's host."""

from __future__ import annotations

import contextlib
import datetime
import functools
import ipaddress
import os
import re
import ssl
import tempfile
import threading
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ...config.hosts import is_address
from ...system import WINDOWS
from .site import Site

_PEM = serialization.Encoding.PEM
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----", re.A)
_CLOCK_SKEW = datetime.timedelta(days=30)
"""The clock of an engine's virtual machine may have stood still while the host slept."""
_LIFETIME = datetime.timedelta(days=730)


class Authority:
    """Its key is never written anywhere, and ends with the container. Any thread may call it."""

    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(f"nb-sandbox proxy CA {os.urandom(4).hex()}")
        self._certificate = (
            self._draft(self._name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_usage(signs_certificates=True), critical=True)
            .sign(self._key, hashes.SHA256())
        )
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._lock = threading.Lock()

    def bundle(self, site: Site) -> str:
        """What the sandbox should trust. It replaces the image's list, so it has public CAs too."""
        own = self._certificate.public_bytes(_PEM).decode()
        trusted = _CERTIFICATE.findall(site.certificates() + _system_roots())
        return own + "".join(f"{each}\n" for each in dict.fromkeys(trusted))

    def context_for(self, host: str) -> ssl.SSLContext:
        """The TLS settings with which to answer as this host."""
        with self._lock:
            if host not in self._contexts:
                self._contexts[host] = self._issue(host)
            return self._contexts[host]

    def _issue(self, host: str) -> ssl.SSLContext:
        key = ec.generate_private_key(ec.SECP256R1())
        name = (
            x509.IPAddress(ipaddress.ip_address(host)) if is_address(host) else x509.DNSName(host)
        )
        certificate = (
            self._draft(_name("nb-sandbox proxy"), key)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(_usage(signs_certificates=False), critical=True)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .add_extension(x509.SubjectAlternativeName([name]), critical=False)
            .sign(self._key, hashes.SHA256())
        )
        context = _context(ssl.PROTOCOL_TLS_SERVER)
        context.num_tickets = 0
        # ssl loads a key only from a file, so that is encrypted.
        password = os.urandom(32).hex().encode()
        encryption = serialization.BestAvailableEncryption(password)
        private = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, encryption)
        with tempfile.TemporaryDirectory(prefix="nb-sandbox-") as folder:
            path = Path(folder, "host.pem")
            path.write_bytes(private + certificate.public_bytes(_PEM))
            context.load_cert_chain(path, password=password)
        return context

    def _draft(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey
    ) -> x509.CertificateBuilder:
        """From Python 3.13, a client refuses a certificate without the two key identifiers."""
        now, public = datetime.datetime.now(datetime.timezone.utc), key.public_key()
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return (
            x509.CertificateBuilder()
            .subject_name(subject)
            .issuer_name(self._name)
            .public_key(public)
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - _CLOCK_SKEW)
            .not_valid_after(now + _LIFETIME)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(public), critical=False)
            .add_extension(issuer, critical=False)
        )


def verifying_context(site: Site) -> ssl.SSLContext:
    """The TLS settings with which to reach a real server. They trust no sandbox's CA."""
    return _verifying_context(site.authorities, ssl.get_default_verify_paths())


@functools.lru_cache(maxsize=4)
def _verifying_context(authorities: bytes, paths: ssl.DefaultVerifyPaths) -> ssl.SSLContext:
    context = _context(ssl.PROTOCOL_TLS_CLIENT)
    if paths.capath:
        context.load_verify_locations(capath=paths.capath)
    for each in _CERTIFICATE.findall(authorities.decode("latin-1") + _system_roots()):
        with contextlib.suppress(ssl.SSLError):
            context.load_verify_locations(cadata=each)
    return context


@functools.cache
def _system_roots() -> str:
    """The system's public CAs. Where Python finds none, as on a Mac, they are certifi's."""
    with contextlib.suppress(OSError):
        text = Path(ssl.get_default_verify_paths().openssl_cafile).read_text("latin-1")
        if _CERTIFICATE.search(text):
            return text
    text = Path(certifi.where()).read_text("latin-1")
    if WINDOWS:
        stored = ssl.create_default_context().get_ca_certs(binary_form=True)
        text += "".join(map(ssl.DER_cert_to_PEM_cert, stored))
    return text


def _context(protocol: int) -> ssl.SSLContext:
    context = ssl.SSLContext(protocol)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.options |= ssl.OP_NO_RENEGOTIATION
    context.set_alpn_protocols(["http/1.1"])
    return context


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _usage(*, signs_certificates: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=signs_certificates,
        crl_sign=signs_certificates,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )
