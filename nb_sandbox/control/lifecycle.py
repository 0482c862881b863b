"""The commands that act on a sandbox as a whole: its life, its session and its packages."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from ..api.sandbox import Sandbox, parts_of
from ..api.status import Status
from ..api.undo import Undone
from ..config import mounts
from ..config.policy import SandboxPolicy
from ..errors import PolicyError, SandboxError
from ..notices import Notice
from ..project.changes import visible
from ..results import Result
from ..runtime.front_end import FrontEnd, ProgressLine
from ..runtime.naming import open_notebook
from .commands import Context, Question, Response, Risk, Speaker, command, hearing
from .settings import started


def follow_notebook() -> None:
    """From now on, the notebook's folder is the one that it is in at the time."""
    mounts.find_notebook_by(lambda: notebook.path() if (notebook := open_notebook()) else None)


def new_sandbox(
    name: str | None,
    policy: SandboxPolicy,
    *,
    for_notebook: bool = False,
    warn: Callable[[Notice], object] = FrontEnd.warn,
    **ways: Any,
) -> Sandbox:
    """``ways`` are the fields of ``FrontEnd`` by which the sandbox reaches its user.

    ``warn`` gets only what no command's response can take.
    """
    line = ProgressLine("stdout")

    def warn_or_keep(notice: Notice) -> None:
        heard = hearing.get()
        (heard.warnings.append if heard else warn)(notice)

    def progress(text: str) -> None:
        # A click has no cell of its own to show it in.
        if not ((heard := hearing.get()) and heard.context.speaker is Speaker.CLICK):
            line(text)

    if for_notebook:
        front_end = FrontEnd.for_notebook(progress=progress, warn=warn_or_keep, **ways)
    else:
        front_end = FrontEnd(warn=warn_or_keep, **ways)
    return Sandbox(name, policy, _front_end=front_end)


def shut_down(box: Sandbox, *, discard: bool) -> None:
    """Stop it as its kernel ends, when no cell is left to name a copy of dropped work."""
    parts_of(box).packages.interrupt()
    parts_of(box).stop(discard, unattended=True)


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
    if layers := context.settings:
        layers.open()
        # The earlier settings may no longer start, as when a mount has moved.
        with contextlib.suppress(PolicyError):
            context.box.restart()
        # Afterwards, when there are no variables for a change to carry over.
        layers.refresh()
        layers.start()
    else:
        context.box.restart()
    return Response(None, "Restarted. Files, env and cwd are kept; variables are not.")


@command(asks=Risk.DESTROYS)
def reset(context: Context, discard: bool = False) -> Response[None]:
    text = "Reset the sandbox? Its variables, and all files in /workspace and home, will be lost."
    done = "Reset. /workspace and home are empty; mounts and checkpoints are untouched."
    if discard:
        text += " No copy is kept of the changes to the project that you have not applied."
    elif context.box.policy.project or parts_of(context.box).project.waiting()[1]:
        text += " A copy is kept of the changes to the project that you have not applied."
    if context.box.policy.project:
        done = (
            "Reset. /workspace is a fresh copy of the project, and home is empty; your own files, "
            "mounts and checkpoints are untouched."
        )
    context.confirm(Question(Risk.DESTROYS, text, "Reset"))
    context.box.reset(discard=discard)
    return Response(None, done)


@command(refuses=Risk.WIDENS | Risk.DESTROYS)
def remove(context: Context, discard: bool = False) -> Response[None]:
    """The person's refusals go with the files, so untrusted code could ask again."""
    context.box.remove(discard=discard)
    if context.settings:
        context.settings.remembered.forget()
    return Response(None, "Removed, with its files, its checkpoints and what you chose for it.")


@command()
def resumable(context: Context) -> Response[bool]:
    """Say whether an earlier kernel has left an env and a cwd. It starts nothing."""
    return Response(parts_of(context.box).runtime.resumable)


@command(asks=Risk.DESTROYS)
def resume(context: Context) -> Response[None]:
    runtime = parts_of(context.box).runtime
    if not runtime.resumable:
        raise SandboxError("There is no earlier env or cwd to bring back.")
    if runtime.session_is_changed:
        text = "Bring back the earlier env and cwd? They replace those that were set since."
        context.confirm(Question(Risk.DESTROYS, text, "Bring back"))
    started(context).start(resume=True)
    return Response(None, "The earlier env and cwd are back.")


@command()
def undo(context: Context, count: int = 1, shown: str | None = None) -> Response[Undone]:
    """A click gives the ``undo_top`` that it was shown, so that a second one undoes nothing."""
    if shown is not None and shown != undo_top(context.box):
        raise SandboxError("Nothing more was undone: the last cell is another one by now.")
    undone = context.box.undo(count)
    return Response(undone, str(undone))


def undo_top(box: Sandbox, status: Status | None = None) -> str:
    """It differs after each cell and after each undo."""
    status = status or box.status()
    return f"{status.container} {parts_of(box).runtime.history.last} {status.undo_depth}"


@command(watchers="record")
def interrupt(context: Context, calls: Sequence[int] | None, build: bool = False) -> Response[bool]:
    """Stop these calls, or all, and perhaps the build, and say whether any was still running."""
    packages = parts_of(context.box).packages
    if was_building := build and bool(packages.activity):
        packages.interrupt()
    running = parts_of(context.box).runtime.visible_calls()
    found = [call for call in running if calls is None or call.number in calls]
    for call in found:
        call.stop("interrupted")
    was_running = bool(found) or was_building
    return Response(was_running, "Stopped its code." if was_running else "No code was running.")


@command()
def notices(context: Context) -> Response[None]:
    """Give the notices that are waiting for a cell's result, which then won't have them."""
    runtime = parts_of(context.box).runtime
    waiting = runtime.backlog.take_notices()
    return Response(None, notices=[notice.worded(runtime.front_end.wording) for notice in waiting])


@command(asks=Risk.WIDENS)
def install(
    context: Context, packages: Sequence[str], timeout: float | None = None
) -> Response[Result]:
    text = (
        f"Install this from the package index, in the sandbox?\n    {visible(' '.join(packages))}\n"
        "The cell chose the name. The sandbox gets no network by it."
    )
    context.confirm(Question(Risk.WIDENS, text, "Install"))
    return Response(context.box.install(*packages, timeout=timeout, on_output=context.on_output))
