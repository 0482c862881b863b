"""Whatever was public in a release is still there, and is called in the same way."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import scope

from . import surface

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def breaks_in(root, tmp_path):
    # Most adapters need Python 3.11. On an older one, their frameworks are not installed.
    absent = tuple(
        f"nb_sandbox.agents.{name}."
        for name, needs in surface.FRAMEWORKS.items()
        if sys.version_info < (3, 11) and not importlib.util.find_spec(needs)
    )
    stored = json.loads((HERE / "97fe271.json").read_text())
    released = {key: entry for key, entry in stored.items() if not key.startswith(absent)}
    env = os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")}
    present = subprocess.check_output([sys.executable, surface.__file__, root], env=env)
    return surface.breaks(released, json.loads(present))


def test_nothing_released_is_broken(tmp_path):
    assert breaks_in(ROOT, tmp_path) == []


@pytest.mark.needs(scope.TIME)
def test_breaks_in_the_source_are_found(tmp_path):
    copy = tmp_path / "copy"
    for folder in ("nb_sandbox", "jupyter-config"):
        shutil.copytree(ROOT / folder, copy / folder)
    shutil.copy(ROOT / "pyproject.toml", copy)
    edits = [
        ("pyproject.toml", "\narrow = ", "\nfeather = "),
        ("jupyter-config/kernels/nb-sandbox/kernel.json", "Python (sandboxed)", "Sandbox"),
        ("nb_sandbox/__init__.py", '    "Mount",\n', ""),
        ("nb_sandbox/config/policy.py", '"10g"', '"20g"'),
        ("nb_sandbox/config/flags.py", '"--port"', '"--publish"'),
        ("nb_sandbox/tools/reply.py", "responses: bool = False", "responses: bool = True"),
    ]
    for name, old, new in edits:
        text = (copy / name).read_text()
        assert old in text, name
        (copy / name).write_text(text.replace(old, new))
    found = "\n".join(breaks_in(copy, tmp_path))
    for expected in (
        "extra arrow is gone",
        "kernelspec nb-sandbox: display_name",
        "nb_sandbox.Mount is gone",
        "setting disk: default",
        "%sandbox start --port is gone",
        "nb-sandbox run --port is gone",
        "Reply.openai: parameters",
    ):
        assert expected in found


@pytest.mark.parametrize(
    ("later", "compatible"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a=0, b=1, new=0, *, other=0, c=2: 0, True),
        (lambda a, b=1, c=2, **more: 0, True),
        (lambda a, *, c=2: 0, False),
        (lambda a, new=0, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, /, b=1, *, c=2: 0, False),
        (lambda renamed, b=1, *, c=2: 0, False),
        (lambda a, b=5, *, c=2: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, b=1, *, c=2, new: 0, False),
    ],
)
def test_a_signature_may_grow_but_not_change(later, compatible):
    released = surface._object("f", lambda a, b=1, *, c=2: 0)
    assert (surface.breaks(released, surface._object("f", later)) == []) == compatible
