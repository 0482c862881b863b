"""``Browser``: the Files tab."""

from __future__ import annotations

import os
import posixpath
import time
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ...config.mounts import WORKSPACE, notebook_folder
from ...core.internal import FolderEntry
from . import figures, parts
from .footer import Footer
from .jobs import Jobs
from .subject import Subject
from .tables import NOT_RUNNING

NAME_WIDTH = 52


class Browser:
    def __init__(
        self, subject: Subject, jobs: Jobs, footer: Footer, refresh: Callable[[], object]
    ) -> None:
        self._subject, self._jobs, self._footer, self._refresh = subject, jobs, footer, refresh
        self._folder = WORKSPACE
        self._place = parts.markup("grow", "place")
        # Each option is a whole path, and whether it is a folder.
        self._list = parts.Choice[tuple[str, bool]](widgets.Select(), self._pick)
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
        subject, folder = self._subject, self._folder
        running = subject.box.internal.is_running
        self._upload.disabled = self._download.disabled = not running
        if not running:
            self._place.value = f'<span class="nbs-dim">{NOT_RUNNING}</span>'
            self._list.fill([], None)
            return
        entries: list[FolderEntry] = []
        try:
            listing = subject.box.internal.list_folder(folder)
            entries, total = list(listing.entries), listing.total
            note = f"first {len(entries):,} of {total:,}" if total > len(entries) else ""
            note = note if total else "empty"
        except OSError as error:
            if isinstance(error, FileNotFoundError) and folder == self._folder != "/":
                self._folder = posixpath.dirname(folder)
                self.show()
                return
            note = error.strerror or ""
        options = [("../", (posixpath.dirname(folder), True))] * (folder != "/")
        for entry in sorted(entries, key=lambda each: (not each.is_folder, each.name.casefold())):
            name = subject.line(entry.name, NAME_WIDTH)
            size = figures.size(entry.size)
            label = f"{name}/" if entry.is_folder else f"{name:<{NAME_WIDTH}} {size:>8}"
            options.append((label, (posixpath.join(folder, entry.name), entry.is_folder)))
        if folder == self._folder:
            self._place.value = (
                f'<span class="nbs-code">{subject.html(folder)}</span> '
                f'<span class="nbs-dim">{subject.html(note)}</span>'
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
            self._footer.say(self._subject, "Select a file, or open a folder.", "warning")
        else:
            self._fetch(path, overwrite=False)

    def _fetch(self, path: str, overwrite: bool) -> None:
        subject, footer, name = self._subject, self._footer, posixpath.basename(path)
        target = os.path.join(notebook_folder(), name)
        told = time.monotonic()

        def progress(done: int, total: int) -> None:
            nonlocal told
            if time.monotonic() - told > 0.3:
                told, amount = time.monotonic(), f"{figures.size(done)} of {figures.size(total)}"
                footer.say(subject, f"Downloading {name}: {amount}")

        def work() -> None:
            # Not by Sandbox.download, whose warnings go to whichever cell ran last.
            try:
                where, notices = subject.box.internal.download(path, target, overwrite, progress)
            except FileExistsError:
                if overwrite:
                    raise
                question = f"There is already a {name} beside the notebook. Replace it?"
                footer.ask(subject, question, "Yes, replace", lambda: self._fetch(path, True))
                return
            done = f"Downloaded {os.path.relpath(where, notebook_folder())} beside the notebook."
            footer.say(subject, " ".join([done, *notices]), "warning" if notices else "plain")

        self._jobs.start(subject, f"Downloading {name}…", work)

    def _receive(self, _: object) -> None:
        subject, footer, folder = self._subject, self._footer, self._folder
        sent = _take(self._upload)
        names = ", ".join(sent)

        def write() -> None:
            for name, content in sent.items():
                subject.box.write_file(posixpath.join(folder, name), content)
            footer.say(subject, f"Uploaded {names} to {folder}.")

        def check_and_write() -> None:
            taken = [name for name in sent if _exists(subject, posixpath.join(folder, name))]
            if taken:
                footer.ask(
                    subject,
                    f"{folder} already has {', '.join(taken)}. Replace?",
                    "Yes, replace",
                    lambda: self._jobs.start(subject, f"Uploading {names}…", write),
                )
            else:
                write()

        if sent:
            self._jobs.start(subject, f"Uploading {names}…", check_and_write)


def _exists(subject: Subject, path: str) -> bool:
    """Asked of the path itself, since a folder's listing is cut short."""
    try:
        subject.box.internal.list_folder(path)
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        pass
    return True


def _take(upload: Any) -> dict[str, bytes]:
    """Empty the widget, so that no file stays in its state and the same one can come again."""
    if isinstance(upload.value, dict):  # ipywidgets 7
        sent = {name: each["content"] for name, each in upload.value.items()}
        upload.value.clear()
        upload.data, upload.metadata = [], []
    else:
        sent = {each["name"]: each["content"] for each in upload.value}
        upload.value = ()
    return {posixpath.basename(name): bytes(content) for name, content in sent.items()}
