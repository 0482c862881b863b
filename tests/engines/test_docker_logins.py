"""Logins, which the engine's own command knows, against real registries."""

import base64
import json
import os
import secrets
import types

import pytest

from nb_sandbox.engines import podman as podman_engine
from nb_sandbox.engines.docker import images
from nb_sandbox.engines.docker.context import images_in
from nb_sandbox.errors import ImageError
from tests.engines.registry import LOGIN, serve
from tests.engines.test_platforms import wanted
from tests.support import podman
from tests.support.bare import Bare
from tests.support.rootfs import BASE_IMAGE

HELPERS = {
    "good": f"echo '{json.dumps(LOGIN)}'",
    "expired": "echo 'The token has expired.' >&2; exit 1",
    "hung": "sleep 600 & wait",
}


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("public")) as registry:
        yield registry


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("private"), private=True) as registry:
        yield registry


@pytest.fixture
def configure(on_docker, tmp_path, monkeypatch):
    """Writes Docker's config.json, and returns the file in which helpers note who asked what."""
    for name, script in HELPERS.items():
        helper = tmp_path / f"docker-credential-{name}"
        helper.write_text(f'#!/bin/sh\necho {name} "$1" "$(cat)" >>{tmp_path}/asked\n{script}\n')
        helper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))

    def write(**config):
        (tmp_path / "config.json").write_text(json.dumps(config))
        return tmp_path / "asked"

    return write


def dockerfile(folder, text):
    (folder / "Dockerfile").write_text(f"{text}\nLABEL a={secrets.token_hex(4)}\n")
    return folder / "Dockerfile"


def test_a_build_asks_only_the_helpers_of_its_own_registries(
    on_docker, configure, private, tmp_path
):
    helpers = {private.address: "good", "other.invalid": "expired"}
    asked = configure(credHelpers=helpers, credsStore="absent")
    path = dockerfile(tmp_path, f"ARG BASE={private.add('amd64')}\nFROM ${{BASE}}")
    assert on_docker.build(dockerfile=path)
    assert asked.read_text() == f"good get {private.address}\n"


def test_no_helper_runs_for_an_image_that_is_public_or_here(on_docker, configure, public, tmp_path):
    asked = configure(credsStore="hung")
    assert on_docker.build(image=public.add("amd64"))
    assert on_docker.build(dockerfile=dockerfile(tmp_path, f"FROM {BASE_IMAGE}"))
    assert not asked.exists()


@pytest.mark.parametrize(("helper", "said"), [("expired", "docker login"), ("hung", "no answer")])
def test_a_broken_helper_fails_a_private_image(
    on_docker, configure, private, tmp_path, monkeypatch, helper, said
):
    if helper == "hung":
        monkeypatch.setattr(images, "_LOGIN_TIMEOUT", 0.3)
    configure(credsStore=helper)
    name = private.add("amd64")
    for settings in {"image": name}, {"dockerfile": dockerfile(tmp_path, f"FROM {name}")}:
        with pytest.raises(ImageError, match=f"(?s)Can't pull {name}.*{said}"):
            on_docker.build(**settings)


def test_a_private_image_is_pulled_with_a_stored_login(on_docker, configure, private):
    configure(auths={private.address: {"auth": base64.b64encode(b"me:canary").decode()}})
    name = private.add("amd64", "s390x")
    assert wanted(on_docker, image=name, platform="s390x").platform == "linux/s390x"


def test_with_no_docker_command_a_private_image_says_so(
    on_docker, configure, private, tmp_path, monkeypatch
):
    configure(credsStore="good")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ImageError, match=r"docker command.* not on PATH"):
        on_docker.build(image=private.add("amd64"))


@pytest.mark.slow
def test_podman_pulls_with_the_login_that_only_its_command_has(tmp_path, monkeypatch):
    settings, here = podman.settings(), types.SimpleNamespace(inside=lambda *command: command)
    (tmp_path / "registry").mkdir()
    with serve(tmp_path / "registry", private=True, daemon=here) as registry:
        text = f'[[registry]]\nlocation = "{registry.address}"\ninsecure = true\n'
        (tmp_path / "registries.conf").write_text(text)
        monkeypatch.setenv("CONTAINERS_REGISTRIES_CONF", str(tmp_path / "registries.conf"))
        service = podman_engine._PodmanService(None)
        monkeypatch.setattr(podman_engine, "_service_for", lambda runtime: service)
        bare, name = Bare(tmp_path, settings), registry.add("amd64")
        try:
            with pytest.raises(ImageError, match="podman login"):
                wanted(bare, image=name)
            login = {"auth": base64.b64encode(b"me:canary").decode()}
            (tmp_path / "auth.json").write_text(json.dumps({"auths": {registry.address: login}}))
            monkeypatch.setenv("REGISTRY_AUTH_FILE", str(tmp_path / "auth.json"))
            assert wanted(bare, image=name).platform == "linux/amd64"
        finally:
            service._release()


def test_the_images_of_a_dockerfile_are_found():
    text = b"""ARG HOST="one.invalid" TAG
    # FROM commented.invalid/a
    from --platform=linux/amd64 \\
        $HOST/a:${TAG:-1} AS First
    FROM first
    FROM scratch
    COPY --from=0 /a /a
    COPY --chown=1 --from=two.invalid/b /b /b
    """
    assert images_in(text) == ["one.invalid/a:1", "two.invalid/b"]
