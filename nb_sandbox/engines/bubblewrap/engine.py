"""``BubblewrapEngine``: namespaces around the host's own programs."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import ClassVar

from ...config.mounts import HOME
from ...errors import EngineError, PolicyError
from .. import platforms
from ..base import Container, Engine, Progress, Storage
from ..local import account, cgroups, folders, script, seccomp, survivor
from ..local.container import NamespaceContainer
from ..scratch import scratch_mounts
from . import installation
from .interpreter import interpreter
from .view import FileSystemView, personal_folders

# The others would let the sandbox undo its mounts, or act for the host's users.
_CAPABILITIES = {"NET_BIND_SERVICE": 10, "NET_RAW": 13, "SYS_PTRACE": 19}
_FOR_PRELUDE = ("SYS_ADMIN", "SETPCAP", "SETUID", "SETGID")
_START_TIMEOUT = 60
_ALWAYS_ON = ("no-new-privileges", "no-new-privileges:true", "no-new-privileges=true")


class BubblewrapEngine(Engine):
    name = "bubblewrap"
    runs_images = False
    differences: ClassVar[Mapping[str, str]] = {
        "files": "it shows the host's own programs and the kernel's packages, read-only, in place "
        "of an image",
        "seccomp": "our own allow-list of system calls, in place of the engine's profile",
    }

    def sees_host_files(self) -> bool:
        return True

    def probe(self) -> str:
        bwrap = installation.find()
        seccomp.filters()
        installation.try_out(bwrap)
        return str(bwrap)

    def build(self, progress: Progress) -> None:
        """There is no image, so this only refuses the settings that need more than bwrap has."""
        policy = self.policy
        refused = {
            "image": policy.image,
            "base_image": policy.base_image,
            "dockerfile": policy.dockerfile,
            "packages": policy.packages,
            "runtime": policy.runtime,
            "gpus": policy.gpus,
            "read_only=False": not policy.read_only,
            "security_opt": set(policy.security_opt) - set(_ALWAYS_ON),
            "a volume": any(mount.volume for mount in policy.mounts),
            "an engine_network but 'host'": policy.engine_network not in (None, "none", "host"),
            "cap_add on the host's network": policy.engine_network == "host"
            and any(name.startswith("NET_") for name in policy.cap_add),
        }
        refused |= {f"cap_add={name!r}": name not in _CAPABILITIES for name in policy.cap_add}
        for what, asked in refused.items():
            if asked:
                other = " and install them in the running sandbox" if what == "packages" else ""
                raise PolicyError(
                    f"bubblewrap, which shows the host's own programs read-only, can't take "
                    f"{what}. Leave it out{other}, or use engine='docker' or engine='podman'."
                )
        if policy.engine_options:
            names = ", ".join(policy.engine_options)
            raise PolicyError(f"bubblewrap has no engine_options. Leave out {names}.")
        platforms.require_native(policy, "bubblewrap")
        account.inside_ids(policy)

    def start(self, program: str, storage: Storage, progress: Progress) -> Container:
        self.build(progress)
        bwrap = installation.find()
        cgroup = cgroups.Cgroup(self.policy)
        with ExitStack() as undo:
            undo.callback(cgroup.remove)
            try:
                survivor.end(storage)
                cgroup.create(storage)
                container = self._launch(bwrap, program, storage, cgroup, undo)
            except OSError as error:
                raise EngineError(installation.diagnose(bwrap, str(error))) from None
            undo.pop_all()
        return container

    def erase(self, storage: Storage) -> None:
        survivor.end(storage)
        cgroups.remove_noted(storage)
        folders.erase(storage)

    def measure(self, storages: Sequence[Storage]) -> Mapping[str, int]:
        return folders.measure(storages)

    def _launch(
        self,
        bwrap: installation.Bwrap,
        program: str,
        storage: Storage,
        cgroup: cgroups.Cgroup,
        undo: ExitStack,
    ) -> Container:
        policy = self.policy
        python = interpreter(personal_folders(policy))
        user = account.choose(policy, python_is_public=os.geteuid() != 0 or python.is_public())
        view = FileSystemView(policy, python, user)
        view.add_storage(folders.create(storage, user.outside))
        view.add_read_only(cgroup.mounts())
        view.add_mounts(policy)
        sized = bwrap.version >= (0, 7)
        with _Descriptors() as ours, _Descriptors() as theirs:
            info, info_end = os.pipe()
            proceed_end, proceed = os.pipe()
            report, report_end = os.pipe()
            ours += info, proceed, report
            theirs += info_end, proceed_end, report_end
            # Mapping the ids ourselves keeps the prelude in the namespace that owns the mounts.
            options = ["--info-fd", str(info_end), "--userns-block-fd", str(proceed_end)]
            options += self._isolation(view.search_path)
            options += view.options(theirs.holding, sized=sized)
            source = theirs.holding(self._script(program, user, sized, report_end).encode())
            listed = theirs.holding(b"".join(os.fsencode(word) + b"\0" for word in options))
            command = [bwrap.path, "--args", str(listed), python.executable, "-I", "-S", "-X"]
            command += ["utf8", "-c", f"exec(open({source}, 'rb', closefd=False).read())"]
            container = NamespaceContainer(command, cgroup, env={}, pass_fds=theirs)
            undo.callback(container.kill)
            theirs.close()
            outcome = b""
            if described := container.await_text(b"}", _START_TIMEOUT, info):
                pid = json.loads(described)["child-pid"]
                container.adopt(pid)
                user.map_ids(pid)
                os.write(proceed, b"!")
                # A move waits for the kernel for milliseconds, so it overlaps Python's start.
                cgroup.add(pid)
                survivor.note(storage, pid)
                outcome = container.await_text(b"confined", _START_TIMEOUT, report)
        if not outcome:
            raise EngineError(installation.diagnose(bwrap, container.explain().text))
        container.python = python.executable
        container.protections = {
            "user": user.protection,
            **script.protections(policy, outcome),
            **cgroup.protections(as_root=user.outside[0] == 0),
        }
        return container

    def _isolation(self, search_path: str) -> list[str]:
        options = [f"--unshare-{kind}" for kind in ("user", "pid", "ipc", "uts", "cgroup-try")]
        options += [] if self.policy.engine_network == "host" else ["--unshare-net"]
        options += ["--as-pid-1", "--hostname", "sandbox", "--chdir", "/", "--cap-drop", "ALL"]
        for name in (*_FOR_PRELUDE, *self.policy.cap_add):
            options += ["--cap-add", f"CAP_{name}"]
        options.append("--clearenv")
        for name, value in (("PATH", search_path), ("HOME", HOME), ("LANG", "C.UTF-8")):
            options += ["--setenv", name, value]
        return options

    def _script(self, program: str, user: account.LocalAccount, sized: bool, report: int) -> str:
        settings = {
            "uid": user.inside[0],
            "gid": user.inside[1],
            "keep": [_CAPABILITIES[name] for name in self.policy.cap_add],
            "was_root": user.maps_all,
            "stays_root": user.outside[0] == 0,
            "scratch": [(s.path, s.size, s.executable) for s in scratch_mounts(self.policy)],
            "sized": sized,
            "filters": seccomp.filters(),
            "report": report,
        }
        return script.compose(program, confine=settings)


class _Descriptors(list[int]):
    """Descriptors that are closed together."""

    def __enter__(self) -> _Descriptors:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        while self:
            os.close(self.pop())

    def holding(self, data: bytes) -> int:
        """Add one from which ``data`` can be read."""
        if hasattr(os, "memfd_create"):
            self.append(os.memfd_create("nb-sandbox"))
        else:
            with tempfile.TemporaryFile() as file:
                self.append(os.dup(file.fileno()))
        os.pwrite(self[-1], data, 0)
        return self[-1]
