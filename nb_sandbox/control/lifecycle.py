"""The commands that act on a sandbox as a whole: its life, its checkpoints and its packages."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from ..api.sandbox import Sandbox, parts_of
from ..api.undo import Undone
from ..checkpoints.checkpoints import lost_variables
from ..checkpoints.handles import Checkpoint
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..errors import PolicyError
from ..notices import Notice
from ..project.changes import visible
from ..results import Result
from ..runtime.front_end import FrontEnd, ProgressLine
from .commands import Context, Question, Response, Risk, Speaker, command
from .jobs import ended, running_jobs


def new_sandbox(
    name: str | None, policy: SandboxPolicy, *, for_notebook: bool = False, **ways: Any
) -> Sandbox:
    """``ways`` are the fields of ``FrontEnd`` by which the sandbox reaches its user."""
    if for_notebook:
        front_end = FrontEnd.for_notebook(progress=ProgressLine("stdout"), **ways)
    else:
        front_end = FrontEnd(**ways)
    return Sandbox(name, policy, _front_end=front_end)


@command(refuses=Risk.DESTROYS)
def stop(context: Context) -> Response[bool]:
    """End the container, and say whether it was running."""
    box = context.box
    was_running = bool(parts_of(box).runtime.running())
    box.stop()
    text = "Stopped." if was_running else "It was not running."
    return Response(was_running, f"{text} Its files are kept." if box.name else text)


@command(asks=Risk.DESTROYS)
def restart(context: Context) -> Response[None]:
    text = "Restart the sandbox? Its variables and processes will be lost."
    context.confirm(Question(Risk.DESTROYS, text, "Restart"))
    box, settings = context.box, context.settings
    if settings is None or context.speaker is not Speaker.TYPED:
        # A click takes no turn with the lines, so it could put back what one has just revoked.
        box.restart()
    else:
        policy = settings.policy()
        # The earlier settings may no longer start, as when a mount has moved.
        with contextlib.suppress(PolicyError):
            box.restart()
        # Afterwards, when there are no variables for a change to carry over.
        box.configure(policy)
        box.start()
    return Response(None, "Restarted. Files, env and cwd are kept; variables are not.")


@command(asks=Risk.DESTROYS)
def reset(context: Context) -> Response[None]:
    text = "Reset the sandbox? Its variables, and all files in /workspace and home, will be lost."
    done = "Reset. /workspace and home are empty; mounts and checkpoints are untouched."
    if context.box.policy.project:
        text += " So will the changes to the project that you have not applied."
        done = (
            "Reset. /workspace is a fresh copy of the project, and home is empty; your own files, "
            "mounts and checkpoints are untouched."
        )
    context.confirm(Question(Risk.DESTROYS, text, "Reset"))
    context.box.reset()
    return Response(None, done)


@command(refuses=Risk.WIDENS | Risk.DESTROYS)
def remove(context: Context) -> Response[None]:
    """The person's refusals go with the files, so untrusted code could ask again."""
    context.box.remove()
    return Response(None, "Removed, with its files and checkpoints.")


@command()
def undo(context: Context, count: int = 1) -> Response[Undone]:
    undone = context.box.undo(count)
    return Response(undone, str(undone))


@command()
def interrupt(context: Context, calls: Sequence[int]) -> Response[bool]:
    """Stop these calls only, and say whether any was still running."""
    found = [call for call in parts_of(context.box).runtime.visible_calls() if call.number in calls]
    for call in found:
        call.stop("interrupted")
    return Response(bool(found))


@command()
def notices(context: Context) -> Response[None]:
    """Give the notices that are waiting for a cell's result, which then won't have them."""
    runtime = parts_of(context.box).runtime
    waiting = runtime.backlog.take_notices()
    return Response(None, notices=[notice.worded(runtime.front_end.wording) for notice in waiting])


@command()
def checkpoints(context: Context) -> Response[list[Checkpoint]]:
    return Response(context.box.checkpoints())


@command(asks=Risk.DESTROYS)
def save(context: Context, label: str) -> Response[Checkpoint]:
    box = context.box
    if any(each.label == label for each in box.checkpoints()):
        text = f"There is already a checkpoint {label!r}. Replace it?"
        context.confirm(Question(Risk.DESTROYS, text, "Replace"))
    saved = box.save(label)
    warnings = lost_variables(saved.skipped, "Saved without")
    if box.name is None:
        text = "This sandbox has no name, so the checkpoint ends with it. Use -n NAME."
        warnings.append(Notice("unnamed", text))
    return Response(saved, f"Saved {_contents(saved)}", warnings)


@command(asks=Risk.DESTROYS)
def load(context: Context, label: str | Checkpoint) -> Response[Checkpoint]:
    name = label if isinstance(label, str) else label.label
    text = f"Go back to {name!r}? The present files and variables will be lost."
    context.confirm(Question(Risk.DESTROYS, text, "Load"))
    jobs = running_jobs(context.box)
    loaded = context.box.load(label)
    warnings = lost_variables(loaded.skipped, "Loaded without")
    return Response(loaded, f"Loaded {_contents(loaded)}{ended(jobs)}", warnings)


@command(asks=Risk.WIDENS)
def install(
    context: Context, packages: Sequence[str], timeout: float | None = None
) -> Response[Result]:
    text = (
        f"Install this from the package index, in the sandbox?\n    {visible(' '.join(packages))}\n"
        "The cell chose the name. The index is reachable from the sandbox while it is installed."
    )
    context.confirm(Question(Risk.WIDENS, text, "Install"))
    return Response(context.box.install(*packages, timeout=timeout, on_output=context.on_output))


def _contents(checkpoint: Checkpoint) -> str:
    count = len(checkpoint.variables)
    variables = "1 variable" if count == 1 else f"{count} variables"
    return f"{checkpoint.label!r} ({show_size(checkpoint.size)}): files, env, cwd and {variables}."
