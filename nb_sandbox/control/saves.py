"""The commands for checkpoints, and what untrusted code may do with them.

A cell of the sandboxed kernel replaces and loads only what a cell has saved. For any other
checkpoint the person is asked, and so they are for one from a time when the sandbox had more.
"""

from __future__ import annotations

import contextlib
import os

from ..api.sandbox import Sandbox, parts_of
from ..checkpoints.handles import Checkpoint
from ..checkpoints.losses import lost_variables
from ..config.parsing import show_size
from ..config.policy import SandboxPolicy
from ..notices import Notice
from ..project.changes import visible
from ..storage.record import CellSaves
from ..system.formats import DamagedFormat
from .commands import Context, Question, Response, Risk, Speaker, command
from .jobs import ended, running_jobs
from .lifecycle import notices
from .settings import started


@command()
def checkpoints(context: Context) -> Response[list[Checkpoint]]:
    return Response(context.box.checkpoints())


@command(asks=Risk.DESTROYS)
def save(context: Context, label: str) -> Response[Checkpoint]:
    box, parts = context.box, parts_of(context.box)
    is_untrusted = context.speaker is Speaker.UNTRUSTED
    present = {each.label: each for each in box.checkpoints()}
    saves = _cell_saves(box, present)
    if label in present:
        risk = Risk.DESTROYS if label in saves.created else Risk.DESTROYS | Risk.WIDENS
        text = f"There is already a checkpoint {label!r}. Replace it?"
        what = f"replace your checkpoint {label!r}"
        context.confirm(Question(risk, text, "Replace", what, f"save {label}"))
    parts.checkpoints.path_of(label)  # A bad label starts nothing.
    is_bounded = is_untrusted or bool(context.settings and not context.settings.is_open)
    started(context)
    saved = parts.checkpoints.save(label, within_disk=is_bounded)
    if is_untrusted:
        saves.created[label], saves.access[label] = saved.created, _access(box.policy)
        parts.runtime.store.write(saves)
    warnings = lost_variables(saved.skipped, "Saved without")
    if box.name is None:
        advice = "" if is_untrusted else " Use -n NAME."
        text = f"This sandbox has no name, so the checkpoint ends with it.{advice}"
        warnings.append(Notice("unnamed", text))
    return Response(saved, f"Saved {_contents(saved)}", warnings)


@command(asks=Risk.DESTROYS)
def load(context: Context, label: str | Checkpoint, discard: bool = False) -> Response[Checkpoint]:
    box, name = context.box, label if isinstance(label, str) else label.label
    text = f"Go back to {name!r}? The present files and variables will be lost."
    text += " No copy is kept of the changes that you have not applied." * discard
    risk = Risk.DESTROYS
    if context.speaker is Speaker.UNTRUSTED and (caution := _caution(box, label)):
        text, risk = f"{text}\n{caution}", risk | Risk.WIDENS
    context.confirm(Question(risk, text, "Load", f"load the checkpoint {name!r}", f"load {name}"))
    jobs = running_jobs(box)
    loaded = started(context).load(label, discard=discard)
    warnings = [*lost_variables(loaded.skipped, "Loaded without"), *notices(context).notices]
    return Response(loaded, f"Loaded {_contents(loaded)}{ended(jobs)}", warnings)


def _caution(box: Sandbox, label: str | Checkpoint) -> str:
    """Say what a cell could gain by this load. A label that names nothing fails by itself."""
    present = {each.label: each for each in box.checkpoints()}
    if isinstance(label, str) and label not in present:
        return ""
    saves = _cell_saves(box, present)
    if not isinstance(label, str) or label not in saves.created:
        return "No cell saved it. The code could read all that the sandbox held then."
    gone = visible(", ".join(sorted(set(saves.access[label]) - set(_access(box.policy)))))
    return gone and f"It may hold what the sandbox has no longer:\n    {gone}"


def _cell_saves(box: Sandbox, present: dict[str, Checkpoint]) -> CellSaves:
    """Only those that are still there. Without its record, a checkpoint is the person's."""
    stored = CellSaves()
    with contextlib.suppress(DamagedFormat):
        stored = parts_of(box).runtime.store.read(CellSaves) or stored
    labels = [name for name, each in present.items() if stored.created.get(name) == each.created]
    return CellSaves(
        {name: stored.created[name] for name in labels},
        {name: stored.access[name] for name in labels},
    )


def _access(policy: SandboxPolicy) -> list[str]:
    project = [os.path.realpath(policy.project)] if policy.project else []
    return [
        *project,
        *(os.path.join(top, path) for top in project for path in policy.key_files),
        *(mount.source for mount in policy.mounts),
        *policy.models,
        *filter(None, [policy.env_file]),
        *policy.forward_env,
        *policy.env,
    ]


def _contents(checkpoint: Checkpoint) -> str:
    count = len(checkpoint.variables)
    variables = "1 variable" if count == 1 else f"{count} variables"
    return f"{checkpoint.label!r} ({show_size(checkpoint.size)}): files, env, cwd and {variables}."
