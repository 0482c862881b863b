"""Reads the package indexes that uv is set to use, and names them as pip's settings would."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..system import WINDOWS
from .python_path import other_environments


def read_indexes(from_files: bool) -> dict[str, str]:
    """As in uv, variables come before the project's file, the user's and then the system's."""
    env = os.environ
    defaults = f"{env.get('UV_DEFAULT_INDEX', '')} {env.get('UV_INDEX_URL', '')}".split()
    extras = f"{env.get('UV_INDEX', '')} {env.get('UV_EXTRA_INDEX_URL', '')}".split()
    defaults, extras = list(map(_from_variable, defaults)), list(map(_from_variable, extras))
    for table in _tables() if from_files else ():
        # uv itself refuses a file that has another shape.
        with contextlib.suppress(LookupError, TypeError, AttributeError):
            for index in table.get("index", ()):
                # An explicit one is only for the packages that name it, which pip can't express.
                if not index.get("explicit") and index.get("format") != "flat":
                    url = _with_login(index.get("name", ""), index["url"])
                    (defaults if index.get("default") else extras).extend(_urls([url]))
            for part in table.get("pip", {}), table:
                defaults += _urls([part.get("index-url", "")])
                extras += _urls(part.get("extra-index-url", ()))
    found = {"index-url": "".join(defaults[:1]), "extra-index-url": " ".join(dict.fromkeys(extras))}
    return {name: value for name, value in found.items() if value}


def _tables() -> Iterator[dict[str, Any]]:
    """Only the project that the kernel's environment was made from is read.

    A file beside the notebook may have come with it, and must not choose what the host fetches.
    """
    env = os.environ
    if named := env.get("UV_CONFIG_FILE"):
        yield _read(Path(named))
        return
    if env.get("UV_NO_CONFIG", "").lower() in ("1", "true", "yes", "on"):
        return
    for prefix in Path(sys.prefix), *other_environments():
        if prefix.name == ".venv":
            own = prefix.with_name("uv.toml")
            yield _read(own if os.path.isfile(own) else prefix.with_name("pyproject.toml"))
    if WINDOWS:
        folders = [env.get("APPDATA"), env.get("PROGRAMDATA")]
    else:
        folders = [env.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "/etc"]
    for folder in filter(None, folders):
        yield _read(Path(folder, "uv/uv.toml"))


def _read(path: Path) -> Any:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        text = path.read_text("utf-8-sig")
        toml = importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
        table = toml.loads(text)
        return table["tool"]["uv"] if path.name == "pyproject.toml" else table
    return {}


def _from_variable(word: str) -> str:
    named = re.fullmatch(r"([\w.-]+)=(.+)", word)
    return _with_login(named[1], named[2]) if named else word


def _with_login(name: str, url: str) -> str:
    stem = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', name.upper())}"
    user, password = (os.environ.get(f"{stem}_{part}", "") for part in ("USERNAME", "PASSWORD"))
    if not (user or password) or re.match(r"\w+://[^/]*@", url):
        return url
    return url.replace("://", f"://{quote(user, safe='')}:{quote(password, safe='')}@", 1)


def _urls(words: list[str]) -> list[str]:
    return [word for word in words if re.fullmatch(r"https?://\S+", word)]
