"""``DockerContainer``: one container, from its creation until nothing is left of it."""

from __future__ import annotations

import contextlib
import json
import logging
import re
import secrets
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from ...config.policy import SandboxPolicy
from ...errors import EngineError
from ...system import waiting
from .. import platforms
from ..base import Container, Ending, cause_of
from ..isolation import with_old_scratch
from . import options
from .client import ApiClient, Attachment
from .daemon import FAILURES, LABEL, REPLY_TIMEOUT, Created, Daemon, limits_in

_REFUSED_EXEC = re.compile(r"\bexec\b.*operation not permitted", re.IGNORECASE)
"""The runtime has reported success by then, so only its words on the container's stderr tell."""

_log = logging.getLogger("nb_sandbox")


class DockerContainer(Container):
    """Owns one container, its attachment, and the volumes that ``name_volume`` named.

    Making an instance creates nothing. Any thread may ``kill`` it, also during ``launch``.
    """

    def __init__(self, daemon: Daemon, key: str) -> None:
        # The name is known before the daemon replies, so a create that is cut short can be undone.
        self.id = f"nb-sandbox-{key}-{secrets.token_hex(4)}"
        self.created = Created()
        self._daemon = daemon
        self._key = key
        self._temporary: list[str] = []
        self._attachment: Attachment | None = None
        self._launching = threading.Lock()
        self._removing = threading.Lock()
        self._killed = self._removed = self._has_output = False
        self._config: Mapping[str, Any] = {}

    def name_volume(self) -> str:
        """Return a name for a new volume, which goes when the container does."""
        self._temporary.append(f"{self.id}-{len(self._temporary)}")
        return self._temporary[-1]

    def launch(self, config: Mapping[str, Any], start: bool = True) -> None:
        """Create, attach and start. The caller must ``kill`` it if this raises.

        The work runs in a thread, where an interrupt can't cut a request in two.
        """
        outcome: Future[None] = Future()

        def work() -> None:
            try:
                with self._launching:
                    if not self._killed:
                        self._launch(config, start)
                outcome.set_result(None)
            except BaseException as error:
                outcome.set_exception(error)
            if self._killed:
                self.kill()

        threading.Thread(target=work, name="nb-sandbox launch", daemon=True).start()
        waiting.result(outcome)

    def _launch(self, config: Mapping[str, Any], start: bool) -> None:
        daemon, self._config = self._daemon, config
        self.created = daemon.create(self.id, {**config, "Labels": {LABEL: self._key}})
        if start and not self._killed:
            self._attachment = Attachment(daemon.endpoint, daemon.api.api_version, self.id)
            daemon.api.start(self.id)

    def describe(self, policy: SandboxPolicy, uid: int, quota: int) -> None:
        """Note what holds for a sandbox that has been launched under this policy."""
        facts = self._daemon.facts
        # What the daemon has discarded once is not asked for again.
        discarded = limits_in(options.resources(policy, facts)) - self.created.limits
        self._facts = facts = replace(facts, limits=facts.limits - discarded)
        self._quota, self._first_memory = quota, policy.memory
        self._resources = options.resources(policy, facts)
        self.machine_memory, self.own_kernel = facts.memory, options.runs_on_gvisor(policy, facts)
        self.protections = options.protections(policy, facts, uid, quota, self.created)

    def set_limits(self, policy: SandboxPolicy) -> bool:
        facts, before = self._facts, self._resources
        wanted = options.resources(policy, facts)
        if wanted != before:
            # gVisor's kernel takes its memory and its CPUs as it boots.
            if self.own_kernel or not facts.can_update:
                return False
            lifted = {
                name: most for name, most in options.unlimited(facts).items() if name in before
            }
            # Until the daemon has answered, the container may have either.
            self._resources = dict.fromkeys(before | wanted, 0)
            with self._daemon.explained():
                limits = self._daemon.update(self.id, lifted | wanted)
            self._resources, self.created = wanted, replace(self.created, limits=limits)
        found = options.limit_protections(policy, facts, self._quota, self.created)
        if policy.memory != self._first_memory:
            found["memory"] = with_old_scratch(found["memory"])
        self.protections = {**self.protections, **found}
        return True

    def receive(self) -> bytes:
        assert self._attachment
        data = self._attachment.receive()
        self._has_output = self._has_output or bool(data)
        return data

    def send(self, data: bytes | memoryview) -> None:
        assert self._attachment
        self._attachment.send(data)

    def kill(self) -> None:
        self._killed = True
        # A launch that outlasts this wait sees the flag, and comes back here by itself.
        if not self._launching.acquire(timeout=2 * REPLY_TIMEOUT):
            return
        self._launching.release()
        if self._attachment:
            self._attachment.hang_up()
        with self._removing:
            if self._removed:
                return
            self._removed = True
            try:
                self._daemon.remove(self.id)
                for volume in self._temporary:
                    self._daemon.api.call(
                        "DELETE", f"/volumes/{volume}?force=1", timeout=REPLY_TIMEOUT
                    )
            except Exception as error:
                _log.info("Could not remove %s: %s", self.id, error)
            finally:
                if self._attachment:
                    self._attachment.close()

    def disown(self) -> None:
        self._launching, self._removing = threading.Lock(), threading.Lock()
        self._removed = True
        attachment, self._attachment = self._attachment, None
        if attachment:
            attachment.close()

    def explain(self) -> Ending:
        try:
            with self._daemon.client(REPLY_TIMEOUT) as api:
                ending = _ending(_events(api, self.id), self._daemon.name)
        except (*FAILURES, ValueError, EngineError):
            ending = Ending(f"The connection to {self._daemon.name} was lost.")
        stderr = self._attachment.stderr if self._attachment else ""
        # Once the program has run, stderr is the sandbox's to write.
        advice = "" if self._has_output else self._advice(stderr)
        return Ending("\n".join(filter(None, (ending.text, stderr, advice))), ending.cause)

    def _advice(self, stderr: str) -> str:
        """Say what to do if the runtime's words show why it ran no program."""
        chosen = self._config.get("HostConfig", {}).get("SecurityOpt", ())
        own_profile = any(option.startswith("seccomp=") for option in chosen)
        if "no-new-privileges" in chosen and not own_profile and _REFUSED_EXEC.search(stderr):
            return (
                f"{self._daemon.name} won't start a program under no-new-privileges, as happens "
                "with Ubuntu's Docker snap. Install Docker from apt in its place, or use another "
                "engine. security_opt='no-new-privileges=false' gives up that protection."
            )
        return platforms.advice(stderr, None)


