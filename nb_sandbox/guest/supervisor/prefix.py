"""Makes ``pip install`` land in ~/.local, whatever kind of Python the sandbox has.

A plain Python already falls back to that folder. A virtual environment doesn't, so for a
read-only one, ~/.local becomes an environment of its own that also sees the first one's packages.
"""

from __future__ import annotations

import contextlib
import os

from .scripts import quote

_MARK = "nb-sandbox = true\n"


def prepare(python: str, home: str, take_over: bool) -> None:
    """With ``take_over``, ``python`` names the new environment at once, else after a first pip."""
    local, base = f"{home}/.local", os.path.dirname(os.path.dirname(python))
    config, links = f"{local}/pyvenv.cfg", [f"{local}/bin/python", f"{local}/bin/python3"]
    pips = [f"{local}/bin/pip", f"{local}/bin/pip3"]
    # A named sandbox may come back with another image.
    if _MARK in _read(config):
        take_over = take_over or os.path.islink(links[0])
        for path in (config, *links, *pips):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
    settings = _read(f"{base}/pyvenv.cfg")
    if not settings or os.access(f"{base}/lib", os.W_OK) or os.path.exists(config):
        return
    version = max(name for name in os.listdir(f"{base}/lib") if name.startswith("python"))
    packages = f"lib/{version}/site-packages"
    os.makedirs(f"{local}/bin", exist_ok=True)
    os.makedirs(f"{local}/{packages}", exist_ok=True)
    _write(config, settings.rstrip("\n") + "\n" + _MARK)
    _write(
        f"{local}/{packages}/_nb_sandbox.pth",
        f"import site; site.addsitedir({f'{base}/{packages}'!r})\n",
    )
    script = "".join(f"[ -L {link} ] || ln -s {quote(python)} {link}\n" for link in links)
    if not os.path.isdir(f"{base}/{packages}/pip"):
        # uv makes environments with no pip.
        script += f"[ -d {local}/{packages}/pip ] || {links[0]} -m ensurepip >/dev/null\n"
    for pip in pips:
        _write(pip, f'#!/bin/sh\n{script}exec {links[0]} -m pip "$@"\n')
        os.chmod(pip, 0o755)
    for link in links if take_over else ():
        os.symlink(python, link)


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, errors="replace") as file:
        return file.read(65536)


def _write(path: str, text: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    with open(path, "x") as file:
        file.write(text)
