"""Each command of the table, through every front end that offers it.

All of them must have the same effect, and all whose speaker is asked must put the same question.
"""

import argparse
import contextlib
import io
import json
import re
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.cli import command as cli
from nb_sandbox.control.commands import Context, Speaker, table
from nb_sandbox.errors import PolicyError
from nb_sandbox.notebook.kernel.execution import AFTER_THE_CODE, BEFORE_THE_CODE
from nb_sandbox.notebook.magics import grammar
from tests.conftest import settings_for
from tests.support import scope, servers
from tests.support.kernel import write
from tests.support.widgets import WidgetPage

from .page import Page

BLOCKED = "%%sandbox\nimport urllib.request as r; r.urlopen('http://data.invalid/')"
ENDLESS = "echo up; touch /tmp/up; exec cat"


class FrontEnd:
    """`do` takes a case's way for this front end and returns the text. Each question gets a yes."""

    speaker, folder, job = Speaker.TYPED, None, 0

    def __init__(self):
        self.questions = []
        self.on_question = lambda: None


class Typed(FrontEnd):
    def __init__(self, kernel):
        super().__init__()
        self.kernel, self.folder = kernel, kernel.folder

    def cell(self, code):
        return self.kernel.ok(code, answers=["yes"] * 5)

    def line(self, words):
        return self.cell(f"%sandbox {words}").text

    def shell(self, script):
        return self.cell(f"%%sandbox bash\n{script}").stdout.strip()

    def python(self, code):
        return self.cell(f"%%sandbox\n{code}").stdout.strip()

    def spawn(self, script):
        self.job = int(re.search(r"job (\d+)", self.cell(f"%%sandbox bash --bg\n{script}").text)[1])

    def do(self, way):
        def heard(kind, content):
            if kind == "input_request":
                text = content["prompt"].removeprefix("nb-sandbox asks: ").rpartition("\n")[0]
                self.questions.append(text)
                self.on_question()

        if callable(way):
            return way(self)
        line = f"%sandbox {way.format(job=self.job)}"
        return self.kernel.ok(line, answers=["yes"], on_message=heard).text


class Untrusted(Typed):
    speaker = Speaker.UNTRUSTED


class Clicked(Typed):
    speaker = Speaker.CLICK

    def do(self, way):
        with Page(self.kernel) as self.page:
            return json.dumps(way(self), ensure_ascii=False)

    def click(self, op, **args):
        reply = self.page.ask(op, **args)
        if question := reply.get("question"):
            self.questions.append(question["text"])
            self.on_question()
            reply = self.page.ask(op, [question["text"]], **args)
        assert "error" not in reply, reply
        return reply["value"]


class UntrustedButton(Clicked):
    speaker = Speaker.UNTRUSTED


class CommandLine(FrontEnd):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.box = Sandbox("front-ends", project=folder, **settings_for("bubblewrap"))

    def shell(self, script):
        with self.box:
            return self.box.shell(script).check().stdout.strip()

    def attach(self):
        return Sandbox.attach(self.box.name)

    def do(self, way):
        if callable(way):
            return way(self)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            assert cli.main(shlex.split(way)) == 0, printed.getvalue()
        return printed.getvalue()


class Mcp(FrontEnd):
    speaker = Speaker.UNTRUSTED

    def __init__(self, server):
        super().__init__()
        self.server = server
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
        self.request("initialize", **hello, clientInfo={"name": "tests", "version": "1"})
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.server.stdin, flush=True)

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.server.stdout.readline())["result"]

    def tool(self, name, **arguments):
        result = self.request("tools/call", name=name, arguments=arguments)
        assert not result.get("isError"), result
        return result["content"][0]["text"]

    def shell(self, script):
        return self.tool("run_shell", command=script).strip()

    def spawn(self, script):
        self.job = int(
            re.search(r"Job (\d+)", self.tool("start_job", command=script, wait_for="up"))[1]
        )

    def do(self, way):
        return way(self)


