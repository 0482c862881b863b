"""Finding and reading a repository's requirements. No sandbox starts here."""

import json

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.config.repository import repository_root
from nb_sandbox.errors import BuildError, PolicyError
from nb_sandbox.notices import ChangeSetting
from nb_sandbox.packages.requirements import Requirements, nearest, unpinned

PROJECT = '[project]\nname = "own"\nversion = "1"\nrequires-python = ">=3.12"\n'
BLOCK = '# /// script\n# requires-python = "==3.10.*"\n# dependencies = [\n#   "a<2",\n# ]\n# ///\n'


@pytest.fixture
def repo(tmp_path):
    root = (tmp_path / "repo").resolve()
    (root / ".git").mkdir(parents=True)
    (root / "notebooks").mkdir()
    return root


def fill(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def read(root, files, **settings):
    fill(root, files)
    return Requirements(SandboxPolicy(**{"requirements": root / "notebooks", **settings}))


def minor(wanted):
    return next(iter(wanted.pythons(11)))


@pytest.mark.parametrize(
    ("names", "found"),
    [
        ("requirements.txt notebooks/requirements.txt", "notebooks/requirements.txt"),
        ("requirements.txt environment.yml", "environment.yml"),
        ("environment.yml binder/requirements.txt", "binder/requirements.txt"),
        ("requirements.txt pyproject.toml", "requirements.txt"),
        ("requirements.txt pyproject.toml uv.lock", "pyproject.toml"),
        ("../requirements.txt", None),
    ],
)
def test_the_nearest_file_counts_up_to_the_repositorys_root(repo, names, found):
    fill(repo, dict.fromkeys(names.split(), PROJECT))
    assert nearest(repo / "notebooks") == (found and repo / found)


def test_a_pyproject_with_only_settings_of_tools_does_not_count(repo):
    fill(repo, {"notebooks/pyproject.toml": "[tool.black]\n", "requirements.txt": ""})
    assert nearest(repo / "notebooks") == repo / "requirements.txt"


def test_a_download_has_its_root_where_its_requirements_are_but_never_at_home(repo, monkeypatch):
    (repo / ".git").rmdir()
    assert repository_root(repo / "notebooks") == repo / "notebooks"
    fill(repo, {"requirements.txt": ""})
    assert repository_root(repo / "notebooks") == repo
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(repo))
    assert nearest(repo / "notebooks") is None


def test_a_notebooks_own_metadata_wins_and_its_other_cells_change_nothing(repo, monkeypatch):
    def saved(code):
        cells = [
            ("markdown", BLOCK.replace("a<2", "b")),
            ("code", BLOCK + "# note"),
            ("code", code),
        ]
        cells = [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]
        return {"notebooks/a.ipynb": json.dumps({"cells": cells}), "requirements.txt": "b"}

    monkeypatch.setenv("JPY_SESSION_NAME", str(repo / "notebooks/a.ipynb"))
    wanted = read(repo, saved("x = 1"))
    assert (wanted.lines, minor(wanted)) == (["a<2"], 10)
    assert read(repo, saved("x = 2")).digest == wanted.digest


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 11),
        ({"runtime.txt": "# Binder\npython-3.10\n"}, 10),
        ({"runtime.txt": "r-4.1-2022-01-01\n"}, 11),
        ({".python-version": "3.9.7\n"}, 9),
        ({"pyproject.toml": PROJECT}, 12),
        ({"pyproject.toml": PROJECT, ".python-version": "3.13"}, 13),
        ({"pyproject.toml": PROJECT.replace("3.12", "3.6")}, 11),
        ({"environment.yml": "dependencies: [python=3.10]", ".python-version": "3.13"}, 10),
        ({"environment.yml": "dependencies:\n- python=3.9.7=h12debd9_1"}, 9),
        ({"environment.yml": "dependencies:\n- python >=3.8, <3.10"}, 9),
        ({"environment.yml": "dependencies:\n- conda-forge::python 3.12.*"}, 12),
    ],
)
def test_the_python_is_the_nearest_to_the_sandboxs_that_the_repository_takes(repo, files, expected):
    assert minor(read(repo, {"requirements.txt": "a", **files})) == expected
    assert minor(read(repo, {}, python="3.14")) == 14


