"""``PodmanEngine``: Docker's engine, on the Docker API that Podman also serves."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import json
import os
import re
import resource
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from docker.errors import APIError

from .. import system
from ..errors import EngineError, PolicyError
from . import platforms
from .docker import DockerEngine
from .docker.client import ApiClient
from .docker.daemon import REPLY_TIMEOUT, Created, Daemon, DaemonFacts, limits_in, reason
from .docker.endpoint import Endpoint
from .docker.mounts import MountSpec

# The host holds the only writing end of stdin, so the service ends however the host does.
_SERVE = """
exec 3<&0 </dev/null
(trap '' TERM; read -r _ <&3; kill -TERM 0; rm -rf "$1") &
exec podman ${2:+"--runtime=$2"} system service --time=0 "unix://$1/api" 3<&- >"$1/log" 2>&1
"""
_CLONE_NEWUSER = 0x10000000
_PROXIES = [
    case(f"{name}_proxy")
    for name in ("http", "https", "ftp", "no")
    for case in (str.lower, str.upper)
]


class _PodmanDaemon(Daemon):
    """Translates what Podman's Docker API would ignore or read differently."""

    name = "Podman"
    host_alias = "host.containers.internal"
    _profile: str | None = None

    def _fetch_facts(self, api: ApiClient) -> DaemonFacts:
        # Docker's form of this reply tells what the kernel has, not what this user may use.
        reply = api.get(f"{api.base_url}/v4.0.0/libpod/info", timeout=4 * REPLY_TIMEOUT)
        if not reply.ok:
            raise EngineError(
                f"Podman 4 or later is needed at {self.endpoint.url}, which said: "
                f"{reply.text.strip()[:200]}"
            )
        info = reply.json()
        self._profile = _profile_without_user_namespaces(
            info["host"]["security"].get("seccompProfilePath") or ""
        )
        return _read_facts(info)

    def create(self, name: str, config: Mapping[str, Any]) -> Created:
        host = dict(config["HostConfig"])
        # Podman accepts Docker's forms of the runtime and of GPUs, and ignores them.
        runtime = host.pop("Runtime", self.facts.runtime)
        if os.path.basename(runtime) != os.path.basename(self.facts.runtime):
            raise PolicyError(
                f"Podman at {self.endpoint.url} runs containers with {self.facts.runtime}, and "
                f"can't be asked for {runtime!r}. Start its service with `podman --runtime`."
            )
        host["Devices"] = [
            device for gpus in host.pop("DeviceRequests", ()) for device in _gpu_devices(gpus)
        ]
        host["Mounts"], host["Binds"] = _split_mounts(host["Mounts"])
        # It would copy the image's files into each tmpfs, and its own proxies into the env.
        host["Tmpfs"] = {path: f"{how},notmpcopyup" for path, how in host.get("Tmpfs", {}).items()}
        config = {**config, "HostConfig": host, "UnsetEnv": _PROXIES}
        chosen = host.get("SecurityOpt", [])
        if "Entrypoint" not in config or any(option.startswith("seccomp=") for option in chosen):
            return self._create(name, config, chosen)
        if self._profile and "SYS_ADMIN" not in host["CapAdd"]:
            try:
                return self._create(name, config, [*chosen, f"seccomp={self._profile}"])
            except APIError as error:
                # A service elsewhere can't open our file.
                if "seccomp" not in reason(error):
                    raise
        return dataclasses.replace(self._create(name, config, chosen), allows_user_namespaces=True)

    def _create(self, name: str, config: Mapping[str, Any], options: Sequence[str]) -> Created:
        with contextlib.ExitStack() as files:
            as_files = [_with_profile_as_file(option, files) for option in options]
            host = config["HostConfig"] | {"SecurityOpt": as_files}
            return super().create(name, {**config, "HostConfig": host})

    def update(self, name: str, resources: Mapping[str, int]) -> frozenset[str]:
        """Podman's own call, since Docker's came only in 5.1 and ignores NanoCpus."""
        body: dict[str, object] = {}
        if "Memory" in resources:
            sizes = {"limit": resources["Memory"], "swap": resources["MemorySwap"]}
            body["memory"] = {key: size for key, size in sizes.items() if size > 0}
        if "NanoCpus" in resources:
            body["cpu"] = {"period": 100_000, "quota": resources["NanoCpus"] // 10_000}
        if "PidsLimit" in resources:
            body["pids"] = {"limit": resources["PidsLimit"]}
        self.api.call("POST", f"/libpod/containers/{name}/update", version="4.3.0", json=body)
        return limits_in(resources)

    def how_to_join(self) -> str:
        return "Unset CONTAINER_HOST, so that Podman runs as you."

    def how_to_start(self) -> str:
        if system.MAC:
            return "Start it with `podman machine start`."
        return "Start it with `systemctl --user start podman.socket`, or unset CONTAINER_HOST."


def _gpu_devices(request: Mapping[str, Any]) -> list[dict[str, str]]:
    names = request.get("DeviceIDs") or (
        ["all"] if request["Count"] < 0 else range(request["Count"])
    )
    return [{"PathOnHost": f"nvidia.com/gpu={name}"} for name in names]


def _split_mounts(mounts: Sequence[MountSpec]) -> tuple[list[MountSpec], list[str]]:
    """Podman joins a mount's fields with commas and splits them again, so some need ``-v``."""
    plain, joined = [], []
    for mount in mounts:
        paths = mount["Source"] + mount["Target"]
        if not re.search('[,"]', paths):
            plain.append(mount)
        elif ":" in paths:
            raise PolicyError(
                f"Podman can't mount {mount['Source']} at {mount['Target']}: a path with a colon "
                "may hold no comma or quote. Rename it."
            )
        else:
            joined.append(
                f"{mount['Source']}:{mount['Target']}:{'ro' if mount['ReadOnly'] else 'rw'}"
            )
    return plain, joined


def _with_profile_as_file(option: str, files: contextlib.ExitStack) -> str:
    """Docker takes a seccomp profile's text, and Podman its path."""
    if not option.startswith("seccomp={"):
        return option
    file = files.enter_context(tempfile.NamedTemporaryFile("w", suffix=".json"))  # noqa: SIM115
    file.write(option.removeprefix("seccomp="))
    file.flush()
    os.chmod(file.name, 0o644)
    return f"seccomp={file.name}"


def _profile_without_user_namespaces(path: str) -> str | None:
    """Podman's seccomp profile without user namespaces, which it allows and Docker's doesn't."""
    try:
        profile = json.loads(Path(path).read_bytes())
        for rule in profile["syscalls"]:
            rule["names"] = [n for n in rule["names"] if n not in ("clone", "clone3", "unshare")]
    except (OSError, ValueError, KeyError):
        return None
    # A filter can't read clone3's flags. On ENOSYS, the C library falls back to clone.
    if (profile.get("defaultAction"), profile.get("defaultErrnoRet")) != ("SCMP_ACT_ERRNO", 38):
        return None
    flags = {"index": 0, "op": "SCMP_CMP_MASKED_EQ", "value": _CLONE_NEWUSER, "valueTwo": 0}
    allowed = {"names": ["clone", "unshare"], "action": "SCMP_ACT_ALLOW", "args": [flags]}
    profile["syscalls"] = [*(rule for rule in profile["syscalls"] if rule["names"]), allowed]
    return json.dumps(profile)


def _read_facts(info: Mapping[str, Any]) -> DaemonFacts:
    host = info["host"]
    rootless = bool(host["security"]["rootless"])
    controllers = () if rootless and host["cgroupVersion"] == "v1" else host["cgroupControllers"]
    names = {"memory": "memory", "swap": "memory", "cpus": "cpu", "pids": "pids"}
    return DaemonFacts(
        version=info["version"]["Version"],
        cpus=host["cpus"],
        limits=frozenset(limit for limit, name in names.items() if name in (controllers or ())),
        seccomp=host["security"]["seccompEnabled"]
        and host["security"].get("seccompProfilePath") != "unconfined",
        rootless=rootless,
        runtime=host["ociRuntime"]["name"],
        memory=host.get("memTotal", 0),
        platform=platforms.named(host.get("arch")),
        kernel=host.get("kernel", ""),
        can_update=not re.match(r"4\.[012]\.", info["version"]["Version"]),
    )


class _PodmanService(_PodmanDaemon):
    """A ``podman system service`` of this process's own, since Podman has no daemon.

    Owns that process. Any thread may call ``check``, which starts it again under a lock.
    """

    sees_our_files = True

    def __init__(self, runtime: str | None) -> None:
        super().__init__(Endpoint("unix:///", program="podman"))
        self._runtime = runtime
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        os.register_at_fork(after_in_child=self._release_in_child)

    def check(self) -> None:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._release()
                try:
                    self._serve()
                except BaseException:
                    self._release()
                    raise
        super().check()

    def create(self, name: str, config: Mapping[str, Any]) -> Created:
        # As root, Podman 4 asks for more of these than a confined host may give, and fails.
        host = dict(config["HostConfig"])
        if self._process and not self.facts.rootless:
            for limit, kind in ("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC):
                hard_limit = _hard_limit(self._process.pid, kind)
                if 0 < hard_limit < 1 << 20:
                    ulimit = {"Name": limit, "Soft": hard_limit, "Hard": hard_limit}
                    host["Ulimits"] = [*host.get("Ulimits", ()), ulimit]
        return super().create(name, {**config, "HostConfig": host})

    def _serve(self) -> None:
        runtime = os.environ.get("XDG_RUNTIME_DIR", "")
        # The path of a socket must be short, which TMPDIR's may not be.
        parent = runtime if os.access(runtime, os.W_OK) else "/tmp"
        folder = Path(tempfile.mkdtemp(prefix="nb-sandbox-podman-", dir=parent))
        self.endpoint = dataclasses.replace(self.endpoint, url=f"unix://{folder}/api")
        self._session = None
        process = self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SERVE, "sh", folder, self._runtime or ""],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            start_new_session=True,
        )
        deadline = time.monotonic() + 3 * REPLY_TIMEOUT
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                return self.endpoint.dial(REPLY_TIMEOUT).close()
            time.sleep(0.01)
        log = (folder / "log").read_text(errors="replace").strip()[-1000:] or "it doesn't answer"
        if self._runtime and "runtime" in log:
            raise PolicyError(
                f"Podman has no runtime {self._runtime!r}: {log}\nInstall it, or list it under "
                "[engine.runtimes] in containers.conf."
            )
        raise EngineError(f"Podman can't start: {log}\nRepair it until `podman info` works.")

    def _release(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            threading.Thread(target=process.wait, daemon=True).start()

    def _release_in_child(self) -> None:
        self._lock = threading.Lock()
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            process.poll()


def _hard_limit(pid: int, kind: int) -> int:
    # Not every build of Python has prlimit. The service started with our own limits.
    found = (
        resource.prlimit(pid, kind) if hasattr(resource, "prlimit") else resource.getrlimit(kind)
    )
    return found[1]


_service_for = functools.cache(_PodmanService)
_podman_at = functools.cache(_PodmanDaemon)


class PodmanEngine(DockerEngine):
    name = "podman"
    _options = ("host", "cgroup_parent")

    def _find(self) -> Daemon:
        host = self.policy.engine_options.get("host") or os.environ.get("CONTAINER_HOST")
        if not host and not shutil.which("podman"):
            raise EngineError("Podman is not installed. Get it from https://podman.io.")
        if not host and not system.LINUX:
            host = _machine_socket()
        if host:
            return _podman_at(Endpoint(host, program="podman"))
        return _service_for(self.policy.runtime)


def _machine_socket() -> str:
    """Outside Linux, Podman runs in a virtual machine that already serves the API."""
    command = ["podman", "machine", "inspect", "--format={{.ConnectionInfo.PodmanSocket.Path}}"]
    try:
        path = subprocess.check_output(
            command, text=True, stderr=subprocess.PIPE, timeout=REPLY_TIMEOUT
        )
    except (OSError, subprocess.SubprocessError):
        raise EngineError("Podman has no machine. Run `podman machine init --now`.") from None
    return f"unix://{path.strip()}"
