import pytest

from tests.conftest import settings_for
from tests.support.bare import Bare


@pytest.fixture(params=["docker", "podman"])
def bare(request, tmp_path):
    with Bare(tmp_path, settings_for(request.param)) as bare:
        yield bare


@pytest.fixture
def on_docker(tmp_path):
    with Bare(tmp_path, settings_for("docker")) as bare:
        yield bare
