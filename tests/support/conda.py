"""Pythons from conda-forge, with libraries from PyPI."""

import shutil
import sys

from .rootfs import SCRATCH, locked, run


def create(prefix, version):
    if not shutil.which("micromamba"):
        raise RuntimeError("The tests on other Pythons need micromamba on PATH. Install it.")
    channel = ("--override-channels", "-c", "conda-forge")
    run("micromamba", "create", "-yq", "-p", prefix, *channel, f"python={version}", "pip")
    return prefix / "bin" / "python"


def cached(version):
    """The interpreter of an environment that is kept between runs."""
    prefix = SCRATCH / f"python-{version}"
    with locked(prefix.name):
        if not (prefix / "complete").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            create(prefix, version)
            (prefix / "complete").touch()
    return prefix / "bin" / "python"


def install(python, *arguments):
    options = ("--quiet", "--compile-bytecode", "--python", python)
    run(sys.executable, "-m", "uv", "pip", "install", *options, *arguments)
