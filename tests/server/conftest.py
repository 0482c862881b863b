import pytest

from tests.support.server import END_SOON, Server


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), END_SOON) as server:
        yield server


@pytest.fixture
def server(running):
    yield running
    running.end_kernels()
