"""Docker with containerd's image store, which is the default in Docker 29 and Docker Desktop."""

import tempfile
from pathlib import Path

import pytest

from nb_sandbox.engines.docker import images
from nb_sandbox.engines.docker.client import ApiClient
from tests.engines.registry import serve
from tests.engines.test_platforms import OWN, wanted
from tests.support import docker_26
from tests.support.bare import Bare
from tests.support.rootfs import SCRATCH

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def daemon():
    docker_26.unpack()
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        daemon = docker_26.daemon_from(docker_26.PACKAGES, Path(folder))
        daemon.config = {"features": {"containerd-snapshotter": True}}
        try:
            daemon.start()
            assert "io.containerd.snapshotter" in daemon.docker("info")
            yield daemon
        finally:
            daemon.stop()


@pytest.fixture(scope="module")
def registry(daemon, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("registry"), daemon=daemon) as served:
        yield served


@pytest.fixture
def bare(daemon, tmp_path):
    with Bare(tmp_path, {"engine": "docker", "engine_options": {"host": daemon.url}}) as bare:
        yield bare


def processor(daemon, image):
    return daemon.docker("inspect", "--format={{.Architecture}}", image.id)


def test_each_platform_of_one_name_is_an_image_of_its_own(bare, daemon, registry):
    name = registry.add(OWN, "s390x", "ppc64le")
    order = ("s390x", OWN, "ppc64le")
    first = [wanted(bare, image=name, platform=each) for each in order]
    assert [processor(daemon, image) for image in first] == list(order)
    bare.progress.clear()
    assert [wanted(bare, image=name, platform=each) for each in order] == first
    assert bare.progress == []
    assert processor(daemon, wanted(bare, image=name)) == OWN


def test_a_container_is_made_for_the_platform_that_was_asked_for(bare, daemon, registry):
    name = registry.add(OWN, "s390x")
    daemon.docker("pull", name)
    bare.start(image=name, platform="s390x")
    assert "another processor" in bare.ending().text
    assert daemon.docker("inspect", "--format={{.Architecture}}", name) == OWN


def test_a_dockerfile_is_built_for_each_platform(bare, daemon, registry, tmp_path):
    (tmp_path / "Dockerfile").write_text(f"FROM {registry.add(OWN, 's390x')}\nLABEL a=b\n")
    assert processor(daemon, wanted(bare, dockerfile=tmp_path)) == OWN
    assert processor(daemon, wanted(bare, dockerfile=tmp_path, platform="s390x")) == "s390x"


def test_a_stock_image_that_is_here_for_another_platform_is_pulled_for_this_one(
    bare, daemon, registry
):
    name = registry.add(OWN, "s390x")
    daemon.docker("pull", "--platform=linux/s390x", name)
    engine = bare.engine()
    stock = images.Images(engine._daemon(), engine.policy, print)._pulled(name)
    assert processor(daemon, stock) == OWN


def test_a_quota_is_asked_for_and_a_refusal_leaves_the_disk_watched(
    bare, daemon, registry, monkeypatch
):
    """The tests' folder has no project quotas."""
    asked, create = [], ApiClient.create_volume

    def noted(api, name, **options):
        asked.append((name, *options["driver_opts"]))
        return create(api, name, **options)

    monkeypatch.setattr(ApiClient, "create_volume", noted)
    monkeypatch.setattr(bare.engine()._daemon(), "quota", None)
    assert not bare.start(image=registry.add(OWN), disk="20m").protections["disk"].enforced
    ((name, option),) = asked
    assert option == "size" and name not in daemon.docker("volume", "ls")
