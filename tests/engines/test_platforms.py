"""The setting ``platform``, and getting the default image."""

import os
import subprocess

import pytest

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import platforms
from nb_sandbox.engines.docker import images
from nb_sandbox.engines.kubernetes import pod
from nb_sandbox.errors import ImageError
from tests.engines.registry import serve
from tests.support import docker
from tests.support.rootfs import BASE_IMAGE

OWN = platforms.named(os.uname().machine).removeprefix("linux/")

SILENT = """
import socket, sys
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("registry")) as served:
        yield served


def wanted(bare, **settings):
    engine = bare.engine(**settings)
    return images.Images(engine._daemon(), engine.policy, bare.progress.append).wanted()


def processor(image):
    return docker.docker("inspect", "--format={{.Architecture}}", image)


def test_each_platform_is_pulled_once_and_the_users_tag_stays(on_docker, registry):
    name = registry.add(OWN, "s390x", "ppc64le")
    assert wanted(on_docker, image=name, platform="s390x").platform == "linux/s390x"
    assert wanted(on_docker, image=name).platform == f"linux/{OWN}"
    assert wanted(on_docker, image=name, platform="ppc64le").platform == "linux/ppc64le"
    assert processor(name) == OWN
    on_docker.progress.clear()
    for each in OWN, "s390x", "ppc64le":
        assert processor(wanted(on_docker, image=name, platform=each).id) == each
    assert on_docker.progress == []


@pytest.mark.slow
def test_a_dockerfile_is_built_for_each_platform(on_docker, registry, tmp_path):
    name = registry.add(OWN, "s390x")
    (tmp_path / "Dockerfile").write_text(f"FROM {name}\nLABEL a=b\n")
    assert processor(wanted(on_docker, dockerfile=tmp_path).id) == OWN
    assert processor(wanted(on_docker, dockerfile=tmp_path, platform="s390x").id) == "s390x"
    (tmp_path / "Dockerfile").write_text(f"FROM {name}\nLABEL a=c\n")
    assert processor(wanted(on_docker, dockerfile=tmp_path).id) == OWN


def test_with_no_platform_the_tags_are_those_of_earlier_releases():
    made = images.Images(None, SandboxPolicy(), print)
    assert made.tag("default", "a", "b") == "nb-sandbox:default-0eee9b877a38008ec95e"


def test_an_image_that_lacks_the_platform_points_to_the_setting(on_docker, registry):
    with pytest.raises(ImageError, match="Set platform") as raised:
        on_docker.build(image=registry.add("s390x", "ppc64le"))
    assert "network" not in str(raised.value)
    with pytest.raises(ImageError, match="Set platform"):
        on_docker.build(image=registry.add(OWN), platform="s390x")


def test_so_does_a_node_that_lacks_the_images_platform():
    waiting = {"reason": "ErrImagePull", "message": "no match for platform in manifest: not found"}
    status = {"containerStatuses": [{"name": "sandbox", "state": {"waiting": waiting}}]}
    with pytest.raises(ImageError, match="Set platform"):
        pod._check({"spec": {"containers": [{"name": "sandbox", "image": "a"}]}, "status": status})


@pytest.mark.slow
def test_an_image_of_another_platform_is_not_used_in_silence(on_docker, registry, monkeypatch):
    name = registry.add(OWN, "s390x")
    docker.docker("pull", "--platform=linux/s390x", name)
    assert any("is for linux/s390x" in line for line in on_docker.build(image=name))
    monkeypatch.setattr(images, "STOCK_BASE", name)
    engine = on_docker.engine(base_image=None)
    stock = images.Images(engine._daemon(), engine.policy, print)._pulled(name)
    assert (processor(stock.id), processor(name)) == (OWN, "s390x")


@pytest.mark.slow
def test_a_processor_that_is_not_emulated_is_named_as_the_cause(on_docker, registry):
    on_docker.start(image=registry.add(OWN, "s390x"), platform="s390x")
    assert "another processor" in on_docker.ending().text


def test_the_engines_own_platform_runs(bare):
    bare.start(image=BASE_IMAGE, platform=OWN)
    assert bare.sh("uname -m") == os.uname().machine
    engine = bare.engine()
    assert engine._daemon().facts.platform == f"linux/{OWN}"
    assert not engine._daemon().in_vm


def test_a_silent_or_absent_registry_fails_the_default_image(on_docker, monkeypatch):
    command = docker.SHARED.inside("/usr/bin/python3", "-c", SILENT)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as listener:
        name = f"127.0.0.1:{int(listener.stdout.readline())}/python"
        monkeypatch.setattr(images, "STOCK_BASE", name)
        with monkeypatch.context() as patch:
            patch.setattr(images, "_STOCK_PULL_TIMEOUT", 0.5)
            with pytest.raises(ImageError, match="the registry gave no answer"):
                on_docker.start(base_image=None)
    with pytest.raises(ImageError, match="refused"):
        on_docker.start(base_image=None)