def test_a_python_that_is_too_old_is_refused_with_the_nearest(repo):
    with pytest.raises(BuildError, match=r"runtime.txt asks for Python 3.6") as raised:
        read(repo, {"requirements.txt": "a", "runtime.txt": "python-3.6"}).pythons()
    assert raised.value.args[0].fix == ChangeSetting("python", "3.8")
    for value, words in ("3.7", "nearest is '3.8'"), (3.10, "in quotes"), ("new", "a version"):
        with pytest.raises(PolicyError, match=words):
            SandboxPolicy(python=value)


def test_an_export_from_anaconda_is_read_for_conda_forge_and_another_channel_is_noted(repo):
    text = """
        name: /Users/someone/env
        channels: [defaults, bioconda, https://conda.anaconda.org/conda-forge]
        dependencies:
          - numpy=1.21.2=py39h20f2e39_0
          - libblas=*=*mkl
          - scipy >= 1.7
          - pip:
              - -r more.txt
              - b @ git+https://user:secret@github.com/a/b
        variables: {LEVEL: 1.10}
        prefix: /Users/someone/env
    """
    wanted = read(repo, {"environment.yml": text, "more.txt": "a==1"})
    assert wanted.conda == ["numpy=1.21.2", "libblas=*=*mkl", "scipy>=1.7", "pip"]
    assert wanted.lines[0] == "a==1" and wanted.variables == {"LEVEL": "1.10"}
    assert wanted.other_hosts == ["conda.anaconda.org", "github"] and not wanted.own_hosts
    assert "secret" not in " ".join(wanted.shown)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("requirements.txt", "# café\na==1\n\n"),
        ("environment.yml", "# café\ndependencies:\n  - a=1\n\n"),
        ("pyproject.toml", f'{PROJECT}# café\ndependencies = ["a==1"]\n'),
        ("notebooks/script.py", f"# café\n{BLOCK}"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(repo, name, text, encoding):
    where = {"requirements": repo / name} if name.endswith(".py") else {}
    clean = read(repo, {name: text}, **where)
    other = read(repo, {name: text.replace("\n", "\r\n").encode(encoding)}, **where)
    assert clean.shown and (other.shown, other.digest) == (clean.shown, clean.digest)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("environment.yml", "dependencies:\n\t- a", "line 2"),
        ("environment.yml", "name: a", "not laid out"),
        ("environment.yml", "dependencies: a", "not laid out"),
        ("environment.yml", "dependencies: ['--help']", "not a package"),
        ("environment.yml", "- " * 2000, "not laid out"),
        ("environment.yml", "#" * (2 << 20), "over 1 MB"),
        ("pyproject.toml", "[project]\nname = ", "Can't read"),
        ("pyproject.toml", "[project]\ndependencies = 1", "not laid out"),
        ("pyproject.toml", '[project]\nrequires-python = "new"', "no version"),
        ("requirements.txt", "-e ..", "not in the repository"),
        ("requirements.txt", "--frobnicate", "Line 1"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(repo, name, text, words):
    with pytest.raises(PolicyError, match=words) as raised:
        read(repo, {name: text})
    assert name in str(raised.value)


@pytest.mark.parametrize("name", ["requirements.txt", "environment.yml", "uv.lock"])
@pytest.mark.parametrize("target", ["../secret.txt", ".git/config"])
def test_a_link_has_no_file_read_that_is_outside_or_hidden(repo, name, target):
    fill(repo, {target: "dependencies: [canary]", "pyproject.toml": PROJECT})
    (repo / name).symlink_to(target)
    with pytest.raises(PolicyError, match="is a link"):
        read(repo, {})


def test_own_code_is_editable_only_where_the_sandbox_has_the_project(repo):
    files = {"binder/requirements.txt": "-e .[plot]", "setup.py": ""}
    assert read(repo, files, project=repo).lines == ["-e /workspace[plot]"]
    copied = read(repo, files)
    assert not copied.lines[0].startswith("-e") and copied.notices[0].code == "requirements"


@pytest.mark.parametrize(
    ("line", "bare"),
    [
        ("a[b]==1 ; os_name == 'posix' --hash=sha256:00", "a[b]; os_name == 'posix'"),
        ("a @ file:///home/conda/feedstock_root/a", "a"),
        ("a @ git+https://github.com/a/a", "a @ git+https://github.com/a/a"),
        ("-e /workspace", "-e /workspace"),
    ],
)
def test_unpinned_keeps_the_extras_the_marker_and_a_place_that_exists(line, bare):
    assert unpinned(line) == bare
