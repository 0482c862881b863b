"""``Builder``: the sandbox in which uv and micromamba run, and with them any package's build.

It has the image and the Python of the sandbox that it builds for, and nothing else of that: no
mounts, variables or secrets, and only the files that the packages are made from. It reaches the
user's indexes, conda-forge and the hosts that it is given, and shares no cache with another.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakSet

from ..client import files
from ..client.backlog import Backlog
from ..client.client import Client
from ..config import hosts
from ..config.environment import given_by
from ..config.mounts import Mount
from ..config.policy import SETTINGS, SandboxPolicy
from ..config.upstream import PackageIndex, indexes_in, read_upstream
from ..engines import Engine
from ..engines.isolation import is_public
from ..errors import BuildError, Interrupted
from ..guest.boot import PROGRAM
from ..notices import AllowHost, ChangeSetting, Notice, Wording
from ..project import folder
from ..project.sync import folder_id
from ..protocol import messages, tree, wire
from ..protocol.messages import ENVIRONMENT
from ..protocol.text import one_line
from ..results import OnOutput, Output, Result
from ..runtime import starting
from ..system import WINDOWS, atomic, interrupts
from ..system.cancellation import Cancelled
from ..system.events import Events
from ..system.processes import after_fork
from . import cache, tools
from .cache import CacheEntry
from .guest import describe, fetch, give, script
from .wanted import ARCHIVES, SCRATCH, Copy, Wanted, without_logins

TIMEOUT = 3600.0
MAX_RESULT = 20 << 30
"""Of a builder that has no disk limit."""

_KEPT = (
    *("engine", "engine_options", "state_dir", "image", "base_image", "dockerfile", "platform"),
    *("user", "runtime", "security_opt", "cpus"),
)
_LEAST = {"memory": 2 << 30, "disk": 10 << 30, "pids": 4096}
"""micromamba starts a thread for each package that waits to be unpacked."""
_SOURCES = f"{SCRATCH}/sources.json"
_IF_SURE = " If you are sure, add it to the setting build_network."
_UNKNOWN = "not found in the package registry"
_REFUSED = re.compile(r"(?m)^\W*hint: An index\D{0,9}\((\S{1,200})\).{0,200}?\b(40[13])\b")
_INDEXES = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_EXTRA_INDEX_URL": "UV_INDEX"}
_ENV = {
    "TMPDIR": SCRATCH,
    "NO_COLOR": "1",
    "UV_CACHE_DIR": f"{SCRATCH}/uv-cache",
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_NO_WRAP": "1",
    "UV_HTTP_TIMEOUT": "120",
    "UV_INDEX_STRATEGY": "unsafe-first-match",
    "MAMBA_ROOT_PREFIX": f"{SCRATCH}/mamba",
    "XDG_CACHE_HOME": f"{SCRATCH}/cache",
}
_running: WeakSet[Client] = WeakSet()


@dataclass(frozen=True)
class Audience:
    """Who hears of a build. Each line of its output but a warning becomes the ``progress``."""

    title: str
    progress: Callable[[str], None]
    on_output: OnOutput | None = None

    def take(self, output: Output) -> None:
        if output.notice:
            return
        if self.on_output:
            self.on_output(output)
        elif (lines := output.text.split("\n")[-2:-1]) and not lines[0].startswith("warning"):
            self.progress(f"{self.title}: {one_line(lines[0].strip(), 200)}")


class StepFailed(Exception):
    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result

    def cause(self) -> str:
        """The tool's own words: how its complaint begins, and how it ends."""
        lines = [one_line(line.strip(), 400) for line in self.result.output.splitlines()]
        start = next((n for n, line in enumerate(lines) if line.startswith("error")), 0)
        lines = [
            e for e in lines[start:] if e and not e.startswith(("hint: Build", "critical lib"))
        ]
        shown = lines if len(lines) <= 13 else [*lines[:7], "...", *lines[-5:]]
        return "\n".join(f"  {line}" for line in (*shown, *(e.text for e in self.remarks())))

    def remarks(self) -> list[Notice]:
        """Our own notices, without the fixes that would suit only a cell's sandbox."""
        notices = (each for each in self.result.notice_data if each.code != "blocked")
        return [Notice(e.code, e.text + _IF_SURE * isinstance(e.fix, AllowHost)) for e in notices]

    def fixes(self, policy: SandboxPolicy) -> list[Notice]:
        """For a host that was blocked, or a limit that was reached."""
        found = []
        for notice in self.result.notice_data:
            if notice.code == "blocked" and isinstance(notice.fix, AllowHost):
                found.append(needs_hosts([notice.fix.entry], policy))
            elif isinstance(notice.fix, ChangeSetting):
                found.append(Notice(notice.code, "The build had too little.", notice.fix))
        return found[:2]


