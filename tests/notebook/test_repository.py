"""A repository's requirements and a cell's installs, as the person meets them in real kernels."""

import contextlib
import json
import sys
import threading
from types import SimpleNamespace

import pytest

from nb_sandbox.config.served import Served
from tests.conftest import settings_for
from tests.notebook.page import Page
from tests.support import scope, servers
from tests.support.kernel import environment, sandboxed, write

pytestmark = pytest.mark.needs(scope.TIME)

PYTHON = f"3.{sys.version_info.minor}"
VERSION = "import pinned; print('has', pinned.VERSION)"


class SlowIndex(servers.Index):
    """It holds back the page of the package ``slow`` until ``go`` is set."""

    def __init__(self):
        super().__init__()
        self.reached, self.go = threading.Event(), threading.Event()

    def answer(self, request):
        if request.path == "/simple/slow/":
            self.reached.set()
            self.go.wait(60)
        return super().answer(request)


def prompts(cell):
    return [" ".join(each["prompt"].split()) for each in cell.of("input_request")]


def interrupt_when_reached(repo, kernel):
    def interrupt():
        repo.index.reached.wait(60)
        kernel.manager.interrupt_kernel()

    threading.Thread(target=interrupt).start()


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A repository with its notebooks in a subfolder, and an index of its own."""
    root = tmp_path / "repo"
    for path in ".git/HEAD", "data.csv", "notes/a.ipynb", "notes/b.ipynb":
        write(root / path, "{}")
    write(root / "requirements.txt", "pinned==1.0\n")
    with SlowIndex() as index:
        for wheel in ("pinned", "1.0"), ("pinned", "2.0"), ("slow",):
            index.add(*servers.wheel(*wheel))
        servers.plain_host(monkeypatch, PIP_INDEX_URL=f"{index.url}/simple")

        @contextlib.contextmanager
        def kernel(*flags, notebook="a"):
            with sandboxed(
                root / "notes",
                *flags,
                as_a_server=True,
                **environment({**settings_for("bubblewrap"), "state_dir": tmp_path / "state"}),
                **dict.fromkeys(("IPYTHONDIR", "JUPYTER_CONFIG_DIR"), tmp_path / "config"),
                JPY_SESSION_NAME=root / f"notes/{notebook}.ipynb",
            ) as running:
                running.metadata = {"cellId": "any"}
                yield running

        yield SimpleNamespace(root=root, file=root / "requirements.txt", kernel=kernel, index=index)
        index.go.set()


def test_one_yes_gives_the_folder_and_the_packages_until_the_file_changes(repo):
    with repo.kernel() as kernel:
        cell = kernel.ok(f"open('../data.csv'); {VERSION}", answers=["yes"])
        (question,) = prompts(cell)
        assert f"Python: {PYTHON}" in question and "requirements.txt: pinned==1.0" in question
        assert "Folder:" in question and "has 1.0" in cell.stdout
        assert "You granted: project, requirements" in kernel.ok("%sandbox status").text

        repo.file.write_text("pinned==2.0\n")
        assert "use %sandbox set --requirements" in kernel.ok("kept = 1").text
        # A change of nothing would renew the packages, with no question.
        with Page(kernel) as page:
            page.ask("choose", name="memory", value="2g")
        assert "1.0" in kernel.ok("%%sandbox bash\npinned").stdout
        cell = kernel.ok(f"%sandbox set --requirements\nkept; {VERSION}", answers=["yes"])
        assert "has 2.0" in cell.stdout and "Folder:" not in prompts(cell)[0]
    requests = len(repo.index.requests)
    with repo.kernel(notebook="b") as kernel:
        assert "has 2.0" in kernel.ok(VERSION, answers=["yes"]).stdout
    assert len(repo.index.requests) == requests
    repo.file.write_text("pinned==1.0\nslow\n")
    with repo.kernel() as kernel:
        cell = kernel.run(VERSION, answers=["no"])
        assert "slow" in prompts(cell)[0] and not repo.index.reached.is_set()
        assert f"asks for pinned==1.0, slow. This runs on Python {PYTHON}" in cell.text
        assert "For those, use %sandbox set --requirements" in cell.text
        assert kernel.ok("pass", answers=[]).text == ""
    with repo.kernel() as kernel:
        assert len(kernel.ok("pass", answers=[]).text.splitlines()) == 1


def test_the_question_names_what_a_stranger_wrote_within_bounds(repo):
    names = "".join(f"package-{number}\n" for number in range(100))
    repo.file.write_text(f"a @ https://files.example.test/\u202e{'x' * 300}.whl\n{names}")
    write(repo.root / "runtime.txt", "python-3.6")
    with repo.kernel() as kernel, Page(kernel) as page:
        text = page.ask("use_folder")["question"]["text"]
        assert "and 89 more" in text and "\u202e" not in text and len(text) < 1200
        assert "Also from: files.example.test" in text and "Python: 3.8, the nearest" in text
        repo.file.write_text(
            f"--extra-index-url {repo.index.url.replace('127.0.0.1', 'localhost')}"
        )
        assert "not public" in page.ask("choose", name="requirements", value="")["value"]["text"]
        # "Not now" was the answer, so no cell asks, but a missing file still gets its button.
        offers = page.offers("open('../data.csv')")
        assert "error" not in page.agree("take_offer", **offers["Use the folder .."])
        kernel.ok("open('../data.csv')", answers=[])
    with repo.kernel("--memory=1g", notebook="b") as kernel:
        cell = kernel.ok("pass", answers=[])
        assert "asks for Python 3.6" in cell.text and not prompts(cell)


def test_a_failed_build_holds_cells_back_and_offers_the_ways_on(repo):
    repo.file.write_text("pinned==3.0\n")
    with repo.kernel() as kernel:
        failed = kernel.run("print('ran')", answers=["yes"])
        for line in "set --pins False", "set --requirements", "revoke requirements":
            assert f"use %sandbox {line}\n" in failed.text
        assert "pinned==3.0" in failed.text and "Traceback" not in failed.text
        requests = len(repo.index.requests)
        kernel.complete("pri")
        with Page(kernel) as page:
            assert list(page.offers("print('ran')")) == [
                "Install them unpinned",
                "Install the requirements",
                "Go without the requirements",
            ]
        assert len(repo.index.requests) == requests and "ran" not in failed.stdout
        assert "has 2.0" in kernel.ok(f"%sandbox set --pins False\n{VERSION}", answers=["y"]).stdout
        assert "Still granted: project." in kernel.ok("%sandbox revoke requirements").text
        assert "This runs on Python" in kernel.ok("pass", answers=[]).text
    with repo.kernel(f"--requirements={repo.file}", notebook="b") as kernel:
        assert "use %sandbox set --pins False" in kernel.run("pass").text
        assert "has 2.0" in kernel.ok(f"%sandbox set --pins False\n{VERSION}", answers=["y"]).stdout


def test_a_build_outlasts_its_page_and_the_yes_its_kernel(repo):
    repo.file.write_text("slow\npinned\n")

    def begin(page, op, **args):
        agreed = [page.ask(op, **args)["question"]["text"]]
        request = {"id": "build", "op": op, "args": args, "agreed": agreed}
        page.socket.sendall(json.dumps(request).encode() + b"\n")
        assert repo.index.reached.wait(60)

    with repo.kernel() as kernel:
        with Page(kernel) as page:
            begin(page, "use_folder")
        with Page(kernel) as page:
            page.until(lambda state: any(run["building"] for run in state.get("cells", ())))
            assert not page.ask("stop", calls=[], tasks=[], build=True)["value"]["warning"]
        assert "was stopped" in kernel.run(VERSION, answers=[]).text
    repo.index.reached.clear()
    with repo.kernel() as kernel:
        interrupt_when_reached(repo, kernel)
        cell = kernel.run(VERSION, answers=[])
        assert "Installing requirements.txt" in cell.text and "Interrupted" in cell.text
        assert "was stopped" in kernel.run(VERSION, answers=[]).text
        repo.index.go.set()
        assert "has 2.0" in kernel.ok(f"%sandbox set --requirements\n{VERSION}", answers=[]).stdout


def test_the_sandboxed_kernel_asks_once_before_a_cell_installs(repo):
    repo.file.unlink()
    with repo.kernel() as kernel:
        cell = kernel.ok(f"%pip install pinned==1.0\n{VERSION}", answers=["yes"])
        assert "pinned==1.0" in prompts(cell)[0] and "has 1.0" in cell.stdout
        assert "Already installed" in kernel.ok("!pip install pinned", answers=[]).text
        interrupt_when_reached(repo, kernel)
        assert kernel.run("%pip install slow", answers=["yes"]).status == "error"
        cell = kernel.run("!uv pip install pinned==2.0\n!pinned", answers=["no"])
        assert "Nothing was installed" in cell.text and "pinned 1.0" in cell.text
        requests = len(repo.index.requests)
        fetch = f"import urllib.request as r; r.urlopen('{repo.index.url}/simple/pinned/')"
        assert kernel.run(fetch).status == "error" and len(repo.index.requests) == requests


def test_an_enforcing_server_lets_no_build_read_above_its_folder(repo, monkeypatch):
    for name, value in Served(str(repo.root / "notes"), [], False).as_env().items():
        monkeypatch.setenv(name, value)
    write(repo.root / "notes/requirements.txt", "-r ../requirements.txt")
    with repo.kernel("--requirements") as kernel:
        assert "outside the served folder" in kernel.run("pass").text
    with repo.kernel() as kernel, Page(kernel) as page:
        text = page.ask("use_folder")["question"]["text"]
        assert "this notebook's folder" in text and "pinned" not in text + kernel.ok("pass").text


def test_the_magic_installs_plain_names_unasked_and_asks_about_the_rest(kernel, index):
    lines = {"one": "%pip", "two": "!pip", "three": "!uv pip", "four": "!python -m pip"}
    for name in (*lines, "five"):
        index.add(*servers.wheel(f"plain_{name}"))
    for name, tool in lines.items():
        code = f"%%sandbox\n{tool} install plain_{name}\nimport plain_{name}"
        assert not prompts(kernel.ok(code, answers=["no"]))
    for words in (
        "{'plain_' + 'five'}",
        "https://files.example.test/plain_five-1.0-py3-none-any.whl",
        "--extra-index-url https://files.example.test/simple plain_five",
    ):
        cell = kernel.run(f"%%sandbox\n!pip install {words}\nimport plain_five", answers=["no"])
        assert len(prompts(cell)) == 1 and "No module named" in cell.text


def test_the_magic_takes_the_requirements_by_a_click_and_renews_them(kernel, index):
    for version in "1.0", "2.0":
        index.add(*servers.wheel("pinned", version))
    (file := kernel.folder / "requirements.txt").write_text("pinned==1.0")
    assert kernel.complete("%sandbox set --req") == ["%sandbox set --requirements"]
    with Page(kernel) as page:
        offer = page.offers(f"%%sandbox\n{VERSION}")["Install the requirements"]
        assert "value" in page.ask("take_offer", **offer)
        assert "has 1.0" in kernel.ok(f"%%sandbox\n{VERSION}").stdout
        page.until(lambda state: "requirements.txt" in state["sandbox"]["environment"])
        file.write_text("pinned==2.0")
        page.ask("take_offer", **page.offers("%%sandbox\npass")["Install the requirements"])
        assert "pinned 2.0" in kernel.ok("%%sandbox bash\npinned").stdout
    assert kernel.complete("%sandbox revoke req") == ["%sandbox revoke requirements"]
    kernel.ok("%sandbox revoke requirements")
    assert kernel.run("%%sandbox\nimport pinned").status == "error"
