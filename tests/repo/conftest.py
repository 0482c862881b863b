import itertools

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.repo import Repo
from tests.conftest import settings_for

# Under bubblewrap, pytest would spend seconds on loading the development environment's plugins.
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
_numbers = itertools.count()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture(scope="package")
def guarded():
    """One sandbox for these tests, in which only the two programs that a Repo needs can start."""
    settings = {**settings_for("bubblewrap"), "env": NO_PLUGINS}
    with Sandbox(**settings, allow_commands=["git", "python"]) as box:
        yield box


@pytest.fixture(scope="package")
def clone(guarded):
    def clone(source, commit=None):
        return Repo.clone(guarded, source, commit, path=f"repo{next(_numbers)}")

    return clone


@pytest.fixture(scope="package")
def repo_of(clone, tmp_path_factory):
    return lambda files: clone(write(tmp_path_factory.mktemp("source"), files))
