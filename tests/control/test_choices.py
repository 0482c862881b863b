"""What the person chooses: how long it lasts, what overrides it, and what it can never give."""

import shutil
import threading
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.api.sandbox import parts_of
from nb_sandbox.config import mounts
from nb_sandbox.config.flags import FlagError
from nb_sandbox.config.served import Served
from nb_sandbox.control import choices, folders, lifecycle, offers, saves, settings
from nb_sandbox.control.cells.hints import HostFiles
from nb_sandbox.control.commands import Context, Declined, Risk, Speaker
from nb_sandbox.control.grants import Access
from nb_sandbox.control.layers import OVERRIDDEN, Layers
from nb_sandbox.errors import PolicyError, SandboxError, TransferError
from nb_sandbox.notices import ChangeSetting, Notice
from nb_sandbox.project import folder as scanning
from nb_sandbox.runtime import naming
from nb_sandbox.storage.record import CellSaves, Choice, Grants, Refusals
from nb_sandbox.storage.store import Store
from nb_sandbox.system import jupyter_server
from tests.conftest import settings_for
from tests.runtime.test_names import write_notebook
from tests.support import scope
from tests.support.kernel import environment, write

STORED = Path(__file__).parents[1] / "stored"


class NotebookKernel:
    """What a new kernel of a notebook has. With ``own`` settings, it is the sandboxed kernel."""

    def __init__(self, path, own):
        self.warned, self.asked, self.answer = [], [], True
        policy = SandboxPolicy(**own or {})
        self.box = lifecycle.new_sandbox(
            str(path), policy, for_notebook=True, warn=self.warned.append
        )
        self.layers = Layers(self.box, None if own is None else policy)
        speaker = Speaker.TYPED if own is None else Speaker.UNTRUSTED
        self.line = Context(self.box, speaker, self.ask, self.layers)
        self.click = replace(self.line, speaker=Speaker.CLICK)
        self.layers.open()

    def ask(self, question):
        self.asked.append(question)
        return self.answer

    def choose(self, **values):
        for name, value in values.items():
            choices.choose(self.click, name, str(value))

    def notes(self):
        return {each["name"]: each["note"] for each in choices.choices(self.click).value["chosen"]}

    def cell(self, script):
        self.layers.use()
        self.layers.start()
        return self.box.shell(script).output.strip()


@pytest.fixture
def notebook(tmp_path):
    write(tmp_path / "repo/.git/HEAD", "")
    write(tmp_path / "repo/top.csv", "top")
    write(tmp_path / "repo/work/own.csv", "own")
    write(tmp_path / "shared/more.csv", "more")
    return write_notebook(tmp_path / "repo/work/a.ipynb", "x = 1")


@pytest.fixture
def start_kernel(monkeypatch, tmp_path_factory):
    """Each call ends the kernel before it."""
    state = {**settings_for("bubblewrap"), "state_dir": tmp_path_factory.mktemp("state")}
    for name, value in environment(state).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(mounts, "_present_name", mounts._present_name)
    lifecycle.follow_notebook()
    kernels = []

    def start(path, own=None):
        for kernel in kernels:
            kernel.box.stop()
        monkeypatch.setenv("JPY_SESSION_NAME", str(path))
        naming._followed.cache_clear()
        kernels.append(NotebookKernel(path, own))
        return kernels[-1]

    yield start
    for kernel in kernels:
        kernel.box.stop()


