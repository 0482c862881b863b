import pytest

from nb_sandbox import Sandbox
from tests.conftest import settings_for

SECRET = "canary-0123456789"


@pytest.fixture(scope="package")
def box():
    with Sandbox(**settings_for("bubblewrap"), env={"MY_TOKEN": SECRET}) as box:
        box.run("pass")  # It takes any notice about this machine.
        yield box
