"""After a kernel restart has ended ``%sandbox on``, no cell runs on the host unawares."""

import contextlib
import re
import shutil
from pathlib import Path

import nbformat
import pytest
from traitlets.config import PyFileConfigLoader

from nb_sandbox.cli import setup
from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import running_kernel

SHIPPED = Path(__file__).parents[2] / "jupyter-config/ipython_kernel_config.py"
WRITE = "open('ran', 'w').close()"


@pytest.fixture
def start(tmp_path):
    profile = tmp_path / ".ipython/profile_default"
    profile.mkdir(parents=True)
    shutil.copy(SHIPPED, profile)

    @contextlib.contextmanager
    def start():
        with running_kernel(settings_for("bubblewrap"), tmp_path, "a.ipynb", load=False) as kernel:
            yield kernel

    return start


def is_loaded_for(notebook):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JPY_SESSION_NAME", str(notebook))
        config = PyFileConfigLoader(SHIPPED.name, path=str(SHIPPED.parent)).load_config()
    return "extra_extensions" in config.IPKernelApp


def save(path, *cells):
    nbformat.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]), path)


@pytest.mark.needs(scope.TIME)
def test_the_first_plain_cell_is_refused_once_and_run_all_still_works(start, tmp_path):
    with start() as kernel:
        for code in ("above = 1", "%sandbox on -t 9", "%%sandbox bash\n:", "%sandbox remove"):
            kernel.ok(code)
    assert is_loaded_for(tmp_path / "a.ipynb") and not is_loaded_for(tmp_path / "unrelated.ipynb")
    save(tmp_path / "a.ipynb", "above = 1", "%%time\nadded = 1", "%sandbox on -t 9", WRITE)
    with start() as kernel:
        assert kernel.ok("above = 1").text == ""
        kernel.ok("%%time\nadded = 1")
        assert "already loaded" not in kernel.ok("%load_ext nb_sandbox").text
        kernel.ok("%sandbox on -t 9")
    with start() as kernel:
        kernel.run("a syntax error")
        refused = kernel.run(WRITE)
        assert refused.status == "error" and not (tmp_path / "ran").exists()
        assert refused.text.startswith("This cell was not run.")
        assert refused.text.endswith("first run:\n%sandbox on -t 9\n")
        kernel.ok(WRITE)
        assert (tmp_path / "ran").exists()
        kernel.ok("%sandbox on")
    save(tmp_path / "a.ipynb", "a_new_notebook = 1")
    with start() as kernel:
        assert "runs outside the sandbox" in kernel.ok("x = 1").text
        assert kernel.ok("y = 1").text == ""
        kernel.ok("%sandbox on")
        kernel.ok("%sandbox off")
    assert not is_loaded_for(tmp_path / "a.ipynb")


def test_setup_writes_the_shipped_check_over_an_earlier_releases_lines(tmp_path):
    path = tmp_path / "ipython_kernel_config.py"
    path.write_text("a = 1\n# nb-sandbox setup: begin\nold\n# nb-sandbox setup: end\nb = 2\n")
    shipped = re.sub("  # noqa.*", "", SHIPPED.read_text())
    edited = setup._edited(path, undo=False).decode()
    assert shipped[shipped.index("def ") :] in edited and "old" not in edited
    assert edited.startswith("a = 1\n#") and edited.endswith("end\nb = 2\n")
