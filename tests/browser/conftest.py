import pytest

from tests.support.lab import running_lab


# Not for the session: Playwright keeps an event loop running in this thread until it is stopped,
# and no async test can run meanwhile.
@pytest.fixture(scope="package")
def lab(tmp_path_factory):
    with running_lab(tmp_path_factory.mktemp("lab")) as running:
        yield running
