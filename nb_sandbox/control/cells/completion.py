"""What Tab offers in a sandbox's cell."""

from __future__ import annotations

import builtins
import keyword
import pkgutil
import posixpath
import re
import sys
from collections.abc import Iterable

from ...api.sandbox import Sandbox
from ...protocol.worker_messages import Completion, Completions
from . import parser

_SHELL_WORD = re.compile(r"""(?:\\.|[^\s;|&<>()=`'"\\])*$""")
_SPECIAL = re.compile(r"""[^\w@%+:,./~-]""")


def can_be_asked(box: Sandbox | None) -> bool:
    return bool(box and box.internal.is_running and not box.internal.worker_is_busy)


def in_cell(box: Sandbox | None, language: parser.Language, code: str, cursor: int) -> Completions:
    """It neither starts a sandbox nor waits for a busy one."""
    if language == "bash":
        running = box and box.internal.is_running
        return _paths(box, code[:cursor]) if box and running else _among([], code[:cursor], "")
    if box and can_be_asked(box):
        return box.internal.complete(code, cursor)
    return _without_a_sandbox(code, cursor)


def in_untrusted(box: Sandbox, source: str, cursor: int) -> Completions:
    """For a cell of the sandboxed kernel, which may have a ``%%sandbox`` line."""
    body = (parser.split(source) or ("", source))[1]
    header = len(source) - len(body)
    if cursor < header:
        return Completions(matches=[], start=cursor)
    if not box.internal.is_running:
        box.start()
    found = in_cell(box, parser.parse_untrusted(source).language, body, cursor - header)
    return found.replace(start=found.start + header)


def _paths(box: Sandbox, before: str) -> Completions:
    line = before[-4096:].rpartition("\n")[2]
    typed = _SHELL_WORD.findall(line)[0]
    opener = line[: len(line) - len(typed)][-1:]
    is_quoted = opener in ("'", '"')
    folder, start = posixpath.split(re.sub(r"\\(.)", r"\1", typed))
    matches = []
    for entry in box.internal.list_folder(folder or ".").entries:
        name = entry.name
        is_plain = name.isprintable() and not (is_quoted and re.search(r"""['"$`\\]""", name))
        if name.startswith(start) and is_plain and (start or not name.startswith(".")):
            # A name is the sandbox's, so it must stay one word of the command.
            text = name if is_quoted else _SPECIAL.sub(r"\\\g<0>", name)
            matches.append(Completion(text=text + "/" * entry.is_folder, kind="path"))
    return Completions(matches=matches, start=len(before) - len(typed.rpartition("/")[2]))


def _without_a_sandbox(code: str, cursor: int) -> Completions:
    """Python's own words and the cell's. A package of the kernel's arrives when it is imported."""
    before = code[:cursor]
    if re.search(r"\.\w*$", before[-200:]):
        return _among([], before, "")
    if re.fullmatch(r"\s*(?:import|from)\s+\w*", before.rpartition("\n")[2]):
        folders = [folder for folder in sys.path if folder.endswith("-packages")]
        installed = (module.name for module in pkgutil.iter_modules(folders))
        return _among({*sys.stdlib_module_names, *installed}, before, "module")
    typed = re.findall(r"\w*$", before[-200:])[0]
    words = re.findall(r"\b[^\W\d]\w*", code)
    return _among({*keyword.kwlist, *vars(builtins), *words} - {typed}, before, "")


def _among(names: Iterable[str], before: str, kind: str) -> Completions:
    word = re.findall(r"\w*$", before[-200:])[0]
    found = (name for name in names if name.startswith(word) and (word or name[0] != "_"))
    matches = [Completion(text=name, kind=kind) for name in sorted(found)]
    return Completions(matches=matches, start=len(before) - len(word))
