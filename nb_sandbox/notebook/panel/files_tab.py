"""``FilesTab``: the Files tab."""

from __future__ import annotations

import os
import posixpath
import time
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ...config.mounts import WORKSPACE, notebook_folder
from ...core.internal import FolderEntry
from . import formats, parts
from .footer import Footer
from .jobs import Jobs
from .model import PanelModel
from .tables import NOT_RUNNING

NAME_WIDTH = 52


class FilesTab:
    """Owns the folder on show. ``show`` runs on a listing thread, and transfers run as jobs."""

    def __init__(
        self, model: PanelModel, jobs: Jobs, footer: Footer, refresh: Callable[[], object]
    ) -> None:
        self._model, self._jobs, self._footer, self._refresh = model, jobs, footer, refresh
        self._folder = WORKSPACE
        self._place = parts.markup("grow", "place")
        # Each option is a whole path, and whether it is a folder.
        self._list = parts.Selector[tuple[str, bool]](widgets.Select(), self._pick)
        self._upload = widgets.FileUpload(multiple=True)
        self._upload.tooltip = "Up to 10 MB. For more, or a folder, use %sandbox upload"
        self._upload.observe(self._receive, "value")
        self._download = parts.button(
            "Download",
            self._fetch_picked,
            icon="download",
            tooltip="Copy the selected file, or else this folder, to the notebook's folder",
        )
        again = parts.button("Refresh", refresh, icon="refresh", tooltip="List the folder again")
        bar = [self._place, again, parts.styled(self._upload, "upload"), self._download]
        self.widget = parts.column([parts.row(bar), parts.styled(self._list.widget, "list")], "tab")

    def show(self) -> None:
        model, folder = self._model, self._folder
        running = model.box.internal.is_running
        self._upload.disabled = self._download.disabled = not running
        if not running:
            self._place.value = f'<span class="nbs-dim">{NOT_RUNNING}</span>'
            self._list.fill([], None)
            return
        entries: list[FolderEntry] = []
        try:
            listing = model.box.internal.list_folder(folder)
            entries, total = list(listing.entries), listing.total
            note = f"first {len(entries):,} of {total:,}" if total > len(entries) else ""
            note = note if total else "empty"
        except OSError as error:
            if isinstance(error, FileNotFoundError) and folder == self._folder != "/":
                self._folder = posixpath.dirname(folder)
                self.show()
                return
            note = error.strerror or ""
        options = [] if folder == "/" else [("../", (posixpath.dirname(folder), True))]
        for entry in sorted(entries, key=lambda each: (not each.is_folder, each.name.casefold())):
            name = model.line(entry.name, NAME_WIDTH)
            size = formats.size(entry.size)
            label = f"{name}/" if entry.is_folder else f"{name:<{NAME_WIDTH}} {size:>8}"
            options.append((label, (posixpath.join(folder, entry.name), entry.is_folder)))
        if folder == self._folder:
            self._place.value = (
                f'<span class="nbs-code">{model.html(folder)}</span> '
                f'<span class="nbs-dim">{model.html(note)}</span>'
            )
            picked = self._list.picked
            self._list.fill(options, None if picked and picked[1] else picked)

    def _pick(self, option: tuple[str, bool]) -> None:
        path, is_folder = option
        if is_folder:
            self._folder = path
            self._refresh()

    def _fetch_picked(self) -> None:
        path, _ = self._list.picked or (self._folder, True)
        if path == "/":
            self._footer.say(self._model, "Select a file, or open a folder.", "warning")
        else:
            self._fetch(path, overwrite=False)

    def _fetch(self, path: str, overwrite: bool) -> None:
        model, footer, name = self._model, self._footer, posixpath.basename(path)
        target = os.path.join(notebook_folder(), name)
        reported_at = time.monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal reported_at
            if time.monotonic() - reported_at > 0.3:
                reported_at, amount = (
                    time.monotonic(),
                    f"{formats.size(done)} of {formats.size(total)}",
                )
                footer.say(model, f"Downloading {name}: {amount}")

        def work() -> None:
            # Not by Sandbox.download, whose warnings go to whichever cell ran last.
            try:
                where, notices = model.box.internal.download(path, target, overwrite, progress)
            except FileExistsError:
                if overwrite:
                    raise
                question = f"There is already a {name} beside the notebook. Replace it?"
                footer.ask(model, question, "Yes, replace", lambda: self._fetch(path, True))
                return
            done = f"Downloaded {os.path.relpath(where, notebook_folder())} beside the notebook."
            footer.say(model, " ".join([done, *notices]), "warning" if notices else "plain")

        self._jobs.start(model, f"Downloading {name}…", work)

    def _receive(self, _: object) -> None:
        model, footer, folder = self._model, self._footer, self._folder
        sent = _take_uploads(self._upload)
        names = ", ".join(sent)

        def write() -> None:
            for name, content in sent.items():
                model.box.write_file(posixpath.join(folder, name), content)
            footer.say(model, f"Uploaded {names} to {folder}.")

        def check_and_write() -> None:
            taken = [name for name in sent if _exists(model, posixpath.join(folder, name))]
            if taken:
                footer.ask(
                    model,
                    f"{folder} already has {', '.join(taken)}. Replace?",
                    "Yes, replace",
                    lambda: self._jobs.start(model, f"Uploading {names}…", write),
                )
            else:
                write()

        if sent:
            self._jobs.start(model, f"Uploading {names}…", check_and_write)


def _exists(model: PanelModel, path: str) -> bool:
    """Asked of the path itself, since a folder's listing is cut short."""
    try:
        model.box.internal.list_folder(path)
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        pass
    return True


def _take_uploads(upload: Any) -> dict[str, bytes]:
    """Empty the widget, so that no file stays in its state and the same one can come again."""
    if isinstance(upload.value, dict):  # ipywidgets 7
        sent = {name: each["content"] for name, each in upload.value.items()}
        upload.value.clear()
        upload.data, upload.metadata = [], []
    else:
        sent = {each["name"]: each["content"] for each in upload.value}
        upload.value = ()
    return {posixpath.basename(name): bytes(content) for name, content in sent.items()}
