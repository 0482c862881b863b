"""Windows' own Python, from conda-forge, under Debian 13's Wine, with Docker on its named pipe.

python -m tests.support.wine [python.exe's arguments]

Wine gets a network and processes of its own. In there, ``wine_pipe.py`` serves the pipe, and passes
each connection on through loopback to the socket of the tests' daemon.
"""

import os
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from . import docker
from .kernel import environment
from .rootfs import SCRATCH, bootstrap, locked, pip_for, remove_tree, run
from .servers import Listener, copy_stream

CHECKOUT = Path(__file__).parents[2]
FOLDER = SCRATCH / "wine"
ROOT = FOLDER / "trixie"
PYTHON = FOLDER / "python"
VERSION = "3.11"

_TOOLS = (
    *("hypothesis", "jupyter-kernel-test", "matplotlib", "nbclient", "polars", "psutil"),
    *("pytest", "pytest-asyncio", "pytest-timeout", "pytest-xdist"),
)


def python(*arguments, **options):
    """Run python.exe in the checkout. The options are those of ``subprocess.run``."""
    settings = docker.settings()
    with locked("wine"):
        FOLDER.mkdir(exist_ok=True)
        with ThreadPoolExecutor() as pool:
            for job in [pool.submit(_unpack_wine), pool.submit(_install_python)]:
                job.result()
        inside = f"from tests.support import wine; wine._serve({settings!r})"
        script = 'ip link set lo up && exec "$@"'
        command = ["unshare", "--net", "sh", "-c", script, "sh", sys.executable, "-c", inside]
        return subprocess.run([*command, *map(str, arguments)], cwd=CHECKOUT, **options)


def _unpack_wine():
    if not ROOT.exists():
        partial = FOLDER / "partial"
        remove_tree(partial)
        bootstrap("trixie", "wine,wine64", partial)
        partial.rename(ROOT)


def _install_python():
    if not (PYTHON / "complete").exists():
        remove_tree(PYTHON)
        channel = ("--override-channels", "-c", "conda-forge", "--platform", "win-64")
        run("micromamba", "create", "-yq", "-p", PYTHON, *channel, f"python={VERSION}")
        (PYTHON / "complete").touch()
    site = PYTHON / "Lib/site-packages"
    run(
        *(sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", site),
        *("--python-platform=x86_64-pc-windows-msvc", f"--python-version={VERSION}"),
        *("--editable", f"{CHECKOUT}[arrow,pandas]", *_TOOLS),
    )
    # For the tests' own index: a builder is sent Linux's uv, at the version that the host has.
    (uv,) = metadata.distributions(name="uv", path=[str(site)])
    pip_for(VERSION, "download", "--quiet", "--dest", PYTHON / "wheels", f"uv=={uv.version}")
    # With --target, the kernelspecs and IPython's config land beside the modules.
    for name in ("etc", "share"):
        shutil.copytree(site / name, PYTHON / name, dirs_exist_ok=True)


def _on_drive(path):
    return "Z:" + str(path).replace("/", "\\")


def _serve(settings):
    def to_daemon(client):
        with socket.socket(socket.AF_UNIX) as daemon:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            daemon.connect(str(docker.SHARED.socket))
            threading.Thread(target=copy_stream, args=(client, daemon), daemon=True).start()
            copy_stream(daemon, client)

    env = {
        **environment(settings),
        **{name: value for name, value in os.environ.items() if name.startswith("NB_SANDBOX_TEST")},
        "PATH": "/usr/bin",
        "HOME": "/root",
        "XDG_RUNTIME_DIR": "/tmp",
        "LANG": "C.UTF-8",
        "WINEDEBUG": "-all",
        # Wine's own C library lacks functions that NumPy calls, and conda-forge brings Windows'.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "WINEPATH": ";".join(_on_drive(each) for each in (PYTHON, PYTHON / "Library/bin")),
        # The checkout is read-only in there.
        "PYTHONPYCACHEPREFIX": r"C:\bytecode",
        "HYPOTHESIS_STORAGE_DIRECTORY": r"C:\hypothesis",
    }
    with Listener(to_daemon) as listener:
        command = [
            *("bwrap", "--bind", ROOT, "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"),
            *("--unshare-pid", "--die-with-parent", "--bind", PYTHON, PYTHON),
            *("--ro-bind", CHECKOUT, CHECKOUT, "--chdir", CHECKOUT),
            # Wine's Python starts only if its output is a pipe.
            *("bash", "-o", "pipefail", "-c", 'cat /dev/null | wine "$@" 2>&1 | sed -u "s/\r$//"'),
            *("bash", PYTHON / "python.exe", "-P", "tests/support/wine_pipe.py", listener.port),
        ]
        sys.exit(subprocess.run([*map(str, command), *sys.argv[1:]], env=env).returncode)


if __name__ == "__main__":
    sys.exit(python(*sys.argv[1:]).returncode)
