"""Windows' Python, under Wine, on a real Docker daemon through a named pipe."""

import re
import subprocess

import pytest

from tests.support import pythons, wine

pytestmark = [pytest.mark.slow, pytest.mark.timeout(2400)]


def passed(*arguments):
    options = ("-m", "pytest", "-p", "no:cacheprovider", "--verbose", "--tb=short")
    files = [
        each.relative_to(wine.CHECKOUT) if hasattr(each, "parts") else each for each in arguments
    ]
    done = wine.python(*options, *files, stdout=subprocess.PIPE, text=True)
    assert done.returncode == 0, done.stdout[-20_000:]
    assert "platform win32" in done.stdout
    return int(re.findall(r"(\d+) passed", done.stdout)[-1])


def test_the_core_tests_pass():
    assert passed("-m", "core", *pythons.core_files()) > 300


def test_the_tour_and_what_is_special_to_windows():
    files = ("on_windows", "test_case", "test_names", "test_waiting")
    assert passed(*(f"tests/system/{name}.py" for name in files)) > 50
