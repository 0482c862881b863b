"""Two kernels serve most tests here: one with the magics, and a sandboxed one that asks."""

import shutil
from types import SimpleNamespace

import pytest

from nb_sandbox.storage.record import Grants, Refusals
from tests.conftest import settings_for
from tests.packages.conftest import World
from tests.support import servers
from tests.support.kernel import environment, running_kernel, sandboxed, write

SECRET = "s3cr3t-" + "0123456789abcdef" * 8
"""The kernel with the magics has it as FORWARDED."""

NO_RESOLVER = """
import socket
def numeric(host, port, family=0, type=0, proto=0, flags=0, real=socket.getaddrinfo):
    return real(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)
socket.getaddrinfo = numeric
"""
FORGET_SANDBOXES = """
for _named in get_ipython()._nb_sandbox[0]._named.values():
    _named.box.remove()
get_ipython()._nb_sandbox[0]._named.clear()
get_ipython()._nb_sandbox[2].cells.clear()
%reset -f
"""


@pytest.fixture(scope="package")
def index():
    with servers.Index() as running:
        yield running


@pytest.fixture(scope="package")
def magics(tmp_path_factory, index):
    folder = tmp_path_factory.mktemp("magics") / "nb"
    folder.mkdir()
    settings, patch = settings_for("bubblewrap"), pytest.MonkeyPatch()
    servers.plain_host(patch, FORWARDED=SECRET, PIP_INDEX_URL=f"{index.url}/simple")
    with running_kernel(settings, folder, "My notes.ipynb", as_a_server=True) as running:
        patch.undo()
        # Jedi takes seconds to warm up.
        running.ok("%config Completer.use_jedi = False")
        yield running


@pytest.fixture(scope="module")
def kernel(magics):
    """The kernel with the magics. Each file finds it with no sandbox, in an empty folder."""
    yield magics
    magics.ok("%sandbox off")
    magics.ok(FORGET_SANDBOXES)
    for path in set(magics.folder.iterdir()) - {magics.folder / ".ipython"}:
        shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.fixture(scope="package")
def shared_lesson(tmp_path_factory, index):
    home, patch = tmp_path_factory.mktemp("asking"), pytest.MonkeyPatch()
    folder, state, world = home / "lesson", home / "state", World(home, index)
    write(folder / "data.csv", "170")
    write(folder / "lesson.ipynb", "{}")
    servers.plain_host(patch)
    with (
        servers.Web({"/": b"hello"}) as web,
        servers.Gateway({"data.example.test:80": web}) as gateway,
        sandboxed(
            folder,
            prelude=NO_RESOLVER,
            as_a_server=True,
            **environment({**settings_for("bubblewrap"), "state_dir": state}),
            **dict.fromkeys(("http_proxy", "https_proxy"), f"http://{gateway.entry}"),
            **dict.fromkeys(("IPYTHONDIR", "JUPYTER_CONFIG_DIR"), home / "config"),
            JPY_SESSION_NAME=folder / "lesson.ipynb",
            PYTHONPATH=world.site,
            PIP_INDEX_URL=f"{index.url}/simple",
            no_proxy="127.0.0.1",
        ) as running,
    ):
        patch.undo()
        # As a page does, or the kernel would take its client for a program and ask nothing.
        running.metadata = {"cellId": "any"}
        yield SimpleNamespace(kernel=running, folder=folder, state=state, world=world, web=web)


@pytest.fixture
def lesson(shared_lesson):
    """A sandboxed kernel with nothing granted or refused, and a host and an index of our own."""
    shared_lesson.kernel.run("%sandbox discard")
    for name in (Grants.FILE, Refusals.FILE):
        for path in shared_lesson.state.glob(f"sandboxes/*/{name}"):
            path.unlink()
    return shared_lesson
