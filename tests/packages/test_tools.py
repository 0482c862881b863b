"""The programs for a builder, fetched from servers of the tests' own."""

import hashlib
import io
import platform
import sys
import tarfile
import zipfile
from importlib import metadata

import pytest
import trustme
from uv import find_uv_bin

from nb_sandbox.errors import ImageError
from nb_sandbox.packages import download, tools
from tests.support import servers

VERSION = metadata.version("uv")


def uv_wheel(tag):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(f"uv-{VERSION}.data/scripts/uv", tag)
    return f"uv-{VERSION}-py3-none-{tag}.whl", buffer.getvalue()


@pytest.fixture
def index(monkeypatch, tmp_path):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    with servers.Index(ca=ca, login="me:p/w") as server:
        url = f"https://me:p%2Fw@{server.entry}"
        servers.plain_host(
            monkeypatch,
            PIP_INDEX_URL=f"{url}/simple",
            CONDA_CHANNEL_ALIAS=url,
            PIP_CERT=tmp_path / "ca.pem",
        )
        for tag in "manylinux_2_17_i686", "manylinux_2_17_s390x", "musllinux_1_1_s390x":
            server.add(*uv_wheel(tag))
        yield server


@pytest.mark.skipif(sys.platform != "linux", reason="a sandbox is Linux")
def test_the_installed_uv_serves_a_sandbox_like_the_host(index, tmp_path):
    musl = platform.libc_ver()[0] != "glibc"
    assert str(tools.uv(platform.machine(), musl, tmp_path)) == find_uv_bin()


def test_another_platforms_uv_is_fetched_once(index, tmp_path):
    for _ in range(2):
        assert tools.uv("s390x", True, tmp_path / "new").read_text() == "musllinux_1_1_s390x"
        assert tools.uv("s390x", False, tmp_path / "new").read_text() == "manylinux_2_17_s390x"
    assert len(index.requests) == 4


def test_a_redirect_goes_through_the_hosts_proxy_without_the_login(index, tmp_path, monkeypatch):
    name, content = uv_wheel("manylinux_2_17_s390x")
    index.pages[f"/files/{name}"] = 302, {"Location": "http://files.test/uv"}, b""
    with servers.Web({"/uv": content}) as far, servers.Gateway({"files.test:80": far}) as gateway:
        monkeypatch.setenv("HTTP_PROXY", gateway.url)
        tools.uv("s390x", False, tmp_path)
    assert "Authorization" not in far.requests[0].headers


def test_with_no_index_only_folders_are_searched(index, tmp_path, monkeypatch):
    name, content = uv_wheel("manylinux_2_31_riscv64")
    (tmp_path / name).write_bytes(content)
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    assert tools.uv("riscv64", False, tmp_path).read_text() == "manylinux_2_31_riscv64"
    with pytest.raises(ImageError, match="No index of yours has that wheel"):
        tools.uv("s390x", False, tmp_path)


def test_each_failure_is_named(index, tmp_path, monkeypatch):
    def fails(text, machine="s390x"):
        with pytest.raises(ImageError, match=text) as caught:
            tools.uv(machine, False, tmp_path / "tools")
        assert "p%2Fw" not in str(caught.value) and not (tmp_path / "tools").exists()

    fails("no uv for the sandbox's processor", "../x86_64")
    index.pages[f"/files/{uv_wheel('manylinux_2_17_s390x')[0]}"] = b"not a wheel"
    fails("damaged")
    monkeypatch.setattr(download, "MAX_SIZE", 10)
    fails("sent over")
    index.login = "me:new"
    fails("answered 401. Put a valid login")
    monkeypatch.delenv("PIP_CERT")
    fails("certificate of .* was refused")


def test_micromamba_must_have_the_pinned_hash(index, tmp_path, monkeypatch):
    buffer, member = io.BytesIO(), tarfile.TarInfo("bin/micromamba")
    member.size = 5
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        archive.addfile(member, io.BytesIO(b"mamba"))
    index.pages[f"/conda-forge/linux-64/{tools.MICROMAMBA}.tar.bz2"] = buffer.getvalue()
    with pytest.raises(ImageError, match="wrong SHA-256"):
        tools.micromamba("x86_64", tmp_path)
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    monkeypatch.setitem(tools.MICROMAMBA_BUILDS, "x86_64", ("linux-64", digest))
    assert tools.micromamba("x86_64", tmp_path).read_bytes() == b"mamba"
