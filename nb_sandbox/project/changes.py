"""``Change``: a file that the sandbox has made different from the project's."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..notices import Notice
from ..system import WINDOWS
from ..system.files import is_executable

Kind = Literal["added", "changed", "deleted"]

_RUNNABLE_SUFFIXES = frozenset(
    """
    .py .pyw .pyi .pyx .pyd .pth .ipy .ipynb .so .dylib .dll .whl .egg .egg-link .r .rmd .qmd .jl
    .sh .bash .zsh .fish .command .bat .cmd .ps1 .vbs .exe .com .scr .msi .lnk .url .desktop .jar
    .js .mjs .cjs .ts .rb .pl .php .lua .c .cc .cpp .h .rs .go .java .mk .cmake .nix .tf .lock
    .code-workspace .pkl .pickle .joblib .dill .pt .ckpt .xlsm .docm .toml .ini .cfg .yml .yaml
    """.split()  # noqa: SIM905
)
_RUNNABLE_ON_WINDOWS = frozenset(
    """
    .application .appref-ms .chm .cpl .hta .inf .jse .library-ms .msc .msp .pif .psd1 .psm1 .pyz
    .pyzw .reg .scf .search-ms .searchconnector-ms .vbe .wsf .wsh .xll
    """.split()  # noqa: SIM905
)
_RUNNABLE_NAMES = frozenset(
    """
    makefile gnumakefile dockerfile containerfile justfile snakefile rakefile gemfile pipfile
    procfile vagrantfile jenkinsfile package.json cmakelists.txt entry_points.txt matplotlibrc
    head config jupyter_config.json jupyter_server_config.json jupyter_notebook_config.json
    jupyter_lab_config.json
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Change:
    """``path`` is relative to the project. The sandbox chose it, so escape it to show it."""

    path: str
    kind: Kind

    def __str__(self) -> str:
        return f"{visible(self.path[:200])} ({self.kind})"


@dataclass(frozen=True)
class Applied:
    """What ``apply`` did. ``backup`` is the folder that has what it replaced or deleted."""

    changes: tuple[Change, ...]
    must_be_named: tuple[Change, ...]
    """Those that were left, because the host might run them and they weren't named."""
    backup: Path | None

    def warnings(self) -> list[Notice]:
        if not self.must_be_named:
            return []
        text = (
            f"Not applied, because your machine might run them: "
            f"{summarize(self.must_be_named, 10)}. Read each, and then apply it by its name."
        )
        return [Notice("must_be_named", text)]


def visible(text: str) -> str:
    """Spell out each character that could hide or reorder the text around it."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else ascii(c)[1:-1] for c in text)


def summarize(changes: Sequence[Change], limit: int = 3) -> str:
    more = f" and {len(changes) - limit:,} more" if len(changes) > limit else ""
    return ", ".join(map(str, changes[:limit])) + more


def listed(paths: Collection[str], limit: int = 3) -> str:
    more = f" and {len(paths) - limit:,} more" if len(paths) > limit else ""
    return ", ".join(visible(path[:200]) for path in sorted(paths)[:limit]) + more


def might_run(path: str, on_host: str | Path = "") -> bool:
    """Whether Python, a tool or a double click might run this file, or take orders from it.

    ``on_host`` is the file that it would replace, whose mode it would keep.
    """
    if is_executable(on_host):
        return True
    name = posixpath.basename(path).lower().rstrip(". ")
    is_requirements = name.startswith(("requirements", "constraints")) and name.endswith(".txt")
    suffix = posixpath.splitext(name)[1]
    odd = not path.isprintable() or name.startswith("-")
    odd = odd or (WINDOWS and suffix in _RUNNABLE_ON_WINDOWS)
    return odd or is_requirements or suffix in _RUNNABLE_SUFFIXES or name in _RUNNABLE_NAMES


def within(path: str, scope: str) -> bool:
    """An empty scope is the whole project."""
    return not scope or path == scope or path.startswith(f"{scope}/")
