"""Apptainer for the tests: the machine's own or conda-forge's, and the test image as a folder."""

import functools
import os
import shutil
import sys
from pathlib import Path

from .rootfs import SCRATCH, base_tar, locked, run

_PREFIX = SCRATCH / "apptainer"
_REQUIREMENTS = Path(__file__).parents[2] / "nb_sandbox/engines/docker/recipe/requirements.txt"


def settings():
    """The settings of a Sandbox on Apptainer, whose image has the default image's packages."""
    if not shutil.which("apptainer"):
        os.environ["PATH"] += f"{os.pathsep}{_installed()}"
    return {"engine": "apptainer", "image": str(_image())}


def _installed():
    with locked("apptainer"):
        if not (_PREFIX / "complete").exists():
            shutil.rmtree(_PREFIX, ignore_errors=True)
            channel = ("--override-channels", "-c", "conda-forge")
            run("micromamba", "create", "-yq", "-p", _PREFIX, *channel, "apptainer")
            (_PREFIX / "complete").touch()
    return _PREFIX / "bin"


@functools.cache
def _image():
    tar = base_tar()
    image = SCRATCH / f"apptainer-{tar.stem}"
    with locked("apptainer"):
        if not image.exists():
            partial = SCRATCH / "apptainer-partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            run("tar", "-xf", tar, "-C", partial, "--exclude=./dev/*")
            requirements = ("-r", _REQUIREMENTS, "--no-index", "-f", partial / "opt/wheelhouse")
            target = ("--target", partial / "usr/local/lib/python3.11/dist-packages")
            options = ("--only-binary=:all:", "--python-version=3.11")
            run(sys.executable, "-m", "pip", "install", *requirements, *target, *options)
            scripts = target[1] / "bin"
            for script in scripts.iterdir():
                body = script.read_text().partition("\n")[2]
                (partial / "usr/local/bin" / script.name).write_text(f"#!/usr/bin/python3\n{body}")
                (partial / "usr/local/bin" / script.name).chmod(0o755)
            (partial / "usr/local/bin/python").symlink_to("/usr/bin/python3")
            for marker in partial.glob("usr/lib/python3*/EXTERNALLY-MANAGED"):
                marker.unlink()
            partial.rename(image)
    return image
