"""The magic and a view's requests, on a sandbox that another program runs."""

import signal

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.config.served import Served
from nb_sandbox.control.commands import Context
from nb_sandbox.errors import SandboxError
from nb_sandbox.notebook.panel.host import PanelHost
from nb_sandbox.notebook.panel.picker import Picker, key_elsewhere
from tests.api.remote_host import Owner
from tests.conftest import settings_for

from .page import Page

TOKEN = "canary-0123456789abcdef"


@pytest.fixture
def owner(tmp_path):
    more = {"project": str(tmp_path), "forward_env": ["MY_TOKEN"]}
    with Owner("watched", settings_for("bubblewrap"), {"MY_TOKEN": TOKEN}, **more) as running:
        yield running
    Sandbox("watched").remove(discard=True)


def picking(page, name):
    choices = page.until(lambda state: state.get("sandbox"))["choices"]
    (key,) = (each["key"] for each in choices if each["name"] == name)
    page.ask("watch", on=True, sandbox=key)
    page.sandbox = key
    return page.until(lambda state: state["sandbox"]["key"] == key and state["sandbox"])


def test_the_magic_reviews_it_and_never_takes_it_over(kernel, owner, tmp_path):
    owner.ask("box.shell('echo a > a.txt; echo b > run.py')")
    assert "Sandbox watched: idle" in kernel.ok("%sandbox status -n watched").text
    assert "+++ b/a.txt" in kernel.ok("%sandbox diff -n watched").text
    advice = kernel.ok("%sandbox apply -n watched").text.splitlines()[-1]
    assert advice == "%sandbox apply -n watched run.py"
    owner.ask("box.stop()")
    assert "Sandbox watched: stopped" in kernel.ok("%sandbox status -n watched").text
    assert "Applied run.py" in kernel.ok(advice).text and (tmp_path / "run.py").exists()
    assert owner.ask("box.shell('cat a.txt').stdout") == "a\n"
    assert "in use by another program" in kernel.run("%%sandbox -n watched\n1").text


def test_a_view_gets_no_private_value_and_can_run_nothing(kernel, owner):
    owner.ask("box.shell('echo $MY_TOKEN | tee $MY_TOKEN.txt'), box.spawn('sleep 600')")
    with Page(kernel) as page:
        shown = picking(page, "watched")
        assert shown["attached"] and shown["waiting"] == 1 and shown["settings"]["locked"]
        (entry,) = page.ask("folder", path="")["value"]["entries"]
        assert entry["name"] == "***.txt"
        assert page.ask("file", path=entry["path"])["value"]["text"] == "***\n"
        assert ["added", "+***"] in page.ask("changes", chosen="")["value"]["lines"]
        assert page.ask("call", number=1)["value"]["output"].startswith("***\n")
        assert TOKEN not in page.heard
        for op in ("run", "start", "restart", "reset", "open_files", "choose", "download", "page"):
            assert "Only the program that runs" in page.ask(op)["error"]
        assert page.ask("kill_job", number=1)["value"]["text"] == "Killed job 1."
        owner.process.send_signal(signal.SIGSTOP)
        shown = page.until(lambda state: state["sandbox"]["state"] == "silent" and state["sandbox"])
        assert "does not answer" in shown["reason"] and len(shown["choices"]) > 1
        owner.kill()
        page.until(lambda state: state["sandbox"]["state"] == "dead")
        assert page.ask("file", path=entry["path"])["value"]["text"] == "***\n"
        assert "Only the program that runs" in page.ask("run", code="1", language="bash")["error"]
        # The buttons of cells name no sandbox, and are about this kernel's.
        page.sandbox = None
        assert page.ask("variables")["value"] == {"rows": [], "total": 0}


def test_a_panel_that_was_opened_first_follows_the_program_that_comes(kernel, tmp_path):
    kernel.ok("%sandbox status -n later")
    with Page(kernel) as page:
        assert not picking(page, "later")["attached"]
        with Owner("later", settings_for("bubblewrap")):
            shown = page.until(lambda state: state["sandbox"]["live"] and state["sandbox"])
            assert shown["attached"] and [c["name"] for c in shown["choices"]].count("later") == 1
        page.until(lambda state: state["sandbox"]["left"])
        kernel.ok("%%sandbox -n later\n1")
        assert not page.until(lambda state: state["sandbox"]["live"] and state["sandbox"])[
            "attached"
        ]


def test_the_clients_of_an_enforcing_server_get_no_other_sandbox(owner, monkeypatch):
    own, key = Sandbox(), key_elsewhere(Sandbox("watched"))

    def picker():
        return Picker(PanelHost(lambda: own, Context), key)

    assert picker().on_show()[0] == key and key in str(picker().choices(*picker().on_show()))
    for name, value in Served("/", [], False).as_env().items():
        monkeypatch.setenv(name, value)
    shown = picker().on_show()
    assert shown[1].box is own and key not in str(picker().choices(*shown))
    with pytest.raises(SandboxError):
        picker().of_request(key)
