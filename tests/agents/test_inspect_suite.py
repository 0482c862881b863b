"""Inspect's own checks of a sandbox provider, as installed."""

import pytest
from inspect_ai.util import SandboxUserUnsupportedError
from inspect_ai.util._sandbox.self_check import *  # noqa: F403

from nb_sandbox import Sandbox
from nb_sandbox.agents.inspect import Environment

from ..conftest import settings_for

NEED_ROOT = ("test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user")


@pytest.fixture(scope="module")
def box():
    with Sandbox(**settings_for("docker")) as sandbox:
        yield sandbox


@pytest.fixture
async def sandbox_env(box, request):
    if request.node.originalname in NEED_ROOT:
        reason = "It becomes root to add an account. A sandbox never gains privileges."
        request.applymarker(
            pytest.mark.xfail(reason=reason, strict=True, raises=SandboxUserUnsupportedError)
        )
    return Environment(box)
