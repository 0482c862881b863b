"""Fixtures for every test. One that takes `settings`, `box` or `make` runs on both main engines."""

import importlib
import os
import shutil
import tempfile

import pytest

from nb_sandbox import Sandbox

MAIN_ENGINES = ["docker", "bubblewrap"]


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also test the engines that start slowly")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def settings_for(engine):
    """Start the engine if need be, and give the settings that select it."""
    return importlib.import_module(f"tests.support.{engine}").settings()


@pytest.fixture(scope="session", autouse=True)
def state_dir():
    """No test sees the user's sandboxes or settings."""
    folder = tempfile.mkdtemp(prefix="nb-sandbox-state-")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NB_SANDBOX_")]:
            if not name.startswith("NB_SANDBOX_TEST"):
                patch.delenv(name)
        patch.setenv("NB_SANDBOX_STATE_DIR", folder)
        yield folder
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module", params=MAIN_ENGINES)
def settings(request):
    return settings_for(request.param)


@pytest.fixture(scope="module")
def box(settings):
    """One sandbox for all the tests of a file, which must not depend on what others left in it."""
    with Sandbox(**settings) as sandbox:
        yield sandbox


def _maker(settings):
    made = []

    def make(name=None, **more):
        made.append(Sandbox(name, **{**settings, **more}))
        return made[-1]

    yield make
    for sandbox in made:
        sandbox.stop()
    for sandbox in made:
        sandbox.remove()


@pytest.fixture
def make(settings):
    """Makes sandboxes of the test's own, and removes them after it."""
    yield from _maker(settings)


@pytest.fixture
def make_one():
    """Like `make`, on the quickest engine only: for what doesn't depend on the engine."""
    yield from _maker(settings_for("bubblewrap"))
