"""Credential helpers, against real registries."""

import base64
import json
import os
import secrets

import pytest

from nb_sandbox.engines.docker import logins
from nb_sandbox.errors import EngineError, ImageError
from tests.engines.registry import LOGIN, serve
from tests.support.rootfs import BASE_IMAGE

HELPERS = {
    "good": f"echo '{json.dumps(LOGIN)}'",
    "expired": "echo 'The token has expired.' >&2; exit 1",
    "hung": "sleep 600 & wait",
    "garbled": "echo canary",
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
        (tmp_path / "config.json").write_text(json.dumps(config), "utf-8-sig")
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


def test_a_build_from_an_image_that_is_here_needs_no_helper(on_docker, configure, tmp_path):
    configure(credsStore="absent")
    assert on_docker.build(dockerfile=dockerfile(tmp_path, f"FROM {BASE_IMAGE}"))


@pytest.mark.parametrize(
    ("helper", "said"),
    [
        ("absent", "is not on PATH"),
        ("expired", "failed: The token has expired"),
        ("hung", "gave no answer"),
        ("garbled", "not a login"),
    ],
)
def test_a_broken_helper_matters_only_to_a_private_image(
    on_docker, configure, public, private, tmp_path, monkeypatch, helper, said
):
    if helper == "hung":
        monkeypatch.setattr(logins, "_HELPER_TIMEOUT", 0.2)
    configure(credsStore=helper)
    assert on_docker.build(image=public.add("amd64"))
    name = private.add("amd64")
    for settings in {"image": name}, {"dockerfile": dockerfile(tmp_path, f"FROM {name}")}:
        with pytest.raises(ImageError, match=f"docker-credential-{helper}.*{said}") as raised:
            on_docker.build(**settings)
        assert "canary" not in str(raised.value)


def test_a_private_image_is_pulled_with_a_helper_or_a_stored_login(on_docker, configure, private):
    configure(credsStore="good")
    assert on_docker.build(image=private.add("amd64"))
    stored = {"auth": base64.b64encode(b"me:canary").decode()}
    configure(credsStore="expired", auths={f"https://{private.address}/v2/": stored})
    assert on_docker.build(image=private.add("amd64"))


def test_docker_hub_is_asked_for_under_the_name_that_a_login_has(configure):
    asked = configure(credHelpers={"https://index.docker.io/v1/": "good"})
    found = logins.Logins(["python:3.12-slim", "docker.io/me/mine"]).found
    assert list(found) == ["https://index.docker.io/v1/"]
    assert asked.read_text() == "good get https://index.docker.io/v1/\n"


def test_a_malformed_login_names_its_file(on_docker, configure, tmp_path):
    (tmp_path / "config.json").write_text('{"auths": {"other.invalid": {"auth": "x"}}}')
    with pytest.raises(EngineError, match=r"config\.json has a malformed"):
        on_docker.build(dockerfile=dockerfile(tmp_path, f"FROM {BASE_IMAGE}"))
    configure()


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
    assert logins.images_in(text) == ["one.invalid/a:1", "two.invalid/b"]
