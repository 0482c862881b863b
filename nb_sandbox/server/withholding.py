"""Keeps all that could run out of a sandboxed notebook as it is served, and in it as it is saved.

What is withheld travels with the document, under a key that no extension acts on. So it needs no
memory here, and follows a copy, a cell that is moved and a cell that is deleted.

Markdown is sanitised by the page whether or not the notebook is trusted, and an attachment is only
ever given to it as the ``data:`` URL of an image. Both are left as they are.
"""

from __future__ import annotations

import time
from typing import Any

from nbformat import NotebookNode

from ..displays import sanitize
from . import marks

KEY = "nb_sandbox_withheld"
MAX_CPU_SECONDS = 10.0
"""For one notebook, since the server does nothing else meanwhile. Later outputs show as text."""

# Nothing runs, fetches or writes by these. `contents` checks the pairing in `jupytext`.
_NOTEBOOK_KEYS = {"authors", "jupytext", "kernelspec", "title"}
_CELL_KEYS = {
    *("collapsed", "deletable", "editable", "execution", "format", "jupyter", "name", "scrolled"),
    *("jp-MarkdownHeadingCollapsed", "nbgrader", "raw_mimetype", "slideshow", "tags", marks.TAG),
}
_LANGUAGE = {"name": "python"}
"""Until a kernel says more. A file's own can name a class for an export to import."""
_TEXT = "text/plain"


def withhold(notebook: NotebookNode) -> None:
    """The cells must have their marks. A marked cell's outputs were sanitised as they were made."""
    deadline = time.thread_time() + MAX_CPU_SECONDS
    match notebook.metadata.get("language_info"):
        case {"name": "python", "nbconvert_exporter": "python", "file_extension": ".py"}:
            # The kernel will say the same, so the page has nothing new to save.
            _withhold_keys(notebook.metadata, {*_NOTEBOOK_KEYS, "language_info"})
        case _:
            _withhold_keys(notebook.metadata, _NOTEBOOK_KEYS)
            notebook.metadata.setdefault(KEY, {})
            notebook.metadata.language_info = _LANGUAGE
    for cell in notebook.cells:
        metadata = cell.setdefault("metadata", NotebookNode())
        metadata.pop("trusted", None)
        _withhold_keys(metadata, _CELL_KEYS)
        if marks.TAG not in metadata:
            for output in cell.get("outputs", ()):
                if "data" in output:
                    _sanitize(output, is_late=time.thread_time() > deadline)
        if cell.get("cell_type") == "code":
            # As much as a sandbox's live output is.
            metadata["trusted"] = True


def restore(notebook: NotebookNode) -> None:
    """What the page has set meanwhile wins. Jupyter won't sign a notebook with restored outputs."""
    if KEY in notebook.metadata and notebook.metadata.get("language_info") == _LANGUAGE:
        del notebook.metadata["language_info"]
    _restore_keys(notebook.metadata, _NOTEBOOK_KEYS)
    for cell in notebook.cells:
        metadata = cell.get("metadata", {})
        _restore_keys(metadata, {*_CELL_KEYS, "trusted"})
        for output in cell.get("outputs", ()):
            match isinstance(output.get("metadata"), dict) and output.metadata.get(KEY):
                case {"data": dict(changed), "same": list(same), "metadata": original}:
                    kept = {mime: form for mime, form in output.data.items() if mime in same}
                    output.update(data=kept | changed, metadata=original)
                    metadata.pop("trusted", None)


def _withhold_keys(metadata: dict[str, Any], allowed: set[str]) -> None:
    if withheld := {key: metadata.pop(key) for key in metadata.keys() - allowed}:
        metadata[KEY] = withheld


def _restore_keys(metadata: dict[str, Any], never_withheld: set[str]) -> None:
    if isinstance(withheld := metadata.pop(KEY, None), dict):
        for key in withheld.keys() - never_withheld:
            metadata.setdefault(key, withheld[key])


def _sanitize(output: NotebookNode, is_late: bool) -> None:
    data, metadata = output.data, output.get("metadata", {})
    forms = data if isinstance(data, dict) else {}
    given = {_TEXT: forms.get(_TEXT, "")} if is_late else forms
    safe = sanitize(given, metadata, interactive_html=False)
    shown = safe.data
    if shown.keys() <= {_TEXT} < {_TEXT, *forms}:
        what = "; ".join(safe.omitted) or "its rich form"
        note = f"[Saved in the file, and not shown: {what}. Run the cell to see its output.]"
        shown = {_TEXT: f"{shown.get(_TEXT, '')}\n{note}".lstrip("\n")}
    if (shown, safe.metadata) != (data, metadata):
        same = [mime for mime in shown if shown[mime] == forms.get(mime)]
        changed = {mime: form for mime, form in forms.items() if mime not in same}
        withheld = {"data": changed, "same": same, "metadata": metadata}
        output.update(data=shown, metadata={**safe.metadata, KEY: withheld})