@pytest.mark.parametrize("own", [None, {"ask": True}], ids=["magics", "sandboxed"])
def test_choices_start_nothing_and_are_only_that_notebooks(start_kernel, notebook, tmp_path, own):
    kernel, repo, shared = start_kernel(notebook, own), tmp_path / "repo", tmp_path / "shared"
    kernel.choose(memory="1g", timeout="10m", cpus=1, network="A.example.test")
    kernel.choose(project=repo, mounts=shared)
    chosen = kernel.box.policy
    assert (chosen.memory, chosen.timeout, chosen.cpus) == (1 << 30, 600, 1)
    assert chosen.network == ("a.example.test",) and not parts_of(kernel.box).runtime.is_held

    def others_get_nothing():
        for path in shutil.copy2(renamed, repo / "work/copy.ipynb"), write_notebook(notebook, "y"):
            assert start_kernel(path, own).notes() == {}

    renamed = notebook.rename(notebook.with_name("b.ipynb"))
    others_get_nothing()
    kernel = start_kernel(renamed, own)
    assert kernel.cell("cat own.csv ../top.csv ../shared/more.csv") == "owntopmore"
    assert "Read-only" in kernel.cell("touch ../shared/x")
    others_get_nothing()
    kernel = start_kernel(renamed, own)
    assert kernel.box.policy == chosen and not kernel.warned
    for each in choices.choices(kernel.click).value["chosen"]:
        choices.withdraw(kernel.click, each["name"], each["value"])
    assert kernel.box.policy == start_kernel(renamed, own).box.policy == kernel.layers.base


def test_a_line_overrides_a_choice_for_one_kernel_and_a_later_click_counts(start_kernel, notebook):
    kernel = start_kernel(notebook)
    kernel.choose(memory="1g", timeout=7, network="a.example.test")
    settings.change(kernel.line, {"memory": "500m", "timeout": 8})
    settings.allow(kernel.line, ["b.example.test"])
    assert kernel.notes() == {"memory": OVERRIDDEN, "timeout": OVERRIDDEN, "network": ""}
    kernel.choose(timeout=9, network="c.example.test")
    choices.withdraw(kernel.click, "network", "a.example.test")
    kernel.layers.use()
    policy = kernel.box.policy
    assert (policy.memory, policy.timeout) == (500 << 20, 9)
    assert policy.network == ("b.example.test", "c.example.test")

    kernel = start_kernel(notebook)
    policy = kernel.box.policy
    assert (policy.memory, policy.timeout, policy.network) == (1 << 30, 9, ("c.example.test",))
    settings.revoke(kernel.line, ["c.example.test,timeout"])
    assert start_kernel(notebook).notes() == {"memory": ""}


def test_two_kernels_that_choose_at_once_lose_no_choice(start_kernel, notebook):
    first, second = start_kernel(notebook), start_kernel(notebook)
    other = threading.Thread(target=second.choose, kwargs={"timeout": 7})

    def slowly(grants):
        other.start()
        other.join(0.2)
        return replace(grants, chosen=(*grants.chosen, Choice("cpus", "1")))

    first.layers.remembered.edit(slowly)
    other.join()
    assert set(first.notes()) == {"cpus", "timeout"}


def test_a_class_counts_no_choice_and_takes_none(start_kernel, notebook):
    start_kernel(notebook).choose(memory="8g", project=notebook.parent)
    kernel = start_kernel(notebook, {"memory": "1g", "ask": False})
    assert kernel.box.policy == kernel.layers.base
    shown = choices.choices(kernel.click).value
    assert shown["locked"] and not (shown["chosen"] or shown["folders"])
    for command, *arguments in (
        (choices.choose, "memory", "2g"),
        (choices.withdraw, "memory", "8g"),
        (choices.more_time, 1, 60),
    ):
        with pytest.raises(PolicyError, match="settings of its own"):
            command(kernel.click, *arguments)


def test_a_cell_revokes_nothing_that_would_give_it_more(start_kernel, notebook):
    kernel = start_kernel(notebook, {"ask": True, "project": ".."})
    kernel.choose(timeout=5, project=notebook.parent)
    for word in "timeout", "project":
        with pytest.raises(FlagError, match="Nothing was revoked"):
            settings.revoke(kernel.line, [word])


