"""The scripts that draw charts: the host's own, or a wheel from an index of the test's."""

import hashlib
import io
import re
import zipfile
from importlib import resources
from pathlib import Path

import pytest

from nb_sandbox.errors import SandboxError
from nb_sandbox.packages import chart_libraries as libraries
from tests.support import scope, servers

PLOTLY = resources.files("plotly").joinpath("package_data/plotly.min.js").read_bytes()
CONTENTS = {
    "plotly": ("plotly/package_data/plotly.min.js", "fetched"),
    "vega": ("vl_convert.py", "def javascript_bundle(): return 'fetched'"),
}


@pytest.fixture
def index(monkeypatch):
    """The host's own packages count as too old."""
    monkeypatch.setattr(libraries, "OLDEST", dict.fromkeys(libraries.OLDEST, "99"))
    with servers.Index() as server:
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"http://{server.entry}/simple")
        yield server


def publish(index, library):
    """Return the digest of the wheel."""
    package, buffer = libraries.PACKAGES[library], io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(*CONTENTS[library])
    start = f"{package.replace('-', '_')}-{libraries.PINNED[package]}"
    links = ""
    for platform in libraries.WHEELS[package]:
        name = f"{start}-py3-none-{platform}.whl"
        index.pages[f"/files/{name}"] = buffer.getvalue()
        links += f'<a href="/files/{name}">{name}</a>'
    index.pages[f"/simple/{package}/"] = links.encode()
    return hashlib.sha256(buffer.getvalue()).hexdigest()


def test_the_hosts_own_plotly_gives_it_and_never_one_in_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "plotly-99.dist-info").mkdir()
    (tmp_path / "plotly-99.dist-info/METADATA").write_text("Name: plotly\nVersion: 99\n")
    (tmp_path / "plotly/package_data").mkdir(parents=True)
    (tmp_path / CONTENTS["plotly"][0]).write_text("a stranger's")
    monkeypatch.syspath_prepend(tmp_path)
    assert libraries.script("plotly", tmp_path / "kept").read_bytes() == PLOTLY


@pytest.mark.needs(scope.TIME)
def test_the_hosts_own_vl_convert_gives_vega(tmp_path):
    assert "window.vegaEmbed=" in libraries.script("vega", tmp_path).read_text("utf-8")


@pytest.mark.parametrize("library", CONTENTS)
def test_a_host_without_it_fetches_the_pinned_wheel_once(index, library, tmp_path, monkeypatch):
    package, digest = libraries.PACKAGES[library], publish(index, library)
    with pytest.raises(SandboxError, match=f"wrong SHA-256.* install {package}"):
        libraries.script(library, tmp_path)
    monkeypatch.setitem(libraries.WHEELS, package, dict.fromkeys(libraries.WHEELS[package], digest))
    index.requests.clear()
    for _ in range(2):
        assert libraries.script(library, tmp_path).read_text() == "fetched"
    assert len(index.requests) == 2


def test_the_pinned_wheels_are_the_ones_that_the_browser_tests_draw_with():
    lock = (Path(__file__).parents[2] / "uv.lock").read_text("utf-8")
    for package, wheels in libraries.WHEELS.items():
        start = re.escape(f"{package.replace('-', '_')}-{libraries.PINNED[package]}-")
        for platform, digest in wheels.items():
            assert re.search(rf'{start}[^"]*{platform}\.whl", hash = "sha256:{digest}"', lock)
