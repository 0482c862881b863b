"""``nb-sandbox setup``: what the wheel's shipped files do, in the user's own folders."""

from __future__ import annotations

import argparse
import json
import re
import stat
import sys
from pathlib import Path
from typing import Any

from ..config import flags
from ..config.policy import SandboxPolicy
from ..config.served import KERNEL, METADATA_KEY
from ..errors import SandboxError
from ..system import atomic
from ..system.processes import command_line

# A kernel starts in the notebook's folder, where `python -m` would find a hostile zmq.py, and so
# would a relative PYTHONPATH. -I shuts both out, on Python 3.10 too, but also shuts out
# `pip install --user` and the rest of PYTHONPATH, which this line lets in again.
_START = (
    "import os, site, sys; "
    "site.ENABLE_USER_SITE = not os.environ.get('PYTHONNOUSERSITE'); site.main(); "
    "sys.path += [p for p in os.environ.get('PYTHONPATH', '').split(os.pathsep) "
    "if os.path.isabs(p) and os.path.realpath(p) != os.getcwd()]; "
    "from nb_sandbox.notebook.launch import main; main()"
)
_REMINDER = b'''\
def _nb_sandbox_remind(config):
    """If %sandbox on ended with this notebook's last kernel, load what warns of that."""
    import hashlib
    import os

    import platformdirs

    state = os.environ.get("NB_SANDBOX_STATE_DIR") or "auto"
    if state == "auto":
        state = platformdirs.user_data_dir("nb-sandbox", appauthor=False)
    name = hashlib.sha256(os.fsencode(os.environ.get("JPY_SESSION_NAME", ""))).hexdigest()
    if os.path.isfile(os.path.join(os.path.expanduser(state), "left-on", name)):
        config.IPKernelApp.extra_extensions.append("nb_sandbox.notebook.magics.reminder")


try:
    _nb_sandbox_remind(get_config())
except Exception:
    pass
'''
"""As in the shipped ipython_kernel_config.py."""
_LINES = (
    b"# nb-sandbox setup: begin",
    b'get_config().MagicsManager.lazy_magics.update({"sandbox": "nb_sandbox"})',
    b'get_config().MagicsManager.lazy_magics.update({"nb_sandbox": "nb_sandbox"})',
    *_REMINDER.splitlines(),
    b"# nb-sandbox setup: end",
)
_BLOCK = re.compile(rb"(\r\n|\r|\n)?" + _LINES[0] + rb".*?" + _LINES[-1] + rb"(\r\n|\r|\n)?", re.S)
# Terminal IPython reads only the first. In a kernel, another package's file can override it.
_FILES = ("ipython_config.py", "ipython_kernel_config.py")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument(
        "--profile",
        default="default",
        metavar="NAME",
        help="the IPython profile in which %%%%sandbox is to need no %%load_ext",
    )
    what.add_argument(
        "--kernel",
        nargs="?",
        const=KERNEL,
        metavar="NAME",
        help="instead, install the sandboxed kernel for this user, with the settings given",
    )
    parser.add_argument("--undo", action="store_true", help="take out what setup put in")


def main(args: argparse.Namespace, policy: SandboxPolicy) -> int:
    given = flags.settings_in(args)
    name = args.profile if args.kernel is None else args.kernel
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", name):
        raise flags.FlagError(f"{name!r} is not a name. Use letters, digits, - and _.")
    if args.kernel is None and given:
        raise flags.FlagError(
            "setup takes settings only for a kernel: add --kernel NAME. For %%sandbox, set "
            "c.SandboxPolicy in ipython_config.py."
        )
    if args.kernel is None:
        _edit_profile(name, args.undo)
    elif args.undo:
        _remove_kernel(name.lower())
    else:
        _install_kernel(name.lower(), _as_flags(given, policy))
    return 0


def kernelspec(python: str, name: str, settings: list[str]) -> dict[str, Any]:
    return {
        "argv": [python, "-I", "-S", "-c", _START, "-f", "{connection_file}", *settings],
        "display_name": "Python (sandboxed)" if name == KERNEL else f"Python (sandboxed, {name})",
        "language": "python",
        "metadata": {"debugger": False, METADATA_KEY: {"format": 1}},
    }


