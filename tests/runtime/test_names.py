"""A notebook's sandbox follows the notebook, and no other notebook gets its files."""

import dataclasses
import json
import os
import shutil
import uuid

import pytest

from nb_sandbox.runtime import naming
from nb_sandbox.runtime.front_end import FrontEnd
from nb_sandbox.storage import inventory
from nb_sandbox.storage.fingerprint import NotebookFingerprint
from nb_sandbox.system import jupyter_server

FIRST_CELL = "%load_ext nb_sandbox"


def write_notebook(path, *sources, ids=True):
    cells = [{"source": source} | ({"id": str(uuid.uuid4())} if ids else {}) for source in sources]
    path.write_text(json.dumps({"cells": cells}))
    return path


def write_anew(path, content=None):
    draft = path.with_name("draft")
    draft.write_bytes(content or path.read_bytes())
    draft.replace(path)


class Kernels:
    """Each call gives the sandbox that a new kernel of this notebook would have."""

    def __init__(self, make, monkeypatch, state):
        self.make, self.monkeypatch, self.state, self.warned = make, monkeypatch, state, []

    def __call__(self, path, kernel="", **settings):
        self.monkeypatch.setenv("JPY_SESSION_NAME", str(path))
        self.monkeypatch.setattr(jupyter_server, "kernel_id", lambda: kernel)
        naming._followed.cache_clear()
        front_end = FrontEnd.for_notebook(warn=self.warned.append)
        return self.make(str(path), state_dir=self.state, _front_end=front_end, **settings)

    def leave(self, path, name="mine", **options):
        with self(path, **options) as box:
            box.write_file(name, "")

    def files(self, path, **options):
        with self(path, **options) as box:
            return box.shell("ls").stdout.split()

    def names(self):
        return sorted(os.path.basename(item.name) for item in inventory.items(str(self.state)))


@pytest.fixture
def kernels(make_one, monkeypatch, tmp_path_factory):
    return Kernels(make_one, monkeypatch, tmp_path_factory.mktemp("state"))


@pytest.fixture
def untitled(tmp_path):
    return write_notebook(tmp_path / "Untitled.ipynb", FIRST_CELL, "x = 1")


@pytest.mark.parametrize("new_one_first", [False, True])
@pytest.mark.parametrize("to", ["sales.ipynb", "done/sales.ipynb"])
def test_files_follow_a_rename_and_stay_from_the_next_of_that_name(
    kernels, untitled, to, new_one_first
):
    kernels.leave(untitled)
    renamed = untitled.parent / to
    os.renames(untitled, renamed)
    write_notebook(untitled, FIRST_CELL)
    expected = [(renamed, ["mine"]), (untitled, [])]
    for path, files in reversed(expected) if new_one_first else expected:
        assert kernels.files(path) == files
    assert kernels.names() == ["Untitled.ipynb", "sales.ipynb"]


def test_a_deleted_notebooks_sandbox_is_set_aside_with_a_notice(kernels, untitled, make_one):
    kernels.leave(untitled)
    untitled.unlink()
    assert kernels.files(write_notebook(untitled, FIRST_CELL)) == []
    (notice,) = kernels.warned
    aside = str(untitled.with_name(kernels.names()[1]))
    assert notice.code == "sandbox_set_aside" and aside in notice.text
    assert make_one(aside, state_dir=kernels.state).shell("ls").stdout == "mine\n"


@pytest.mark.parametrize("ids", [True, False])
def test_a_notebook_that_an_editor_wrote_anew_is_the_same(kernels, untitled, ids):
    kernels.leave(write_notebook(untitled, FIRST_CELL, "x = 1", ids=ids))
    content = untitled.read_bytes()
    untitled.rename(f"{untitled}~")
    write_anew(untitled, content)
    assert kernels.files(untitled) == ["mine"] and not kernels.warned


def test_a_copy_is_a_new_notebook_even_under_the_old_name(kernels, untitled):
    kernels.leave(untitled)
    assert kernels.files(shutil.copy2(untitled, untitled.with_name("copy.ipynb"))) == []
    renamed = untitled.rename(untitled.with_name("sales.ipynb"))
    shutil.copy(renamed, untitled)
    assert (kernels.files(untitled), kernels.files(renamed)) == ([], ["mine"])


def test_a_move_to_another_disk_is_followed_but_not_a_templates_next_copy(kernels, untitled):
    kernels.leave(untitled)
    moved = shutil.copy2(untitled, untitled.with_name("moved.ipynb"))
    fresh = shutil.copy(untitled, untitled.with_name("fresh.ipynb"))
    untitled.unlink()
    assert (kernels.files(fresh), kernels.files(moved)) == ([], ["mine"])


def test_two_notebooks_may_swap_names(kernels, untitled):
    other = write_notebook(untitled.with_name("other.ipynb"), "y")
    kernels.leave(untitled, "a")
    kernels.leave(other, "b")
    spare = untitled.rename(untitled.with_name("spare"))
    other.rename(untitled)
    spare.rename(other)
    assert (kernels.files(untitled), kernels.files(other)) == (["b"], ["a"])
    assert kernels.names() == ["Untitled.ipynb", "other.ipynb"]


def test_a_running_kernel_gives_up_the_name_and_is_restarted_with_it_stale(kernels, untitled):
    first = kernels(untitled, kernel="first")
    first.run("open('mine', 'w').close(); x = 1")
    untitled.rename(untitled.with_name("sales.ipynb"))
    assert kernels.files(write_notebook(untitled), kernel="second") == []
    assert first.get("x") == 1 and first.save("kept") and not kernels.warned
    first.stop()
    restarted = kernels(untitled, kernel="first")
    assert [each.label for each in restarted.checkpoints()] == ["kept"]
    assert restarted.shell("ls").stdout == "mine\n"
    assert kernels.names() == ["Untitled.ipynb", "sales.ipynb"]


def test_a_sandbox_from_before_notebooks_were_noted_opens_by_name(kernels, untitled, make_one):
    with make_one(str(untitled), state_dir=kernels.state) as box:
        box.write_file("old", "")
    assert kernels.files(untitled) == ["old"]


def test_the_open_notebook_is_never_a_change_after_a_rename(kernels, untitled):
    box = kernels(untitled, project=untitled.parent).start()
    untitled.rename(untitled.with_name("sales.ipynb"))
    box.shell("echo lost > sales.ipynb; touch other")
    assert [change.path for change in box.changes()] == ["other"]
    assert box.status().name == str(untitled.with_name("sales.ipynb"))


def test_an_inode_that_is_used_again_is_another_file(untitled):
    old = NotebookFingerprint.of(str(untitled))
    new = dataclasses.replace(old, modified=old.modified + 1, cell_ids=["another"], sources=[])
    for born, later, same in ((5, 5, True), (5, 6, False), (0, 0, False)):
        now = dataclasses.replace(new, born=later)
        assert dataclasses.replace(old, born=born).is_same_file(now) == same
