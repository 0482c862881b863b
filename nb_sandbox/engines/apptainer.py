"""``ApptainerEngine``: for clusters. It shares its limits and filters with bubblewrap's."""

from __future__ import annotations

import csv
import hashlib
import io
import os
import re
import shutil
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal

from ..config.mounts import HOME, WORKSPACE, check_source
from ..errors import EngineError, ImageError, PolicyError
from ..system import atomic
from .base import (
    NO_PYTHON_STATUS,
    PYTHON_CHECK,
    STOCK_BASE,
    Container,
    Progress,
    Storage,
    find_program,
)
from .isolation import mounted_inside, scratch_mounts
from .local import folders
from .local.cgroups import Cgroup
from .local.container import ProcessContainer, note_process
from .local.engine import LocalAccount, LocalEngine, choose_account, seccomp_filters, sysctl

_SCRIPTS_FOLDER = "/.nb-sandbox"
_CPUS = "/sys/devices/system/cpu"
_START_TIMEOUT = 600  # with no FUSE, Apptainer unpacks the image first
_BOOT = f"{PYTHON_CHECK}; exec(open('{_SCRIPTS_FOLDER}/start.py').read())"
# The filters aren't loaded yet, so no program may come from a folder that a sandbox wrote to.
_LAUNCH = f"""
unset PS1 PROMPT_COMMAND TERM
export HOME={HOME}
[ "${{LANG:-C}}" = C ] && export LANG=C.UTF-8
IFS=:
for python in python3 python; do
    for folder in $PATH; do
        case $folder/ in [!/]* | {WORKSPACE}/* | {HOME}/*) continue ;; esac
        [ -x "$folder/$python" ] &&
            exec "$folder/$python" -I -S -X utf8 -c "{_BOOT}"
    done
done
exit {NO_PYTHON_STATUS}
"""
# Not the whole environment: sites set APPTAINER_BIND, which would mount their shared folders.
_PASSED = ("PATH", "HOME", "TMPDIR", "APPTAINER_TMPDIR", "APPTAINER_CONFIGDIR")
_SWITCHES = (
    "user.max_user_namespaces",
    "user.max_net_namespaces",
    "kernel.unprivileged_userns_clone",
)
_CONTAINED = (
    *("--containall", "--no-init", "--no-eval", "--no-umask", "--pwd", "/"),
    *("--no-mount", "home,cwd,hostfs,bind-paths,sys", "--hostname", "sandbox"),
)


