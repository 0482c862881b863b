"""Docker over ssh for the tests: a private sshd on loopback, before the shared daemon."""

import os
import shutil
from pathlib import Path

from . import docker
from .dockerd import Service, listens
from .ports import free_port
from .rootfs import SCRATCH, locked, run

SSHD = Service(SCRATCH / "sshd")

_SERVER = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
AuthenticationMethods publickey
DisableForwarding yes
MaxStartups 100
PidFile none
StrictModes no
UsePAM yes
"""
_CLIENT = """
Host sandbox-test
    HostName 127.0.0.1
    Port {port}
    IdentityFile {folder}/user
    IdentitiesOnly yes
    UserKnownHostsFile {folder}/known_hosts
"""


def settings():
    """Also puts an ``ssh`` on PATH that knows the server as ``sandbox-test``."""
    chosen = docker.settings()
    with locked("sshd"):
        if not SSHD.pid:
            _start(SSHD.folder, free_port())
    if str(SSHD.folder / "bin") not in os.environ["PATH"].split(":"):
        os.environ["PATH"] = f"{SSHD.folder}/bin:{os.environ['PATH']}"
    return chosen | {"engine_options": {"host": f"ssh://sandbox-test{docker.SHARED.socket}"}}


def _start(folder, port):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    (folder / "bin").mkdir()
    Path("/run/sshd").mkdir(exist_ok=True)
    for key in "host", "user":
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "server").write_text(_SERVER.format(folder=folder, port=port))
    (folder / "client").write_text(_CLIENT.format(folder=folder, port=port))
    # ssh finds its configuration by the user's entry in /etc/passwd, whatever HOME says.
    wrapper = f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/client "$@"\n'
    (folder / "bin/ssh").write_text(wrapper)
    (folder / "bin/ssh").chmod(0o755)
    SSHD.spawn(["/usr/sbin/sshd", "-D", "-e", "-f", folder / "server"], lambda: listens(port))