def _edit_profile(name: str, undo: bool) -> None:
    from IPython.paths import get_ipython_dir

    folder = Path(get_ipython_dir(), f"profile_{name}")
    # Both are read first, so that one that can't be edited leaves the other alone.
    edits = [(path, _edited(path, undo)) for path in (folder / each for each in _FILES)]
    for path, content in edits:
        if content is None:
            print(f"Nothing to change in {path}")
            continue
        if content or path.is_symlink():
            _write(path, content)
        else:
            path.unlink()
        print(f"{'Took the magics out of' if undo else 'Added the magics to'} {path}")


def _edited(path: Path, undo: bool) -> bytes | None:
    """Return the new content, or None if the file is right. Bytes keep all else as it is."""
    before = path.read_bytes() if path.exists() else b""
    if undo:
        # The line break before the block is ours, unless lines have been added after it.
        after = _BLOCK.sub(lambda m: (m[1] or b"") if m.end() < len(before) else b"", before)
        return None if after == before else after
    newline: bytes = (re.findall(rb"\r\n|\r|\n", before) or [b"\n"])[0]
    if _BLOCK.search(before):
        # An earlier release wrote other lines.
        after = _BLOCK.sub(lambda m: (m[1] or b"") + newline.join(_LINES) + (m[2] or b""), before)
        return None if after == before else after
    try:
        compile(before, path, "exec")
    except (SyntaxError, ValueError) as error:
        fix = "Save it as UTF-8" if b"\0" in before else "Correct it"
        raise SandboxError(f"IPython can't read {path}: {error}. {fix}, and try again.") from None
    if _LINES[0] in before:
        raise SandboxError(f"{path} has half of setup's lines. Delete them, and try again.")
    block = newline.join(_LINES) + newline
    return before + newline + block if before else block


def _write(path: Path, content: bytes) -> None:
    """Write whole or not at all, through a link, and as privately as the file was kept."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o600
    atomic.write(path, content, mode=mode)


def _as_flags(given: dict[str, object], policy: SandboxPolicy) -> list[str]:
    words = []
    for name, value in given.items():
        is_a_file = name == "requirements" and value != "."
        if is_a_file or name in ("dockerfile", "env_file", "state_dir"):
            # Left relative, it would be a file beside whichever notebook is opened.
            value = getattr(policy, name)
        values = value if isinstance(value, list) else [value]
        words += [f"{flags.flag(name)}={each}" for each in values]
    return words


def _kernel_file(name: str) -> Path:
    from jupyter_core.paths import jupyter_data_dir

    path = Path(jupyter_data_dir(), "kernels", name, "kernel.json")
    if path.exists() and not _is_ours(path):
        raise SandboxError(f"{path} is another kernel's, and is left alone. Choose another name.")
    return path


def _is_ours(path: Path) -> bool:
    try:
        return METADATA_KEY in json.loads(path.read_bytes())["metadata"]
    except (ValueError, LookupError, TypeError):
        return False


def _install_kernel(name: str, settings: list[str]) -> None:
    from jupyter_core.paths import jupyter_path

    path = _kernel_file(name)
    # In a virtual environment, Jupyter prefers the environment's kernels to the user's.
    for other in (Path(folder, name, path.name) for folder in jupyter_path("kernels")):
        if other == path:
            break
        if other.exists() and (settings or not _is_ours(other)):
            command = command_line(["nb-sandbox", "setup", "--kernel", "mine", *settings])
            raise SandboxError(
                f"Jupyter would use {other} instead. Give yours a name of its own: {command}"
            )
    spec = kernelspec(sys.executable, name, settings)
    _write(path, json.dumps(spec, indent=2).encode() + b"\n")
    print(f'Installed the kernel "{spec["display_name"]}" in {path.parent}')


def _remove_kernel(name: str) -> None:
    path = _kernel_file(name)
    if not path.exists():
        print(f"There is no kernel in {path.parent}")
        return
    path.unlink()
    if not any(path.parent.iterdir()):
        path.parent.rmdir()
    print(f"Removed the kernel in {path.parent}")
