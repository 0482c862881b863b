"""Fixtures for every test. One that takes `settings`, `box` or `make` runs on both main engines."""

import gc
import importlib
import math
import os
import shutil
import signal
import tempfile

import pytest
from xdist.scheduler import LoadFileScheduling

from nb_sandbox import Sandbox, system
from nb_sandbox.conformance.fixtures import sandbox_maker
from nb_sandbox.packages import cache
from tests.support import scope
from tests.support.ports import reserve_ports_of_kernels
from tests.support.rootfs import BASE_IMAGE

MAIN_ENGINES = ["docker"] if system.WINDOWS else ["docker", "bubblewrap"]
ON_REQUEST = ["oldest_guest"]
PASSED = "nb-sandbox/passed-on-bubblewrap"
"""The key in pytest's cache for the tests that --rest leaves out."""
HOW_TO_RUN_THE_REST = (
    "`scripts/test --all` runs these, the adapters for agents, and the core tests on Python 3.8\n"
    "and 3.10. It needs Debian, sudo and micromamba. `scripts/test --slow` adds the rare engines."
)
SLOW_TO_IMPORT = tuple(
    f"agents/test_{name}.py"
    for name in ("deepagents", "inspect", "mcp", "openai_agents", "pydantic_ai")
)
"""Every worker would spend seconds on their libraries. --only-bubblewrap runs them if named."""
BROWSER = "tests/browser/"
LONG_FIRST = (
    *(BROWSER, "tests/test_", "tests/server/", "tests/engines/", "tests/notebook/", "tests/cli/"),
    *("tests/packages/", "tests/checkpoints/", "tests/runtime/", "tests/guest/", "tests/agents/"),
)
"""The short files come last, so that all workers end together."""


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests that are marked slow")
    parser.addoption(
        "--only-bubblewrap", action="store_true", help="leave out the tests that need more"
    )
    parser.addoption(
        "--rest", action="store_true", help="leave out what passed under the last --only-bubblewrap"
    )
    parser.addoption("--engine", help="run only the tests whose `settings` are this engine's")


def pytest_configure(config):
    scope.only_bubblewrap = config.getoption("--only-bubblewrap")
    config.option.loadscopereorder = False
    reserve_ports_of_kernels()
    # A shell starts a background job with SIGINT ignored, and every child would inherit that.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


class ByFile(LoadFileScheduling):
    """A file's tests share a worker and its fixtures. So do all that need the browser."""

    def _split_scope(self, nodeid):
        return BROWSER if nodeid.startswith(BROWSER) else super()._split_scope(nodeid)


def pytest_xdist_make_scheduler(config, log):
    return ByFile(config, log)


def pytest_ignore_collect(collection_path):
    if scope.only_bubblewrap and collection_path.as_posix().endswith(SLOW_TO_IMPORT):
        return True
    return None


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays to the end, so the garbage collector need not walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    passed = set(config.cache.get(PASSED, ()) if config.getoption("--rest") else ())

    def wanted(item):
        if item.nodeid in passed:
            return False
        if item.get_closest_marker("slow") and not config.getoption("--slow"):
            return False
        engine = item.callspec.params.get("settings") if hasattr(item, "callspec") else None
        if chosen := config.getoption("--engine"):
            return (engine or "bubblewrap") == chosen
        return engine not in ON_REQUEST

    def place(item):
        places = (n for n, start in enumerate(LONG_FIRST) if item.nodeid.startswith(start))
        return next(places, len(LONG_FIRST))

    config.hook.pytest_deselected(items=[item for item in items if not wanted(item)])
    items[:] = sorted(filter(wanted, items), key=place)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        scope.needs(*marker.args)


def pytest_terminal_summary(terminalreporter, config):
    # With --engine, this is one of the runs on other Pythons.
    if not scope.only_bubblewrap or config.getoption("--engine"):
        return
    if stored := getattr(config, "cache", None):
        stored.set(PASSED, [report.nodeid for report in terminalreporter.stats.get("passed", [])])
    if lines := scope.left_out(terminalreporter.stats.get("skipped", [])):
        terminalreporter.section("left out")
        for line in (*lines, HOW_TO_RUN_THE_REST):
            terminalreporter.line(line)


def settings_for(engine):
    """Start the engine if need be, and give the settings that select it."""
    if system.WINDOWS:
        # Whatever a test asks for, this is the only one there. tests/support/wine.py has built it.
        return {"engine": "docker", "base_image": BASE_IMAGE}
    if engine != "bubblewrap":
        scope.needs(scope.SERVERS)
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
        # An environment may be in a Docker volume.
        cache.sweep(folder, math.inf)
    shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module", params=[*MAIN_ENGINES, *ON_REQUEST])
def settings(request):
    return settings_for(request.param)


@pytest.fixture(scope="module")
def box(settings):
    """One sandbox for all the tests of a file, which must not depend on what others left in it."""
    with Sandbox(**settings) as sandbox:
        yield sandbox


@pytest.fixture
def make(settings):
    """Makes sandboxes of the test's own, and removes them after it."""
    yield from sandbox_maker(settings)


@pytest.fixture
def make_one():
    """Like `make`, on the quickest engine only: for what doesn't depend on the engine."""
    yield from sandbox_maker(settings_for("bubblewrap"))
