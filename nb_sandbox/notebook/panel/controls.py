"""The requests that act on a whole sandbox, or list what its Python holds."""

from __future__ import annotations

import time

from ...api.internal import Checkpoint
from ...errors import SandboxError
from .state import Json, line
from .tail import OutputTail
from .task import Task, said

MAX_SKIPPED = 5


def start(task: Task) -> Json:
    task.box.start()
    return said("Started.")


def restart(task: Task) -> Json:
    task.confirm("Restart the sandbox? Its variables and processes will be lost.", "Restart")
    task.box.restart()
    return said("Restarted. Files, env and cwd are kept.")


def reset(task: Task) -> Json:
    box = task.box
    question = (
        "Reset the sandbox? Its variables, and all files in /workspace and home, will be lost."
    )
    if box.policy.project:
        question += " So will the changes to the project that you have not applied."
    task.confirm(question, "Reset")
    box.reset()
    return said("Reset. Mounts and checkpoints are kept.")


def undo(task: Task) -> Json:
    with task.host.between_cells():
        undone = task.box.undo()
    return {"text": repr(undone), "warning": bool(undone.lost)}


def variables(task: Task) -> Json:
    box = task.box
    if box.internal.worker_is_busy:
        return {"busy": True}
    found = box.internal.variable_list()
    rows = [[line(box, t) for t in (v.name, v.type_name, v.summary)] for v in found.variables]
    return {"rows": rows, "total": max(found.total, len(rows))}


def checkpoints(task: Task) -> list[Json]:
    return [
        {
            "label": each.label,
            "created": each.created,
            "size": each.size,
            "variables": len(each.variables),
        }
        for each in reversed(task.box.checkpoints())
    ]


def save(task: Task, label: str) -> Json:
    box, label = task.box, label.strip() or time.strftime("%Y%m%d-%H%M%S")
    if any(each.label == label for each in box.checkpoints()):
        task.confirm(f"There is already a checkpoint {label!r}. Replace it?", "Replace")
    unnamed = [] if box.name else ["This sandbox has no name, so the checkpoint ends with it."]
    return _described("Saved", box.save(label), unnamed)


def load(task: Task, label: str) -> Json:
    task.confirm(f"Go back to {label!r}? The present files and variables will be lost.", "Load")
    with task.host.between_cells():
        return _described("Loaded", task.box.load(label), [])


def run(task: Task, code: str, language: str) -> Json:
    tail = OutputTail()
    task.progress = tail.shown
    call = task.box.shell if language == "bash" else task.box.run
    tail.end(call(code, on_output=tail.take))
    return tail.shown()


def take_offer(task: Task, cell: str, key: str) -> Json:
    with task.host.between_cells():
        run = task.host.cells.get(cell)
        offer = next((each for each in run.offers if each.key == key), None) if run else None
        if run is None or offer is None or not offer.stands():
            raise SandboxError("This button is out of date. Run the cell again.")
        taken = offer.take(task.confirm)
        run.offers = [each for each in run.offers if each is not offer]
    return {**said(taken.text), "header": taken.header}


def answer(task: Task, cell: str, key: str, agrees: bool) -> None:
    run = task.host.cells.get(cell)
    question = run.question if run else None
    if question is None or question.key != key:
        raise SandboxError("That question is no longer open.")
    question.answer = agrees is True


def use_folder(task: Task) -> Json:
    offer = task.host.folder_offer(task.box)
    if offer is None:
        raise SandboxError("This sandbox's settings can't be changed from here.")
    with task.host.between_cells():
        return said(offer.take(task.confirm).text or "The sandbox has a copy of the folder.")


def _described(verb: str, checkpoint: Checkpoint, warnings: list[str]) -> Json:
    notes = [f"Without {name}: {why}." for name, why in checkpoint.skipped.items()]
    if len(notes) > MAX_SKIPPED:
        notes[MAX_SKIPPED:] = [f"Without {len(notes) - MAX_SKIPPED} more."]
    count = len(checkpoint.variables)
    kept = "1 variable" if count == 1 else f"{count} variables"
    text = f"{verb} {checkpoint.label!r}: files, env, cwd and {kept}."
    return said(text, warnings=notes + warnings)
