"""Starts the sandboxed kernel, and reads its policy. Installed kernelspecs call ``main`` by name.

The working folder is the notebook's, so nothing is imported or configured from it.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ipykernel.kernelapp import IPKernelApp
from jupyter_core.paths import jupyter_config_path
from traitlets.config.loader import Config, JSONFileConfigLoader, PyFileConfigLoader

from ..config import flags
from ..config.mounts import WORKSPACE, Mount, leaves_by_link, notebook_folder
from ..config.policy import SETTINGS, SandboxPolicy
from ..config.repository import repository_root
from ..config.served import Served, check_folder
from ..errors import PolicyError
from .kernel.kernel import SandboxedKernel

# What front ends add to any Python kernel's command.
_CONNECTION = re.compile(r"--?(f|ip|hb|shell|iopub|stdin|control|transport|log-level)(=.*)?")
_OTHERS = re.compile(r"--(debug|(?!SandboxPolicy\.)[A-Z]\w*\.\w+=.*)")
_NO_POLICY = (
    *("engine", "state_dir", "ask"),
    *("image", "base_image", "dockerfile", "platform"),
    *("packages", "requirements", "python", "pins"),
)
"""These say where a sandbox runs and what is installed, and not what it may use or reach."""


class SandboxedKernelApp(IPKernelApp):
    # What the host prints belongs in the server's log.
    outstream_class = None  # type: ignore[assignment]

    def load_config_file(self, *_: object, **__: object) -> None:
        """Config files give only the policy. They may well name a kernel that is no sandbox."""

    def init_path(self) -> None:
        """IPython would put the working folder back on ``sys.path``."""

    def init_kernel(self) -> None:
        self.kernel_class = SandboxedKernel
        super().init_kernel()  # type: ignore[no-untyped-call]


def main() -> None:
    jupyters, ours = _split_arguments(sys.argv[1:])
    app: Any = SandboxedKernelApp.instance()
    app.initialize(jupyters)
    app.kernel.make_sandbox(lambda: _policy(ours, app.config_file_paths))
    app.start()


def _split_arguments(argv: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return Jupyter's arguments and the rest, in which a mistyped setting must be noticed."""
    jupyters, ours = [], []
    words = iter(argv)
    for word in words:
        if connection := _CONNECTION.fullmatch(word):
            jupyters += [word] if connection[2] else [word, next(words, "")]
        elif _OTHERS.fullmatch(word):
            jupyters.append(word)
        else:
            ours.append(word)
    return jupyters, ours


def _policy(argv: Sequence[str], ipython_folders: Sequence[str]) -> SandboxPolicy:
    parser = flags.Parser(prog="The kernel", add_help=False)
    flags.add_settings(parser)
    try:
        given = flags.settings_in(parser.parse_args(argv))
    except flags.FlagError as error:
        raise PolicyError(str(error)) from None
    settings = _configured_settings(ipython_folders) | given
    policy = SandboxPolicy(**settings)
    if policy.ask == "auto":
        policy = policy.replace(ask=not _sets_a_policy(settings))
    named = [Mount(path, WORKSPACE) for path in (policy.project, policy.requirements) if path]
    for mount in (*policy.mounts, *named):
        if written := leaves_by_link(mount, notebook_folder()):
            raise PolicyError(
                f"{written} is a link to {mount.source}, and may have come with the notebook. "
                "If it is yours, name its target."
            )
    if served := Served.from_env():
        _check_against(served, policy)
    return policy


def _check_against(served: Served, policy: SandboxPolicy) -> None:
    """A client chooses the notebook's path, and can write to what the server serves."""
    served.check(os.path.join(notebook_folder(), "notebook.ipynb"))
    for name in ("dockerfile", "env_file", "state_dir"):
        if (path := getattr(policy, name)) and served.is_writable(path):
            raise PolicyError(
                f"{name} is {path}, which any client of this server can change. Move it out of "
                f"{served.root}."
            )
    for path in (policy.project, *(m.source for m in policy.mounts if not m.read_only)):
        if path and served.holds(path):
            check_folder(path)
    if policy.requirements and served.holds(policy.requirements):
        # A client can have that file name any other of its repository, for a build to read.
        named = Path(policy.requirements)
        folder = (named if named.is_dir() else named.parent).resolve()
        if (root := repository_root(folder)) != folder:
            served.check(os.path.join(root, "requirements.txt"))


def _sets_a_policy(settings: Mapping[str, object]) -> bool:
    """Whether somebody, such as a teacher, has decided what this kernel's sandbox may do."""
    return any(
        settings.get(name) is not None or os.environ.get(f"NB_SANDBOX_{name.upper()}")
        for name in SETTINGS
        if name not in _NO_POLICY
    )


def _configured_settings(ipython_folders: Sequence[str]) -> dict[str, Any]:
    """Read ``c.SandboxPolicy``. IPython would skip a broken file, and the limits that it sets."""
    config = Config()
    for name, folders in (
        ("jupyter_config", jupyter_config_path()),
        ("ipython_config", ipython_folders),
        ("ipython_kernel_config", ipython_folders),
    ):
        for folder in filter(os.path.isabs, reversed(folders)):
            for suffix, loader in ((".py", PyFileConfigLoader), (".json", JSONFileConfigLoader)):
                path = os.path.join(folder, name + suffix)
                try:
                    if os.path.isfile(path):
                        config.merge(loader(name + suffix, path=folder).load_config())
                except Exception as error:
                    raise PolicyError(f"Can't read {path}: {error!r}.") from None
    return dict(config.get("SandboxPolicy", {}))
