"""Environments, built from an index of the test's own unless a test says otherwise."""

import subprocess
import sys

import pytest

from nb_sandbox.errors import BuildError
from nb_sandbox.notices import ChangeSetting
from tests.support import scope, servers

from .conftest import said
from .test_requirements import fill

MINOR = sys.version_info.minor
BACKEND = """
import pathlib, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    pathlib.Path("own/_version.py").write_text("NUMBER = 7")
    files = {
        "own.pth": str(pathlib.Path.cwd()),
        "own-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: own\\nVersion: 1\\n",
        "own-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n",
        "own-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(pathlib.Path(folder, "own-1-py3-none-any.whl"), "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "own-1-py3-none-any.whl"
"""


@pytest.fixture
def index(monkeypatch):
    with servers.Index() as index:
        for version in "1.0", "2.0":
            index.add(*servers.wheel("apple", version))
        index.add(*servers.wheel("pie", requires=["apple>=2"]))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")
        yield index


@pytest.mark.needs(scope.TIME)
def test_a_repository_has_its_pins_and_its_own_code_everywhere_and_is_built_once(
    make, index, tmp_path
):
    files = {
        "requirements.txt": "-r more/base.txt\n-e .\n",
        "more/base.txt": "apple==1.0\n",
        "pyproject.toml": servers.project("own")["pyproject.toml"],
        "backend.py": BACKEND,
        "own/__init__.py": "from ._version import NUMBER",
    }
    settings = {"project": fill(tmp_path, files), "requirements": tmp_path / "more/.."}
    box = make(**settings)
    result = box.run("import apple, own; apple.VERSION, own.NUMBER, own.__file__")
    assert result.value_repr == "('1.0', 7, '/workspace/own/__init__.py')"
    assert len(said(result, "environment_lacks")) == 4
    assert box.shell("cd /; apple; python -c 'import own'").check().stdout == "apple 1.0\n"
    assert box.spawn("apple").wait() == 0
    assert box.run("import numpy").error.name == "ModuleNotFoundError"

    index.requests.clear()
    fill(tmp_path, {"own/__init__.py": "NUMBER = 8", "more/base.txt": "apple==1.0  # note"})
    assert make(**settings).run("import own; own.NUMBER").value_repr == "8"
    assert not index.requests


@pytest.mark.needs(scope.TIME)
def test_a_change_is_offered_and_one_that_fails_leaves_the_sandbox_as_it_was(
    make_one, index, tmp_path
):
    file = fill(tmp_path, {"requirements.txt": "apple==1.0"}) / "requirements.txt"
    box = make_one(requirements=file)
    assert not said(box.run("kept = 1"), "requirements_changed")
    file.write_text("apple==1.0\npie")
    assert said(box.run("1"), "requirements_changed")
    assert not said(box.run("1"), "requirements_changed")
    with pytest.raises(BuildError, match=r"pie.* on apple>=2") as raised:
        box.configure(requirements=file)
    assert [each.fix for each in raised.value.args[1:]] == [ChangeSetting("pins", False)]
    assert box.configure(env={"OTHER": "setting"})
    assert box.run("import subprocess; kept, subprocess.getoutput('apple')").value_repr == (
        "(1, 'apple 1.0')"
    )
    box.configure(pins=False)
    assert box.run("import apple, pie; kept, apple.VERSION").value_repr == "(1, '2.0')"


@pytest.mark.needs(scope.TIME)
def test_a_pin_with_no_wheel_that_does_not_build_offers_the_python_that_has_one(
    make_one, index, tmp_path
):
    index.add(*servers.sdist("old", on_build="raise SystemExit('no compiler')"))
    name, content = servers.wheel("old")
    index.add(name.replace("py3-none", "cp39-none"), content)
    with pytest.raises(BuildError, match=r"(?s)old==1.0.*no compiler") as raised:
        make_one(requirements=fill(tmp_path, {"requirements.txt": "old==1.0"})).build()
    assert [each.fix for each in raised.value.args[1:]] == [ChangeSetting("python", "3.9")]


@pytest.mark.needs(scope.TIME)
def test_a_lock_gives_its_versions_and_one_that_is_out_of_date_does_not_pass(
    make_one, index, tmp_path
):
    def project(*names):
        table = f'name = "own"\nversion = "1"\nrequires-python = ">=3.8"\ndependencies = {[*names]}'
        return fill(tmp_path, {"pyproject.toml": f"[project]\n{table}\n"})

    lock = [sys.executable, "-m", "uv", "lock", "-q", "--no-cache", "--resolution=lowest"]
    lock += [f"--default-index={index.url}/simple", f"--python={sys.executable}"]
    subprocess.run(lock, cwd=project("apple>=1"), check=True)
    assert make_one(requirements=tmp_path).shell("apple").stdout == "apple 1.0\n"
    with pytest.raises(BuildError, match=r"apple>=2"):
        make_one(requirements=project("apple>=2")).build()


def test_a_files_own_index_takes_a_grant_that_cells_do_not_get(make_one, index, tmp_path):
    with servers.Index() as other:
        other.add(*servers.wheel("pear"))
        fill(tmp_path, {"requirements.txt": f"--extra-index-url {other.url}/simple\npear"})
        with pytest.raises(BuildError) as raised:
            make_one(requirements=tmp_path).build()
        assert raised.value.args[1].fix == ChangeSetting("build_network", (other.entry,))
        assert not other.requests
        box = make_one(requirements=tmp_path, build_network=other.entry)
        result = box.shell(f"pear; curl --noproxy '' {other.url}/cell")
        assert result.stdout.startswith("pear 1.0\nBlocked")


@pytest.mark.needs(scope.TIME)
def test_packages_join_those_that_the_sandbox_has_also_for_its_scripts(make, index):
    index.add(*servers.wheel("salad", requires=["numpy"]))
    box = make(packages=["salad"])
    box.write_file("test_it.py", "import numpy, salad\ndef test_it(): pass")
    box.shell("pytest -q -p no:cacheprovider --disable-plugin-autoload").check()


@pytest.mark.needs(scope.TIME)
def test_another_python_comes_from_conda_forge_and_cells_work_as_before(make_one, tmp_path):
    """This one uses the real conda-forge and the real index."""
    minor = 10 if MINOR != 10 else 12
    text = f"""
        dependencies: [python=3.{minor}, pip: [six==1.15.0]]
        variables: {{LESSON: two}}
    """
    box = make_one(requirements=fill(tmp_path, {"environment.yml": text}), recover=True)
    result = box.run("import six, ipywidgets\nx = six.__version__\n!python -V; echo $LESSON")
    assert result.stdout.startswith(f"Python 3.{minor}.") and result.stdout.endswith("two\n")
    box.save("one")
    box.run("x = None")
    box.undo()
    assert box.get("x") == "1.15.0"
    box.load("one")
    assert box.run("import sys; x, sys.version_info[1]").value_repr == f"('1.15.0', {minor})"
