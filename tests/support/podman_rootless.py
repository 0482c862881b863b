"""Rootless Podman for tests that run as root: its user exists only in a mount namespace.

Through ``settings()`` the daemon's user is not the tests' user, so it can't write their mounts.
``as_user`` runs a whole host process as that user.
"""

import functools
import os
import sysconfig
from pathlib import Path

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.podman import PodmanEngine

from .docker import copy_images
from .dockerd import Service
from .podman import configure
from .rootfs import BASE_IMAGE, SCRATCH, locked

UID = 54321
FOLDER = SCRATCH / "rootless"
SERVICE = Service(FOLDER)

# The checkout and its libraries may lie where only root can look, so they are bound in too.
_ENTER = """
set -e
cd "$1"
for file in passwd subuid subgid; do mount --bind $file /etc/$file; done
mount --bind -o ro "$2" package/nb_sandbox
mount --bind -o ro "$3" libraries
shift 3
exec "$@"
"""


@functools.cache
def as_user():
    """A command line that runs what follows it as the user, whose Podman has the images."""
    with locked("rootless"):
        variables = configure(FOLDER)
        for name in "home", "runtime", "package/nb_sandbox", "libraries":
            (FOLDER / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ".", "home", "runtime":
            os.chown(FOLDER / name, UID, UID)
        entry = f"rootless:x:{UID}:{UID}::{FOLDER}/home:/bin/sh\n"
        (FOLDER / "passwd").write_text(Path("/etc/passwd").read_text() + entry)
        for name in "subuid", "subgid":
            (FOLDER / name).write_text("rootless:500000:65536\n")
        variables |= {
            "HOME": FOLDER / "home",
            "XDG_RUNTIME_DIR": FOLDER / "runtime",
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "PYTHONPATH": f"{FOLDER}/package:{FOLDER}/libraries",
        }
        command = [
            *("unshare", "--mount", "sh", "-c", _ENTER, "sh", str(FOLDER)),
            *(str(Path(__file__).parents[2] / "nb_sandbox"), sysconfig.get_path("purelib")),
            *("setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups", "env", "-i"),
            *(f"{name}={value}" for name, value in variables.items()),
        ]
        copy_images([*command, "podman"])
    return command


def settings():
    return dict(_prepared())


@functools.cache
def _prepared():
    command, socket = as_user(), FOLDER / "runtime/api"
    with locked("rootless"):
        if not SERVICE.pid:
            socket.unlink(missing_ok=True)
            serve = ["podman", "system", "service", "--time=0", f"unix://{socket}"]
            SERVICE.spawn([*command, *serve], socket.exists)
    chosen = {
        "engine": "podman",
        "base_image": BASE_IMAGE,
        "engine_options": {"host": f"unix://{socket}"},
    }
    PodmanEngine(SandboxPolicy(**chosen, state_dir=FOLDER / "state")).build(lambda line: None)
    return chosen
