"""The host's indexes and CAs. An index of uv's is used where pip has none."""

import sys

import pytest
import trustme

from nb_sandbox.config import upstream
from tests.support import servers

PROJECT = """
[[tool.uv.index]]
name = "our-own"
url = "https://own.example/simple"

[[tool.uv.index]]
url = "https://pinned.example/simple"
explicit = true

[[tool.uv.index]]
url = "./wheels"
"""
USER = '[[index]]\nurl = "https://mirror.example/simple"\ndefault = true\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    servers.plain_host(monkeypatch, XDG_CONFIG_HOME=tmp_path, APPDATA=tmp_path)
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setattr(upstream, "_PIP_FILES", ())
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "project/.venv"))
    for path, text in {"uv/uv.toml": USER, "project/pyproject.toml": PROJECT}.items():
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(text)
    return tmp_path / "project"


def indexes():
    pip = upstream.read_upstream().pip
    return pip.get("PIP_INDEX_URL"), pip.get("PIP_EXTRA_INDEX_URL", "").split()[:1]


def test_the_files_of_the_kernels_project_and_of_the_user_are_read(project, monkeypatch):
    assert indexes() == ("https://mirror.example/simple", ["https://own.example/simple"])
    monkeypatch.setenv("UV_INDEX_OUR_OWN_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_OWN_PASSWORD", "p/w")
    extra = upstream.read_upstream().pip["PIP_EXTRA_INDEX_URL"]
    assert extra.startswith("https://me:p%2Fw@own.example/simple")
    assert "pinned" not in extra and "wheels" not in extra
    (project / "uv.toml").write_text('index-url = "https://near.example/simple"')
    assert indexes()[0] == "https://near.example/simple"


def test_variables_win_over_files_and_pip_over_uv(project, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", "main=https://a.example")
    monkeypatch.setenv("UV_INDEX", "https://b.example")
    assert indexes() == ("https://a.example", ["https://b.example"])
    monkeypatch.setenv("PIP_INDEX_URL", "https://c.example")
    assert indexes()[0] == "https://c.example"


def test_the_project_is_found_beneath_the_overlay_of_uv_run_with(project, monkeypatch):
    site = project / ".venv/lib/python3/site-packages"
    site.mkdir(parents=True)
    (project / ".venv/pyvenv.cfg").touch()
    monkeypatch.setattr(sys, "prefix", str(project.parent / "overlay"))
    monkeypatch.syspath_prepend(site)
    assert indexes()[1] == ["https://own.example/simple"]


def test_a_file_beside_the_notebook_chooses_no_index(project, monkeypatch):
    monkeypatch.setattr(sys, "prefix", str(project.parent / "elsewhere/.venv"))
    monkeypatch.setenv("JPY_SESSION_NAME", str(project / "a.ipynb"))
    monkeypatch.chdir(project)
    assert "own.example" not in str(upstream.read_upstream().pip)


@pytest.mark.parametrize("text", ["[[", "tool = 1", "tool.uv = 1", "tool.uv.index = [1]"])
def test_a_damaged_file_is_passed_over(project, text):
    (project / "pyproject.toml").write_text(text)
    assert indexes()[0] == "https://mirror.example/simple"


def test_a_comment_in_another_code_page_does_not_hide_pips_index(project, monkeypatch):
    text = "[global]\n# síť\nindex-url = https://firm.example/simple\n"
    (project / "pip.conf").write_bytes(text.encode("cp1250"))
    monkeypatch.setattr(upstream, "_PIP_FILES", (str(project / "pip.conf"),))
    assert indexes()[0] == "https://firm.example/simple"


def test_the_cas_of_every_bundle_are_trusted_beside_the_public_ones(project, monkeypatch):
    own = []
    for name in "PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE":
        ca = trustme.CA()
        own.append(ca.cert_pem.bytes().decode())
        (project / name).write_bytes(ca.private_key_pem.bytes() + ca.cert_pem.bytes())
        monkeypatch.setenv(name, str(project / name))
    trusted = upstream.read_upstream().trusted
    assert set(own) < set(trusted) and "PRIVATE" not in "".join(trusted)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("channel_alias: https://me:pw@a.example/", "https://a.example/conda-forge"),
        (
            "channel_alias: https://a.example\ncustom_channels: {conda-forge: 'http://b.example/c'}",
            "http://b.example/c/conda-forge",
        ),
        ("mirrored_channels: {conda-forge: ['https://c.example/x']}", "https://c.example/x"),
        ("custom_channels: {other: 'https://d.example'}", "https://conda.anaconda.org/conda-forge"),
        ("[", "https://conda.anaconda.org/conda-forge"),
    ],
)
def test_condas_mirror_is_read(project, monkeypatch, text, url):
    (project / "condarc").write_text(text)
    monkeypatch.setenv("CONDARC", str(project / "condarc"))
    assert upstream.read_upstream().conda_forge == url


def test_each_index_has_its_own_login_and_netrcs_default_is_not_one(project, monkeypatch):
    (project / "netrc").write_text(
        "machine b.example login b password 3\ndefault login c password 4"
    )
    monkeypatch.setenv("NETRC", str(project / "netrc"))
    urls = "https://a:1@a.example/one/simple https://a:2@a.example/two/simple https://b.example"
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", urls)
    logins = upstream.read_upstream().logins()
    assert [each.login for each in logins] == ["a:1", "a:2", "b:3"]
    assert upstream.nearest(logins[:2], "/two/files/x.whl").login == "a:2"


def test_wheel_folders_exist_and_are_not_beside_the_notebook(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    monkeypatch.setenv("PIP_FIND_LINKS", f"uv {project.as_uri()} https://a.example")
    monkeypatch.setenv("UV_FIND_LINKS", f"{project / 'missing'},{project.parent}")
    assert upstream.read_upstream().wheel_folders == (project, project.parent)
