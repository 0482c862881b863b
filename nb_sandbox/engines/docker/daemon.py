"""``Daemon``: a running engine, what it can enforce, and its failures in plain words."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import urllib3
from docker.errors import APIError, DockerException, NotFound
from docker.utils import version_lt

from ... import system
from ...errors import EngineError
from ...system.processes import kernel_release
from .. import platforms
from .client import ApiClient
from .endpoint import Endpoint, RelayError

LABEL = "nb-sandbox"
"""On every container, volume and image of ours. Its value is the storage's key, or ``image``."""

FAILURES = (OSError, DockerException, urllib3.exceptions.HTTPError)
REPLY_TIMEOUT = 5.0
"""Seconds in which a healthy daemon answers a question that takes no work."""
_WORK_TIMEOUT = 120.0
_OLDEST_API = "1.40"
_NEWEST_API = "1.51"
"""Later versions drop and rename fields, so one is used only if the daemon insists."""


@dataclass(frozen=True)
class DaemonFacts:
    """``limits`` has those of memory, swap, cpus and pids that the daemon's cgroups enforce."""

    version: str
    cpus: int
    limits: frozenset[str]
    seccomp: bool
    rootless: bool
    remapped: bool = False
    runtime: str = ""
    may_have_quota: bool = False
    memory: int = 0
    platform: str = ""
    kernel: str = ""
    desktop: bool = False
    containerd_store: bool = False
    can_update: bool = True

    @property
    def we_are_root(self) -> bool:
        """Whether the user's files belong to uid 0 in a container."""
        # Docker Desktop maps ids on Linux, but not on a Mac or in WSL.
        on_linux = system.LINUX and "microsoft" not in self.kernel.lower()
        return self.rootless or (self.desktop and on_linux)


@dataclass(frozen=True)
class Created:
    """What a new container was given: its ``limits``, named as in ``DaemonFacts``."""

    limits: frozenset[str] = frozenset()
    allows_user_namespaces: bool = False


