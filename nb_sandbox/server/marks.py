"""Marks: which cells show outputs that came from a sandbox.

In a page, a mark is a tag in the cell's metadata, so it goes wherever the cell's outputs go. On
disk it is a digest in the host's record. The tag never reaches the file, and a file's tag never
reaches the page.

The page's tag is ``stamp:count``. The server's adds the outputs' digest, since a client that
knows nothing of marks may give the cell other outputs and keep its metadata.
"""

from __future__ import annotations

import hashlib
import json

from nbformat import NotebookNode

TAG = "nb_sandbox_mark"
MAX_MARKS = 2000
"""For one notebook. Those of earlier saves are kept too, for a checkpoint that is restored."""


def put_on(notebook: NotebookNode, marks: tuple[str, ...], stamp: str) -> None:
    known = set(marks)
    for cell in notebook.cells:
        cell.get("metadata", {}).pop(TAG, None)
        if known and cell.get("execution_count") and _mark(cell) in known:
            cell.metadata[TAG] = _server_tag(cell, stamp)


def take_off(notebook: NotebookNode, marks: tuple[str, ...], stamp: str) -> tuple[str, ...]:
    """Return the marks to record, given those that were."""
    new, present = [], set()
    for cell in notebook.cells:
        tag = cell.get("metadata", {}).pop(TAG, None)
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
