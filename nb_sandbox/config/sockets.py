"""Where container engines listen: to find one, and to keep it unmounted."""

from __future__ import annotations

import contextlib
import glob
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..system.processes import user_ids

DEFAULT = "/var/run/docker.sock"
DEFAULT_PIPE = "//./pipe/docker_engine"


@dataclass(frozen=True)
class _Place:
    """A ``folder`` that exists once the engine is installed, and a ``socket`` under it.

    A * stands for the name of a virtual machine. ``docker``: look here for a Docker daemon.
    """

    folder: str
    socket: str
    docker: bool = False

    @property
    def home(self) -> str | None:
        folder = self.folder
        if not os.environ.get("XDG_RUNTIME_DIR") and (ids := user_ids()):
            folder = folder.replace("$XDG_RUNTIME_DIR", f"/run/user/{ids[0]}")
        if folder.startswith("$") and not os.environ.get(folder[1:].partition("/")[0]):
            return None
        return os.path.expanduser(os.path.expandvars(folder))

    def paths(self) -> list[str]:
        """Include those of stopped machines, whose sockets would appear in a mount later."""
        if not (home := self.home) or not os.path.isdir(home):
            return []
        if not self.socket.startswith("*/"):
            return [os.path.join(home, self.socket)]
        machines = glob.glob(os.path.join(glob.escape(home), "*", ""))
        return [os.path.join(each, self.socket[2:]) for each in (*machines, f"{home}/default")]


_PLACES = (
    _Place("/var/run", "docker.sock", docker=True),
    _Place("$XDG_RUNTIME_DIR", "docker.sock", docker=True),
    _Place("~/.docker", "run/docker.sock", docker=True),
    _Place("~/.docker", "desktop/docker.sock", docker=True),
    _Place("~/.colima", "default/docker.sock", docker=True),
    _Place("~/.config/colima", "default/docker.sock", docker=True),
    _Place("~/.orbstack", "run/docker.sock", docker=True),
    _Place("~/.rd", "docker.sock", docker=True),
    _Place("~/Library/Containers/com.docker.docker", "Data/docker.raw.sock"),
    *(
        _Place(folder, socket)
        for folder in ("~/.colima", "~/.config/colima", "$XDG_CONFIG_HOME/colima", "$COLIMA_HOME")
        for socket in ("*/docker.sock", "_lima/colima/ssh.sock")
    ),
    _Place("~/Library/Application Support/rancher-desktop/lima", "*/ssh.sock"),
    _Place("~/.local/share/rancher-desktop/lima", "*/ssh.sock"),
    _Place("~/.lima", "*/sock/docker.sock"),
    _Place("$LIMA_HOME", "*/sock/docker.sock"),
    _Place("/run", "podman/podman.sock"),
    _Place("$XDG_RUNTIME_DIR", "podman/podman.sock"),
    _Place("~/.local/share/containers/podman/machine", "*/podman.sock"),
    _Place("$XDG_DATA_HOME/containers/podman/machine", "*/podman.sock"),
    _Place("$TMPDIR/podman", "podman-machine-default-api.sock"),
    _Place("/run", "containerd/containerd.sock"),
    _Place("/run", "docker/containerd/containerd.sock"),
    _Place("/run", "k3s/containerd/containerd.sock"),
    _Place("/run", "crio/crio.sock"),
    _Place("/run", "buildkit/buildkitd.sock"),
    _Place("$XDG_RUNTIME_DIR", "docker/containerd/containerd.sock"),
    _Place("$XDG_RUNTIME_DIR", "buildkit/buildkitd.sock"),
    _Place("/var/snap/microk8s", "common/run/containerd.sock"),
    _Place("/var/snap/lxd", "common/lxd/unix.socket"),
    _Place("/var/lib/incus", "unix.socket"),
)


def docker_folder() -> Path:
    """Where the docker command keeps its configuration."""
    return Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker"))


def docker_sockets() -> list[str]:
    """Where a Docker daemon may listen when nothing names one, the likeliest first."""
    return [path for place in _PLACES if place.docker for path in place.paths()]


def engine_sockets() -> list[str]:
    """Every socket that controls an engine here, or will once that is started."""
    urls = [os.environ.get(name, "") for name in ("DOCKER_HOST", "CONTAINER_HOST")]
    named = [url[7:] for url in (*urls, *_context_hosts()) if url.startswith("unix://")]
    return [*(path for place in _PLACES for path in place.paths()), *named]


def _context_hosts() -> Iterator[str]:
    for path in glob.glob(f"{glob.escape(str(docker_folder()))}/contexts/meta/*/meta.json"):
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            yield str(json.loads(Path(path).read_bytes())["Endpoints"]["docker"]["Host"])