class Builder:
    """For one thread. ``environment`` is the one that the packages are added to."""

    def __init__(
        self,
        engine: Engine,
        entry: CacheEntry,
        wanted: Wanted,
        audience: Audience,
        environment: CacheEntry | None = None,
        seconds: float = TIMEOUT,
    ) -> None:
        self._given, self._entry, self._wanted = engine.policy, entry, wanted
        self._audience, self._environment, self._seconds = audience, environment, seconds
        self._upstream, self._env = read_upstream(), dict(_ENV)
        links, self._copies = [], dict(wanted.copies)
        self._options: list[str] = []
        for number, path in enumerate(self._upstream.wheel_folders):
            # To read a private mount, the builder would have to run as its owner, who may be root.
            modes = (each.lstat().st_mode for each in (path.resolve(), *path.glob("*")))
            if engine.sees_host_files() and all(map(is_public, modes)):
                links.append(Mount(path, there := f"/mnt/wheels/{number}"))
            else:
                there = f"{SCRATCH}/wheels-{number}"
                self._copies[there] = Copy(path.resolve(), only_archives=True)
            self._options.append(f"--find-links={there}")
        self._options += ["--no-index"] * self._upstream.no_index
        mounts = [*links, *filter(None, [environment.mount if environment else None])]
        self.policy = _policy(engine.policy, mounts, wanted.own_hosts)
        self._engine = type(engine)(self.policy)
        self._tools: set[str] = set()

    @contextlib.contextmanager
    def running(self) -> Iterator[Builder]:
        """Nothing of it runs after the block."""
        policy, progress = self.policy, self._audience.progress
        progress(self._audience.title)
        with contextlib.ExitStack() as stack:
            stack.callback(progress, "")
            with interrupts.deferred(1):
                container = self._engine.start(PROGRAM, self._entry.storage, progress)
                stack.callback(container.kill)
            self.client = client = Client(container, policy, Wording(), Backlog(), Events())
            stack.callback(client.close)
            _running.add(client)
            stack.callback(_running.discard, client)
            starting.greet(client, starting.check(policy), None, SCRATCH, recover=False)
            client.network.add_logins(self._logins())
            if self._environment:
                give(client, self._environment)
            self.base = describe(client, with_packages=False)
            self._deadline = time.monotonic() + (self._seconds or math.inf)
            yield self

    def send_sources(self, inside: Client | None = None) -> None:
        """``inside`` is the sandbox that has those which the host lacks."""
        room = min(folder.MAX_COPIED, files.free_space(str(self._entry.folder)))
        for there, copy in self._copies.items():
            if isinstance(copy.source, Path):
                skipped = _left_out(copy, self._given)
                self._unpack(there, tree.pack(str(copy.source), skipped))
                if (copy.source / ".git").exists():
                    # A version may come from git. The history stays on the host.
                    commit = "git -c user.name=- -c user.email=- commit -qm-"
                    self.run("sh", "-c", f"git init -q && git add -A && {commit}; :", cwd=there)
            else:
                assert inside
                with tempfile.TemporaryFile(dir=self._entry.folder) as file:
                    room -= fetch(inside, messages.PackTree(path=copy.source), file, room)
                    file.seek(0)
                    self._unpack(there, iter(functools.partial(file.read, wire.CHUNK), b""))
        for there, text in self._wanted.texts.items():
            self.write(there, text)
        self.step("note_sources", _SOURCES)

    def write(self, path: str, content: str | Iterable[str]) -> str:
        text = content if isinstance(content, str) else "".join(f"{e}\n" for e in content)
        files.write(self.client, path, text.encode(errors="replace"))
        return path

    def uv(
        self, *words: str, cwd: str = SCRATCH, quiet: bool = False, plain: bool = False
    ) -> Result:
        """A ``plain`` one takes only those options that say where packages are."""
        if words[0] == "pip":
            # With the older name, the user's own index would win over one that is asked for.
            given = (o.replace("--index-url=", "--default-index=") for o in self._wanted.options)
            given = (o for o in given if not plain or "index" in o or "links" in o)
            words = (*words, *self._options, *map(without_logins, given))
        try:
            return self.run(self._tool("uv"), *words, cwd=cwd, quiet=quiet)
        except StepFailed as failure:
            if words[:2] == ("pip", "install") and _UNKNOWN in failure.result.output:
                failure.result = self._with_refusal(failure.result, words, cwd)
            raise

    def conda(self, top: str, *words: str, quiet: bool = False) -> Result:
        if self.base.musl:
            raise BuildError("conda-forge has nothing for an image with musl, such as Alpine.")
        channels = [f"--channel={e}" for e in (self._upstream.conda_forge, *self._wanted.channels)]
        options = ("--yes", "--no-pyc", "--override-channels", f"--prefix={top}", *channels)
        return self.run(self._tool("micromamba"), "create", *options, *words, quiet=quiet)

    def step(self, *words: str, python: str = "") -> Result:
        return self.run(python or self.client.python_path, "-c", script(), *words, quiet=True)

    def finish(self, top: str, python: str = "") -> None:
        self._audience.progress(f"{self._audience.title}: compiling")
        workers = min(math.ceil(self.policy.cpus or 8), os.cpu_count() or 1)
        self.step("finish", top, _SOURCES, str(workers), python=python)

    def keep(self, top: str) -> int:
        """Make a folder the entry's stream, and return its size."""
        room = min(self.policy.disk or MAX_RESULT, files.free_space(str(self._entry.folder)))
        with atomic.replacing(self._entry.tree, durable=True) as file:
            return fetch(self.client, messages.PackTree(path=top), file, room)

    def run(self, *argv: str, cwd: str = SCRATCH, quiet: bool = False) -> Result:
        path = f"{ENVIRONMENT}/bin:/usr/local/bin:/usr/bin:/bin"
        env = self._env | {"PATH": path} if "micromamba" in self._tools else self._env
        seconds = max(self._deadline - time.monotonic(), 0.001) if self._seconds else 0
        try:
            result = self.client.run_process(
                messages.RunProgram(argv=argv, env=env, cwd=cwd),
                "",
                seconds,
                on_output=None if quiet else self._audience.take,
            )
        except Interrupted:
            raise KeyboardInterrupt from None
        if result.status == "interrupted":
            raise Cancelled("The installation was stopped. The sandbox is as it was.")
        if not result.success:
            raise StepFailed(result)
        return result

    def _logins(self) -> list[PackageIndex]:
        """Of the indexes that are named for this sandbox. The proxy adds them, like the host's."""
        named = [each.partition("=")[2] for each in self._wanted.options]
        urls = " ".join([*named, *_index_variables(self._given).values()])
        return [each for each in indexes_in(urls) if each.login]

    def _with_refusal(self, result: Result, words: Sequence[str], cwd: str) -> Result:
        """While uv looks in every index, as pip does, it keeps quiet about one that refuses."""
        if any(isinstance(each.fix, AllowHost) for each in result.notice_data):
            return result
        strictly = *words, "--dry-run", "--index-strategy=first-index"
        try:
            self.run(self._tool("uv"), *strictly, cwd=cwd, quiet=True)
        except StepFailed as failure:
            if found := _REFUSED.search(failure.result.output):
                text = (
                    f"The index {one_line(found[1])} answered {found[2]}. Put a valid login for "
                    "it in its URL in your settings, or in ~/.netrc."
                )
                notices = *result.notice_data, Notice("index_refused", text)
                return replace(result, notice_data=notices)
        return result

    def _tool(self, name: str) -> str:
        if name not in self._tools:
            kept, base = cache.tools_folder(self.policy.state_dir), self.base
            if name == "uv":
                path = tools.uv(base.machine, base.musl, kept)
            else:
                path = tools.micromamba(base.machine, kept)
            self._unpack(f"{SCRATCH}/{name}", tree.pack(str(path)))
            if WINDOWS:
                self.run("chmod", "+x", f"{SCRATCH}/{name}")
            self._tools.add(name)
        return f"{SCRATCH}/{name}"

    def _unpack(self, path: str, pieces: Iterable[bytes]) -> None:
        self.client.request(messages.UnpackTree(path=path), messages.Unpacked, send=pieces)


