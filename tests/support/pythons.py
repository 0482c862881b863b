"""Runs the tests marked ``core`` on the oldest and the newest of what the package supports.

python -m tests.support.pythons oldest|newest|guest [pytest's arguments]
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from packaging.requirements import Requirement

from . import conda, oldest_guest
from .rootfs import locked
from .scope import EXPECTED_VERSIONS

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

CHECKOUT = Path(__file__).parents[2]
NEWEST = "3.14"

_EXTRAS = ("arrow", "pandas")
_TOOLS = (
    *("duckdb", "hypothesis", "nbformat", "jupyter-kernel-test", "matplotlib", "polars", "psutil"),
    *("pytest", "pytest-asyncio", "pytest-timeout", "pytest-xdist"),
)


def floors():
    """The lowest Python that pyproject.toml allows, and the lowest version of each dependency."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = (line for name in _EXTRAS for line in project["optional-dependencies"][name])
    python, found = project["requires-python"].removeprefix(">="), {}
    for each in map(Requirement, (*project["dependencies"], *extras)):
        if not each.marker or each.marker.evaluate({"python_version": python}):
            (found[each.name],) = (one.version for one in each.specifier if one.operator == ">=")
    return python, found


def oldest(arguments):
    version, pins = floors()
    # That pandas was built for NumPy 1, but doesn't say so.
    wanted = ["numpy<2", *(f"{name}=={floor}" for name, floor in pins.items())]
    return _on_conda(version, wanted, pins, arguments)


def newest(arguments):
    return _on_conda(NEWEST, ["--upgrade"], {}, arguments)


def guest(arguments):
    oldest_guest.settings()
    arguments = ["--engine", "oldest_guest", *arguments]
    return _core(sys.executable, {"guest": oldest_guest.VERSION}, arguments)


def _on_conda(version, wanted, pins, arguments):
    python = conda.cached(version)
    # The environment points at one checkout at a time.
    with locked(f"python-{version}"):
        package = ("--editable", f"{CHECKOUT}[{','.join(_EXTRAS)}]")
        conda.install(python, *package, "--reinstall-package=nb-sandbox", *_TOOLS, *wanted)
        expected = {"host": version, "guest": version, "libraries": pins}
        return _core(python, expected, ["--only-bubblewrap", "--engine", "bubblewrap", *arguments])


def core_files():
    """Other files import libraries that these environments don't have."""
    tests = sorted((CHECKOUT / "tests").rglob("test_*.py"))
    return [file for file in tests if re.search(r"\bmark\.core\b", file.read_text())]


def _core(python, expected, arguments):
    path = f"{Path(python).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, EXPECTED_VERSIONS: json.dumps(expected)}
    options = ("--quiet", "--numprocesses=3", "-m", "core")
    command = [python, "-m", "pytest", *options, *arguments, *core_files()]
    return subprocess.run(command, cwd=CHECKOUT, env=env).returncode


def main(name=None, *arguments):
    runs = {run.__name__: run for run in (oldest, newest, guest)}
    return runs[name](arguments) if name in runs else __doc__


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
