"""What the front ends with no person at them need beyond the public API.

Those are a model's tools, the engines' conformance suite and ``nb-sandbox run``, which asks only
about a policy. Nobody types or clicks any of this, so it is not in the table of commands.
import-linter keeps every other module from importing it.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from ..api.sandbox import Sandbox, parts_of
from ..config.policy import SandboxPolicy
from ..project.exclusions import Exclusions
from ..protocol.messages import RunProgram
from ..storage.record import CallKind


def mask(box: Sandbox, text: str) -> tuple[str, list[str]]:
    """Return the text with forwarded values masked, and the names of their variables."""
    masks = parts_of(box).runtime.masks()
    return masks.mask(text), sorted(masks.used)


def in_history(
    box: Sandbox, kind: CallKind, command: str
) -> AbstractContextManager[Callable[[str, bool], None]]:
    """For a call that has no ``Result``, such as a model's edit. See ``History.noting``."""
    return parts_of(box).runtime.history.noting(kind, command)


def job_numbers(box: Sandbox) -> list[int]:
    """Like ``Sandbox.jobs``, without asking the sandbox for what Python cells have left."""
    return [entry.number for entry in parts_of(box).jobs.known()]


def run_script(box: Sandbox, code: str, words: list[str], stdin: bytes, timeout: float) -> None:
    """Run Python of our own in a process. It is in no history, and takes no notice."""
    runtime = parts_of(box).runtime
    with runtime.client(refresh=False) as client:
        request = RunProgram(argv=[client.python_path, "-c", code, *words], cwd="/")
        result = client.run_process(request, "", timeout, [stdin])
    runtime.backlog.put_back(result)


def project_filter(policy: SandboxPolicy) -> Callable[[Path], bool]:
    """Return a test of whether the project would bring a resolved path into a sandbox."""
    if not policy.project:
        return lambda path: False
    project = Path(policy.project).resolve()
    exclusions = Exclusions(project, policy)
    exclusions.reload()

    def is_shown(path: Path) -> bool:
        if not path.is_relative_to(project):
            return False
        name = path.relative_to(project).as_posix()
        return name == "." or not exclusions.reason(name, not path.is_file())

    return is_shown


def state_folder(box: Sandbox) -> Path:
    return parts_of(box).runtime.store.folder


def kill_container(box: Sandbox) -> None:
    """End the container as an accident would."""
    parts_of(box).runtime.ensure().container.kill()
