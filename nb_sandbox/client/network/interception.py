"""``Interception``: a tunnel to a host with a secret or a login. TLS ends here on both sides."""

from __future__ import annotations

import contextlib
import datetime
import ipaddress
import os
import ssl
import tempfile
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ...config.hosts import is_address
from ...config.upstream import tls_context
from ...notices import Notice
from .exchange import Exchange
from .messages import ProxyRefusal
from .relay import SocketRelay
from .rewriting import HeadRewriter
from .traffic import Visit

if TYPE_CHECKING:
    from .proxy import ProxyServer

_PEM = serialization.Encoding.PEM
_CLOCK_SKEW = datetime.timedelta(days=30)
"""The clock of an engine's virtual machine may have stood still while the host slept."""
_LIFETIME = datetime.timedelta(days=730)

_RECORD = 16 << 10
_DISTRUST = ("UNKNOWN_CA", "BAD_CERTIFICATE", "CERTIFICATE_UNKNOWN")


class Authority:
    """One container's CA. Its key is never written anywhere. Any thread may call it."""

    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(f"nb-sandbox proxy CA {os.urandom(4).hex()}")
        certificate = (
            self._draft(self._name, self._key)
            .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
            .add_extension(_usage(signs_certificates=True), critical=True)
            .sign(self._key, hashes.SHA256())
        )
        self.certificate = certificate.public_bytes(_PEM).decode()
        self._contexts: dict[str, ssl.SSLContext] = {}
        self._lock = threading.Lock()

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
        context = tls_context(ssl.PROTOCOL_TLS_SERVER)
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


class _TlsSide:
    """One side's TLS, in memory. ``sending`` is held from taking records until they are sent."""

    def __init__(self, context: ssl.SSLContext, server_name: str | None = None) -> None:
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.session = context.wrap_bio(
            self.incoming, self.outgoing, server_name is None, server_name
        )
        self.sending = threading.Lock()
        self.has_ended = False
        self.failure: ssl.SSLError | None = None

    def decrypt(self, records: bytes) -> bytes:
        """Any handshake goes on by itself. Sets ``has_ended`` at the end, clean or not."""
        self.incoming.write(records)
        pieces = []
        try:
            while piece := self.session.read(_RECORD):
                pieces.append(piece)
        except ssl.SSLWantReadError:
            return b"".join(pieces)
        except ssl.SSLZeroReturnError:
            pass
        except ssl.SSLError as error:
            self.failure = error
        self.has_ended = True
        return b"".join(pieces)

    def encrypt(self, waiting: bytearray) -> None:
        # If that fails, this side has gone, and reading from it will tell.
        with contextlib.suppress(ssl.SSLError):
            while waiting:
                del waiting[: self.session.write(waiting)]
        waiting.clear()


