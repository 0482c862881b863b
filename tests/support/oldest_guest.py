"""Docker, with an image whose first Python on PATH is the oldest that a sandbox may have."""

import functools
import hashlib

from . import conda, docker
from .rootfs import BASE_IMAGE, locked

VERSION = "3.8"
_LIBRARIES = ("ipython", "ipywidgets", "matplotlib", "pandas", "pyarrow", "tqdm")


def settings():
    return {**docker.settings(), "image": _image()}


@functools.cache
def _image():
    python = conda.cached(VERSION)
    prefix = python.parents[1]
    recipe = f"FROM {BASE_IMAGE}\nCOPY . /opt/python\nENV PATH=/opt/python/bin:/usr/bin:/bin\n"
    base = docker.docker("inspect", "--format={{.Id}}", BASE_IMAGE)
    stamp = hashlib.sha256(repr((base, recipe, _LIBRARIES)).encode()).hexdigest()[:8]
    tag = f"nb-sandbox-oldest-guest:{stamp}"
    with locked("oldest-guest"):
        if not docker.docker("images", "--quiet", tag):
            conda.install(python, *_LIBRARIES)
            (prefix / "Dockerfile").write_text(recipe)
            docker.docker("build", "--quiet", "--tag", tag, prefix)
    return tag
