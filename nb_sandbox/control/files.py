"""The commands that list a sandbox's folders, and copy files in and out."""

from __future__ import annotations

import errno
import os
import posixpath
import shutil
from collections.abc import Iterable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from ..api.sandbox import Sandbox, parts_of
from ..client import files
from ..client.client import Client
from ..config.parsing import show_size
from ..errors import SandboxError, TransferError
from ..project.dropping import only_for_its_files
from ..project.staging import new_backup_folder
from ..protocol.messages import Done, Folder, WriteFile
from .commands import Context, Question, Response, Risk, command
from .overview import line, notebook_now
from .settings import started


def open_files(context: Context, until: ExitStack) -> Response[None]:
    """Start a sandbox from before this kernel, to show what it holds.

    Lines that have not run again may have given it its folder or its image, and a start without
    them would take the folder out or build another image. So it then starts as it last ran, with
    nothing of the host's, and the caller closes ``until`` before any code runs in it.
    """
    box, layers, parts = context.box, context.settings, parts_of(context.box)
    folder, policy = parts.project.waiting()[0], box.policy
    if parts.runtime.running():
        return Response(None)
    if layers and os.path.isdir(folder):
        recorded = parts.project.recorded_settings()
        has_folder = policy.project and parts.project.root(policy) == folder
        if not has_folder or policy.replace(**recorded) != policy:
            with parts.runtime.gate.shut():
                until.callback(layers.refresh)
                until.callback(box.stop)
                parts.runtime.restart(only_for_its_files(policy, recorded).replace(engine="auto"))
            return Response(None)
    started(context).start()
    return Response(None)


def nearest_folder(box: Sandbox, path: str) -> tuple[str, Folder]:
    """Give the path and the entries of this folder, or of the nearest above it that exists."""
    with _client(box, start=False) as client:
        while not _exists(client, path) and path != "/":
            path = posixpath.dirname(path) or "/"
        return path, files.list_folder(client, path)


@command(watchers="files")
def read(context: Context, path: str, limit: int | None = None) -> Response[bytes]:
    with _client(context.box) as client:
        return Response(files.read(client, path, limit))


@command(refuses=Risk.WIDENS | Risk.DESTROYS)
def upload(context: Context, local: str, remote: str | None = None) -> Response[str]:
    where = context.box.upload(local, remote, on_progress=context.on_progress)
    return Response(where, f"Uploaded to {where if where.isprintable() else ascii(where)}")


@command(asks=Risk.DESTROYS, refuses=Risk.WIDENS)
def download(context: Context, remote: str, local: str, overwrite: bool = False) -> Response[Path]:
    """A copy is kept of each file that it replaces, and the open notebook is never one."""
    box = context.box
    if overwrite:
        _confirm_replacing(context, local, "A copy is kept.", is_folder=os.path.isdir(local))
    kept: list[Path] = []
    # Not by Sandbox.download, whose warnings go to whichever cell ran last.
    with _client(box) as client:
        where, notices = files.download(
            client,
            remote,
            local,
            overwrite,
            context.on_progress,
            lambda replaced: kept.append(_back_up(box, replaced)),
        )
    lines = [f"Downloaded to {line(box, str(where), 1000)}"]
    lines += [f"What was replaced is kept in {line(box, str(each), 1000)}" for each in kept]
    return Response(where, "\n".join(lines), notices)


@command(asks=Risk.DESTROYS)
def prepare_write(context: Context, path: str, size: int) -> Response[None]:
    """Ask and check before a file is sent that will wait in ``state_dir`` until it is whole."""
    box = context.box
    with _client(box) as client:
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
    with _client(context.box) as client:
        client.request(WriteFile(path=path), Done, send=pieces)
    parts_of(context.box).note_changes()
    return Response(None, f"Uploaded {line(context.box, path)}.")


def _client(box: Sandbox, start: bool = True) -> AbstractContextManager[Client]:
    """The copy of an earlier project is taken out before code runs, and not for a look at it."""
    return parts_of(box).runtime.client(start=start, refresh=bool(box.policy.project))


def _confirm_replacing(
    context: Context, path: str, more: str = "", is_folder: bool = False
) -> None:
    name = line(context.box, path, 1000)
    text, verb = f"There is already a {name}. Replace it?", "Replace"
    if is_folder:
        text = f"There is already a folder {name}. Merge into it? Its other files stay."
        more, verb = "A copy is kept of each file that is replaced.", "Merge"
    context.confirm(Question(Risk.DESTROYS, f"{text} {more}".strip(), verb))


def _back_up(box: Sandbox, paths: list[str]) -> Path:
    notebook = notebook_now()
    if notebook and os.path.isfile(notebook):
        for path in filter(os.path.isfile, paths):
            if os.path.samefile(path, notebook):
                raise TransferError(
                    f"Nothing was downloaded: it would replace {line(box, path, 1000)}, which is "
                    "this notebook. Rename it in the sandbox, or download it to another folder."
                )
    top = Path(os.path.commonpath([os.path.dirname(path) for path in paths]))
    backup = new_backup_folder(box.policy.state_dir, top, "replaced")
    try:
        for path in paths:
            copy = backup / os.path.relpath(path, top)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, copy, follow_symlinks=False)
    except OSError as error:
        shutil.rmtree(backup, ignore_errors=True)
        raise TransferError(
            f"Nothing was downloaded, because no copy of {line(box, path, 1000)} could be kept in "
            f"{backup.parent}: {error.strerror or error}. Move that file away first."
        ) from None
    return backup


def _exists(client: Client, path: str) -> bool:
    """Asked of the path itself, since a folder's listing is cut short."""
    try:
        files.list_folder(client, path)
    except FileNotFoundError:
        return False
    except NotADirectoryError:
        pass
    return True
