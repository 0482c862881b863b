"""A private Docker daemon, whose bridge and firewall rules stay in a network namespace."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from .rootfs import run

CGROUP_V1 = not Path("/sys/fs/cgroup/cgroup.controllers").exists()
"""There, a relative cgroup parent keeps containers inside the caller's own limits."""


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Timed out waiting for {what}"
        time.sleep(0.05)
    return result


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Service:
    """A server that outlives the run that started it, and that a later run finds by its folder."""

    def __init__(self, folder):
        self.folder = Path(folder)

    @property
    def pid(self):
        """None unless it is running. A stale id may belong to anyone, so its command must match."""
        with contextlib.suppress(OSError, ValueError):
            pid = int((self.folder / "service.pid").read_text())
            if os.fsencode(self.folder) in Path(f"/proc/{pid}/cmdline").read_bytes():
                return pid
        return None

    def spawn(self, command, ready, **options):
        """The command must name the folder."""
        self.folder.mkdir(parents=True, exist_ok=True)
        log = self.folder / "log"
        script = 'log=$1; shift; "$@" </dev/null >"$log" 2>&1 & echo $!'
        pid = run("sh", "-c", script, "sh", log, "setsid", *command, **options)
        (self.folder / "service.pid").write_text(pid)

        def started():
            assert os.path.exists(f"/proc/{pid}/exe"), (
                f"{command} ended:\n{log.read_text()[-3000:]}"
            )
            return ready()

        wait_for(started, command)

    @contextlib.contextmanager
    def paused(self):
        """Inside the block it answers nothing."""
        # Here, since the tests on Windows import this module too.
        from nb_sandbox.guest.system import is_moving

        pid = self.pid
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_for(lambda: not is_moving(pid), f"{self.folder} to pause")
            yield
        finally:
            os.kill(pid, signal.SIGCONT)

    def stop(self):
        if pid := self.pid:
            os.kill(pid, signal.SIGTERM)
            os.kill(pid, signal.SIGCONT)
            wait_for(lambda: not self.pid, f"{self.folder} to stop")


def _installed_runtimes():
    path = shutil.which("runsc")
    # Debian 12's runsc refuses to set up a network on recent kernels, so it is given none.
    return {"runsc": {"path": path, "runtimeArgs": ["--network=none"]}} if path else {}


class Dockerd(Service):
    def __init__(self, folder, *flags, program=("dockerd",)):
        super().__init__(folder)
        self.program = program
        self.flags = flags
        self.config = {}
        self.socket = self.folder / "docker.sock"
        self.url = f"unix://{self.socket}"

    def start(self, launcher=()):
        """One that is running already is only told of a runtime that was installed since."""
        if self.pid:
            self._reload()
            return
        folder = self.folder
        folder.mkdir(parents=True, exist_ok=True)
        # Ids left by an earlier boot may be in use again, and would stop it from starting.
        for stale in "pid", "exec/containerd/containerd.pid":
            (folder / stale).unlink(missing_ok=True)
        self._configure()
        parent = ["--cgroup-parent=nbs"] if CGROUP_V1 else []
        self.spawn(
            [
                *launcher,
                *("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
                *(*self.program, f"--config-file={folder}/daemon.json", f"--host={self.url}"),
                *(f"--data-root={folder}/data", f"--exec-root={folder}/exec"),
                *(f"--pidfile={folder}/pid", *parent, *self.flags),
            ],
            lambda: self.socket.exists() and self.works("version"),
        )

    def runtimes(self):
        return set(json.loads(self.docker("info", "--format={{json .Runtimes}}")))

    def _configure(self):
        config = {"runtimes": _installed_runtimes(), **self.config}
        (self.folder / "daemon.json").write_text(json.dumps(config))

    def _reload(self):
        """Unlike a restart, this spares the containers of other runs."""
        wanted = set(_installed_runtimes())
        if wanted and not wanted <= self.runtimes():
            self._configure()
            os.kill(self.pid, signal.SIGHUP)
            wait_for(lambda: wanted <= self.runtimes(), f"{self.folder} to reload")

    def docker(self, *arguments, **options):
        """Run the docker command against this daemon."""
        return run("docker", f"--host={self.url}", *arguments, **options)

    def works(self, *arguments):
        command = ["docker", f"--host={self.url}", *arguments]
        return subprocess.run(command, capture_output=True).returncode == 0

    def inside(self, *command):
        """A command line that runs in the daemon's network, whose loopback is not the machine's."""
        return ["nsenter", f"--net=/proc/{self.pid}/ns/net", *command]

    def stop(self):
        super().stop()
        subprocess.run(["umount", self.folder / "exec/netns/default"], capture_output=True)
