"""``auto`` ends in a running sandbox whenever one is possible, and says how it got there."""

import logging
import os
import shutil

import pytest

from nb_sandbox import Sandbox, SandboxPolicy, SandboxPool
from nb_sandbox.control.doctor import examine
from nb_sandbox.engines import choice
from nb_sandbox.engines.docker import images
from nb_sandbox.errors import ImageError, PolicyError
from tests.support import docker
from tests.support.rootfs import BASE_IMAGE

# The test daemon has a network of its own, on whose loopback nothing listens.
UNREACHABLE = "127.0.0.1:9/python:slim"

pytestmark = pytest.mark.parametrize("settings", ["docker"], indirect=True)


@pytest.fixture(autouse=True)
def offline(settings, monkeypatch, tmp_path):
    """Docker runs and has no registry in reach, and Podman doesn't run."""
    monkeypatch.setattr(images, "STOCK_BASE", UNREACHABLE)
    monkeypatch.setattr(choice, "_known", {})
    monkeypatch.setenv("CONTAINER_HOST", f"unix://{tmp_path}/none.sock")
    monkeypatch.setenv("NB_SANDBOX_STATE_DIR", str(tmp_path / "state"))


def test_without_the_default_image_the_next_engine_serves_and_says_what_differs(caplog):
    with Sandbox() as box, caplog.at_level(logging.WARNING):
        result = box.shell("echo hi")
        assert (result.stdout, box.status().engine) == ("hi\n", "bubblewrap")
        gaps = [name for name, each in box.status().protections.items() if each.fix]
    assert result.notice_data[0].code == "other_engine"
    notice = result.notices[0]
    assert notice.startswith("This sandbox runs on bubblewrap, because it could not start on dock")
    assert f"- docker: Can't pull {UNREACHABLE}" in notice and "podman" not in notice
    differences = notice.partition("What differs here: ")[2]
    assert all(f"{name} (" in differences for name in ["files", "seccomp", *gaps])
    assert notice in caplog.messages


def test_a_named_sandbox_stays_on_the_engine_that_stood_in(monkeypatch):
    with Sandbox("fallen") as box:
        box.reset()
        box.write_file("kept", "yes")
    monkeypatch.setattr(images, "STOCK_BASE", BASE_IMAGE)
    monkeypatch.setattr(choice, "_known", {})
    with Sandbox("fallen") as box, Sandbox() as new:
        assert (box.read_file("kept"), box.status().engine) == (b"yes", "bubblewrap")
        assert new.start().status().engine == "docker"
        box.remove()


def test_a_sandbox_with_files_never_leaves_its_engine(monkeypatch):
    monkeypatch.setattr(images, "STOCK_BASE", BASE_IMAGE)
    with Sandbox("settled") as box:
        box.write_file("kept", "yes")
    monkeypatch.setattr(images, "STOCK_BASE", UNREACHABLE)
    with pytest.raises(ImageError, match="Can't pull"):
        box.start()
    monkeypatch.setattr(images, "STOCK_BASE", BASE_IMAGE)
    assert box.read_file("kept") == b"yes"
    box.remove()


def test_a_pool_tries_the_registry_once_and_each_sandbox_says_why(monkeypatch):
    pulls, pull = [], images.Images._pull
    monkeypatch.setattr(images.Images, "_pull", lambda *given: pulls.append(1) or pull(*given))
    with SandboxPool(2) as pool:
        notices = pool.map(lambda box, _: box.shell("true").notice_data[0], range(3))
    assert len(pulls) == 1 and [notice.code for notice in notices] == ["other_engine"] * 3


def test_an_image_that_was_asked_for_is_never_replaced():
    for setting in "image", "base_image":
        with pytest.raises(ImageError, match=r"^Can't pull"):
            Sandbox(**{setting: UNREACHABLE}).start()


def test_no_setting_is_dropped_to_fit_the_next_engine(tmp_path):
    with pytest.raises(ImageError, match=r"(?s)docker: Can't pull.*bubblewrap.*take runtime"):
        Sandbox("strict", runtime="runsc").start()
    assert not list((tmp_path / "state/sandboxes").iterdir())


def test_a_wrong_setting_is_reported_by_the_first_engine():
    with pytest.raises(PolicyError, match=r"^The docker engine has no option"):
        Sandbox(engine_options={"colour": "red"}).start()


def test_an_engine_that_starts_no_container_is_passed_over(monkeypatch, tmp_path):
    runc = tmp_path / "runc"
    runc.write_text(
        f'#!/bin/sh\ncase "$*" in *" create "*) exit 1;; esac\nexec {shutil.which("runc")} "$@"\n'
    )
    runc.chmod(0o755)
    with docker.spare_daemon(f"--add-runtime=no={runc}", "--default-runtime=no") as daemon:
        monkeypatch.setenv("DOCKER_HOST", daemon.url)
        monkeypatch.setattr(images.Images, "wanted", lambda self: self._pulled(BASE_IMAGE))
        with Sandbox() as box:
            result = box.shell("echo hi")
        assert result.stdout == "hi\n" and "OCI runtime create failed" in result.notices[0]
        assert not daemon.docker("volume", "ls", "-q") + daemon.docker("ps", "-aq")


def test_doctor_names_the_engine_that_really_serves():
    lines = []

    def show(line):
        lines.append(line)
        if len(lines) == 3:
            raise KeyboardInterrupt  # The checks that follow take seconds.

    with pytest.raises(KeyboardInterrupt):
        examine(SandboxPolicy(), show)
    assert lines[0].startswith("Engine: bubblewrap")
    assert lines[1].startswith("Not docker: Can't pull") and lines[2].startswith("Not podman")
    assert os.environ["CONTAINER_HOST"] in lines[2]
