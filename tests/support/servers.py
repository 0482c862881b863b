"""Servers on loopback for a sandbox to reach, or fail to. Each is a context manager.

``entry`` is what ``network`` needs to allow one, and ``url`` is where it is.
"""

import base64
import contextlib
import hashlib
import io
import os
import re
import socket
import socketserver
import ssl
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit


class Listener(socketserver.ThreadingTCPServer):
    """Calls ``serve(socket)`` for each connection, and counts them."""

    daemon_threads = True
    block_on_close = False
    request_queue_size = 512

    def __init__(self, serve=lambda connection: None):
        super().__init__(("127.0.0.1", 0), None)
        self.serve = serve
        self.connections = 0
        self.port = self.server_address[1]
        self.entry = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.entry}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def verify_request(self, connection, address):
        self.connections += 1
        return True

    def finish_request(self, connection, address):
        with contextlib.suppress(OSError):
            self.serve(connection)


def plain_host(patch, **variables):
    """Give this process no proxy, index or CA settings but ``variables``, by a MonkeyPatch."""
    for name in list(os.environ):
        if re.fullmatch(r"PIP_.*|UV_.*|.*_PROXY|SSL_CERT_FILE|.*_CA_BUNDLE", name.upper()):
            patch.delenv(name)
    for name in (
        "CONDA_CHANNEL_ALIAS",
        "MAMBA_CHANNEL_ALIAS",
        "CONDA_SSL_VERIFY",
        "MAMBA_SSL_VERIFY",
    ):
        patch.delenv(name, raising=False)
    patch.setattr("nb_sandbox.config.upstream._CONDA_FILES", ("$CONDARC",))
    patch.setenv("CONDARC", os.devnull)
    patch.setenv("NETRC", os.devnull)
    for name, value in {"PIP_CONFIG_FILE": os.devnull, **variables}.items():
        patch.setenv(name, str(value))


def echo(connection):
    while data := connection.recv(65536):
        connection.sendall(data)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        request = SimpleNamespace(
            method=self.command, path=self.path, headers=self.headers, body=self._body()
        )
        self.server.requests.append(request)
        status, headers, body = self.server.respond(request)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_HEAD = do_POST = do_PUT = do_GET

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        pieces = []
        while size := int(self.rfile.readline(), 16):
            pieces.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(pieces)

    def log_message(self, *_):
        pass


class Web(Listener):
    """Serves ``pages``, which maps a path to a body or to (status, headers, body).

    With a ``trustme.CA`` as ``ca`` it speaks TLS. With ``login``, as "user:password", it asks for
    that. ``requests`` keeps each one's ``method``, ``path``, ``headers`` and ``body``.
    """

    def __init__(self, pages=(), *, ca=None, login=None):
        self.pages, self.requests, self.login, self._tls = dict(pages), [], login, None
        if ca:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            ca.issue_cert("127.0.0.1", "localhost").configure_cert(self._tls)
        super().__init__(self._serve)
        self.url = f"{'https' if ca else 'http'}://{self.entry}"

    def _serve(self, connection):
        if self._tls:
            with self._tls.wrap_socket(connection, server_side=True) as secured:
                _Handler(secured, ("", 0), self)
        else:
            _Handler(connection, ("", 0), self)

    def respond(self, request):
        if self.login and request.headers["Authorization"] != basic(self.login):
            return 401, {"WWW-Authenticate": 'Basic realm="test"'}, b""
        return self.answer(request)

    def answer(self, request):
        page = self.pages.get(request.path, (404, {}, b"no such page"))
        return page if isinstance(page, tuple) else (200, {}, page)


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


