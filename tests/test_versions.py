"""A run of the core tests is on the Pythons and libraries that it claims."""

import json
import os
import sys
from importlib.metadata import version

import pytest
from packaging.version import Version

from tests.support.scope import EXPECTED_VERSIONS

pytestmark = pytest.mark.core

HERE = "{}.{}".format(*sys.version_info)
EXPECTED = json.loads(os.environ.get(EXPECTED_VERSIONS, "{}"))


def test_the_host_the_supervisor_and_the_worker_run_the_expected_versions(make, settings):
    assert EXPECTED.get("host", HERE) == HERE
    for name, floor in EXPECTED.get("libraries", {}).items():
        assert Version(version(name)) == Version(floor), name
    box = make()
    box.run("import os, sys; found = '%d.%d' % sys.version_info[:2], sys.executable").check()
    worker, executable = box.get("found")
    supervisor = box.shell("tr '\\0' '\\n' < /proc/1/cmdline | head -n 1").stdout.strip()
    asked = box.exec([supervisor, "-c", "import sys; print('%d.%d' % sys.version_info[:2])"])
    assert asked.stdout.strip() == worker, (supervisor, executable)
    if "guest" in EXPECTED or settings["engine"] == "bubblewrap":
        assert worker == EXPECTED.get("guest", HERE)
