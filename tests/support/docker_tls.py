"""Docker over TLS for the tests: a daemon of its own, which demands a client certificate."""

import functools
import sys

import trustme

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.docker import DockerEngine

from .docker import start_with_base
from .dockerd import Dockerd
from .ports import free_port
from .rootfs import BASE_IMAGE, SCRATCH, locked

FOLDER = SCRATCH / "tls"
CERTIFICATES = FOLDER / "client"
DAEMON = Dockerd(
    FOLDER,
    *("--host=fd://", "--tlsverify", f"--tlscacert={CERTIFICATES}/ca.pem"),
    *(f"--tlscert={FOLDER}/server.pem", f"--tlskey={FOLDER}/server.pem"),
)

# The daemon's loopback is not the machine's, so it is handed a socket, as systemd would do.
_LISTEN = """
import os, socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
os.set_inheritable(os.dup2(listener.detach(), 3), True)
os.environ.update(LISTEN_FDS="1", LISTEN_PID=str(os.getpid()))
os.execvp(sys.argv[2], sys.argv[2:])
"""


def options():
    """The ``engine_options`` that reach the daemon, which has only the base image at first."""
    with locked("tls"):
        if not DAEMON.pid:
            _issue_certificates()
            (FOLDER / "port").write_text(str(free_port()))
        port = (FOLDER / "port").read_text()
        start_with_base(DAEMON, [sys.executable, "-c", _LISTEN, port])
    return {"host": f"tcp://127.0.0.1:{port}", "cert_path": str(CERTIFICATES)}


def settings():
    return dict(_prepared())


@functools.cache
def _prepared():
    chosen = {"engine": "docker", "base_image": BASE_IMAGE, "engine_options": options()}
    DockerEngine(SandboxPolicy(**chosen, state_dir=FOLDER / "state")).build(lambda line: None)
    return chosen


def _issue_certificates():
    CERTIFICATES.mkdir(mode=0o700, parents=True, exist_ok=True)
    authority = trustme.CA()
    server, client = authority.issue_cert("127.0.0.1"), authority.issue_cert("client")
    server.private_key_and_cert_chain_pem.write_to_path(FOLDER / "server.pem")
    authority.cert_pem.write_to_path(CERTIFICATES / "ca.pem")
    client.cert_chain_pems[0].write_to_path(CERTIFICATES / "cert.pem")
    client.private_key_pem.write_to_path(CERTIFICATES / "key.pem")
