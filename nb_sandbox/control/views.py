"""The commands that give a view a sandbox's changes and files, as JSON. All their text is masked.

``chosen`` is the key of one change. With none, a command is about all of them.
"""

from __future__ import annotations

import base64
import contextlib
import errno
import os
import posixpath
from dataclasses import astuple

from ..api.sandbox import Sandbox
from ..config.mounts import WORKSPACE
from ..displays.images import raster
from ..displays.omissions import Refused
from ..errors import SandboxError, TransferError
from ..project.changes import Change, visible
from ..system import text
from . import files, review, stored
from .commands import Context, Response, Risk, command
from .overview import Json, line, mask

MAX_CHANGES = 500
MAX_FILE, MAX_TEXT = 4 << 20, 100_000
"""The bytes of a file that is opened, and the characters of it that are shown."""


@command(watchers="files")
def changes_mark(context: Context) -> Response[str]:
    """It differs when an edit on the host has made a listing out of date. It reviews nothing."""
    _check_running(context.box)
    found, edits = context.box.changes(), []
    for path in review.host_paths(context.box, [each for each in found if each.conflict]):
        with contextlib.suppress(OSError):
            edits.append(os.lstat(path).st_mtime_ns)
    return Response(review.digest_of(repr([[astuple(each) for each in found], edits])))


@command(watchers="files")
def list_changes(context: Context, chosen: str, counts_as_read: bool) -> Response[Json]:
    box = context.box
    _check_running(box)
    paths = _paths(box, chosen)
    response = review.listing(context, paths, counts_as_read)
    if response.notices:
        raise SandboxError(response.notices[0])
    listing = response.value
    rows = sorted(listing.changes, key=lambda each: not each.conflict)
    behind = listing.behind.items()
    shown = {
        "folder": line(box, listing.folder, 1000),
        "changes": [_describe(box, each) for each in rows[:MAX_CHANGES]],
        "total": len(rows),
        "conflicts": sum(each.conflict for each in rows),
        "chosen": chosen if paths else "",
        "lines": review.classified(listing.diff.removesuffix("\n")) if listing.diff else [],
        "digest": listing.digest,
        "behind": [[line(box, visible(path)), line(box, reason)] for path, reason in behind],
        "totalBehind": listing.total_behind,
    }
    return Response(shown)


@command(asks=Risk.WIDENS | Risk.DESTROYS, watchers="files")
def settle_change(context: Context, applies: bool, chosen: str, digest: str) -> Response[bool]:
    """Apply or discard what a listing showed, and say whether something had to be left."""
    paths = _paths(context.box, chosen)
    if chosen and not paths:
        raise TransferError("Nothing was done, because the files have changed meanwhile.")
    if not applies:
        return Response(False, review.discard(context, paths, digest).text)
    response = review.apply(context, paths, bool(chosen), digest)
    return Response(bool(response.value.must_be_named), response.text)


@command(watchers="files")
def folder(context: Context, path: str) -> Response[Json]:
    """List this folder, or the nearest above it that exists."""
    box = context.box
    wanted, listing = files.nearest_folder(box, from_hex(path))
    entries = sorted(listing.entries, key=lambda each: (not each.is_folder, each.name.casefold()))
    rows = [
        {
            "path": _to_hex(posixpath.join(wanted, each.name)),
            "name": line(box, each.name),
            "folder": each.is_folder,
            "size": each.size,
        }
        for each in entries
    ]
    parent = None if wanted == "/" else _to_hex(posixpath.dirname(wanted))
    shown = {"path": _to_hex(wanted), "shown": line(box, wanted), "parent": parent}
    return Response({**shown, "total": listing.total, "entries": rows})


@command(watchers="files")
def file(context: Context, path: str) -> Response[Json]:
    """Give a file as ``text`` or as an ``image``, with a ``note`` on what is not shown."""
    box = context.box
    try:
        data = files.read(context, from_hex(path), MAX_FILE).value
    except OSError as error:
        if error.errno != errno.EFBIG:
            raise SandboxError(f"{line(box, from_hex(path))}: {error.strerror}.") from None
        return Response({"note": f"It is over {MAX_FILE >> 20} MB, so it is not shown."})
    with contextlib.suppress(Refused):
        mime, image = raster(base64.b64encode(data).decode())[:2]
        return Response({"image": f"data:{mime};base64,{image}"})
    whole = "\0"
    with contextlib.suppress(UnicodeError):
        whole = mask(box, text.decode(data))
    if "\0" in whole:
        return Response({"note": "It is not text, so it is not shown."})
    masks = stored.recorded_masks(box, whole[: 2 * MAX_TEXT])
    lines = text.unix_newlines(masks.mask(whole)[:MAX_TEXT]).split("\n")
    note = f"Only its first {MAX_TEXT:,} characters are shown." * (len(whole) > MAX_TEXT)
    return Response({"text": "\n".join(map(visible, lines)), "note": note})


def from_hex(path: str) -> str:
    """A path travels in hex, since a name can be any bytes."""
    return bytes.fromhex(path).decode(errors="surrogatepass") or WORKSPACE


def _to_hex(path: str) -> str:
    return path.encode(errors="surrogatepass").hex()


def _check_running(box: Sandbox) -> None:
    if not box.status().protections:
        raise SandboxError("The sandbox is not running.")


def _paths(box: Sandbox, key: str) -> list[str]:
    found = box.changes() if key else []
    return review.host_paths(box, [c for c in found if review.digest_of(c.path) == key])


def _describe(box: Sandbox, change: Change) -> Json:
    notes = {
        f"From {line(box, visible(change.moved_from))}.": change.moved_from,
        f"To {line(box, visible(change.moved_to))}.": change.moved_to,
        f"It is {change.kind} here, and changed on your machine too.": change.conflict,
        "Now executable." if change.executable else "No longer executable.": (
            change.executable is not None
        ),
        "Your machine might run it, so apply it by itself.": change.must_be_named,
    }
    return {
        "key": review.digest_of(change.path),
        "path": line(box, visible(change.path)),
        "kind": "moved" if change.moved_from or change.moved_to else change.kind,
        "conflict": change.conflict,
        "note": " ".join(note for note, applies in notes.items() if applies),
    }
