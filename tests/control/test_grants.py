"""What untrusted code may ask for, and how long the answers last."""

import pytest

from nb_sandbox.control import folders, grants, offers, settings
from nb_sandbox.control.commands import Context, Speaker
from nb_sandbox.control.layers import Layers
from nb_sandbox.errors import PolicyError
from nb_sandbox.notices import ChangeOption, ChangeSetting, Notice
from tests.runtime.test_names import Kernels, write_notebook
from tests.support.kernel import write


def untrusted(box, ask=lambda question: False):
    """The context of a sandboxed kernel's first cell."""
    layers = Layers(box, box.policy)
    layers.use()
    layers.start()
    return Context(box, Speaker.UNTRUSTED, ask, layers)


def test_answers_outlast_the_kernel_and_count_only_where_it_asks(make_one, tmp_path, monkeypatch):
    write(tmp_path / "data.csv", "170")
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "a.ipynb"))

    def next_kernel(answer, ask=True):
        box, told = make_one("answers", ask=ask), []
        person = grants.Person(box, lambda question: answer, told.append)
        return untrusted(box, person.agrees), told

    context, _ = next_kernel(True)
    given = settings.change(context, {"project": ".", "kernel_packages": True})
    assert given.value == ("project", "kernel_packages")
    assert settings.allow(context, ["data.example.test"]).value == ("network",)
    context.box.stop()

    context, told = next_kernel(False)
    assert context.box.read_file("data.csv") == b"170"
    assert "project, packages, data.example.test" in settings.status(context).text
    assert not settings.allow(context, ["a.example.test", "b.example.test"]).value
    assert [notice.code for notice in told] == ["refused", "not_asked"]
    context.box.stop()

    context, told = next_kernel(True)
    assert not settings.allow(context, ["a.example.test"]).value
    assert "You refused that earlier" in told[0].text
    with pytest.raises(PolicyError, match="only for its own folder"):
        settings.change(context, {"memory": "8g"})
    context.box.stop()

    context, _ = next_kernel(True, ask=False)
    assert not settings.allow(context, ["c.example.test"]).value
    assert not (context.box.policy.project or context.box.policy.network)


def test_a_question_before_the_first_cell_names_the_stored_hosts(make_one, tmp_path, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "a.ipynb"))
    with make_one("asked-early", ask=True) as box:
        settings.allow(untrusted(box, lambda _: True), ["data.example.test"])
    asked = []
    box = make_one("asked-early", ask=True)
    context = Context(box, Speaker.UNTRUSTED, asked.append, Layers(box, box.policy))
    settings.change(context, {"project": "."})
    assert "data.example.test" in asked[0].text and "send your files" in asked[0].text


@pytest.mark.parametrize(
    "entry",
    [
        *("*", "*.example.org", "github", "PyPI", "localhost", "a.localhost:80", "router:80"),
        *("10.0.0.5", "127.0.0.1:80", "169.254.169.254", "[::1]:80", "[::ffff:10.0.0.5]:80"),
        *("printer.local", "metadata.google.internal", "2130706433", "http://example.org/"),
    ],
)
def test_only_an_exact_public_host_can_be_asked_for(entry):
    with pytest.raises(PolicyError, match="one exact public host"):
        grants.public_host(entry)


def test_answers_follow_a_rename_and_stay_from_the_next_of_that_name(
    make_one, tmp_path, tmp_path_factory, monkeypatch
):
    kernels = Kernels(make_one, monkeypatch, tmp_path_factory.mktemp("state"))

    def first_cell(path, *answers):
        with kernels(path, ask=True) as box:
            person = grants.Person(box, lambda question: "yes." in question.key, lambda _: None)
            context = untrusted(box, person.agrees)
            settings.allow(context, [f"{answer}.example.test" for answer in answers])
            return box.policy.network, "refused: no.example.test" in settings.status(context).text

    old = write_notebook(tmp_path / "old.ipynb", "x = 1")
    first_cell(old, "yes", "no")
    new = old.rename(tmp_path / "new.ipynb")
    assert first_cell(write_notebook(old, "y = 2")) == (False, False)
    assert first_cell(new) == (("yes.example.test",), True)


def test_a_button_raises_only_a_limit_unasked_and_the_next_cell_keeps_it(make_one):
    box = make_one(ask=True, timeout=1)
    context = Context(box, Speaker.UNTRUSTED, settings=Layers(box, box.policy))
    fixes = ChangeOption("timeout", 60), ChangeSetting("project", ".."), ChangeSetting("gpus", 1)
    (offer,) = offers.for_notices(context, [Notice("any", "", fix) for fix in fixes])
    offer.take(context)
    context.settings.use()
    assert box.policy.timeout == 60


def test_a_home_or_a_linked_folder_cannot_be_given(tmp_path, monkeypatch):
    home = tmp_path / "ada"
    for name in "private", "download":
        (home / name).mkdir(parents=True)
    for link in home / "download" / "data", home / "shortcut":
        link.symlink_to(home / "private")
    monkeypatch.setenv("HOME", str(home))
    for folder, reason in ("", "whole home"), ("..", "whole home"), ("download/data", "is a link"):
        monkeypatch.setenv("JPY_SESSION_NAME", str(home / folder / "a.ipynb"))
        with pytest.raises(PolicyError, match=reason):
            folders.check_project(str((home / folder).resolve()), distrusted=True)
    monkeypatch.setenv("JPY_SESSION_NAME", str(home / "shortcut" / "a.ipynb"))
    assert folders.own_folder(distrusted=True) == home / "private"
