"""The guest is the same on every engine, so most of its tests run on the quickest one alone."""

import pytest

from tests.conftest import ON_REQUEST, settings_for

ENGINES = ["bubblewrap", *ON_REQUEST]

on_docker_too = pytest.mark.parametrize("settings", [*ENGINES, "docker"], indirect=True)
"""For what depends on the engine's limits, its /proc or its pipe."""


@pytest.fixture(scope="module", params=ENGINES)
def settings(request):
    return settings_for(request.param)
