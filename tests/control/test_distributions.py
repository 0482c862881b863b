"""A package is never named after the module that a cell has missed."""

import json

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.control.cells.distributions import requirement_for


@pytest.mark.parametrize(
    ("module", "offered"),
    [
        ("unheard_of", None),
        ("docx", "python-docx"),
        ("zmq", "pyzmq"),
        ("slugify", "python-slugify==8.0.1"),
        ("in_the_cell", "in-the-cell>=2"),
        ("skimage", "scikit_image==0.22"),
        ("from_a_url", None),
        ("nb_sandbox", None),
    ],
)
def test_a_name_comes_only_from_what_is_known(tmp_path, monkeypatch, module, offered):
    cells = [{"cell_type": "code", "source": ["%pip install -q python-slugify==8.0.1 docx"]}]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    monkeypatch.setattr(
        "nb_sandbox.control.cells.distributions.notebook_path", lambda: tmp_path / "a.ipynb"
    )
    file = tmp_path / "requirements.txt"
    file.write_text("scikit_image==0.22\nfrom_a_url @ https://files.example.test/a.whl")
    policy = SandboxPolicy(requirements=str(file))
    assert requirement_for(module, "!pip install 'in-the-cell>=2'", policy) == offered
