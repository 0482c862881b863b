"""``Programs``: runs pip and the compiler on the host, apart from the kernel's own modules."""

from __future__ import annotations

import contextlib
import re
import subprocess
import sys
import sysconfig
import threading
from pathlib import Path

from ..config.upstream import download_environment
from ..system import processes
from .kernel import KernelPackages, Package
from .target import Target

TIMEOUT = 1800.0


class Unavailable(Exception):
    """Says why a package can't be had, in words that follow a colon."""


class Programs:
    """Any thread may use it, and ``stop`` ends what all of them run."""

    def __init__(self, kernel: KernelPackages, target: Target) -> None:
        self._kernel, self._target = kernel, target
        self._stopped = threading.Event()

    def stop(self) -> None:
        self._stopped.set()

    def check_stopped(self) -> None:
        if self._stopped.is_set():
            raise Unavailable("it was stopped")

    def download(self, package: Package, folder: Path) -> Path:
        """Fetch one wheel. With no source archives and no dependencies, pip runs none of it."""
        assert package.origin is None
        options = ["--only-binary=:all:", "--no-deps", "--no-input", "--no-cache-dir", "--dest=."]
        wanted = f"{package.name}=={package.version}"
        arguments = [self._pip(), "download", *options, *self._target.pip_options(), wanted]
        status, output = self._run(arguments, folder)
        wheels = list(folder.glob("*.whl"))
        if status == 0 and len(wheels) == 1:
            return wheels[0]
        if re.search("Retrying|Could not fetch URL|Connection(Refused)?Error|[Tt]imed out", output):
            raise Unavailable("the package index did not answer")
        if "No matching distribution" in output:
            raise Unavailable(f"the index has no wheel of that version for {self._target}")
        last = output.strip().rpartition("\n")[2]
        raise Unavailable(f"pip failed ({re.sub(r'//[^/ ]*@', '//', last)[:200]})")

    def compile(self, site: Path) -> None:
        """Write bytecode, so that no sandbox has to. A file that fails is left as it is."""
        options = ["-qq", "-j", "0", "-d", "site-packages", "-x", "/tests/"]
        self._run(["-m", "compileall", *options, "--invalidation-mode=timestamp", "."], site)

    def _pip(self) -> str:
        if (pip := self._kernel.named("pip")) and pip.folder.parent.name.endswith("-packages"):
            runner = pip.folder.parent / "pip/__pip-runner__.py"
            if runner.is_file():
                return str(runner)
        bundled = Path(sysconfig.get_path("stdlib"), "ensurepip/_bundled")
        for folder in bundled, Path("/usr/share/python-wheels"):
            for wheel in folder.glob("pip-*.whl"):
                return f"{wheel}/pip"
        raise Unavailable("the kernel's Python has no pip to fetch it with")

    def _run(self, arguments: list[str], folder: Path) -> tuple[int, str]:
        self.check_stopped()
        # With -I and -S, only the standard library is on the path: no cwd, and no editable project.
        with subprocess.Popen(
            [sys.executable, "-I", "-S", *arguments],
            cwd=folder,
            env=download_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **processes.APART,
        ) as process:
            try:
                for _ in range(int(TIMEOUT / 0.1)):
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        output = process.communicate(timeout=0.1)[0]
                        return process.returncode, output.decode(errors="replace")
                    self.check_stopped()
                raise Unavailable(f"it took over {TIMEOUT / 60:g} minutes")
            finally:
                if process.returncode is None:
                    processes.kill_apart(process)
