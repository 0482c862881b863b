"""``CheckpointsTab``: the Checkpoints tab."""

from __future__ import annotations

import time
from collections.abc import Callable

import ipywidgets as widgets

from ...core.internal import Checkpoint
from . import formats, parts
from .footer import Footer
from .jobs import Jobs
from .model import PanelModel


class CheckpointsTab:
    """Owns its widgets. ``show`` runs on a listing thread, and saves and loads run as jobs."""

    def __init__(self, model: PanelModel, jobs: Jobs, footer: Footer) -> None:
        self._model, self._jobs, self._footer = model, jobs, footer
        self._label = widgets.Text(placeholder="Label of a new checkpoint", continuous_update=False)
        self._list = parts.Selector[str](widgets.Select(), lambda label: None)
        save = parts.button(
            "Save", self._ask_save, icon="save", tooltip="Keep the files, env, cwd and variables"
        )
        self._load = parts.button(
            "Load", self._ask_load, icon="history", tooltip="Go back to the selected checkpoint"
        )
        bar = parts.row([parts.styled(self._label, "grow"), save, self._load])
        self.widget = parts.column([bar, parts.styled(self._list.widget, "list")], "tab")

    def show(self) -> None:
        found = self._model.box.checkpoints()[::-1]
        labels = [each.label for each in found]
        picked = self._list.picked if self._list.picked in labels else next(iter(labels), None)
        self._list.fill([(self._describe(each), each.label) for each in found], picked)
        self._load.disabled = not found

    def _describe(self, each: Checkpoint) -> str:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.created))
        label = self._model.line(each.label, 28)
        return f"{label:<28} {when} {formats.size(each.size):>9}   {_variables(each)}"

    def _ask_save(self) -> None:
        box, label = self._model.box, self._label.value.strip() or time.strftime("%Y%m%d-%H%M%S")

        def save() -> None:
            self._label.value = ""
            self._start_job("Saving", "Saved", label, box.save)

        if any(each.label == label for each in box.checkpoints()):
            question = f"There is already a checkpoint {label!r}. Replace it?"
            self._footer.ask(self._model, question, "Yes, replace", save)
        else:
            save()

    def _ask_load(self) -> None:
        if label := self._list.picked:
            self._footer.ask(
                self._model,
                f"Go back to {label!r}? The present files and variables will be lost.",
                "Yes, load",
                lambda: self._start_job("Loading", "Loaded", label, self._model.box.load),
            )

    def _start_job(
        self, doing: str, done: str, label: str, action: Callable[[str], Checkpoint]
    ) -> None:
        def work() -> None:
            checkpoint = action(label)
            notes = [f"Without {name}: {why}." for name, why in checkpoint.skipped.items()]
            if len(notes) > 5:
                notes[5:] = [f"Without {len(notes) - 5} more."]
            if self._model.box.name is None and done == "Saved":
                notes.append("This sandbox has no name, so the checkpoint ends with it.")
            text = f"{done} {label!r}: files, env, cwd and {_variables(checkpoint)}."
            self._footer.say(self._model, " ".join([text, *notes]), "warning" if notes else "plain")

        self._jobs.start(self._model, f"{doing} {label!r}…", work, blocks_cells=True)


def _variables(checkpoint: Checkpoint) -> str:
    count = len(checkpoint.variables)
    return "1 variable" if count == 1 else f"{count} variables"