def lacking_hosts(wanted: Wanted, policy: SandboxPolicy) -> list[str]:
    """The hosts that a file or a cell has named, and that a builder may not reach."""
    given = [*policy.build_network, *wanted.own_hosts]
    others = [each for each in dict.fromkeys(wanted.other_hosts) if each not in given]
    if not others:
        return []
    # conda-forge shares its host with other channels, so that one is not taken as given.
    allowed = hosts.AllowList.of(
        ["pypi", *given], {"pypi": [e.rule for e in read_upstream().indexes()]}
    )
    rules = {each: hosts.parse_entry(each)[0] for each in others}
    return [each for each, rule in rules.items() if not allowed.names(rule.host, rule.port or 443)]


def needs_hosts(entries: Sequence[str], policy: SandboxPolicy) -> Notice:
    text = f"It takes {', '.join(entries)}, which is none of your indexes."
    fix = ChangeSetting("build_network", (*policy.build_network, *entries))
    return Notice("build_blocked", text, fix, "To let builds reach that, use {}")


def sources_of(wanted: Wanted, policy: SandboxPolicy) -> Iterator[object]:
    """What tells the host's files that are built from apart from any others, or from later ones."""
    for there, copy in wanted.copies.items():
        top = Path(copy.source)
        yield there, top, folder_id(top)
        if copy.editable:
            built_by = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt")
            yield [folder.digest_of(p) for name in built_by for p in sorted(top.glob(name))]
        else:
            for name, info in tree.walk(str(top), _left_out(copy, policy)):
                if not (name.endswith(".ipynb") or (top / name).is_dir()):
                    yield name, folder.signature(info)


