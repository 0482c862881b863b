"""What ``--only-bubblewrap`` leaves out: each test that asks for more, however it asks."""

import shutil
from collections import Counter

import pytest

SERVERS = "Docker or Podman"
TIME = "the time of a full run"
"""For the longest tests that bubblewrap could serve, so that the rest take under three minutes."""
EXPECTED_VERSIONS = "NB_SANDBOX_TEST_VERSIONS"
"""The variable that tells the core tests which versions they must find."""
_LEFT_OUT = "needs "

only_bubblewrap = False


def needs(what):
    """Call this before starting `what`. In a full run, its absence is then a failure."""
    if only_bubblewrap:
        pytest.skip(_LEFT_OUT + what)


def needs_program(name):
    if not shutil.which(name):
        needs(name)


def needs_limits(box, *names):
    """A hog runs only where its limit is confirmed, and a user may have no cgroups."""
    protections = box.start().status().protections
    if not all(protections[name].enforced for name in names):
        needs("cgroups, which this user doesn't have")
        raise AssertionError(f"These must be enforced: {names}. {protections}")


def left_out(skipped):
    """Lines that count the tests left out among pytest's reports, by what they need."""
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    return [
        f"{count:6} that need {reason.removeprefix(_LEFT_OUT)}"
        for reason, count in reasons.most_common()
        if reason.startswith(_LEFT_OUT)
    ]
