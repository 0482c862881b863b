import os
import secrets
import subprocess

import pytest

from nb_sandbox.errors import PolicyError
from tests.support.bare import also_on_podman


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "my, data"
    folder.mkdir()
    (folder / "a.txt").write_text("hello")
    return folder


@also_on_podman
def test_folders_and_files_are_read_only_and_their_parents_writable(bare, data):
    mounts = [f"{data}:deep/down/data", f"{data}/a.txt:~/.config/app/token", f"{data}:/data"]
    container = bare.start(mounts=mounts)
    assert bare.sh("cat /workspace/deep/down/data/a.txt ~/.config/app/token") == "hellohello"
    assert "Read-only" in bare.sh("touch /data/new")
    assert bare.sh("touch /workspace/deep/down/new ~/.config/new ~/.config/app/new") == ""
    assert container.protections["user"].enforced

    bare.start()
    assert bare.sh("mkdir /workspace/deep/down/data && echo >~/.config/app/token") == ""
    assert os.listdir(data) == ["a.txt"]


def test_files_written_to_a_mount_belong_to_the_user(bare, data, tmp_path):
    (tmp_path / "inner").mkdir()
    user = bare.start(mounts=[f"{data}:/workspace:rw", f"{tmp_path}/inner:a/b"]).protections["user"]
    assert bare.sh("echo new >/workspace/a/new.txt; grep CapEff /proc/self/status").endswith(
        "0" * 16
    )
    assert (data / "a/new.txt").stat().st_uid == os.getuid()
    assert (bare.sh("id -u") == "0") == bool(user.fix) == (not user.enforced)
    bare.stop()
    bare.engine().erase(bare.storage)
    assert (data / "a/new.txt").read_text() == "new\n"


def test_a_mount_point_is_not_made_through_a_link_or_in_a_read_only_folder(bare, data, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (data / "link").symlink_to(tmp_path / "elsewhere")
    for outer, inner in ("rw", "link/new"), ("ro", "new"):
        with pytest.raises(PolicyError, match="inside the mount"):
            bare.start(mounts=[f"{data}:/workspace:{outer}", f"{data}:{inner}"])
    assert os.listdir(tmp_path / "elsewhere") == []


def test_a_named_volume_is_writable_and_outlives_the_storage(bare):
    name = f"test-{secrets.token_hex(4)}"
    try:
        bare.start(mounts=f"volume={name}:/srv:rw")
        assert bare.sh("echo kept >/srv/f") == ""
        bare.stop()
        bare.engine().erase(bare.storage)
        bare.start(mounts=f"volume={name}:/srv")
        assert bare.sh("cat /srv/f") == "kept"
        assert "Read-only" in bare.sh("touch /srv/f")
    finally:
        bare.stop()
        bare.engine()._daemon().api.remove_volume(name)


def test_read_only_holds_for_a_file_system_inside_the_folder(bare, data):
    (data / "inner disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", data / "inner disk"], check=True)
    try:
        (data / "inner disk/b.txt").write_text("inner")
        bare.start(mounts=[f"{data}:/data"])
        assert bare.sh("cat /data/inner*/b.txt") == "inner"
        assert "Read-only" in bare.sh("touch '/data/inner disk/new'")
    finally:
        bare.stop()
        subprocess.run(["umount", "--lazy", data / "inner disk"], check=True)


def test_the_folder_of_the_daemons_own_socket_is_refused(bare):
    folder = os.path.dirname(os.path.realpath(bare.engine()._daemon().endpoint.path))
    with pytest.raises(PolicyError, match="socket"):
        bare.start(mounts=f"{folder}:/data")