def test_a_bad_choice_says_why_and_changes_nothing(start_kernel, notebook, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for link in "repo/work/link", "repo/link":
        (tmp_path / link).symlink_to(tmp_path / "shared")
    kernel = start_kernel(notebook, {"ask": True})
    for name, value, reason in (
        ("memory", "lots", "Can't use memory"),
        ("cpus", " ", "Give a value"),
        ("user", "root", "not a setting that can be chosen"),
        ("network", "localhost:8888", "this machine"),
        ("network", "https://a.example.test/x", "Did you mean"),
        ("project", tmp_path / "shared", "not in"),
        ("project", tmp_path, "whole home"),
        ("mounts", "~", "whole home"),
        ("mounts", "own.csv", "no folder"),
        ("mounts", "link", "is a link"),
        ("mounts", "../link", "is a link"),
        ("mounts", kernel.box.policy.state_dir, "other sandboxes"),
    ):
        with pytest.raises(PolicyError, match=reason):
            kernel.choose(**{name: value})
    assert kernel.box.policy == kernel.layers.base and kernel.notes() == {}


def test_the_folders_end_at_the_repository_the_home_and_the_server(
    start_kernel, notebook, tmp_path, monkeypatch
):
    kernel, work, repo = start_kernel(notebook), str(notebook.parent), str(tmp_path / "repo")
    assert folders.projects(distrusted=True) == [work, repo]
    with pytest.raises(PolicyError, match="repository"):
        kernel.choose(project=tmp_path)
    kernel.choose(project=repo, mounts=tmp_path / "shared")
    with monkeypatch.context() as patch:
        patch.setenv(*Served(work, [], False).as_env().popitem())
        assert folders.projects(distrusted=True) == [work]
        enforced = start_kernel(notebook, {"ask": True})
        assert enforced.box.policy == enforced.layers.base
    (tmp_path / "repo/.git").rename(tmp_path / ".git")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert folders.projects(distrusted=True) == [work]


def test_a_further_folder_hides_no_other_of_its_name(start_kernel, notebook, tmp_path):
    for folder in "repo/work/shared", "other/shared":
        (tmp_path / folder).mkdir(parents=True)
    kernel = start_kernel(notebook)
    for folder in "../../shared", "../../other/shared", "../../shared":
        kernel.choose(mounts=folder)
    assert [mount.target[10:] for mount in kernel.box.policy.mounts] == ["/shared-2", "/shared-3"]


def test_a_question_names_the_keys_that_come_with_a_folder(start_kernel, notebook, tmp_path):
    for path in "shared/deep/id_rsa", ".tool/hosts.yml", "repo/work/a.pem":
        write(tmp_path / path, "canary")
    kernel = start_kernel(notebook, {"ask": True})
    kernel.answer = False
    for folder, named in ("shared", "deep/id_rsa"), (".tool", "hidden"):
        with pytest.raises(Declined):
            kernel.choose(mounts=tmp_path / folder)
        assert named in kernel.asked[-1].text and kernel.notes() == {}

    kernel.answer = True
    kernel.choose(project=notebook.parent)
    Access(kernel.line).ask_for_key_file("a.pem")
    settings.revoke(kernel.line, ["project"])
    Access(kernel.line).ask_for_folder()
    assert kernel.box.policy.key_files == ("a.pem",) and "a.pem" in kernel.asked[-1].text


def test_a_notebook_that_is_copied_over_another_gets_no_access(start_kernel, notebook, tmp_path):
    kernel = start_kernel(notebook, {"ask": True})
    kernel.choose(timeout=7, mounts=tmp_path / "shared")
    assert kernel.cell("touch mine; cat shared/more.csv") == "more"
    kernel.box.stop()
    shutil.copyfile(write_notebook(tmp_path / "strangers.ipynb", "y = 2"), notebook)
    kernel = start_kernel(notebook, {"ask": True})
    assert kernel.cell("ls mine; ls shared 2>/dev/null") == "mine"
    assert kernel.notes() == {"timeout": ""}
    assert [notice.code for notice in kernel.warned] == ["grants_withdrawn"]


def test_a_withdrawal_that_failed_is_made_up_for(start_kernel, notebook, tmp_path, monkeypatch):
    kernel = start_kernel(notebook, {"ask": True})
    kernel.choose(project=notebook.parent)
    kernel.cell("true")
    kernel.choose(mounts=tmp_path / "shared")
    with monkeypatch.context() as patch:
        fail = Mock(side_effect=TransferError("Can't save the variables."))
        patch.setattr(parts_of(kernel.box).checkpoints, "restart_with_variables", fail)
        with pytest.raises(TransferError, match="It is withdrawn"):
            choices.withdraw(kernel.click, "mounts", str(tmp_path / "shared"))
    kernel.choose(timeout=7)
    choices.withdraw(kernel.click, "timeout", "7")
    assert kernel.cell("ls shared 2>/dev/null") == ""


def test_what_no_longer_works_is_left_out_and_said(start_kernel, notebook, tmp_path, monkeypatch):
    start_kernel(notebook).choose(timeout=7, project=notebook.parent, mounts=tmp_path / "shared")
    shutil.rmtree(tmp_path / "shared")
    with monkeypatch.context() as patch:
        patch.setattr(scanning, "MAX_FILES", 1)
        kernel = start_kernel(notebook, {"ask": True})
        assert kernel.cell("ls") == "" and kernel.box.policy.timeout == 7
    assert [notice.code for notice in kernel.warned] == ["grant_unused"] * 2
    assert [name for name, note in kernel.notes().items() if note] == ["project", "mounts"]

    (tmp_path / "elsewhere").mkdir()
    kernel = start_kernel(notebook.rename(tmp_path / "elsewhere/a.ipynb"))
    assert not kernel.box.policy.project and "not in" in kernel.notes()["project"]

    record = parts_of(kernel.box).runtime.store.folder / Grants.FILE
    record.write_text('{"format": 99}')
    with pytest.raises(SandboxError, match="newer"):
        kernel.choose(timeout=8)
    record.write_text("{")
    assert kernel.cell("echo on") == "on" and "damaged" in kernel.warned[-1].text
    kernel.choose(timeout=8)
    assert kernel.notes() == {"timeout": ""}


def test_a_move_is_followed_while_the_kernel_runs(start_kernel, notebook, tmp_path, monkeypatch):
    kernel = start_kernel(notebook)
    kernel.choose(project=notebook.parent)
    assert kernel.cell("cat own.csv") == "own"
    moved = notebook.parent.rename(tmp_path / "moved")
    monkeypatch.setattr(jupyter_server, "notebooks", lambda: {"": [str(moved / notebook.name)]})
    assert kernel.cell("ls") == "" and mounts.notebook_folder() == moved
    offers.offer(kernel.line, offers.FOLDER).take(kernel.click)
    assert kernel.cell("cat own.csv") == "own" and kernel.box.policy.project == str(moved)

    other = (moved / notebook.name).rename(tmp_path / "shared" / notebook.name)
    monkeypatch.setattr(jupyter_server, "notebooks", lambda: {"": [str(other)]})
    files = HostFiles(kernel.box.policy, "/workspace", parts_of(kernel.box).project)
    assert files.explain(["more.csv"]).fix == offers.FOLDER


@pytest.mark.needs(scope.TIME)
def test_a_restart_asks_before_a_loss_and_the_cell_tells_of_it(start_kernel, notebook, tmp_path):
    kernel = start_kernel(notebook)
    kernel.choose(timeout=60)
    kernel.box.run("kept, odd = 1, (n for n in 'a')")
    kernel.answer = False
    with pytest.raises(Declined):
        kernel.choose(mounts=tmp_path / "shared")
    (question,) = kernel.asked
    assert question.risk is Risk.LOSES and "\n    odd (" in question.text
    assert list(kernel.notes()) == ["timeout"] and kernel.box.run("odd").success

    # A file that is too large to copy takes a restart.
    with open(notebook.parent / "large.bin", "wb") as file:
        file.truncate(scanning.COPY_WHOLE + 1)
    kernel.answer = True
    assert not offers.offer(kernel.line, offers.FOLDER).take(kernel.click).notices
    again = kernel.box.run("kept")
    assert again.value_repr == "1" and "variable_skipped" in [n.code for n in again.notice_data]


def test_only_a_cell_that_lacked_memory_is_run_again(start_kernel, notebook):
    kernel, fix = start_kernel(notebook), ChangeSetting("memory", "4g")
    later, now = (
        Notice("no_standby", "", replace(fix, value="3g")),
        Notice("out_of_memory", "", fix),
    )
    assert [each.reruns for each in offers.for_notices(kernel.line, [later])] == [False]
    (offer,) = offers.for_notices(kernel.line, [later, now])
    assert offer.reruns and offer.take(kernel.click)
    assert start_kernel(notebook).box.policy.memory == 4 << 30


def test_a_new_kernel_brings_back_env_and_cwd_with_every_setting(start_kernel, notebook):
    kernel = start_kernel(notebook)
    assert not lifecycle.resumable(kernel.click).value
    kernel.cell("export STAGE=one; cd /tmp")
    kernel = start_kernel(notebook)
    assert lifecycle.resumable(kernel.click).value and not parts_of(kernel.box).runtime.is_held
    settings.change(kernel.line, {"project": ".", "memory": "1g"})
    settings.start(kernel.line, None, resume=True)
    assert kernel.cell("echo $STAGE $PWD; cat /workspace/own.csv") == "one /tmp\nown"
    assert kernel.box.policy.memory == 1 << 30 and not lifecycle.resumable(kernel.click).value

    kernel.box.run("n = 1"), kernel.box.run("n = 2")
    shown = lifecycle.undo_top(kernel.box)
    lifecycle.undo(kernel.click, shown=shown)
    with pytest.raises(SandboxError, match="Nothing more was undone"):
        lifecycle.undo(kernel.click, shown=shown)
    assert kernel.box.run("n").value_repr == "1"

    kernel.cell("echo work > /workspace/new.txt")
    codes = [notice.code for notice in lifecycle.reset(kernel.click).notices]
    assert codes == ["changes_dropped"] and not kernel.warned


def test_a_cell_has_only_its_own_checkpoints_unasked_and_within_disk(start_kernel, notebook):
    kernel = start_kernel(notebook, {"ask": True, "disk": "8m"})
    kernel.choose(project=notebook.parent)
    saves.save(kernel.click, "mine")
    kernel.answer = False
    for command in saves.save, saves.save, saves.load:
        command(kernel.line, "cells")
    assert not kernel.asked
    settings.revoke(kernel.line, ["project"])
    for command, label in (saves.save, "mine"), (saves.load, "mine"), (saves.load, "cells"):
        with pytest.raises(Declined):
            command(kernel.line, label)
    assert str(notebook.parent) in kernel.asked[-1].text

    kernel.answer = True
    saves.save(kernel.click, "cells")
    kernel.answer = False
    with pytest.raises(Declined):
        saves.save(kernel.line, "cells")
    with pytest.raises(TransferError):
        for label in "ab":
            kernel.cell("head -c 5000000 /dev/urandom > big")
            saves.save(kernel.line, label)
    assert {each.label for each in kernel.box.checkpoints()} == {"mine", "cells", "a"}


def test_stored_choices_open_whole():
    old, new = Store(STORED / "grants-1"), Store(STORED / "grants-2")
    folder, packages = Choice("project", "/home/ada/lesson"), Choice("kernel_packages", "true")
    hosts = Choice("network", "data.example.org:443"), Choice("network", "example.com")
    assert old.read(Grants) == Grants((folder, *hosts, packages), had_folder=True)
    assert old.read(Refusals).refused == ("host ads.example.net",)
    assert new.read(Grants).chosen == (
        *(folder, hosts[1], packages, Choice("memory", "4g")),
        Choice("mounts", "/srv/data", "/workspace/data"),
        Choice("key_files", "/home/ada/lesson/test.pem"),
    )
    assert new.read(CellSaves) == CellSaves({"trained": 1.8e9}, {"trained": [folder.value]})
