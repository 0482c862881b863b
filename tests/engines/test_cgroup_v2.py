"""The engine suite on Linux 6.12 with cgroup v2, run by a user who isn't root, under QEMU."""

from xml.etree import ElementTree

import pytest

from nb_sandbox.conformance import EngineSuite
from tests.support import qemu, qemu_suite

SECONDS = 3600
pytestmark = [pytest.mark.slow, pytest.mark.needs("QEMU"), pytest.mark.timeout(SECONDS + 1800)]

SCRIPT = (
    "python -m pytest qemu_suite.py --verbose --color=no --timeout=180 -p no:cacheprovider"
    " --junit-xml=results/report.xml"
)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """What became of each test in there, and what the console showed."""
    folder = tmp_path_factory.mktemp("machine")
    console = qemu.run_as_user(SCRIPT, [qemu_suite.__file__], folder, SECONDS)
    report = folder / "results/report.xml"
    assert report.exists(), console
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase"):
        outcomes.setdefault(case.get("name"), []).extend(child.tag for child in case)
    return outcomes, console


@pytest.mark.parametrize("engine", qemu_suite.ENGINES)
def test_every_test_of_the_suite_runs_and_passes(machine, engine):
    outcomes, console = machine
    names = {name for name in dir(qemu_suite.TestOnCgroupV2) if name.startswith("test_")}
    assert names > {name for name in dir(EngineSuite) if name.startswith("test_")}
    faults = {name: outcomes.get(f"{name}[{engine}]", ["not run"]) for name in names}
    assert {name: fault for name, fault in faults.items() if fault} == {}, console