def _events(api: ApiClient, container: str) -> Iterator[Mapping[str, Any]]:
    """The container has removed itself, so only the daemon's recent events tell of its end."""
    query = {"since": "1", "filters": json.dumps({"container": [container]})}
    reply = api.call("GET", "/events", params=query, stream=True)
    return map(json.loads, reply.iter_lines())


def _ending(events: Iterator[Mapping[str, Any]], engine: str) -> Ending:
    """Say how a container ended, from its events up to its death."""
    seen = set()
    for event in events:
        seen.add(event.get("Action"))
        if event.get("Action") in ("die", "died"):
            details = event["Actor"]["Attributes"]
            code = str(details.get("exitCode", details.get("containerExitCode")))
            if seen & {"kill", "stop"}:
                return Ending(f"It was stopped from outside, through {engine}.")
            if code != "137":
                status = int(code) if code.isdecimal() else None
                return Ending(f"It exited with status {code}.", cause_of(status))
            if "oom" in seen:
                return Ending("It ran out of memory.", "out_of_memory")
            # Podman has no such event, and Docker's may come after the death.
            text = "It was killed, most likely because it ran out of memory."
            return Ending(text, "out_of_memory")
    return Ending(f"{engine} has stopped.")


@contextlib.contextmanager
def stopped_container(
    daemon: Daemon,
    key: str,
    image: str,
    mounts: Sequence[Mapping[str, Any]] = (),
    platform: str | None = None,
) -> Iterator[str]:
    """A container that never starts, whose files can be read and written. Yields its name."""
    container = DockerContainer(daemon, key)
    host = {"Mounts": list(mounts), "NetworkMode": "none"}
    try:
        config = {"Image": image, "Platform": platform, "Cmd": ["sh"], "HostConfig": host}
        container.launch(config, start=False)
        yield container.id
    finally:
        container.kill()
