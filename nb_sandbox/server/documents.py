"""What changes in a notebook on its way to a page, and is changed back as it is saved.

**Marks** say which cells show outputs that came from a sandbox. In a page, a mark is a tag in the
cell's metadata, so it goes wherever the cell's outputs go. On disk it is a digest in the host's
record. The tag never reaches the file, and a file's tag never reaches the page. The page's tag is
``stamp:count``. The server's adds the outputs' digest, since a client that knows nothing of marks
may give the cell other outputs and keep its metadata.

**All that could run is withheld** from a sandboxed notebook. It travels with the document, under a
key that no extension acts on. So it needs no memory here, and follows a copy, a cell that is moved
and a cell that is deleted. Markdown is sanitised by the page whether or not the notebook is
trusted, and an attachment is only ever given to it as the ``data:`` URL of an image. Both are left
as they are.
"""

from __future__ import annotations

import hashlib
import hmac
import json
import time
from typing import Any

from nbformat import NotebookNode

from ..displays import sanitize

MARK = "nb_sandbox_mark"
MAX_MARKS = 2000
"""For one notebook. Those of earlier saves are kept too, for a checkpoint that is restored."""
WITHHELD = "nb_sandbox_withheld"
MAX_CPU_SECONDS = 10.0
"""For one notebook, since the server does nothing else meanwhile. Later outputs show as text."""

# Nothing runs, fetches or writes by these. `contents` checks the pairing in `jupytext`.
_NOTEBOOK_KEYS = {"authors", "jupytext", "kernelspec", "title"}
_CELL_KEYS = {
    *("collapsed", "deletable", "editable", "execution", "format", "jupyter", "name", "scrolled"),
    *("jp-MarkdownHeadingCollapsed", "nbgrader", "raw_mimetype", "slideshow", "tags", MARK),
}
_LANGUAGE = {"name": "python"}
"""Until a kernel says more. A file's own can name a class for an export to import."""
_TEXT = "text/plain"


def stamp_of(contents_manager: Any) -> str:
    """Proves that a mark is from this server or its page. It is never written to a file."""
    return hmac.digest(contents_manager.notary.secret, b"nb-sandbox marks", "sha256").hex()[:32]


def add_marks(notebook: NotebookNode, marks: tuple[str, ...], stamp: str) -> None:
    known = set(marks)
    for cell in notebook.cells:
        cell.get("metadata", {}).pop(MARK, None)
        if known and cell.get("execution_count") and _mark(cell) in known:
            cell.metadata[MARK] = _server_tag(cell, stamp)


def take_marks(notebook: NotebookNode, marks: tuple[str, ...], stamp: str) -> tuple[str, ...]:
    """Return the marks to record, given those that were."""
    new, present = [], set()
    for cell in notebook.cells:
        tag = cell.get("metadata", {}).pop(MARK, None)
        if tag or marks:
            present.add(mark := _mark(cell))
            if tag and (tag == _page_tag(cell, stamp) or tag == _server_tag(cell, stamp)):
                new.append(mark)
    earlier = [mark for mark in marks if mark not in present]
    return tuple(dict.fromkeys([*earlier[max(len(earlier) + len(new) - MAX_MARKS, 0) :], *new]))


def _page_tag(cell: NotebookNode, stamp: str) -> str:
    return f"{stamp}:{cell.get('execution_count')}"


def _server_tag(cell: NotebookNode, stamp: str) -> str:
    return f"{_page_tag(cell, stamp)}:{_digest(cell.get('outputs'))}"


def _mark(cell: NotebookNode) -> str:
    return _digest([cell.get(key) for key in ("source", "execution_count", "outputs")])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def withhold(notebook: NotebookNode) -> None:
    """The cells must have their marks. A marked cell's outputs were sanitised as they were made."""
    deadline = time.thread_time() + MAX_CPU_SECONDS
    match notebook.metadata.get("language_info"):
        case {"name": "python", "nbconvert_exporter": "python", "file_extension": ".py"}:
            # The kernel will say the same, so the page has nothing new to save.
            _withhold_keys(notebook.metadata, {*_NOTEBOOK_KEYS, "language_info"})
        case _:
            _withhold_keys(notebook.metadata, _NOTEBOOK_KEYS)
            notebook.metadata.setdefault(WITHHELD, {})
            notebook.metadata.language_info = _LANGUAGE
    for cell in notebook.cells:
        metadata = cell.setdefault("metadata", NotebookNode())
        metadata.pop("trusted", None)
        _withhold_keys(metadata, _CELL_KEYS)
        if MARK not in metadata:
            for output in cell.get("outputs", ()):
                if "data" in output:
                    _sanitize(output, is_late=time.thread_time() > deadline)
        if cell.get("cell_type") == "code":
            # As much as a sandbox's live output is.
            metadata["trusted"] = True


def restore(notebook: NotebookNode) -> None:
    """What the page has set meanwhile wins. Jupyter won't sign a notebook with restored outputs."""
    if WITHHELD in notebook.metadata and notebook.metadata.get("language_info") == _LANGUAGE:
        del notebook.metadata["language_info"]
    _restore_keys(notebook.metadata, _NOTEBOOK_KEYS)
    for cell in notebook.cells:
        metadata = cell.get("metadata", {})
        _restore_keys(metadata, {*_CELL_KEYS, "trusted"})
        for output in cell.get("outputs", ()):
            match isinstance(output.get("metadata"), dict) and output.metadata.get(WITHHELD):
                case {"data": dict(changed), "same": list(same), "metadata": original}:
                    kept = {mime: form for mime, form in output.data.items() if mime in same}
                    output.update(data=kept | changed, metadata=original)
                    metadata.pop("trusted", None)


def _withhold_keys(metadata: dict[str, Any], allowed: set[str]) -> None:
    if withheld := {key: metadata.pop(key) for key in metadata.keys() - allowed}:
        metadata[WITHHELD] = withheld


def _restore_keys(metadata: dict[str, Any], never_withheld: set[str]) -> None:
    if isinstance(withheld := metadata.pop(WITHHELD, None), dict):
        for key in withheld.keys() - never_withheld:
            metadata.setdefault(key, withheld[key])


def _sanitize(output: NotebookNode, is_late: bool) -> None:
    data, metadata = output.data, output.get("metadata", {})
    forms = data if isinstance(data, dict) else {}
    given = {_TEXT: forms.get(_TEXT, "")} if is_late else forms
    safe = sanitize(given, metadata)
    shown = safe.data
    if shown.keys() <= {_TEXT} < {_TEXT, *forms}:
        what = "; ".join(safe.omitted) or "its rich form"
        note = f"[Saved in the file, and not shown: {what}. Run the cell to see its output.]"
        shown = {_TEXT: f"{shown.get(_TEXT, '')}\n{note}".lstrip("\n")}
    if (shown, safe.metadata) != (data, metadata):
        same = [mime for mime in shown if shown[mime] == forms.get(mime)]
        changed = {mime: form for mime, form in forms.items() if mime not in same}
        withheld = {"data": changed, "same": same, "metadata": metadata}
        output.update(data=shown, metadata={**safe.metadata, WITHHELD: withheld})
