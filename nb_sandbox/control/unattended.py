"""What the front ends with no person at them need beyond the public API.

Those are ``nb-sandbox run``, a model's tools and the engines' conformance suite. Nobody types or
clicks any of this, so it is not in the table of commands.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.policy import SandboxPolicy
from ..results import Result

if TYPE_CHECKING:
    from ..api.sandbox import Sandbox


def mask(box: Sandbox, text: str) -> tuple[str, list[str]]:
    """Return the text with forwarded values masked, and the names of their variables."""
    return box.internal.mask(text)


def add_to_history(box: Sandbox, command: str, *, success: bool, elapsed: float) -> None:
    """For a call that has no ``Result``, such as a model's edit of a file."""
    box.internal.record_file_call(command, success=success, elapsed=elapsed)


def job_numbers(box: Sandbox) -> list[int]:
    """Like ``Sandbox.jobs``, without asking the sandbox for what Python cells have left."""
    return box.internal.job_numbers()


def list_folder(box: Sandbox, path: str) -> tuple[dict[str, bool], int]:
    """Return the first entries, each with whether it is a folder, and the count of all."""
    found = box.internal.list_folder(path)
    return {entry.name: entry.is_folder for entry in found.entries}, found.total


def python_path(box: Sandbox) -> str:
    """Return the interpreter that runs cells, whatever the session's PATH has become."""
    return box.internal.python_path()


def enter_folder(box: Sandbox, folder: str) -> None:
    """Change the session's folder, with a cell that takes no number and no notice."""
    box.internal.run_quietly(f"__import__('os').chdir({folder!r})", 60)


def run_script(box: Sandbox, code: str, words: list[str], stdin: bytes, timeout: float) -> Result:
    """Run Python of our own in a process. It is in no history, and takes no notice."""
    return box.internal.run_script(code, words, stdin, timeout)


def project_filter(policy: SandboxPolicy) -> Callable[[Path], bool]:
    """Return a test of whether the project would bring a resolved path into a sandbox."""
    from ..project.exclusions import Exclusions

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
    return box.internal.state_folder


def kill_container(box: Sandbox) -> None:
    """End the container as an accident would."""
    box.internal.kill_container()
