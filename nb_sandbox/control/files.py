"""The commands that list a sandbox's folders, and copy files in and out."""

from __future__ import annotations

import errno
import posixpath
import shutil
from collections.abc import Iterable
from pathlib import Path

from ..api.sandbox import parts_of
from ..client import files
from ..client.client import Client
from ..config.parsing import show_size
from ..errors import SandboxError
from ..protocol.messages import Done, Folder, WriteFile
from .commands import Context, Question, Response, Risk, command
from .overview import line


@command()
def folder(context: Context, path: str) -> Response[tuple[str, Folder]]:
    """Give the path and the entries of this folder, or of the nearest above it that exists."""
    with parts_of(context.box).runtime.client(start=False) as client:
        while not _exists(client, path) and path != "/":
            path = posixpath.dirname(path) or "/"
        return Response((path, files.list_folder(client, path)))


@command(refuses=Risk.WIDENS | Risk.DESTROYS)
def upload(context: Context, local: str, remote: str | None = None) -> Response[str]:
    where = context.box.upload(local, remote, on_progress=context.on_progress)
    return Response(where, f"Uploaded to {where if where.isprintable() else ascii(where)}")


@command(asks=Risk.DESTROYS, refuses=Risk.WIDENS)
def download(context: Context, remote: str, local: str, overwrite: bool = False) -> Response[Path]:
    box = context.box
    if overwrite:
        _confirm_replacing(context, local)
    # Not by Sandbox.download, whose warnings go to whichever cell ran last.
    with parts_of(box).runtime.client() as client:
        where, notices = files.download(client, remote, local, overwrite, context.on_progress)
    return Response(where, f"Downloaded to {line(box, str(where), 1000)}", notices)


@command(asks=Risk.DESTROYS)
def prepare_write(context: Context, path: str, size: int) -> Response[None]:
    """Ask and check before a file is sent that will wait in ``state_dir`` until it is whole."""
    box = context.box
    with parts_of(box).runtime.client() as client:
        exists = _exists(client, path)
    if exists:
        _confirm_replacing(context, path)
    if 0 < box.policy.disk < size:
        name, limit = posixpath.basename(path), show_size(box.policy.disk)
        raise SandboxError(f"{name} is larger than the sandbox's disk limit of {limit}.")
    if size > shutil.disk_usage(box.policy.state_dir).free // 2:
        raise OSError(errno.ENOSPC, f"No room for {show_size(size)}", box.policy.state_dir)
    return Response(None)


@command()
def write(context: Context, path: str, pieces: Iterable[bytes]) -> Response[None]:
    """Write the file that ``prepare_write`` was for, whole or not at all."""
    with parts_of(context.box).runtime.client() as client:
        client.request(WriteFile(path=path), Done, send=pieces)
    parts_of(context.box).note_changes()
    return Response(None, f"Uploaded {line(context.box, path)}.")


def _confirm_replacing(context: Context, path: str) -> None:
    text = f"There is already a {line(context.box, path)}. Replace it?"
    context.confirm(Question(Risk.DESTROYS, text, "Replace"))


def _exists(client: Client, path: str) -> bool:
    """Asked of the path itself, since a folder's listing is cut short."""
    try:
        files.list_folder(client, path)
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        pass
    return True
