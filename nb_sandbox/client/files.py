"""Files and folders, in and out through the pipe."""

from __future__ import annotations

import errno
import os
import posixpath
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from ..config.mounts import notebook_folder
from ..config.parsing import show_size
from ..errors import TransferError
from ..notices import ChangeOption, Notice
from ..protocol import messages, tree, wire
from ..protocol.messages import Done
from ..protocol.text import one_line
from ..system import interrupts, names
from ..system.files import slashed
from .client import Client

OnProgress = Callable[[int, int], object]
"""Takes the bytes done and the bytes in all."""

_SPARE_DISK = 256 << 20
_RUN_BY_TOOLS = (".git", ".hg", ".envrc", ".vscode", ".ipython", ".jupyter", "conftest.py")
_IMPORTABLE = (".py", ".pyc", ".pth", ".so", ".pyd")


def read(client: Client, path: str, limit: int | None = None) -> bytes:
    """Raise ``EFBIG`` as soon as the file is known to pass ``limit`` or ``max_value``."""
    max_value, data = client.policy.max_value, bytearray()
    advice = ". Use download, or raise max_value"
    if limit is None or 0 < max_value < limit:
        limit = max_value or sys.maxsize
    else:
        advice = ""

    def check(size: int) -> None:
        if size > limit:
            raise OSError(errno.EFBIG, f"Over the limit of {show_size(limit)}{advice}", path)

    def on_data(piece: bytes) -> None:
        check(len(data) + len(piece))
        data.extend(piece)

    client.request(messages.ReadFile(path=path), Done, on_size=check, on_data=on_data)
    return bytes(data)