class Daemon:
    """Owns the connection to one daemon, and what has been learned of it.

    All the sandboxes of a process share it, from any thread. It has no lock: threads that race
    may each connect or ask, and they learn the same.
    """

    name = "Docker"
    host_alias = "host.docker.internal"
    """What a container in a virtual machine calls this machine."""
    sees_our_files = False
    """True if it is known to. Otherwise each path is tried once, and kept in ``shares``."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.quota: bool | None = None
        self.shares: set[str] = set()
        self._session: tuple[int, ApiClient, DaemonFacts] | None = None

    @property
    def api(self) -> ApiClient:
        return self._connect()[0]

    @property
    def facts(self) -> DaemonFacts:
        return self._connect()[1]

    @property
    def in_vm(self) -> bool:
        """Whether it runs on this machine, but with a kernel and a loopback of its own."""
        facts = self.facts
        apart = facts.desktop or facts.kernel not in ("", kernel_release())
        return bool(self.endpoint.path) and not self.sees_our_files and apart

    def _connect(self) -> tuple[ApiClient, DaemonFacts]:
        # A forked child must not talk on its parent's connections.
        session = self._session
        if session is None or session[0] != os.getpid():
            with contextlib.closing(
                ApiClient(self.endpoint, _OLDEST_API, self._reply_timeout)
            ) as first:
                version = self._ping(first)
            api = ApiClient(self.endpoint, version, _WORK_TIMEOUT)
            session = self._session = os.getpid(), api, self._fetch_facts(api)
        return session[1:]

    @property
    def _reply_timeout(self) -> float:
        return REPLY_TIMEOUT if self.endpoint.path else 2 * REPLY_TIMEOUT

    def check(self) -> None:
        """Raise within seconds unless the daemon answers now."""
        with self.explained():
            api = self.api
            if self._ping(api) != api.api_version:
                self._session = None

    def _ping(self, api: ApiClient) -> str:
        reply = api.get(f"{api.base_url}/_ping", timeout=self._reply_timeout)
        version = reply.headers.get("Api-Version", "")
        if not version.replace(".", "", 1).isdecimal():
            raise EngineError(
                f"What listens at {self.endpoint.url} doesn't answer as {self.name} does: "
                f"{reply.status_code} {reply.text.strip()[:100]!r}. Correct the address, or for "
                "TLS set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH."
            )
        if version_lt(version, _OLDEST_API):
            raise EngineError(f"{self.name} is too old (API {version}). Install a newer one.")
        if not version_lt(_NEWEST_API, version):
            return version
        reply = api.get(f"{api.base_url}/v{version}/version", timeout=self._reply_timeout)
        oldest = str(reply.json().get("MinAPIVersion") or _OLDEST_API)
        return oldest if version_lt(_NEWEST_API, oldest) else _NEWEST_API

    def _fetch_facts(self, api: ApiClient) -> DaemonFacts:
        return read_facts(api.call("GET", "/info", timeout=2 * REPLY_TIMEOUT).json(), self.name)

    def client(self, timeout: float = 30 * _WORK_TIMEOUT) -> contextlib.closing[ApiClient]:
        """A connection of its own, for work that must stop when its caller is interrupted."""
        return contextlib.closing(ApiClient(self.endpoint, self.api.api_version, timeout))

    def create(self, name: str, config: Mapping[str, Any]) -> Created:
        body = dict(config)
        query = {"name": name, "platform": body.pop("Platform", None)}
        reply = self.api.call("POST", "/containers/create", params=query, json=body).json()
        # A daemon warns when it discards a limit, and the container then lacks it.
        made = self.api.inspect_container(name) if reply.get("Warnings") else config
        return Created(limits_in(made["HostConfig"]))

    def update(self, name: str, resources: Mapping[str, int]) -> frozenset[str]:
        """Change a running container's limits, and return those that it has."""
        reply = self.api.call("POST", f"/containers/{name}/update", json=resources).json()
        warned = reply.get("Warnings")
        return limits_in(self.api.inspect_container(name)["HostConfig"] if warned else resources)

    def remove(self, container: str) -> None:
        """Kill and remove a container, and wait until its volumes are free."""
        # The daemon may be removing it already, since its stdin has closed.
        with contextlib.suppress(NotFound):
            path = f"/containers/{container}?force=1&v=1&timeout=0"
            self.call_until_free("DELETE", path, 2 * REPLY_TIMEOUT, timeout=REPLY_TIMEOUT)

    def call_until_free(self, method: str, path: str, seconds: float, **options: Any) -> Any:
        """Repeat a request that fails while the daemon does other work, for up to ``seconds``."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                return self.api.call(method, path, **options)
            except APIError as error:
                may_pass = error.is_server_error() or error.status_code == HTTPStatus.CONFLICT
                if not may_pass or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextlib.contextmanager
    def explained(self) -> Iterator[None]:
        """Turn whatever goes wrong in talking to the daemon into an ``EngineError``."""
        try:
            yield
        except APIError as error:
            raise EngineError(f"{self.name} refused: {reason(error)}") from None
        except FAILURES as error:
            # It may come back as another version, or with other settings.
            self._session = None
            raise EngineError(self.diagnose(error)) from None

    def diagnose(self, error: BaseException) -> str:
        name, url = self.name, self.endpoint.url
        causes = list(_causes(error))
        for cause in causes:
            if isinstance(cause, RelayError):
                return f"Can't reach {name} at {url}: {cause}\n{self._how_to_relay()}"
            if isinstance(cause, PermissionError):
                return f"You are not allowed to use {name}'s socket, {url}. {self.how_to_join()}"
            if isinstance(cause, FileNotFoundError | ConnectionRefusedError):
                return f"{name} is not running: nothing listens at {url}. {self.how_to_start()}"
            if isinstance(cause, TimeoutError | BlockingIOError):
                return f"{name} at {url} doesn't answer. It may be hung or overloaded: restart it."
        return f"Lost the connection to {name} at {url}: {causes[-1]}. Check that it is running."

    def _how_to_relay(self) -> str:
        endpoint = self.endpoint
        if endpoint.is_ssh:
            return (
                "Check that ssh logs in there with no prompt, and that "
                f"`{endpoint.program} version` works for that user."
            )
        where = f" in {endpoint.certificates}" if endpoint.certificates else " of its context"
        return f"Check that it is running, and for TLS check ca.pem, cert.pem and key.pem{where}."

    def how_to_join(self) -> str:
        if system.WINDOWS:
            return "Have an administrator add you to the group docker-users, and sign in again."
        return (
            "Run `sudo usermod -aG docker $USER`, log in again and restart Jupyter, "
            "or set up rootless Docker."
        )

    def how_to_start(self) -> str:
        if not self.endpoint.path:
            return "Start it on that machine, or correct the address."
        if system.WINDOWS:
            return "Start Docker Desktop, and wait until it says that its engine is running."
        # Such a program keeps its socket in the user's home, and may link the usual one to it.
        if system.MAC or self.endpoint.is_within(os.path.realpath(os.path.expanduser("~"))):
            return "Start the program that provides it, such as Docker Desktop, OrbStack or Colima."
        if (shutil.which("docker") or "").startswith("/snap/"):
            return "Start it with `sudo snap start docker`."
        if self.endpoint.path.startswith("/run/user/"):
            return "Start it with `systemctl --user start docker`."
        return "Start it with `sudo systemctl start docker`, or correct DOCKER_HOST."


def read_facts(info: Mapping[str, Any], name: str) -> DaemonFacts:
    if info.get("OSType", "linux") != "linux":
        raise EngineError(f"{name} is set to Windows containers. Switch it to Linux containers.")
    options = info.get("SecurityOptions") or []
    flags = {"memory": "MemoryLimit", "swap": "SwapLimit", "cpus": "CpuCfsQuota"}
    limits = {limit for limit, flag in (flags | {"pids": "PidsLimit"}).items() if info.get(flag)}
    storage = dict(info.get("DriverStatus") or ())
    containerd_store = "containerd" in storage.get("driver-type", "")
    return DaemonFacts(
        version=info["ServerVersion"],
        cpus=info["NCPU"],
        # Rootless on cgroup v1 has no driver, and then the flags describe only the kernel.
        limits=frozenset(() if info.get("CgroupDriver") == "none" else limits),
        seccomp=any("name=seccomp" in each and "unconfined" not in each for each in options),
        rootless="name=rootless" in options,
        remapped="name=userns" in options,
        runtime=info.get("DefaultRuntime", ""),
        # containerd's store names no file system, so there only a try can tell.
        may_have_quota=containerd_store or storage.get("Backing Filesystem") == "xfs",
        memory=info.get("MemTotal", 0),
        platform=platforms.named(info.get("Architecture")),
        kernel=info.get("KernelVersion", ""),
        desktop="Docker Desktop" in info.get("OperatingSystem", ""),
        containerd_store=containerd_store,
    )


def limits_in(host_config: Mapping[str, Any]) -> frozenset[str]:
    fields = {"memory": "Memory", "swap": "MemorySwap", "cpus": "NanoCpus", "pids": "PidsLimit"}
    return frozenset(limit for limit, field in fields.items() if (host_config.get(field) or 0) > 0)


def reason(error: APIError) -> str:
    return str(error.explanation or error).strip()


def timed_out(error: BaseException) -> bool:
    return any(isinstance(cause, TimeoutError) for cause in _causes(error))


def _causes(error: BaseException) -> Iterator[BaseException]:
    """requests and urllib3 wrap the system's error in several of their own."""
    yield error
    wrapped = [each for each in error.args if isinstance(each, BaseException)]
    inner = wrapped[0] if wrapped else error.__cause__ or getattr(error, "reason", None)
    if isinstance(inner, BaseException):
        yield from _causes(inner)
