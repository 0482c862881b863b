"""The manual's examples and the notebooks run as they stand."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import environment

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/engines/*.md")])
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def execute(notebook, engine, folder, monkeypatch):
    for name, value in environment(settings_for(engine)).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("IPYTHONDIR", str(folder / ".ipython"))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert code and all(cell.execution_count for cell in code)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.stem)
@pytest.mark.needs(scope.TIME)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    script = "\n".join(examples(page))
    if re.search("^%", script, re.MULTILINE):
        cells = [nbformat.v4.new_code_cell(code.rstrip()) for code in examples(page)]
        execute(nbformat.v4.new_notebook(cells=cells), "bubblewrap", tmp_path, monkeypatch)
    else:
        env = os.environ | environment(settings_for("bubblewrap"))
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)


@pytest.mark.parametrize(
    ("path", "engine"),
    [*((path, "bubblewrap") for path in NOTEBOOKS), (ROOT / "notebooks/tour.ipynb", "docker")],
    ids=lambda part: getattr(part, "stem", part),
)
@pytest.mark.needs(scope.TIME)
def test_a_notebook_runs_to_its_end(path, engine, tmp_path, monkeypatch):
    if path.stem == "lesson":
        # Its runaway loop ends at the kernel's limit, which a notebook can't set.
        monkeypatch.setenv("NB_SANDBOX_TIMEOUT", "8")
    shutil.copytree(ROOT / "notebooks/stranger", tmp_path / "stranger")
    notebook = nbformat.read(shutil.copy(path, tmp_path), 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "clear its outputs"
    execute(notebook, engine, tmp_path, monkeypatch)
    printed = (each.get("text", "") for cell in notebook.cells for each in cell.get("outputs", ()))
    assert not re.findall(r"\w+Warning: .*", "".join(printed))


def test_the_settings_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts/make_settings.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/make_settings.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_between_pages_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_troubleshooting_lists_every_notice():
    source = "\n".join(path.read_text("utf-8") for path in ROOT.glob("nb_sandbox/**/*.py"))
    codes = set(re.findall(r'\b(?:Notice|tell|with_warning)\(\s*"(\w+)",', source))
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/troubleshooting.md").read_text("utf-8")))
    assert len(codes) > 50 and codes - listed == set()