@pytest.fixture(scope="module")
def front_ends(kernel, shared_lesson, tmp_path_factory):
    """Gives a front end by its name, and makes it when it is first wanted."""
    write(kernel.folder / "data.csv", "170")

    def command_line():
        front = CommandLine(tmp_path_factory.mktemp("command-line"))
        stack.callback(front.box.remove)
        return front

    def mcp():
        argv = [sys.executable, "-m", "nb_sandbox", "mcp", "--engine", "bubblewrap"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return Mcp(stack.enter_context(subprocess.Popen(argv, **pipes)))

    makers = {
        "magic": lambda: Typed(kernel),
        "sidebar": lambda: Clicked(kernel),
        "kernel": lambda: Untrusted(shared_lesson.kernel),
        "kernel_button": lambda: UntrustedButton(shared_lesson.kernel),
        "cli": command_line,
        "attached": lambda: made.get("cli") or made.setdefault("cli", command_line()),
        "mcp": mcp,
    }
    made = {}
    with contextlib.ExitStack() as stack:
        yield lambda name: made.get(name) or made.setdefault(name, makers[name]())


@dataclass
class Case:
    ways: dict
    """By the name of each front end that offers the command."""
    says: str = ""
    """A pattern for what each of them shows."""
    prepare: Callable = lambda front: None
    effect: Callable | None = None
    """False until the command is agreed to, and true after it."""
    question: str = ""


def lines(words, **others):
    """For a line that both kernels read."""
    return {"magic": words, "kernel": words, **others}


def click(op, **args):
    return lambda front: front.click(op, **args)


def button_under(code):
    def way(front):
        (args,) = front.page.offers(code).values()
        return front.click("take_offer", **args)

    return way


def on_the_change(op):
    def way(front):
        chosen = front.click("changes", chosen="")["changes"][0]["key"]
        digest = front.click("changes", chosen=chosen)["digest"]
        return front.click(op, chosen=chosen, digest=digest)

    return way


def revoke(what):
    return lambda front: front.kernel.run(f"%sandbox revoke {what}")


def prints(script, text="yes"):
    return lambda front: front.shell(f"{script}; true").endswith(text)


def in_status(text):
    return lambda front: text in front.line("status")


def change_a_script(front):
    (front.folder / "tool.py").unlink(missing_ok=True)
    if isinstance(front, Typed):
        front.line("set --project")
        front.line("discard")
    front.shell("echo new > tool.py")


def change_on_both_sides(front):
    change_a_script(front)
    write(front.folder / "tool.py", "the host's")


def start_a_job(front):
    front.shell("rm -f /tmp/up")
    front.spawn(f"echo $$ > /tmp/job; {ENDLESS}")
    front.shell("until [ -e /tmp/up ]; do sleep 0.01; done")


def save_then_write(front):
    front.shell("echo one > ~/f")
    front.line("save point")
    front.shell("echo two > ~/f")


def saved_with_two(front):
    front.line("load point")
    try:
        return front.shell("cat ~/f") == "two"
    finally:
        front.shell("echo two > ~/f")


def write_on_both_sides(front):
    revoke("project")(front)
    write(front.folder / "both.txt", "outside")
    front.shell("printf inside > both.txt")


def upload_in_sidebar(front):
    key = front.click("begin_upload", folder="", name="both.txt", size=7)
    front.click("add_to_upload", key=key, data="b3V0c2lkZQ==")
    return front.click("end_upload", key=key, keep=True)


def stop_a_cell(front):
    front.kernel.client.execute("%%sandbox bash\nsleep 600", stop_on_error=False)
    (call,) = front.page.until(lambda state: state.get("sandbox", {}).get("calls"))
    return call, front.click("stop", calls=[call["number"]], tasks=[]), front.shell("echo next")


def open_the_last_call(front):
    last = front.page.until(lambda state: state.get("sandbox"))["history"][0]
    return front.click("call", number=last["number"])


def give_more_time(front):
    front.line("set --timeout 300")
    request = front.kernel.client.session.msg(
        "execute_request",
        {"code": "%%sandbox bash\nsleep 600", "silent": False, "stop_on_error": False},
        metadata={"cellId": "slow"},
    )
    front.kernel.client.shell_channel.send(request)
    (call,) = front.page.until(lambda state: state.get("sandbox", {}).get("calls"))
    try:
        return front.click("more_time", cell="slow", call=call["number"], seconds=60)
    finally:
        front.click("stop", calls=[call["number"]], tasks=[])


def in_the_state(key):
    return lambda front: {key: front.page.until(lambda state: state.get("sandbox"))[key]}


def in_both_sidebars(way):
    return {"sidebar": way, "kernel_button": way}


def choose_a_host(front):
    with Page(front.kernel) as page:
        assert "value" in page.ask("choose", name="network", value="chosen.invalid")


def leave_a_session(front):
    front.shell("export STAGE=earlier")
    front.line("stop")
    front.shell("export STAGE=later")


def click_a_widget(front):
    page = WidgetPage(front.kernel, "%%sandbox\n")
    page.run("import ipywidgets as w\nb = w.Button(); b.on_click(lambda _: print('clicked')); b")
    return page.click(page.find("Button"))


def about(code):
    return lambda front: str(front.kernel.client.inspect(code, reply=True, timeout=60)["content"])


def in_both_kernels(way):
    return {"magic": way, "kernel": way}


def uninstall(front):
    front.shell("rm -rf ~/.local/lib")


PATH = b"/workspace/both.txt".hex()
IMPORT = (
    "%%sandbox\n# %pip install only_in_index\n"
    "import sys; sys.modules.pop('only_in_index', 0); import only_in_index"
)

CASES = {
    "status": Case(lines("status"), "Protections", lambda front: front.shell(":")),
    "overview": Case(
        {"sidebar": lambda front: front.page.until(lambda state: state.get("sandbox"))},
        '"state": "idle".*"title": "Seccomp"',
        lambda front: front.shell(":"),
    ),
    "set": Case(
        lines("set --project", sidebar=click("use_folder"), kernel_button=click("use_folder")),
        "Changed project|Granted|Remembered",
        revoke("project"),
        question="Give the sandbox a private copy",
        effect=prints("test -e data.csv && echo yes"),
    ),
    "allow": Case(
        lines(
            "allow data.invalid:80",
            sidebar=button_under(BLOCKED),
            kernel_button=button_under(BLOCKED),
        ),
        prepare=revoke("data.invalid:80"),
        effect=in_status("data.invalid"),
        question="Let the sandbox connect",
    ),
    "revoke": Case(
        lines("revoke other.invalid"),
        prepare=lambda front: front.line("allow other.invalid"),
        effect=lambda front: "other.invalid" not in front.line("status"),
    ),
    "choices": Case(in_both_sidebars(in_the_state("settings")), "chosen.invalid", choose_a_host),
    "choose": Case(
        in_both_sidebars(click("choose", name="network", value="chosen.invalid")),
        "Remembered for this notebook: chosen.invalid",
        revoke("chosen.invalid"),
        in_status("chosen.invalid"),
    ),
    "allow_blocked": Case(
        in_both_sidebars(click("allow_blocked", host="waiting.invalid:80")),
        "Granted, for this notebook: waiting.invalid:80",
        lambda front: front.kernel.run(BLOCKED.replace("data.", "waiting.")),
        in_status("waiting.invalid:80"),
        "Let the sandbox connect to this host?",
    ),
    "withdraw": Case(
        in_both_sidebars(click("withdraw", name="network", value="chosen.invalid")),
        "Withdrawn: chosen.invalid",
        choose_a_host,
        lambda front: "chosen.invalid" not in front.line("status"),
    ),
    "more_time": Case({"sidebar": give_more_time}, "may now run for 360 s"),
    "resumable": Case({"sidebar": in_the_state("resumable")}, "true", leave_a_session),
    "resume": Case(
        {"sidebar": click("resume")},
        "env and cwd are back",
        leave_a_session,
        prints("echo $STAGE", "earlier"),
        "Bring back the earlier env",
    ),
    "changes": Case({"attached": lambda f: str(f.attach().changes())}, "tool.py", change_a_script),
    "changes_mark": Case({"sidebar": click("changes_mark")}, r'"\w{64}"', change_a_script),
    "settle_change": Case(
        {"sidebar": on_the_change("discard")},
        prepare=change_a_script,
        effect=prints("test -e tool.py || echo yes"),
        question="Discard tool.py",
    ),
    "list_changes": Case(
        {"sidebar": click("changes", chosen="")},
        r'"tool.py", "kind": "added".*"behind": \[.*\.unlisted',
        lambda front: (change_a_script(front), front.shell("echo new > .unlisted")),
    ),
    "diff": Case(
        lines("diff", sidebar=click("changes", chosen=""), cli="diff front-ends"),
        r"(?s)\+\+\+ b/tool.py.*\+new",
        change_a_script,
    ),
    "apply": Case(
        lines("apply tool.py", sidebar=on_the_change("apply"), cli="apply front-ends tool.py"),
        r"Applied tool.py \(added\)\.",
        change_a_script,
        lambda front: (front.folder / "tool.py").exists(),
        "Write the changes shown above",
    ),
    "discard": Case(
        lines("discard", sidebar=on_the_change("discard"), cli="discard front-ends"),
        r"Discarded tool.py \(added\)\.",
        change_a_script,
        prints("test -e tool.py || echo yes"),
        "Discard tool.py",
    ),
    "notices": Case(lines("diff"), "Changed both on the host and", change_on_both_sides),
    "jobs": Case(
        lines(
            "jobs",
            sidebar=lambda front: front.page.until(lambda state: state.get("sandbox"))["jobs"],
            mcp=lambda front: front.tool("list_jobs"),
        ),
        "running.*exec cat|exec cat.*running",
        start_a_job,
    ),
    "logs": Case(
        lines("logs {job}", sidebar=lambda front: front.click("job_output", number=front.job)),
        '^"?up',
        start_a_job,
    ),
    "send": Case(
        {"sidebar": lambda front: front.click("send_to_job", number=front.job, text="a")},
        prepare=lambda front: front.spawn("mkfifo /tmp/sent; read a; echo $a > /tmp/sent"),
        effect=prints(
            "until [ -e /tmp/sent ]; do :; done; read -t 0.3 a <>/tmp/sent; echo $a", "a"
        ),
    ),
    "kill": Case(
        lines(
            "kill {job}",
            sidebar=lambda front: front.click("kill_job", number=front.job),
            mcp=lambda front: front.tool("kill_job", job=front.job),
        ),
        "(?i)killed",
        start_a_job,
        prints("kill -0 $(cat /tmp/job) 2>/dev/null || echo yes"),
    ),
    "undo": Case(
        lines("undo", sidebar=click("undo")),
        "Undid the cell: n = 2",
        lambda front: (front.python("n = 1"), front.python("n = 2")),
    ),
    "variables": Case(
        {
            "sidebar": click("variables"),
            "magic": lambda f: str(f.kernel.complete("%sandbox get z")),
        },
        "zebra",
        lambda front: front.python("zebra = 1"),
    ),
    "page": Case(
        {"sidebar": click("page", name="heights", sort=0)},
        r'"cells": \["160", "170"\]',
        lambda front: front.python("import numpy; heights = numpy.array([170, 160])"),
    ),
    "complete": Case(
        in_both_kernels(lambda front: front.kernel.complete("%%sandbox bash\nls /works")[0]),
        "ls /workspace/$",
        lambda front: front.shell(":"),
    ),
    "inspect": Case(
        in_both_kernels(about("%%sandbox\nf(")), "inside", lambda f: f.python("def f(inside): pass")
    ),
    "is_complete": Case(
        {
            "kernel": lambda f: str(
                f.kernel.client._recv_reply(f.kernel.client.is_complete("if 1:"))
            )
        },
        "'status': 'incomplete'",
    ),
    "widget_event": Case(in_both_kernels(click_a_widget), "^clicked$"),
    "calls": Case({"sidebar": stop_a_cell}, '"code": "sleep 600"'),
    "interrupt": Case(
        {"sidebar": stop_a_cell, "cli": "interrupt front-ends"},
        '"warning": false}, "next"|No code was running',
        lambda front: front.shell(":"),
    ),
    "log": Case(
        {"cli": "log front-ends", "attached": lambda front: front.attach().history()[-1].output},
        "42",
        lambda front: front.shell("echo $((6 * 7))"),
    ),
    "call": Case({"sidebar": open_the_last_call}, '"42"', lambda f: f.shell("echo $((6 * 7))")),
    "read": Case(
        {"attached": lambda front: front.attach().read_file("~/f").decode()},
        "^read",
        lambda front: front.shell("echo read > ~/f"),
    ),
    "file": Case({"sidebar": click("file", path=PATH)}, '"text": "inside"', write_on_both_sides),
    "folder": Case({"sidebar": click("folder", path="")}, '"both.txt"', write_on_both_sides),
    "upload": Case(
        {"magic": "upload both.txt"},
        "Uploaded to /workspace/both.txt",
        write_on_both_sides,
        prints("cat both.txt", "outside"),
    ),
    "prepare_write": Case(
        {"sidebar": upload_in_sidebar},
        prepare=write_on_both_sides,
        effect=prints("cat both.txt", "outside"),
        question="There is already a /workspace/both.txt",
    ),
    "write": Case(
        {"sidebar": upload_in_sidebar},
        "Uploaded /workspace/both.txt",
        lambda front: front.shell("rm -f both.txt"),
        prints("cat both.txt", "outside"),
    ),
    "download": Case(
        {"magic": "download both.txt --overwrite", "sidebar": click("download", path=PATH)},
        "Downloaded to .*both.txt",
        write_on_both_sides,
        lambda front: (front.folder / "both.txt").read_text() == "inside",
        "There is already a",
    ),
    "restart": Case(
        {"magic": "restart", "sidebar": click("restart")},
        "Restarted",
        lambda front: front.shell("sleep 601 &"),
        prints("grep -qas '60[1]' /proc/*/cmdline || echo yes"),
        "Restart the sandbox?",
    ),
    "save": Case(
        {"magic": "save point", "sidebar": click("save", label="point"), "kernel": "save point"},
        "Saved 'point'",
        save_then_write,
        saved_with_two,
        "There is already a checkpoint",
    ),
    "load": Case(
        lines("load point", sidebar=click("load", label="point")),
        "Loaded 'point'",
        save_then_write,
        prints("cat ~/f", "one"),
        "Go back to 'point'?",
    ),
    "checkpoints": Case({"sidebar": click("checkpoints")}, '"label": "point"', save_then_write),
    "reset": Case(
        {"magic": "reset", "sidebar": click("reset")},
        "Reset",
        lambda front: front.shell("touch ~/f"),
        prints("test -e ~/f || echo yes"),
        "Reset the sandbox?",
    ),
    "ls": Case(
        {"magic": "ls", "cli": "ls"}, "(notes.ipynb|front-ends) +bubblewrap", lambda f: f.shell(":")
    ),
    "stop": Case({"magic": "stop"}, "Stopped", lambda f: f.shell(":"), in_status(": stopped")),
    "start": Case(
        {"magic": "start", "sidebar": click("start")},
        "Started on bubblewrap",
        lambda front: front.line("stop"),
        in_status(": idle"),
    ),
    "remove": Case(
        {"magic": "remove"},
        "Removed",
        lambda front: front.shell(":"),
        lambda front: "notes.ipynb" not in front.line("ls"),
    ),
    "install": Case(
        {
            "magic": "install only_in_index",
            "sidebar": button_under(IMPORT),
            "kernel_button": button_under(IMPORT),
        },
        prepare=uninstall,
        effect=prints("python -c 'import only_in_index' 2>/dev/null && echo yes"),
        question="Install this from the package index",
    ),
    "doctor": Case(
        {"magic": "doctor", "cli": "doctor --engine bubblewrap"}, "Every protection held"
    ),
}
LONG = ("install", "doctor", "resume", "resumable", "more_time")


def test_every_command_has_a_case_for_each_front_end_that_takes_it_by_name():
    assert set(CASES) == set(table())
    (subcommands,) = (
        a for a in cli._parser()._actions if isinstance(a, argparse._SubParsersAction)
    )
    offered = {
        "magic": grammar.COMMANDS,
        "kernel": BEFORE_THE_CODE + AFTER_THE_CODE,
        "cli": subcommands.choices,
    }
    for front, names in offered.items():
        assert [name for name in names if name in CASES and front not in CASES[name].ways] == []


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=[pytest.mark.needs(scope.TIME)] * (n in LONG)) for n in CASES],
)
def test_every_front_end_has_the_same_effect_and_the_same_question(
    name, front_ends, lesson, index, make_one
):
    case, questions = CASES[name], set()
    if name == "install":
        index.add(*servers.wheel("only_in_index"))
    if name == "doctor":
        scope.needs_limits(make_one(), "cpus")
    for which, way in case.ways.items():
        front = front_ends(which)
        case.prepare(front)

        def is_not_done_yet(front=front, which=which):
            assert not (case.effect and case.effect(front)), which

        is_not_done_yet()
        # At a prompt, the kernel can run no other cell.
        front.on_question = is_not_done_yet if isinstance(front, Clicked) else lambda: None
        front.questions.clear()
        text = front.do(way)
        assert re.search(case.says, text), (which, text)
        assert not case.effect or case.effect(front), which
        is_asked = bool(table()[name].asks & front.speaker.value)
        assert len(front.questions) == is_asked, (which, front.questions)
        for question in front.questions:
            assert case.question and question.startswith(case.question), which
            # A prompt wraps its lines, and what was granted before differs.
            words = "".join(question.partition("Already granted")[0].split())
            questions.add(words.replace(str(front.folder), ""))
    assert len(questions) == bool(case.question), questions


@pytest.mark.parametrize("speaker", [Speaker.CLICK, Speaker.UNTRUSTED])
def test_a_command_with_no_question_is_refused_to_a_speaker_who_would_be_asked(speaker):
    refused = {name for name, each in table().items() if each.refuses & speaker.value}
    expected = {
        Speaker.CLICK: {"stop", "remove", "upload"},
        Speaker.UNTRUSTED: {
            *("start", "upload", "download", "doctor", "remove", "ls"),
            *("choose", "withdraw", "more_time"),
        },
    }
    assert refused == expected[speaker]
    for name in refused:
        with pytest.raises(PolicyError, match="only in a line that you type"):
            table()[name](Context(Sandbox(), speaker))