def _left_out(copy: Copy, policy: SandboxPolicy) -> set[str]:
    """As from a project. Sources that stay editable are read from there, so data can stay too."""
    top = Path(copy.source)
    if not top.is_dir():
        return set()
    if copy.only_archives:
        archives = (e for e in top.glob("[!.]*") if e.name.endswith(ARCHIVES) and e.is_file())
        return set(map(str, {*top.iterdir()} - {e for e in archives if not e.is_symlink()}))
    folder.check_root(top)
    found = folder.Scanner(top, policy.replace(key_files=None, mounts=None)).scan()
    large = [
        path for path, e in found.paths.items() if copy.editable and e.size > folder.MIN_MOUNTED
    ]
    return {str(top / path) for path in (*found.left_out, *large)}


def indexes_of(policy: SandboxPolicy) -> list[object]:
    """Where a builder gets packages. What came from other places is another entry of the cache."""
    upstream = read_upstream()
    urls = [each.url for each in upstream.indexes()]
    named = {name: without_logins(text) for name, text in _index_variables(policy).items()}
    return [urls, named, upstream.wheel_folders, upstream.no_index, upstream.conda_forge]


def _index_variables(policy: SandboxPolicy) -> dict[str, str]:
    return {name: urls for name, urls in given_by(policy).values.items() if name in _INDEXES}


def _policy(given: SandboxPolicy, mounts: Sequence[Mount], entries: Sequence[str]) -> SandboxPolicy:
    """A limit that suits the cells may be too low for a build."""
    settings: dict[str, object] = {name: each.default for name, each in SETTINGS.items()}
    settings |= {name: getattr(given, name) for name in _KEPT}
    for name, least in _LEAST.items():
        settings[name] = getattr(given, name) and max(getattr(given, name), least)
    env = {name: without_logins(urls) for name, urls in _index_variables(given).items()}
    settings["env"] = env | {_INDEXES[name]: urls for name, urls in env.items()}
    settings["network"] = ["pypi", "conda-forge", *given.build_network, *entries]
    return given.replace(**settings | {"mounts": mounts})


def _disown_all() -> None:
    """A fork must not keep a builder alive."""
    while _running:
        client = _running.pop()
        client.container.disown()
        client.network.disown()


after_fork(_disown_all)
