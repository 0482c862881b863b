"""A download by the host itself, with the user's proxy, certificates and logins."""

from __future__ import annotations

import contextlib
import http.client
import ssl
from urllib.parse import urljoin, urlsplit

from ..config.hosts import authority
from ..config.upstream import PackageIndex, Upstream, indexes_in, nearest

MAX_SIZE = 128 << 20
TIMEOUT = 60.0

_MAX_REDIRECTS = 10
_LOG_IN = "Put a valid login for it in its URL in your settings, or in ~/.netrc."


class DownloadFailure(Exception):
    """Says what went wrong and what to do, in whole sentences that hold no login."""


def download(upstream: Upstream, url: str) -> tuple[bytes, str]:
    """Return the content, and the URL at which the redirects ended."""
    for _ in range(_MAX_REDIRECTS):
        if not (places := indexes_in(url)):
            raise DownloadFailure("The index gave a link that is not HTTP. Check its address.")
        where = authority(places[0].rule.host, places[0].rule.port)
        try:
            status, location, content = _get(upstream, places[0], urlsplit(url).query)
            url = urljoin(url, location)
        except ssl.SSLCertVerificationError as error:
            raise DownloadFailure(
                f"The certificate of {where} was refused ({error.verify_message}). "
                "If a private CA signed it, name that CA's file in SSL_CERT_FILE."
            ) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise DownloadFailure(
                f"Could not reach {where} ({str(error)[:200]!r}). "
                "Check your connection and HTTPS_PROXY."
            ) from None
        if len(content) > MAX_SIZE:
            raise DownloadFailure(f"{where} sent over {MAX_SIZE >> 20} MB. Check that server.")
        if status == 200:
            return content, url
        if not (location and 300 <= status < 400):
            fix = _LOG_IN if status in (401, 403) else "Check that it has the file, or try later."
            raise DownloadFailure(f"{where} answered {status}. {fix}")
    raise DownloadFailure(f"{where} redirects without end. Check that server.")


def _get(upstream: Upstream, place: PackageIndex, query: str) -> tuple[int, str, bytes]:
    scheme, host, port = place.origin
    assert port
    path = urlsplit(place.url).path or "/"
    headers = {"Accept": "text/html, */*;q=0.1", "User-Agent": "nb-sandbox"}
    if logins := [each for each in upstream.logins() if each.origin == place.origin]:
        headers["Authorization"] = nearest(logins, path).authorization
    gateway = upstream.gateway(host, port, tunnel=scheme == "https")
    first = (gateway.host, gateway.port) if gateway else (host, port)
    connection: http.client.HTTPConnection
    if scheme == "https":
        context = upstream.tls(host, port)
        connection = http.client.HTTPSConnection(*first, timeout=TIMEOUT, context=context)
        if gateway:
            connection.set_tunnel(host, port, gateway.headers)
    else:
        connection = http.client.HTTPConnection(*first, timeout=TIMEOUT)
        if gateway:
            path, headers = place.url, headers | gateway.headers
    with contextlib.closing(connection):
        connection.request("GET", f"{path}?{query}" if query else path, headers=headers)
        with connection.getresponse() as reply:
            return reply.status, reply.getheader("Location", ""), reply.read(MAX_SIZE + 1)