class Interception:
    """Owns both TLS sessions and the ``Exchange`` between them.

    One thread reads each side, so a reply flows while a request is still being sent. Either may
    write to both sides. They share the state under one lock, which is never held during I/O.
    The two handshakes run side by side. Until ``_judged`` is set, the server's session is its
    reader's alone, and no request is read.
    """

    def __init__(
        self,
        proxy: ProxyServer,
        relay: SocketRelay,
        visit: Visit,
        rewriter: HeadRewriter,
        context: ssl.SSLContext,
    ) -> None:
        assert proxy.authority
        self._relay, self._visit, self._tell = relay, visit, proxy.tell
        self._exchange = Exchange(rewriter)
        self._sandbox = _TlsSide(proxy.authority.context_for(visit.host))
        self._server = _TlsSide(context, visit.host)
        self._lock = threading.Lock()
        self._judged = threading.Event()
        self._refusal: ProxyRefusal | None = ProxyRefusal(502, "the server was not verified")
        """The answer to any request, unless the server proves who it is."""
        self._closing = False

    def run(self, outward: Iterable[bytes], inward: Iterable[bytes]) -> None:
        source = filter(None, inward)
        self._relay.run_both(partial(self._read_sandbox, outward), partial(self._serve, source))

    def _serve(self, source: Iterator[bytes]) -> None:
        try:
            self._shake_hands(source)
        except ssl.SSLCertVerificationError as error:
            reason = f"its certificate was refused ({error.verify_message.rstrip('.')})"
            advice = " If a private CA signed it, name that CA's file in the host's SSL_CERT_FILE."
            self._distrust_server(reason, advice)
        except (OSError, StopIteration):
            self._distrust_server("it did not complete a TLS 1.2 or 1.3 handshake")
        else:
            self._refusal = None
        finally:
            self._judged.set()
        if not self._refusal:
            self._read_server(source)

    def _shake_hands(self, source: Iterator[bytes]) -> None:
        server = self._server
        while True:
            try:
                server.session.do_handshake()
                break
            except ssl.SSLWantReadError:
                self._relay.write(server.outgoing.read())
                server.incoming.write(next(source))
        self._relay.write(server.outgoing.read())
        self._relay.clear_timeout()

    def _distrust_server(self, reason: str, advice: str = "") -> None:
        self._refusal = ProxyRefusal(502, reason, f"Sent nothing to {self._visit.host}: {reason}.")
        # A handshake also fails when the sandbox's own program hangs up, which is no news.
        if not self._sandbox.has_ended and not self._relay.is_cut:
            self._visit.reason = reason
            self._tell(Notice("secret_unverified", self._refusal.advice + advice))

    def _read_sandbox(self, outward: Iterable[bytes]) -> None:
        side, exchange = self._sandbox, self._exchange
        for records in filter(None, outward):
            with self._changing():
                data = b"" if exchange.ended else side.decrypt(records)
            if side.failure and any(word in str(side.failure) for word in _DISTRUST):
                self._tell_of_distrust()
            if data:
                self._judged.wait()
                with self._changing():
                    if self._refusal:
                        exchange.refuse(self._refusal)
                    exchange.from_sandbox(data)
            if side.has_ended:
                break
        side.has_ended = True
        with self._changing():
            exchange.from_sandbox(b"")
        # As in a plain tunnel, the server learns at once that the client may have gone.
        with self._server.sending, contextlib.suppress(OSError):
            self._relay.stop_writing()

    def _read_server(self, inward: Iterable[bytes]) -> None:
        side = self._server
        try:
            with contextlib.suppress(OSError):
                for records in inward:
                    with self._changing():
                        data = side.decrypt(records)
                    if data:
                        self._pass_from_server(data)
                    if side.has_ended or self._exchange.ended:
                        break
            if not side.failure:
                self._pass_from_server(b"")
        finally:
            with self._changing():
                self._exchange.ended = True

    def _pass_from_server(self, data: bytes) -> None:
        steps, is_done = self._exchange.from_server(data), False
        while not is_done:
            with self._changing():
                is_done = next(steps, True) is True

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Hold the lock for the block, and then send what the block has made."""
        sandbox, server, exchange = self._sandbox, self._server, self._exchange
        with self._lock:
            has_server = self._refusal is None
            before = sandbox.outgoing.pending, has_server and server.outgoing.pending
            yield
            sandbox.encrypt(exchange.to_sandbox)
            server.encrypt(exchange.to_server)
            is_last = exchange.ended and not self._closing
            if is_last:
                self._closing = True
                with contextlib.suppress(ssl.SSLError):
                    sandbox.session.unwrap()
            # A thread with nothing of its own to send must not wait behind the other one's write.
            for_sandbox = is_last or sandbox.outgoing.pending > before[0]
            for_server = has_server and server.outgoing.pending > before[1]
        if for_sandbox:
            with sandbox.sending:
                records = self._take(sandbox)
                if records and not self._relay.channel.send(records):
                    exchange.ended = True
                if is_last:
                    self._relay.channel.send(b"")
        if for_server:
            # What the server sent before it stopped reading must still arrive.
            with server.sending, contextlib.suppress(OSError):
                self._relay.write(self._take(server))

    def _take(self, side: _TlsSide) -> bytes:
        with self._lock:
            return side.outgoing.read()

    def _tell_of_distrust(self) -> None:
        text = (
            f"A program refused the proxy's certificate for {self._visit.host}, which has a "
            "secret. Have it trust the file that the sandbox's SSL_CERT_FILE names."
        )
        self._tell(Notice("secret_distrusted", text))
