"""The manual's examples and the notebooks run as they stand, and what it names exists."""

import ast
import dataclasses
import importlib
import inspect
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from nb_sandbox import Result, Sandbox, errors, system
from nb_sandbox.cli import command
from nb_sandbox.notebook.magics import grammar
from tests.conftest import settings_for
from tests.support import scope
from tests.support.kernel import environment

ROOT = Path(__file__).parents[1]
MANUAL = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("docs/engines/*.md")])
PAGES = [ROOT / "CHANGELOG.md", *MANUAL]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def examples(page, kind="python"):
    return re.findall(f"^```{kind}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def command_lines(page):
    """The lines of its code blocks that are a magic or our command, but for those of usage."""
    text = page.read_text("utf-8")
    blocks = [*examples(page, "(?:python|sh)(?: notest)?"), *re.findall(r"(?m)^    .*", text)]
    lines = re.findall(r"(?m)^ *((?:%%?sandbox|nb-sandbox)(?: .*)?)$", "\n".join(blocks))
    return [line for line in lines if "[-" not in line and not line.startswith("nb-sandbox asks")]


def reference_table(heading):
    """What is written as code in the first column of the table below a heading."""
    section = (ROOT / "docs/reference.md").read_text("utf-8").split(f"\n## {heading}\n")[1]
    rows = re.findall(r"(?m)^\| (.*?) \|", section.split("\n## ")[0].partition("|---")[2])
    names = re.findall(r"`(.*?)`", " ".join(rows))
    assert len(names) > 5, heading
    return names


def assert_the_help_has(line, capsys):
    """For a line with parts left out, or with names in place of values."""
    program, first, *_ = line.split()
    if program == "%%sandbox":
        usage = grammar.cell_help()
    elif program == "%sandbox":
        usage = grammar.line_parser("remove" if first == "rm" else first).format_help()
        assert first in (*grammar.COMMANDS, "rm"), line
    else:
        with pytest.raises(SystemExit, match="0"):
            command.main([first, "--help"])
        usage = capsys.readouterr().out
    flag = r"(?<![\w-])--?[a-z][\w-]*"
    assert set(re.findall(flag, line)) <= set(re.findall(flag, usage)), line


def execute(notebook, engine, folder, monkeypatch):
    for name, value in environment(settings_for(engine)).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("IPYTHONDIR", str(folder / ".ipython"))
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": folder}}).execute()
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert code and all(cell.execution_count for cell in code)


@pytest.mark.parametrize("page", list(filter(examples, MANUAL)), ids=lambda page: page.stem)
@pytest.mark.needs(scope.TIME)
def test_the_examples_of_a_page_run(page, tmp_path, monkeypatch):
    script = "\n".join(examples(page))
    if re.search("^%", script, re.MULTILINE):
        cells = [nbformat.v4.new_code_cell(code.rstrip()) for code in examples(page)]
        execute(nbformat.v4.new_notebook(cells=cells), "bubblewrap", tmp_path, monkeypatch)
    else:
        env = os.environ | environment(settings_for("bubblewrap"))
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=env, check=True)


@pytest.mark.needs(scope.TIME)
def test_the_examples_that_need_a_model_or_a_server_import_what_exists():
    blocks = [block for page in MANUAL for block in examples(page, "python notest")]
    trees = [ast.parse(re.sub(r"(?m)^%.*", "", block)) for block in blocks]
    imports = [node for tree in trees for node in tree.body if isinstance(node, ast.ImportFrom)]
    assert imports
    for node in imports:
        for alias in node.names:
            assert hasattr(importlib.import_module(node.module), alias.name), ast.unparse(node)


def test_the_magics_and_commands_that_it_shows_are_understood(capsys, monkeypatch):
    lines = {(page.stem, line) for page in MANUAL for line in command_lines(page)}
    assert {line.split()[0] for _, line in lines} == {"%sandbox", "%%sandbox", "nb-sandbox"}
    for page, line in lines:
        program, _, rest = line.partition(" ")
        with monkeypatch.context() as patch:
            patch.setattr(system, "WINDOWS", page == "windows")
            if program == "nb-sandbox":
                command._parser().parse_args(shlex.split(rest, comments=True))
            else:
                (grammar.parse_cell if program == "%%sandbox" else grammar.parse_line)(rest)

    text = " ".join(" ".join(page.read_text("utf-8") for page in MANUAL).split())
    for line in set(re.findall(r"`((?:%%?sandbox|nb-sandbox) [a-z-][^`]*)`", text)):
        assert_the_help_has(line, capsys)


def test_all_that_the_references_tables_name_exists(capsys):
    for heading, program in (("Magics", "%sandbox"), ("The command", "nb-sandbox")):
        for entry in reference_table(heading):
            if entry[0].isalpha():
                assert_the_help_has(f"{program} {entry}", capsys)
    for entry in reference_table("Sandbox"):
        name, *parameters = re.findall(r"(?<![=\w])[a-z_]\w*", entry)
        real = inspect.signature(getattr(Sandbox, name)).parameters
        assert set(parameters) <= real.keys(), entry
    fields = {*dir(Result), *(field.name for field in dataclasses.fields(Result))}
    assert set(reference_table("Result and Output")) <= fields
    assert set(reference_table("Errors")) <= set(errors.__all__)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.needs(scope.TIME)
def test_a_notebook_runs_to_its_end(path, tmp_path, monkeypatch):
    # test_newcomer.py takes the tour on bubblewrap.
    engine = "docker" if path.stem == "tour" else "bubblewrap"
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
