"""Keeps the host's record in step with notebooks as they are read, saved, renamed and copied."""

from __future__ import annotations

import sys
from typing import Any
from urllib.parse import unquote

import nbformat
from jupyter_server.serverapp import ServerApp
from nbformat import NotebookNode
from nbformat.v4.rwbase import rejoin_lines
from tornado.httputil import HTTPServerRequest

from ..config.served import KERNEL
from ..control.notebooks import NotebookRecords
from ..errors import PolicyError, SandboxError
from . import documents
from .hooks import Steps, around, refuse
from .kernels import KernelChooser

Model = dict[str, Any]


def guard_contents(server: ServerApp, notebooks: NotebookRecords, kernels: KernelChooser) -> None:
    manager = server.contents_manager
    refuse(server, _is_notebook_as_media, "A notebook is not an image.")

    def kernel_of(notebook: NotebookNode, recorded: str) -> str:
        """A file's word can put it in the sandbox, as a copy's does, but never take it out."""
        named = _kernelspec(notebook).get("name")
        kernel = recorded or (str(named).lower() if kernels.is_sandboxed(named) else "")
        if kernel:
            _check_pairing(notebook)
        return kernel

    def keep_if_possible(path: str, kernel: str, marks: tuple[str, ...]) -> None:
        """A full disk must not stop a notebook from being read, or saved elsewhere."""
        try:
            notebooks.keep(path, kernel, marks)
        except SandboxError as error:
            server.log.error("%s", error)

    @around(manager, "get")
    def get(path: str, *_: object, **__: object) -> Steps:
        model = yield
        if not _has_notebook(model):
            return
        notebook = model["content"]
        recorded, marks = notebooks.find(path)
        kernel = kernel_of(notebook, recorded)
        keep_if_possible(path, kernel, marks)
        documents.add_marks(notebook, marks, documents.stamp_of(manager))
        if kernel or kernels.is_enforced:
            documents.withhold(notebook)
            named = _kernelspec(notebook)
            if kernel or named.get("language", "python") == "python":
                name = kernels.sandboxed(kernel)
                label = getattr(kernels.spec(name), "display_name", name)
                named = {"name": name, "display_name": label, "language": "python"}
            notebook.metadata.kernelspec = named

    @around(manager, "save")
    def save(model: Model, path: str = "") -> Steps:
        if not _has_notebook(model):
            yield
            return
        notebook = model["content"] = rejoin_lines(nbformat.from_dict(model["content"]))
        try:
            recorded, marks = notebooks.find(path)
        except SandboxError:
            # The work is saved all the same. The entry stays as it is, and says so at each read.
            recorded, marks = KERNEL, ()
        kernel = kernel_of(notebook, recorded)
        marks = documents.take_marks(notebook, marks, documents.stamp_of(manager))
        documents.restore(notebook)
        yield
        keep_if_possible(path, kernel, marks)

    @around(manager, "rename")
    def rename(old_path: str, new_path: str) -> Steps:
        copy_to = notebooks.prepare_copy(old_path, only_sandboxed=False)
        yield
        copy_to(new_path)

    @around(manager, "copy")
    def copy(from_path: str, to_path: str | None = None) -> Steps:
        copy_to = notebooks.prepare_copy(from_path, only_sandboxed=True)
        model = yield
        copy_to(model["path"])

    @around(manager, "new_untitled")
    def new_untitled(*_: object, **__: object) -> Steps:
        """It is empty, so it is not the notebook that had this name before."""
        model = yield
        keep_if_possible(model["path"], "", ())


def _is_notebook_as_media(request: HTTPServerRequest) -> bool:
    """An image in Markdown is a request with the person's login, and takes no click.

    At an address of nbconvert's or Voila's, it would have the host export or run a notebook.
    """
    is_media = request.headers.get("Sec-Fetch-Mode") == "no-cors"
    return is_media and unquote(request.path).rstrip("/").lower().endswith(".ipynb")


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
