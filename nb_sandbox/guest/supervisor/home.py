"""``Home``: the Python that cells get, and what the home must hold for packages to land there."""

from __future__ import annotations

import contextlib
import os
import re
import sys

from ...protocol import tree, wire
from ...protocol.messages import BUILT, ENVIRONMENT, RUN_FOLDER, HomeReady, PrepareHome
from . import processes
from .scripts import quote

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..session import GuestSession
    from .channels import GuestChannel

_OUR_VENV = "nb-sandbox = true\n"
_STAND_INS = ("pip", "pip3", "uv", "conda", "mamba", "micromamba")
_SCRIPT = f"{RUN_FOLDER}/stand_in.py"


class Home:
    def __init__(self, session: GuestSession, named: str | None, home: str) -> None:
        self._session, self._local = session, f"{home}/.local"
        self._stand_ins = f"{self._local}/libexec/nb-sandbox"
        local = f"{self._local}/bin"
        path = ":".join(part for part in session.env["PATH"].split(":") if part != local)
        self._python = named or processes.which("python3", path) or sys.executable
        self._request = PrepareHome()
        session.apply({"env": {"PATH": f"{local}:{path}"}})

    def python(self) -> str:
        """Called for each worker, as a cell or a checkpoint may have changed the home."""
        with contextlib.suppress(OSError, ValueError):
            self._link_environment()
        with contextlib.suppress(OSError, ValueError, LookupError):
            self._arrange()
        link = f"{self._local}/bin/python"
        return link if os.path.realpath(link) == os.path.realpath(self._python) else self._python

    async def prepare(self, channel: GuestChannel, request: PrepareHome) -> HomeReady:
        session, key, self._request = self._session, request.environment, request
        if key:
            self._python = f"{ENVIRONMENT}/bin/python"
        self._link_environment()
        try:
            described = wire.load(_read(f"{ENVIRONMENT}/nb-sandbox.json").encode())
        except (OSError, wire.ProtocolError):
            described = {}
        if described.get("key", "") != key and not os.path.islink(ENVIRONMENT):
            with contextlib.suppress(FileNotFoundError):
                tree.remove(ENVIRONMENT)
            if key:
                return HomeReady(python="")
        env = {k: v for k, v in described.get("env", {}).items() if key and k not in session.env}
        session.change_defaults(env)
        local = f"{self._local}/bin"
        if key or request.stand_in:
            before = [self._stand_ins] * bool(request.stand_in)
            session.widen_path(local, [*before, local, *[f"{ENVIRONMENT}/bin"] * bool(key)])
        return HomeReady(python=self.python())

    def _link_environment(self) -> None:
        """It is at the path where it was built. Where nothing can be mounted, it is a copy."""
        source = f"{BUILT}/{os.path.basename(ENVIRONMENT)}"
        wanted = self._request.environment and os.path.isdir(BUILT)
        if os.path.islink(ENVIRONMENT):
            if wanted and os.readlink(ENVIRONMENT) == source:
                return
            os.unlink(ENVIRONMENT)
        if wanted:
            with contextlib.suppress(FileNotFoundError):
                tree.remove(ENVIRONMENT)
            os.symlink(source, ENVIRONMENT)

    def _arrange(self) -> None:
        python, key = self._python, self._request.environment
        base = os.path.dirname(os.path.dirname(python))
        name = re.search(r"python3\.\d+t?$", os.path.realpath(python))
        site = f"lib/{name[0] if name else f'python3.{sys.version_info[1]}'}/site-packages"
        is_venv = os.path.isfile(f"{base}/pyvenv.cfg")
        is_open = is_venv and not key and os.access(f"{base}/lib", os.W_OK)
        self._make_venv(base if is_venv and not is_open else "", site)
        self._make_stand_ins(f"{base if is_open else self._local}/{site}")
        mark = f"{self._local}/share/nb-sandbox/environment"
        if not key:
            _remove(mark)
        elif _read(mark) != key:
            from .. import installer

            # What was added earlier would hide the versions that the environment has.
            own = installer.distributions([f"{ENVIRONMENT}/{site}"])
            installer.uninstall(f"{self._local}/{site}", own)
            installer.restore_generated(ENVIRONMENT)
            _write(mark, key)

    def _make_venv(self, base: str, site: str) -> None:
        """A plain Python's pip falls back to ~/.local. That of a read-only ``base`` doesn't, so
        ~/.local becomes a virtual environment of its own, which also sees the packages of that."""
        local = self._local
        config, links = f"{local}/pyvenv.cfg", [f"{local}/bin/python", f"{local}/bin/python3"]
        pips, pointer = [f"{local}/bin/pip", f"{local}/bin/pip3"], f"{local}/{site}/_nb_sandbox.pth"
        # A named sandbox may come back with another image.
        if _OUR_VENV in _read(config):
            _remove(config, pointer, *links, *pips)
        if not base or os.path.exists(config):
            return
        _write(config, _read(f"{base}/pyvenv.cfg").rstrip("\n") + "\n" + _OUR_VENV)
        _write(pointer, f"import site; site.addsitedir({f'{base}/{site}'!r})\n")
        # uv makes environments with no pip.
        script = f"{links[0]} -c 'import pip' 2>/dev/null || {links[0]} -m ensurepip >/dev/null\n"
        script *= not os.path.isdir(f"{base}/{site}/pip")
        for pip in pips:
            _write(pip, f'#!/bin/sh\n{script}exec {links[0]} -m pip "$@"\n', 0o755)
        for link in links:
            os.symlink(self._python, link)

    def _make_stand_ins(self, site: str) -> None:
        hook = f"{site}/_nb_sandbox_stand_in.pth"
        if not self._request.stand_in:
            return _remove(hook)
        _write(_SCRIPT, self._request.stand_in)
        script = f'#!/bin/sh\nexec {quote(self._python)} -IS {_SCRIPT} "$0" "$@"\n'
        for name in _STAND_INS:
            _write(f"{self._stand_ins}/{name}", script, 0o755)
        run = f"__import__('runpy').run_path({_SCRIPT!r}, run_name='module')"
        is_install = "sys.argv[:1] == ['-m'] and 'install' in sys.argv"
        return _write(
            hook, f"import os, sys; {is_install} and os.path.exists({_SCRIPT!r}) and {run}\n"
        )


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, errors="replace") as file:
        return file.read(1 << 20)


def _write(path: str, text: str, mode: int = 0o644) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    _remove(path)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w") as file:
        file.write(text)


def _remove(*paths: str) -> None:
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
