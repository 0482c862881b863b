"""Brings one student's folder or zip into a sandbox, where it is unpacked."""

from __future__ import annotations

import json
import os
import posixpath
import stat
from pathlib import Path

from ...api.sandbox import Sandbox
from ...config.mounts import HOME
from ...protocol import tree
from ...protocol.text import one_line
from ...system.cancellation import Cancelled
from . import inside, submission
from .submission import Submission, Unreadable

MAX_BYTES = 1 << 30
MAX_FILES = 20_000

# Not in /workspace, where a mount could have the same name as a student's folder.
_ROOT = f"{HOME}/submission"
_EXCHANGE = "/tmp/.submission.json"
_UNPACK_TIMEOUT = 120


def is_bundle(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def bring_in(box: Sandbox, path: Path, main: str, encoding: str | None) -> Submission:
    """``main`` is the teacher's pattern for the name of the file to run, or empty."""
    _check(path)
    box.upload(os.path.abspath(path), _ROOT if path.is_dir() else f"{_ROOT}/{path.name}")
    limits = {"max_bytes": MAX_BYTES, "max_files": MAX_FILES}
    request = {"root": _ROOT, "pattern": main, "shared": box.policy.cwd, **limits}
    box.write_file(_EXCHANGE, json.dumps(request))
    allowed = (name for name in box.policy.allow_commands or () if "python" in name)
    python = next(allowed, box.internal.python_path())
    argv = [python, "-I", "-S", "-c", inside.source("unpack"), _EXCHANGE]
    result = box.exec(argv, timeout=_UNPACK_TIMEOUT)
    if result.status == "interrupted":
        raise Cancelled
    if not result.success:
        raise Unreadable(" ".join(["It can't be unpacked.", *result.notices, result.stderr[-200:]]))
    answer = json.loads(box.internal.read_up_to(_EXCHANGE, 100_000))
    if "main" not in answer:
        raise Unreadable(str(answer["refused"]))
    folder, name = posixpath.split(answer["main"])
    try:
        data = box.internal.read_up_to(answer["main"], submission.MAX_FILE)
        found = submission.parse(name, data, encoding)
    except (Unreadable, OSError) as error:
        raise Unreadable(f"{one_line(name, 80)}: {error}") from None
    found.folder = folder
    return found


def _check(path: Path) -> None:
    if path.is_symlink():
        raise Unreadable(submission.IS_A_LINK)
    if not (path.is_dir() or path.is_file()):
        raise Unreadable("It is no folder or regular file.")
    size = 0
    for count, (_, info) in enumerate(tree.walk(str(path), ())):
        size += info.st_size if stat.S_ISREG(info.st_mode) else 0
        if size > MAX_BYTES or count > MAX_FILES:
            raise Unreadable(f"It is over the limit of 1 GB and {MAX_FILES:,} files.")
