import pytest

from tests.conftest import settings_for
from tests.support.bare import Bare


@pytest.fixture(params=["docker", pytest.param("podman", marks=pytest.mark.slow)])
def bare(request, tmp_path):
    """On Podman only under --slow, unless the test is marked ``also_on_podman``."""
    with Bare(tmp_path, settings_for(request.param)) as bare:
        yield bare


@pytest.fixture
def on_docker(tmp_path):
    with Bare(tmp_path, settings_for("docker")) as bare:
        yield bare