class ApptainerEngine(LocalEngine):
    name = "apptainer"
    title = "Apptainer, which runs a ready image and builds none,"

    def probe(self) -> str:
        seccomp_filters()
        try:
            output = subprocess.run([_find(), "--version"], capture_output=True, timeout=10).stdout
        except (OSError, subprocess.TimeoutExpired) as error:
            raise EngineError(f"Apptainer doesn't run: {error}. Install it again.") from None
        match = re.search(rb"version ((\d+)\.(\d+)[\w.-]*)", output)
        if not match or (int(match[2]), int(match[3])) < (1, 2):
            raise EngineError("Apptainer is too old, or broken. Install 1.2 or later.")
        return f"Apptainer {match[1].decode()}"

    def build(self, progress: Progress) -> None:
        policy = self.policy
        self.check_policy(
            {"base_image": policy.base_image and not policy.image, "cap_add": policy.cap_add}
        )
        image, origin = self._image()
        if not origin or image.exists():
            return
        progress(f"Pulling {origin}")
        image.parent.mkdir(parents=True, exist_ok=True)
        draft = atomic.draft_path(image.parent)
        try:
            done = subprocess.run(
                [_find(), "--nocolor", "--quiet", "build", draft, origin],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
            )
            if done.returncode:
                raise ImageError(
                    f"Can't pull {origin}: {done.stderr.strip()[-1000:]}\nCheck the name. On a "
                    "node with no network, run apptainer pull elsewhere and set image to the .sif."
                )
            draft.replace(image)
        finally:
            draft.unlink(missing_ok=True)

    def launch(self, program: str, storage: Storage, cgroup: Cgroup, undo: ExitStack) -> Container:
        user = choose_account(self.policy, python_is_public=True)
        command = [_find(), "--nocolor", "--silent", "exec", *self._isolation(user)]
        command += self._mounts(program, storage, user, cgroup)
        command += [str(self._image()[0]), "/bin/sh", f"{_SCRIPTS_FOLDER}/launch.sh"]
        env = {name: os.environ[name] for name in _PASSED if name in os.environ}
        container = ProcessContainer(command, cgroup, env=env)
        undo.callback(container.kill)
        # This also skips whatever the image's own scripts print.
        report = container.await_text(b"confined: ", _START_TIMEOUT)
        if not report:
            ending = container.explain()
            if ending.cause != "no_python":
                raise self.failure(ending.text)
            raise ImageError(
                "The image has no python3, or one that is too old. Choose one with Python 3.8+, "
                f"such as docker://python:3.12-slim. {ending}"
            )
        pid = self._confirm(container.process.pid)
        note_process(storage, pid)
        container.adopt(pid)
        cgroup.add(pid)
        self.describe(container, user, report)
        return container

    def fingerprint(self) -> str:
        image = self._image()[0].resolve()
        return repr([str(image), image.stat().st_mtime_ns])

    def failure(self, cause: str) -> EngineError:
        off = [name for name in _SWITCHES if sysctl(name) == "0"]
        fix = (
            f" Ask the cluster's administrators to set {' and '.join(off)} above 0." if off else ""
        )
        return EngineError(f"Apptainer could not start the sandbox ({cause}).{fix}")

    def erase(self, storage: Storage) -> None:
        super().erase(storage)
        shutil.rmtree(storage.folder / self.name, ignore_errors=True)

    def _image(self) -> tuple[Path, str | None]:
        """Where the image is, and what it is pulled from unless it is the user's own file."""
        name = self.policy.image or STOCK_BASE
        path = Path(name).expanduser()
        # A bare name is a registry's, even if the notebook's folder has a folder of that name.
        if "://" not in name and (name.startswith(("/", ".", "~")) or name.endswith(".sif")):
            if not path.exists():
                raise ImageError(f"There is no image at {path.absolute()}. Correct the path.")
            return path.absolute(), None
        has_scheme = re.match(r"[\w-]+://|(docker|oci)-(archive|daemon):", name)
        origin = name if has_scheme else f"docker://{name}"
        digest = hashlib.sha256(origin.encode()).hexdigest()[:32]
        return Path(self.policy.state_dir, "apptainer-images", f"{digest}.sif"), origin

    def _isolation(self, user: LocalAccount) -> list[str]:
        options = list(_CONTAINED)
        if self.policy.engine_network != "host":
            options += ["--net", "--network", "none"]
        if user.outside[0] == 0:
            return [*options, "--userns"]
        if os.geteuid() == 0:
            options += ["--no-privs", "--security", "uid:{},gid:{}".format(*user.outside)]
        return options

    def _mounts(
        self, program: str, storage: Storage, user: LocalAccount, cgroup: Cgroup
    ) -> list[str]:
        stored = folders.create(storage, user.outside)
        ours = storage.folder / self.name
        ours.mkdir(exist_ok=True)
        ours.chmod(0o755)
        files = {"launch.sh": _LAUNCH, "start.py": self._script(program, user), **user.files()}
        for name, text in files.items():
            (ours / name).write_text(text)
            (ours / name).chmod(0o644)
        shown = {_SCRIPTS_FOLDER: ours, **{f"/etc/{name}": ours / name for name in user.files()}}
        shown |= {_CPUS: Path(_CPUS), **cgroup.mounts()}
        binds = {Path(to): (source, False) for to, source in shown.items()}
        binds |= {Path(to): (source, True) for to, source in stored.items()}
        for mount in self.policy.mounts:
            check_source(mount)
            if mount.read_only:
                _check_flat(mount.source)
            binds[Path(mount.target)] = Path(mount.source), not mount.read_only
        options = []
        for target, (source, writable) in sorted(binds.items()):
            if outer := next((path for path in target.parents if path in binds), None):
                folder, inside = binds[outer][0], target.relative_to(outer)
                kind: Literal["file", "folder"] = "folder" if source.is_dir() else "file"
                if folder not in stored.values():
                    folders.check_mount_point(folder, inside, kind, writable=binds[outer][1])
                if folder in stored.values() or not (folder / inside).exists():
                    folders.make_mount_point(
                        folder, inside, kind, user.outside, stored=folder in stored.values()
                    )
            fields = ["type=bind", f"source={source}", f"destination={target}"]
            line = io.StringIO()
            csv.writer(line, lineterminator="").writerow(fields if writable else [*fields, "ro"])
            options += ["--mount", line.getvalue()]
        return options

    def _script(self, program: str, user: LocalAccount) -> str:
        nest = {
            "scratch": [each.path for each in scratch_mounts(self.policy)],
            "mounts": [mount.target for mount in self.policy.mounts],
            "sealed": ["/dev", "/etc/hostname", "/etc/resolv.conf"],
        }
        return self.script(program, user, nest, keep=[], was_root=False, sized=False, report=1)

    def _confirm(self, launcher: int) -> int:
        """Find PID 1 and check its network, since a site's settings can turn off a namespace."""
        for pid in filter(str.isdigit, os.listdir("/proc")):
            status = ""
            with suppress(OSError):
                status = Path("/proc", pid, "status").read_text(errors="replace")
            if f"\nPPid:\t{launcher}\n" in status and re.search(r"\nNSpid:.*\d\t1\n", status):
                shared = os.path.samefile(f"/proc/{pid}/ns/net", "/proc/self/ns/net")
                if not shared or self.policy.engine_network == "host":
                    return int(pid)
        raise EngineError(
            "Apptainer gave the sandbox no PID or network namespace of its own. Ask the "
            "cluster's administrators to allow both."
        )


def _find() -> str:
    path = find_program("apptainer")
    if not path:
        raise EngineError(
            "Apptainer is not on PATH. On a cluster, run module load apptainer before Jupyter "
            "starts. Elsewhere: conda install -c conda-forge apptainer."
        )
    return path


def _check_flat(source: str) -> None:
    """Apptainer makes only the top of a bind read-only, not the file systems mounted in it."""
    for where, writable in mounted_inside(source).items():
        if writable:
            raise PolicyError(
                f"Apptainer can't show {source} read-only, as another file system is mounted at "
                f"{where}. Mount the folders inside it one by one."
            )
