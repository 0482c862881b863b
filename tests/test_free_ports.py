"""A port that one test picks for a server is not given to another before the server is up."""

import socket
import sys

import pytest
from jupyter_client import KernelManager

from tests.support.kernel import connected

pytestmark = pytest.mark.core


def ports_given_to_others():
    """Linux picks among some 7,000, so this many tries meet nearly every one that is free."""
    given = set()
    for _ in range(30_000):
        with socket.socket() as other:
            other.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            other.bind(("127.0.0.1", 0))
            given.add(other.getsockname()[1])
    return given


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reserves them")
def test_a_kernels_ports_are_its_own_before_it_binds_them(tmp_path):
    manager = KernelManager(kernel_name="python3")
    go = tmp_path / "go"
    wait = 'until [ -e "$0" ]; do sleep 0.05; done; exec "$@"'
    manager.kernel_spec.argv[:1] = ["sh", "-c", wait, str(go), sys.executable]
    manager.start_kernel(cwd=str(tmp_path))
    taken = ports_given_to_others() & set(manager.ports)
    go.touch()
    with connected(manager) as kernel:
        assert kernel.ok("6 * 7").value == "42"
    assert not taken
