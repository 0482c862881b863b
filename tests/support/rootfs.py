"""The base image of the tests, made from Debian's packages, for machines with no registry."""

import contextlib
import hashlib
import io
import os
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nb_sandbox.system import locks, processes

from . import scope

_USER = (processes.user_ids() or ("windows",))[0]
SCRATCH = Path(os.environ.get("NB_SANDBOX_TEST_DIR", f"/var/tmp/nbs-{_USER}"))
BASE_IMAGE = "nb-sandbox-base:test"
BASE_PYTHON = "3.11"
EXTRA_PACKAGE = "tabulate"
"""In the base image's wheelhouse but not in the default image, for tests that run pip."""

_DEBS = "python3,python3-pip,python3-venv,ca-certificates,git,procps,curl,apt"
_REQUIREMENTS = Path(__file__).parents[2] / "nb_sandbox/engines/docker/recipe/requirements.txt"
# Builds read root's own pip.conf. Sandboxes have another HOME, so their pip is untouched.
_PIP_CONF = b"[global]\nno-index = true\nfind-links = /opt/wheelhouse\n"


@contextlib.contextmanager
def locked(name):
    """Hold a lock across threads, xdist workers and separate runs. Each server has one."""
    scope.needs(scope.SERVERS)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    with open(SCRATCH / f"{name}.lock", "w") as file:
        locks.lock(file.fileno())
        yield


def run(*command, **options):
    """Run a command and return its stdout, or fail with all that it said."""
    if not shutil.which(command[0]):
        scope.needs(command[0])
        raise RuntimeError(f"The tests need {command[0]}. See docs/engines/docker.md.")
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-4000:]}")
    return done.stdout.strip()


def base_tar():
    """Debian with Python and git, and wheels with which the default image builds offline."""
    content = _DEBS + EXTRA_PACKAGE + _REQUIREMENTS.read_text()
    path = SCRATCH / f"base-{hashlib.sha256(content.encode()).hexdigest()[:8]}.tar"
    with locked("rootfs"):
        if not path.exists():
            partial, wheels = SCRATCH / "partial.tar", SCRATCH / "wheelhouse"
            with ThreadPoolExecutor() as pool:
                download = pool.submit(_download, wheels)
                bootstrap("bookworm", _DEBS, partial)
                download.result()
            with tarfile.open(partial, "a") as archive:
                archive.add(wheels, "./opt/wheelhouse")
                add_file(archive, "./root/.config/pip/pip.conf", _PIP_CONF)
            partial.rename(path)
    return path


def add_file(archive, name, content, mode=0o644):
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), mode
    archive.addfile(entry, io.BytesIO(content))


def bootstrap(release, packages, target, *options):
    """Install a release of Debian into a folder or a tar file."""
    skipped = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "/usr/share/info/*")
    run(
        *("mmdebstrap", "--variant=essential", f"--include={packages}"),
        "--dpkgopt=force-unsafe-io",
        *(f"--dpkgopt=path-exclude={pattern}" for pattern in skipped),
        *(*options, release, target),
    )


def remove_tree(folder):
    """A bootstrap that was killed may have left /dev mounted in its tree, which this spares."""
    run("rm", "-rf", "--one-file-system", folder)


def pip_for(version, command, *arguments):
    """Run a command of pip's on the wheels that suit another version of Python."""
    platforms = (f"manylinux{each}_{os.uname().machine}" for each in ("2014", "_2_27", "_2_28"))
    run(
        *(sys.executable, "-m", "pip", command, "--only-binary=:all:"),
        *(f"--python-version={version}", *(f"--platform={each}" for each in platforms)),
        *arguments,
    )


def _download(folder):
    pip_for(BASE_PYTHON, "download", "--dest", folder, "-r", _REQUIREMENTS, EXTRA_PACKAGE)