class GitServer(Web):
    """Git's smart HTTP for the repositories in ``root``: ``root/NAME`` is at ``url/NAME``."""

    def __init__(self, root, **options):
        self.root = Path(root)
        super().__init__(**options)

    def add(self, name, files):
        """Commit ``files``, a mapping of paths to text, on main. Returns the repository's URL."""
        folder = self.root / name
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        git(folder, "init", "-q", "-b", "main")
        git(folder, "add", "-A")
        git(folder, "commit", "-q", "-m", "Add files")
        return f"{self.url}/{name}"

    def answer(self, request):
        url = urlsplit(request.path)
        env = {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers["Git-Protocol"] or "",
            "HTTP_CONTENT_ENCODING": request.headers["Content-Encoding"] or "",
            "CONTENT_TYPE": request.headers["Content-Type"] or "",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
        }
        output = _git(self.root, ["http-backend"], env, input=request.body).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), headers, body


def git(folder, *arguments):
    """Run git on the host, free of the user's settings, and return what it prints."""
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return _git(folder, [*who, *arguments], {}, check=True).stdout.decode().strip()


def _git(folder, arguments, env, **options):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", **env}
    return subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True, **options)


class Index(Web):
    """A package index, at ``url + "/simple"``."""

    def add(self, filename, content):
        project = filename.split("-")[0].replace("_", "-").lower()
        path = f"/simple/{project}/"
        links = self.pages.get(path, (200, {}, b"<!DOCTYPE html>"))[2]
        links += f'<a href="/files/{filename}">{filename}</a>'.encode()
        self.pages[path] = (200, {"Content-Type": "text/html"}, links)
        self.pages[f"/files/{filename}"] = content


def wheel(name, version="1.0", requires=()):
    """The file name and content of a wheel whose module has ``VERSION``, and a script prints it."""
    info = f"{name}-{version}.dist-info"
    files = {
        f"{name}/__init__.py": f"VERSION = {version!r}\ndef main(): print({name!r}, VERSION)\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        + "".join(f"Requires-Dist: {each}\n" for each in requires),
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\n{name} = {name}:main\n",
    }
    record = "".join(f"{path},{_digest(text)},{len(text)}\n" for path, text in files.items())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, text in {**files, f"{info}/RECORD": f"{record}{info}/RECORD,,\n"}.items():
            archive.writestr(path, text)
    return f"{name}-{version}-py3-none-any.whl", buffer.getvalue()


def _digest(text):
    digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest())
    return f"sha256={digest.decode().rstrip('=')}"


def project(name, on_build=""):
    """The files of a project that builds with no download. Its build runs ``on_build``."""
    filename, content = wheel(name)
    backend = (
        f"import pathlib\n{on_build}\n"
        "def build_wheel(folder, config_settings=None, metadata_directory=None):\n"
        f"    pathlib.Path(folder, {filename!r}).write_bytes({content!r})\n"
        f"    return {filename!r}\n"
    )
    table = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    return {"pyproject.toml": table, "backend.py": backend}


def sdist(name, on_build=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in project(name, on_build).items():
            member = tarfile.TarInfo(f"{name}-1.0/{path}")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"{name}-1.0.tar.gz", buffer.getvalue()


class Gateway(Listener):
    """A company's proxy. It reaches only ``routes``, which maps "name:port" to a server here."""

    def __init__(self, routes, login=None):
        self.routes, self.login, self.heads = routes, login, []
        super().__init__(self._serve)

    def _serve(self, client):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (byte := client.recv(1)):
            head += byte
        self.heads.append(head.decode())
        method, target, _ = head.decode().split(" ", 2)
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        server = self.routes.get(f"{url.hostname}:{url.port or 80}")
        if self.login and f"Proxy-Authorization: {basic(self.login)}\r\n" not in head.decode():
            return client.sendall(b"HTTP/1.1 407 Who\r\nContent-Length: 0\r\n\r\n")
        if not server:
            return client.sendall(b"HTTP/1.1 502 Where\r\nContent-Length: 0\r\n\r\n")
        with socket.create_connection(("127.0.0.1", server.port)) as far:
            if method == "CONNECT":
                client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                far.sendall(head.replace(target.encode(), url.path.encode(), 1))
            threading.Thread(target=copy_stream, args=(client, far), daemon=True).start()
            copy_stream(far, client)


def copy_stream(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
