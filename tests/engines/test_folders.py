import os
from pathlib import PurePath

import pytest

from nb_sandbox.engines import Storage
from nb_sandbox.engines.local import folders
from nb_sandbox.errors import EngineError

from .driver import NOT_ROOT, SYSTEM_PYTHON, as_host

ME = (os.geteuid(), os.getegid())


@pytest.fixture
def storage(tmp_path):
    (tmp_path / "box").mkdir(0o755)
    return Storage("box", tmp_path / "box", named=True)


@pytest.fixture
def workspace(storage):
    return folders.create(storage, ME)["/workspace"]


@pytest.fixture
def canary(tmp_path, workspace):
    """A file outside the storage, to which links lead from inside."""
    (tmp_path / "outside").mkdir()
    canary = tmp_path / "outside" / "canary"
    canary.write_bytes(os.urandom(1 << 20))
    (workspace / "to-folder").symlink_to(canary.parent)
    (workspace / "to-file").symlink_to(canary)
    return canary


def test_other_users_cannot_enter_the_storage(storage, workspace):
    assert storage.folder.stat().st_mode & 0o077 == 0


def test_erase_follows_no_link_and_may_be_repeated(storage, canary):
    folders.erase(storage)
    folders.erase(storage)
    assert list(storage.folder.iterdir()) == []
    assert canary.exists()


def test_a_tree_deeper_than_any_path_is_measured_and_erased(storage, workspace):
    fd = os.open(workspace, os.O_RDONLY)
    for _ in range(1100):  # past PATH_MAX, and past Python's limit on recursion
        os.mkdir("deep", dir_fd=fd)
        fd, above = os.open("deep", os.O_RDONLY, dir_fd=fd), fd
        os.close(above)
    with open(os.open(b"\xff\n", os.O_WRONLY | os.O_CREAT, dir_fd=fd), "wb") as file:
        file.write(os.urandom(1 << 20))
    os.close(fd)
    assert folders.measure([storage])["box"] >= 1 << 20
    folders.erase(storage)
    assert not workspace.exists()


def test_a_user_who_is_not_root_reopens_and_erases_closed_folders():
    code = """
    from nb_sandbox.engines.local import folders
    with public_folder() as folder:
        storage, me = Storage("box", folder, True), (os.geteuid(), os.getegid())
        top = folders.create(storage, me)["/workspace"]
        (top / "a/b/c").mkdir(parents=True)
        for path, mode in ((top / "a/b", 0o500), (top / "a", 0), (top, 0)):
            path.chmod(mode)
        folders.create(storage, me)
        print(os.listdir(top), folders.measure([storage]))
        folders.erase(storage)
        print(os.listdir(folder))
    """
    assert as_host(code, python=SYSTEM_PYTHON, user=NOT_ROOT) == "['a'] {}\n[]"


def test_measure_counts_a_file_once_and_nothing_behind_a_link(storage, workspace, canary):
    (workspace / "data").write_bytes(os.urandom(1 << 20))
    os.link(workspace / "data", workspace / "again")
    with open(workspace / "sparse", "wb") as file:
        file.truncate(1 << 30)
    assert 1 << 20 <= folders.measure([storage])["box"] < 2 << 20


@pytest.mark.skipif(os.geteuid() != 0, reason="only root changes owners")
def test_a_new_owner_gets_every_file_but_none_behind_a_link(storage, workspace, canary):
    (workspace / "a").mkdir()
    (workspace / "a" / "b").touch()
    folders.create(storage, (4242, 4243))
    for path in (workspace, workspace / "a" / "b", workspace / "to-file"):
        assert (path.lstat().st_uid, path.lstat().st_gid) == (4242, 4243)
    assert canary.stat().st_uid == canary.parent.stat().st_uid == 0


@pytest.mark.parametrize("inside", ["to-folder", "to-folder/x/y", "to-file"])
@pytest.mark.parametrize("kind", ["file", "folder"])
def test_a_link_where_a_mount_goes_is_moved_aside(workspace, canary, inside, kind):
    folders.make_mount_point(workspace, PurePath(inside), kind, ME)
    point = workspace / inside
    assert point.resolve() == point
    assert point.is_dir() == (kind == "folder")
    assert os.listdir(canary.parent) == ["canary"]
    assert [path.is_symlink() for path in workspace.glob("*.moved-*")] == [True]


def test_a_storage_that_cannot_be_made_names_the_setting(tmp_path):
    with pytest.raises(EngineError, match="state_dir"):
        folders.create(Storage("box", tmp_path / "missing", named=True), ME)
