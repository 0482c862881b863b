"""``SandboxPolicy``: each setting once. Flags, config and the reference derive from it."""

from __future__ import annotations

import os
import posixpath
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from types import MappingProxyType
from typing import Any, Literal

from ..errors import PolicyError
from . import parsing
from .destinations import read_secrets
from .hosts import parse_entry
from .mounts import HOME, WORKSPACE, Mount, notebook_folder, parse_mount

DISPLAY_FACTOR = 6
"""Displays may take this many times ``max_output``, since images and charts are large."""

OLDEST_PYTHON = 8
"""The minor version that the guest needs."""

MODEL_ID = re.compile(r"(?!.*(?:--|\.\.))(?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)

_LIMITS = ("memory", "cpus", "pids", "disk", "timeout", "max_output", "max_value")


@dataclass(frozen=True)
class Setting:
    """How one setting is read and explained. ``many``: its flag may be repeated.

    ``live``: a running sandbox takes up a change of it. Only what a container or its processes
    are started with is not.
    """

    default: object
    read: Callable[[Any], object]
    help: str
    many: bool = False
    live: bool = False


def _setting(default: object, read: Callable[[Any], object], help: str, **traits: bool) -> Any:
    return field(metadata={"setting": Setting(default, read, help, **traits)})


def _size_limit(minimum: str) -> Callable[[object], int]:
    def read(value: object) -> int:
        result = parsing.size(value)
        if 0 < result < parsing.size(minimum):
            bare = re.fullmatch(r"[\d.]+", str(value))
            guess = f" Did you mean '{value}{'g' if result < 64 else 'm'}'?" if bare else ""
            raise ValueError(f"it must be at least {minimum!r}, or 0 for no limit.{guess}")
        return result

    return read


def _pids(value: object) -> int:
    result = parsing.count(value)
    if 0 < result < 8:
        raise ValueError("it must be at least 8, or 0 for no limit.")
    return result


def _network(value: object) -> bool | tuple[str, ...]:
    entries = parsing.items(value)
    if len(entries) == 1 and parsing.is_switch(entries[0]):
        return parsing.switch(entries[0])
    return _hosts(entries) or False


def _mounts(value: object) -> tuple[Mount, ...]:
    mounts = tuple(dict.fromkeys(parse_mount(entry) for entry in parsing.items(value)))
    targets = [mount.target for mount in mounts]
    for target in targets:
        if targets.count(target) > 1:
            raise ValueError(f"two mounts go to {target}. Give one another path: host:/path.")
    # Engines mount in this order, and a parent must come before what lies inside it.
    return tuple(sorted(mounts, key=lambda mount: mount.target))


def _folder(value: object) -> str:
    path = re.sub(r"^~(?=/|$)", HOME, parsing.text(value))
    return posixpath.normpath(posixpath.join(WORKSPACE, path))


def _patterns(value: object) -> tuple[str, ...]:
    names = parsing.texts(value)
    for name in names:
        if not re.fullmatch(r"[A-Za-z_*?][A-Za-z0-9_*?]*", name):
            raise ValueError("write names or patterns such as MY_*. To set a value, use env.")
    return names


def _ports(value: object) -> Mapping[int, int]:
    if isinstance(value, Mapping):
        value = [f"{host or 0}:{inside}" for inside, host in value.items()]
    ports = {}
    for entry in parsing.items(value):
        match = re.fullmatch(r"(?:(\d+):)?(\d+)", str(entry))
        if not match or not 0 < int(match[2]) < 65536 or int(match[1] or 0) > 65535:
            raise ValueError(f"{entry!r} is not a port. Write 8000, or HOST:SANDBOX as in 80:8000.")
        ports[int(match[2])] = int(match[1] or 0)
    return MappingProxyType(ports)


def _packages(value: object) -> tuple[str, ...]:
    packages = parsing.texts(value)
    if any(package.startswith("-") for package in packages):
        raise ValueError("name packages, not pip's options. For options, use requirements.")
    return packages


def _user(value: object) -> str:
    if not re.fullmatch(r"[\w][\w.-]*(:[\w][\w.-]*)?", str(value)):
        raise ValueError("write a name or a number, such as 'root' or '1000:1000'.")
    return "root" if str(value) in ("0", "0:0", "root:root") else str(value)


def _capabilities(value: object) -> tuple[str, ...]:
    names = tuple(name.upper().removeprefix("CAP_") for name in parsing.texts(value))
    if not all(re.fullmatch(r"[A-Z_]+", name) for name in names):
        raise ValueError("write capabilities by name, such as NET_BIND_SERVICE.")
    return names


def _gpus(value: object) -> str | None:
    wanted = "all" if value is True else ",".join(map(str, parsing.items(value)))
    if wanted in ("0", "False", ""):
        return None
    if not re.fullmatch(r"all|\d+|device=[\w-]+(,[\w-]+)*", wanted):
        raise ValueError("write 'all', a count, or 'device=0,1'.")
    return wanted


_PROCESSORS = ("amd64", "arm64", "arm", "386", "ppc64le", "s390x", "riscv64", "loong64")
_PROCESSOR_ALIASES = {
    "x86_64|x86-64|amd64/v1": "amd64",
    "aarch64|arm64/v8": "arm64",
    "i[36]86": "386",
    "armv7l": "arm/v7",
    "loongarch64": "loong64",
}


def _platform(value: object) -> str:
    name = parsing.text(value).strip().lower().removeprefix("linux/")
    name = next((to for other, to in _PROCESSOR_ALIASES.items() if re.fullmatch(other, name)), name)
    if re.sub(r"/v\d+$", "", name) not in _PROCESSORS:
        raise ValueError("write linux/ and a processor, such as 'linux/amd64' or 'linux/arm64'.")
    return f"linux/{name}"


def _project(value: object) -> str | None:
    if isinstance(value, bool):
        return str(notebook_folder()) if value else None
    return os.path.abspath(notebook_folder() / os.path.expanduser(parsing.text(value)))


def _python(value: object) -> str:
    if isinstance(value, float):
        raise ValueError("write it in quotes, as in '3.10', since the number 3.10 is 3.1.")
    version = re.fullmatch(r"([23])\.(\d{1,2})(\.\d{1,2})?", parsing.text(value).strip())
    if not version:
        raise ValueError("write a version, such as '3.10'.")
    if (int(version[1]), int(version[2])) < (3, OLDEST_PYTHON):
        raise ValueError(f"a sandbox needs a newer Python. The nearest is '3.{OLDEST_PYTHON}'.")
    return version[0]


def _models(value: object) -> tuple[str, ...]:
    names = parsing.texts(value)
    for name in names:
        if not MODEL_ID.fullmatch(name):
            raise ValueError("write a model's id, such as sentence-transformers/all-MiniLM-L6-v2.")
    return tuple(dict.fromkeys(names))


def _hosts(value: object) -> tuple[str, ...]:
    hosts = parsing.texts(value)
    for entry in hosts:
        parse_entry(entry)
    return hosts


def _switch_or_auto(value: object) -> bool | str:
    return "auto" if value == "auto" else parsing.switch(value)


def _state_dir(value: object) -> str:
    if value == "auto":
        import platformdirs

        value = platformdirs.user_data_dir("nb-sandbox", appauthor=False)
    return parsing.path(value)


def user_state_dir() -> Path:
    """For what the server and every kernel must find, whatever a config file or a flag says."""
    return Path(_state_dir(os.environ.get("NB_SANDBOX_STATE_DIR") or "auto"))


def _configured() -> Mapping[str, object]:
    """``c.SandboxPolicy`` of the running IPython, which ``%config`` also updates."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return dict(shell.config.get("SandboxPolicy", {})) if shell else {}


def _inherited() -> dict[str, tuple[object, str]]:
    """Return the value that each setting has with no argument, and where that comes from."""
    found = {name: (setting.default, name) for name, setting in SETTINGS.items()}
    for name in SETTINGS:
        variable = f"NB_SANDBOX_{name.upper()}"
        if os.environ.get(variable):
            found[name] = os.environ[variable], variable
    for name, value in _configured().items():
        if value is not None or name not in SETTINGS:
            found[name] = value, f"c.SandboxPolicy.{name}"
    return found


@dataclass(frozen=True, init=False, repr=False)
class SandboxPolicy:
    """What a sandbox may use and reach. Immutable: ``replace`` gives a changed copy.

    Later wins: the defaults, ``NB_SANDBOX_<SETTING>`` variables, IPython's config
    (``c.SandboxPolicy.memory = "4g"``), the arguments. None counts as not given. Sizes read back
    as bytes.
    """

    engine: str = _setting(
        "auto",
        parsing.text,
        "An engine by name, or the first that works of Docker, Podman and bubblewrap (never "
        "bubblewrap when an image is asked for). A named sandbox keeps its engine.",
    )
    image: str | None = _setting(None, parsing.text, "An image to use as it is. Needs Python 3.8+.")
    base_image: str | None = _setting(
        None,
        parsing.text,
        "What the image is built from, adding Python if it has none. Unset, it is "
        "python:3.X-slim, where X is the kernel's.",
    )
    dockerfile: str | None = _setting(
        None, parsing.path, "A Dockerfile to build, when it or its folder has changed."
    )
    packages: tuple[str, ...] = _setting(
        (), _packages, "Packages to add, as pip names them. They are installed once.", many=True
    )
    memory: int = _setting(
        "2g", _size_limit("32m"), "The memory limit, with no swap; 0 for none.", live=True
    )
    cpus: float = _setting(
        2, parsing.number, "The CPU limit, which also sizes thread pools; 0 for none.", live=True
    )
    pids: int = _setting(256, _pids, "The limit on processes and threads; 0 for none.", live=True)
    disk: int = _setting(
        "10g",
        _size_limit("1m"),
        "The size limit of /workspace and home together; 0 for no limit.",
        live=True,
    )
    timeout: float = _setting(
        300,
        parsing.duration,
        "How long one call may take, in seconds or as 5m or 1.5h; 0 for none.",
        live=True,
    )
    max_output: int = _setting(
        "10m",
        _size_limit("1k"),
        "Output kept of one call, as its head and tail; 0 for all.",
        live=True,
    )
    max_value: int = _setting(
        "1g",
        _size_limit("1k"),
        "The largest value or file that get or read_file loads; 0 for any.",
        live=True,
    )
    network: bool | tuple[str, ...] = _setting(
        False,
        _network,
        "Hosts that the proxy lets through: presets, host, *.domain or host:port. True is any "
        "public host.",
        many=True,
        live=True,
    )
    engine_network: str | None = _setting(
        None,
        parsing.text,
        "Join an engine's own network, such as bridge. Unfiltered: it can reach the host and "
        "cloud metadata.",
    )
    mounts: tuple[Mount, ...] = _setting(
        (),
        _mounts,
        "host[:path][:rw], read-only unless marked, and by default under /workspace. "
        "volume=NAME as the host is an engine's named volume.",
        many=True,
    )
    cwd: str = _setting(WORKSPACE, _folder, "Where cells start.", live=True)
    state_dir: str = _setting(
        "auto", _state_dir, "Where the host keeps what lasts; auto is the user's data folder."
    )
    env: Mapping[str, str] = _setting(
        (), parsing.variables, "Variables to set, as NAME=value.", many=True
    )
    forward_env: tuple[str, ...] = _setting(
        (),
        _patterns,
        "Host variables to pass in, masked in output. A pattern skips secret-looking names.",
        many=True,
    )
    env_file: str | None = _setting(
        None,
        parsing.path,
        "A .env file to pass in, masked in output. Outside single quotes, ${NAME} and "
        "${NAME:-default} are filled in from its earlier lines, never from the host.",
    )
    ports: Mapping[int, int] = _setting(
        (),
        _ports,
        "Sandbox ports to offer on the host's loopback: 8000 at a free port, 9000:8000 at 9000.",
        many=True,
        live=True,
    )
    user: str | None = _setting(None, _user, "Who runs the code. Unset, it is not root.")
    read_only: bool = _setting(
        True, parsing.switch, "A read-only root. /workspace, home and /tmp are always writable."
    )
    cap_add: tuple[str, ...] = _setting(
        (), _capabilities, "Linux capabilities to keep. All others are dropped.", many=True
    )
    security_opt: tuple[str, ...] = _setting(
        (), parsing.texts, "The engine's security options, such as seccomp=FILE.", many=True
    )
    runtime: str | None = _setting(
        None, parsing.text, "An OCI runtime such as runsc (gVisor); on Kubernetes a RuntimeClass."
    )
    gpus: str | None = _setting(None, _gpus, "GPUs to pass in: all, a count, or device=0,1.")
    allow_commands: tuple[str, ...] | None = _setting(
        None,
        parsing.texts,
        "The programs that exec may start. Set, it turns run and shell off. A guard rail, not a "
        "boundary.",
        many=True,
        live=True,
    )
    recover: bool | Literal["auto"] = _setting(
        "auto",
        _switch_or_auto,
        "Keep a standby, so that variables survive a crash. auto is on in a notebook's cells "
        "and over MCP, and off for Sandbox().",
        live=True,
    )
    interactive_html: bool = _setting(
        False,
        parsing.switch,
        "Run outputs' script in an isolated frame, with no click. It could send data out.",
        live=True,
    )
    engine_options: Mapping[str, str] = _setting(
        (),
        parsing.variables,
        "Options of one engine, as name=value, such as namespace=class for Kubernetes.",
        many=True,
    )
    platform: str | None = _setting(
        None, _platform, "The image's platform, such as linux/amd64. Unset, it is the engine's."
    )
    project: str | None = _setting(
        None,
        _project,
        "A host folder to have as /workspace. The sandbox's changes stay private until you apply "
        "them. The flag alone means the notebook's folder.",
        live=True,
    )
    kernel_packages: bool | Literal["auto"] = _setting(
        "auto",
        _switch_or_auto,
        "Bring in a package that the kernel has when a cell imports it. auto is on for the magics "
        "unless image or dockerfile is set, asks once in the sandboxed kernel, and is off "
        "elsewhere.",
        live=True,
    )
    ask: bool | Literal["auto"] = _setting(
        "auto",
        _switch_or_auto,
        "In the sandboxed kernel, let the person grant what a cell asks for. auto is off where a "
        "kernelspec or a config file sets a policy.",
        live=True,
    )
    secrets: Mapping[str, str] = _setting(
        (),
        read_secrets,
        "Host variables that code can use but not read, as NAME=host. The sandbox gets a "
        "placeholder, and the proxy puts the value into HTTPS requests to that host.",
        many=True,
        live=True,
    )
    key_files: tuple[str, ...] = _setting(
        (),
        parsing.texts,
        "Files of the project to let in although they look like keys, each by its path from the "
        "project's top.",
        many=True,
        live=True,
    )

    requirements: str | None = _setting(
        None,
        _project,
        "A requirements.txt, pyproject.toml, environment.yml, or a script or notebook with PEP 723 "
        "metadata, whose environment the sandbox gets. The flag alone, or a folder, finds the "
        "nearest, up to the repository's root.",
    )
    python: str | None = _setting(
        None,
        _python,
        "The version of Python, such as 3.10. Unset, it is what requirements asks for, or else "
        "the kernel's.",
    )
    pins: bool = _setting(
        True,
        parsing.switch,
        "Keep to the versions that requirements names. Off, it gives the same packages unpinned.",
    )
    build_network: tuple[str, ...] = _setting(
        (),
        _hosts,
        "Hosts that the building of packages may reach, besides your own indexes and "
        "conda-forge. Cells can't reach them.",
        many=True,
        live=True,
    )
    models: tuple[str, ...] = _setting(
        (),
        _models,
        "Hugging Face models to show read-only from the host's cache, by their ids.",
        many=True,
    )

    def __init__(self, **settings: object) -> None:
        chosen = _inherited()
        for name, value in settings.items():
            if value is not None or name not in SETTINGS:
                chosen[name] = value, name
        _assign(self, chosen)

    def replace(self, **settings: object) -> SandboxPolicy:
        """Return a copy with these settings changed.

        None clears a setting. A limit then goes back to what a variable or IPython's config says,
        and only otherwise to its default.
        """
        chosen = {name: (value, name) for name, value in settings.items()}
        for name in _LIMITS:
            if name in settings and settings[name] is None:
                chosen[name] = _inherited()[name]
        policy = object.__new__(SandboxPolicy)
        vars(policy).update(vars(self))
        _assign(policy, chosen)
        return policy

    def __repr__(self) -> str:
        shown = []
        for name, setting in SETTINGS.items():
            value = getattr(self, name)
            if value != _read(setting, setting.default):
                value = dict.fromkeys(value, "...") if name == "env" else value
                shown.append(f"{name}={dict(value) if isinstance(value, Mapping) else value!r}")
        return f"SandboxPolicy({', '.join(shown)})"

    def __reduce__(self) -> tuple[object, ...]:
        plain = {k: dict(v) if isinstance(v, Mapping) else v for k, v in vars(self).items()}
        return _rebuild, (plain,)

    def __hash__(self) -> int:
        return hash(tuple(v for v in vars(self).values() if not isinstance(v, Mapping)))


def _assign(policy: SandboxPolicy, chosen: Mapping[str, tuple[object, str]]) -> None:
    """Fill in a policy that is being made. ``chosen`` has each value with where it comes from."""
    for name, (value, origin) in chosen.items():
        if name not in SETTINGS:
            guess = parsing.suggest(name, SETTINGS) or f" There are: {', '.join(SETTINGS)}."
            raise PolicyError(f"{origin} is not a setting.{guess}")
        try:
            vars(policy)[name] = _read(SETTINGS[name], value)
        except PolicyError:
            raise
        except ValueError as error:
            # What was typed for these may hold a secret.
            shown = "" if name in ("env", "forward_env", "secrets") else f" = {value!r:.80}"
            raise PolicyError(f"Can't use {origin}{shown}: {error}") from None
    if policy.image and policy.dockerfile:
        raise PolicyError("image and dockerfile both say what to run. Set only one of them.")
    if policy.secrets and policy.engine_network:
        raise PolicyError(
            "secrets are filled in by the proxy, which engine_network goes around. Use network "
            "in its place."
        )
    for name in policy.secrets:
        for setting in "env", "forward_env":
            if name in getattr(policy, setting):
                raise PolicyError(
                    f"{name} is in secrets, which keeps it out of the sandbox, and in {setting}, "
                    "which passes it in. Take it out of one of them."
                )


def _read(setting: Setting, value: object) -> object:
    value = setting.default if value is None else value
    return None if value is None else setting.read(value)


def _rebuild(settings: dict[str, object]) -> SandboxPolicy:
    """Unpickle a policy as it was, whatever this process's variables and config say."""
    policy = object.__new__(SandboxPolicy)
    _assign(policy, {name: (settings.get(name), name) for name in SETTINGS})
    return policy


SETTINGS: Mapping[str, Setting] = {
    each.name: each.metadata["setting"] for each in fields(SandboxPolicy)
}


def policy_from(policy: SandboxPolicy | None, settings: Mapping[str, object]) -> SandboxPolicy:
    """Combine the arguments of a sandbox or a pool. A limit given as None stays as it is."""
    if policy is None:
        return SandboxPolicy(**settings)
    given = {name: v for name, v in settings.items() if v is not None or name not in _LIMITS}
    return policy.replace(**given)
