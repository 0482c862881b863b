"""Keeps the host's record in step with notebooks as they are read, saved, renamed and copied."""

from __future__ import annotations

import os
import sys
from dataclasses import replace
from typing import Any

import nbformat
from jupyter_server.serverapp import ServerApp
from nbformat import NotebookNode
from nbformat.v4.rwbase import rejoin_lines

from ..config.kernelspecs import KERNEL
from ..errors import PolicyError, SandboxError
from ..storage.known_notebooks import NotebookEntry, UnreadableEntry
from . import marks, withholding
from .hooks import Steps, around
from .notebooks import Notebooks

Model = dict[str, Any]


def guard(server: ServerApp, notebooks: Notebooks) -> None:
    manager, known, kernels = server.contents_manager, notebooks.known, notebooks.kernels

    def entry_of(file: str, notebook: NotebookNode) -> NotebookEntry:
        """A file's word can put it in the sandbox, as a copy's does, but never take it out."""
        entry, named = known.find(file), _kernelspec(notebook).get("name")
        if not entry.kernel and kernels.is_sandboxed(named):
            entry = replace(entry, kernel=str(named).lower())
        if entry.kernel:
            _check_pairing(notebook)
        return entry

    def keep_if_possible(file: str, entry: NotebookEntry) -> None:
        """A full disk must not stop a notebook from being read, or saved elsewhere."""
        try:
            known.keep(file, entry)
        except SandboxError as error:
            server.log.error("%s", error)

    def entries_below(path: str) -> dict[str, NotebookEntry]:
        file = notebooks.file(path)
        inside = [os.curdir] if os.path.isfile(file) else known.within(file)
        return {each: known.find(os.path.normpath(os.path.join(file, each))) for each in inside}

    def keep_below(path: str, entries: dict[str, NotebookEntry]) -> None:
        for each, entry in entries.items():
            known.keep(os.path.normpath(os.path.join(notebooks.file(path), each)), entry)

    @around(manager, "get")
    def get(path: str, *_: object, **__: object) -> Steps:
        model = yield
        if not _has_notebook(model):
            return
        notebook, file = model["content"], notebooks.file(path)
        entry = entry_of(file, notebook)
        keep_if_possible(file, entry)
        marks.put_on(notebook, entry.marks, notebooks.stamp)
        if entry.kernel or kernels.is_enforced:
            withholding.withhold(notebook)
            named = _kernelspec(notebook)
            if entry.kernel or named.get("language", "python") == "python":
                name = kernels.sandboxed(entry.kernel)
                label = getattr(kernels.spec(name), "display_name", name)
                named = {"name": name, "display_name": label, "language": "python"}
            notebook.metadata.kernelspec = named

    @around(manager, "save")
    def save(model: Model, path: str = "") -> Steps:
        file = notebooks.file(path)
        if not _has_notebook(model):
            yield
            return
        notebook = model["content"] = rejoin_lines(nbformat.from_dict(model["content"]))
        try:
            entry = entry_of(file, notebook)
        except UnreadableEntry:
            # The work is saved all the same. The entry stays as it is, and says so at each read.
            _check_pairing(notebook)
            entry = NotebookEntry(KERNEL)
        entry = replace(entry, marks=marks.take_off(notebook, entry.marks, notebooks.stamp))
        withholding.restore(notebook)
        yield
        keep_if_possible(file, entry)

    @around(manager, "rename")
    def rename(old_path: str, new_path: str) -> Steps:
        """The old path stays sandboxed too, since git or a download may bring the file back."""
        entries = entries_below(old_path)
        yield
        keep_below(new_path, entries)

    @around(manager, "copy")
    def copy(from_path: str, to_path: str | None = None) -> Steps:
        entries = entries_below(from_path)
        model = yield
        keep_below(model["path"], {each: entry for each, entry in entries.items() if entry.kernel})

    @around(manager, "new_untitled")
    def new_untitled(*_: object, **__: object) -> Steps:
        """It is empty, so it is not the notebook that had this name before."""
        model = yield
        keep_if_possible(notebooks.file(model["path"]), NotebookEntry())


def _has_notebook(model: Model) -> bool:
    match model:
        case {"type": "notebook", "content": {"cells": list(), "metadata": dict()}}:
            return True
    return False


def _kernelspec(notebook: NotebookNode) -> dict[str, object]:
    found = notebook.metadata.get("kernelspec")
    return found if isinstance(found, dict) else {}


def _check_pairing(notebook: NotebookNode) -> None:
    """At each save, Jupytext writes the cells as a script to wherever the metadata says."""
    pairing = notebook.metadata.get("jupytext")
    formats = str(pairing.get("formats")) if isinstance(pairing, dict) else ""
    if "jupytext" in sys.modules and ("/" in formats or "\\" in formats):
        raise PolicyError(
            "This notebook is sandboxed, and its metadata tells Jupytext to write it to another "
            "folder, where it might run outside the sandbox. Choose Open With > Editor, and delete "
            'the "formats" of "jupytext" from its metadata.'
        )