def write(client: Client, path: str, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else memoryview(content).cast("B")
    client.request(messages.WriteFile(path=path), Done, send=[data])


def list_folder(client: Client, path: str) -> messages.Folder:
    folder = client.request(messages.ListFolder(path=path), messages.Folder)
    entries = [e for e in folder.entries if "/" not in e.name and e.name not in ("", ".", "..")]
    return folder.replace(entries=tuple(entries))


def _destination(source: str, target: str | None) -> str:
    """No target, "." or one that ends in "/" means inside that folder, under the source's name."""
    target = "." if target is None else target
    if target.endswith("/") or posixpath.basename(target) in (".", "..", "~"):
        return posixpath.join(target, _name(source))
    return target


def _name(source: str) -> str:
    name = posixpath.basename(posixpath.normpath(source))
    return "" if name in (".", "..", "~") else name


def upload(
    client: Client, local: str, remote: str | None, progress: OnProgress | None
) -> tuple[str, list[Notice]]:
    """Returns where it went, and notices."""
    local = slashed(os.path.expanduser(local))
    total = tree.size(local)
    remote = _destination(local, remote)

    def counted(pieces: Iterable[bytes]) -> Iterator[bytes]:
        done = 0
        for piece in pieces:
            yield piece
            done += len(piece)
            if progress:
                progress(min(done, total), total)

    request = messages.UnpackTree(path=remote, name=_name(local))
    reply = client.request(request, messages.Unpacked, send=counted(tree.pack(local)))
    return reply.path, _left_out(reply.skipped, "unreadable, or no file")


def download(
    client: Client,
    remote: str,
    local: str | None,
    overwrite: bool,
    progress: OnProgress | None,
    before_replacing: Callable[[list[str]], object] | None = None,
) -> tuple[Path, list[Notice]]:
    """``before_replacing`` gets the files that are about to be replaced, if any. It may raise."""
    if local is None and not _name(remote):
        raise TransferError(f"Name a folder to download {remote!r} to.")
    given = slashed(os.path.expanduser("." if local is None else local))
    target = _destination(remote, given)
    if target != given and _name(remote):
        check_name(given, _name(remote))
    target = os.path.abspath(target)
    total = done = 0
    limit = free_space(target)

    def on_size(size: int) -> None:
        nonlocal total
        total = size
        if size > limit:
            raise OSError(errno.ENOSPC, f"No room for {show_size(size)}", target)
        unpacker.limit = size + max(size // 8, 16 << 20)

    def on_data(data: bytes) -> None:
        nonlocal done
        # Ctrl-C must not come between the opening of a file and the note of its descriptor.
        with interrupts.deferred(1):
            unpacker.feed(data)
        done += len(data)
        if progress:
            progress(min(done, total), total)

    try:
        unpacker = HostUnpacker(target, _name(remote), 1, overwrite=overwrite)
        with unpacker:
            client.request(messages.PackTree(path=remote), Done, on_size=on_size, on_data=on_data)
            if before_replacing and (replaced := unpacker.replaced()):
                before_replacing(replaced)
            unpacker.commit()
    except wire.ProtocolError as error:
        raise client.connection.violation(error) from None
    except FileExistsError as error:
        text, fix = "It exists already, so nothing was downloaded.", ChangeOption("overwrite", True)
        reason = Notice("exists", text, fix, "To replace it, add {}").worded(client.wording)
        raise FileExistsError(errno.EEXIST, str(reason), error.filename) from None
    notices = _left_out(unpacker.skipped, "a link that leads outside, unreadable, or no file")
    notices += _left_out(unpacker.refused, "this disk can't keep the name, or tell it from another")
    return Path(unpacker.target), notices + _risky_files(Path(unpacker.target), unpacker.names)


def free_space(path: str) -> int:
    """What a sandbox may make the host write at ``path``: the disk is never filled."""
    places = (Path(path), *Path(path).parents)
    existing = next((each for each in places if each.exists()), places[-1])
    free = shutil.disk_usage(existing).free
    return max(free - _SPARE_DISK, free // 2)


def _left_out(names: Sequence[str], why: str) -> list[Notice]:
    if not names:
        return []
    shown = ", ".join(one_line(name, 80) for name in names[:5])
    more = f" and {len(names) - 5} more" if len(names) > 5 else ""
    return [Notice("files_left_out", f"Left out ({why}): {shown}{more}.")]


def _risky_files(target: Path, names: list[str]) -> list[Notice]:
    """Warn of files that Python, git or an editor would run without being asked."""
    imported = {os.path.realpath(each) for each in (*sys.path, str(notebook_folder()))}
    risky = []
    for name in names:
        folder, last = os.path.split(target / name)
        if last.startswith("__init__."):
            folder = os.path.dirname(folder)
        in_git = "/.git/" in f"{target.as_posix()}/" and not name
        plain = last.lower()
        if in_git or plain in _RUN_BY_TOOLS or (plain.endswith(_IMPORTABLE) and folder in imported):
            risky.append(one_line(name or last, 80))
    if not risky:
        return []
    text = (
        f"Careful: {', '.join(risky[:5])} came from the sandbox, and can run outside it when you "
        "import a module or use a tool in that folder. Read it first."
    )
    return [Notice("risky_download", text)]


class HostUnpacker(tree.Unpacker):
    """Unpacks onto a disk whose names may not be Linux's.

    It leaves out a name that the disk would take for a device, a stream or another's twin.
    """

    def __init__(self, target: str, name: str, limit: int, *, overwrite: bool) -> None:
        super().__init__(target, name, limit, overwrite=overwrite)
        self._spellings = names.Spellings()
        self._folded: dict[str, str] = {}

    def replaced(self) -> list[str]:
        """Return the files that ``commit`` would replace. Raises if it would be refused."""
        moves: list[tuple[str, str]] = []
        self._plan("", moves)
        links = [os.path.join(self.target, *name.split("/")) for name, _ in self._links]
        taken = [destination for _, destination in moves] + links
        return [path for path in taken if os.path.islink(path) or os.path.isfile(path)]

    def _accepts(self, name: str, staged: str) -> bool:
        if names.objection(name):
            return False
        first = self._folded.setdefault(names.folded(name), name)
        if first == name:
            # On Windows, a file also answers to a short name.
            return "~" not in name or not names.Spellings().is_alias(staged)
        # A link is made last, so the disk can't yet say whether it tells the two apart.
        return not (os.path.lexists(staged) or self._ignores_case())

    def _ignores_case(self) -> bool:
        folder, draft = os.path.split(self._stage)
        return os.path.lexists(os.path.join(folder, draft.upper()))

    def _make_stage(self, is_file: bool) -> None:
        if is_file and self._name and os.path.isdir(self.target):
            check_name(self.target, self._name)
        super()._make_stage(is_file)

    def _check_existing(self, destination: str) -> None:
        if self._spellings.is_alias(destination):
            raise _taken(destination)


def check_name(folder: str, name: str) -> None:
    """Refuse to put a file of the sandbox's in a folder under its own name, if that is unsafe."""
    if why := names.objection(name):
        raise TransferError(
            f"Can't download {one_line(name, 80)} under that name: {why}. Give it another."
        )
    if names.Spellings().is_alias(path := os.path.join(folder, name)):
        raise _taken(path)


def _taken(path: str) -> TransferError:
    return TransferError(
        f"Nothing was downloaded: this disk takes {one_line(path, 200)} for another file that is "
        "there, whose name is spelled differently. Rename one of them, or use another folder."
    )
