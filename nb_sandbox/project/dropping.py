"""The one way to erase a sandbox's files: it first keeps a copy of what was never applied."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from ..client.client import Client
from ..client.project import is_covered
from ..config.policy import SandboxPolicy
from ..errors import SandboxError
from ..protocol.messages import Done
from ..protocol.project_messages import HoldStill
from ..runtime.lifecycle import Runtime
from ..storage.store import InUse
from ..system.cancellation import Scope
from .backup import Backup, NoCopy
from .project import Project

_NOT_NEEDED = (
    *("project", "secrets", "mounts", "env_file", "forward_env", "ports", "network"),
    *("engine_network", "gpus", "engine_options", "cwd"),
    *("models", "requirements", "python", "pins", "packages", "build_network"),
)


def only_for_its_files(policy: SandboxPolicy, recorded: dict[str, Any]) -> SandboxPolicy:
    """Return settings that start the sandbox as it last ran, and give it nothing of the host's."""
    return policy.replace(**recorded | dict.fromkeys(_NOT_NEEDED))


@contextlib.contextmanager
def keeping_unapplied(
    runtime: Runtime, project: Project, *, discard: bool = False, unattended: bool = False
) -> Iterator[None]:
    """Around a block that ends the container and erases its files. Needs the shut gate.

    Raises ``NoCopy`` before the block, with the sandbox as it was, unless the copy is whole.
    With ``unattended``, nobody may be there to warn, so the folder's next user is told too.
    """
    runtime.find_store()
    if discard or not project.may_have_work():
        yield
        return
    root = project.root(runtime.policy)
    with _with_its_files(runtime, project, root) as client:
        backup = Scope().run(lambda: _copy(project, client, root))
        try:
            yield
        finally:
            # A failure may have erased some of the files.
            backup.tell(runtime.warn, unattended=unattended)


def _copy(project: Project, client: Client, root: str) -> Backup:
    try:
        return project.keep(client, root)
    except NoCopy:
        raise
    except (SandboxError, OSError) as error:
        raise NoCopy.because(root, str(error)) from None


@contextlib.contextmanager
def _with_its_files(runtime: Runtime, project: Project, root: str) -> Iterator[Client]:
    """Only a running sandbox can give up its files, so one that isn't is started for that.

    If it outlasts the block, it goes on as it did before.
    """
    policy, running = runtime.policy, runtime.running()
    if running and not is_covered(policy):
        try:
            yield running
        finally:
            if runtime.running() is running:
                with contextlib.suppress(SandboxError):
                    Scope().run(lambda: running.request(HoldStill(still=False), Done))
        return
    try:
        bare = only_for_its_files(policy, project.recorded_settings())
        client = Scope().run(lambda: runtime.restart(bare))
    except InUse:
        raise
    except SandboxError as error:
        raise NoCopy.because(root, f"The sandbox can't start: {error}") from None
    finally:
        runtime.policy = policy
    try:
        yield client
    finally:
        if runtime.running() is client:
            runtime.stop(delete=False)
