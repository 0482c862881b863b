"""Advice is pasted into a real kernel exactly as it was printed, and loses nothing."""

import functools
import http.server
import re
import threading

import pytest

from tests.support import scope

from .conftest import FORGET_SANDBOXES


@pytest.fixture(scope="module", autouse=True)
def folder(kernel):
    top = kernel.folder.parent
    for name in ("data/x.csv", "nb/sales.csv", "nb/lib/util.py", "nb/.env", "nb/raw/big.csv"):
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text("1\n")
    for name in ("nb/raw/id_rsa", "nb/my notes.txt", "nb/a.json"):
        (top / name).write_text("1\n")
    (top / "nb/innocent.txt").symlink_to(top / ".token")
    (top / ".token").touch()
    (top / "nb/.sandboxignore").write_text("raw/\n")
    return top / "nb"


@pytest.fixture(autouse=True)
def afresh(kernel):
    yield
    kernel.ok("%sandbox off")
    kernel.ok(FORGET_SANDBOXES)


@pytest.fixture
def port(folder):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def advice(cell):
    found = re.findall(r"(?:with|use:?)\s(%%?sandbox .*)", cell.text)
    assert len(found) == 1, cell.text
    return found[0]


@pytest.mark.needs(scope.TIME)
def test_pasted_advice_keeps_the_variables_the_mount_and_the_limit(kernel, port):
    start = "%sandbox start --memory 1g --mounts sales.csv --max-value 1k"
    kernel.ok(start)
    kernel.ok("%%sandbox\nimport socket\nmodel, big, odd = 1, 'x' * 5000, (n for n in 'a')")
    fetch = "%%sandbox\nfrom urllib.request import urlopen\nurlopen('http://{}/a.json').read()"
    assert advice(kernel.run(fetch.format("a.invalid"))) == "%sandbox allow a.invalid"
    kernel.ok("%sandbox allow a.invalid")
    refused = kernel.run(fetch.format(f"127.0.0.1:{port}"))
    assert "the sandbox itself" in refused.text and "outside the sandbox" in refused.text
    kernel.ok(advice(refused))
    assert kernel.ok(fetch.format(f"127.0.0.1:{port}")).value == "b'1\\n'"
    kernel.ok(advice(kernel.run("%sandbox get big")))
    kernel.ok("%sandbox get big")
    refused = kernel.run("%sandbox set --env A=1", answers=["no"])
    assert "    odd (" in refused.of("input_request")[0]["prompt"] and refused.status == "error"
    kernel.ok("%%sandbox\nodd")
    said = kernel.ok("%sandbox set --env A=1").text
    assert "Restarted, for the change of env" in said and ": odd (" in said
    assert kernel.ok("%%sandbox\nmodel, open('sales.csv').read()").value == "(1, '1\\n')"
    limit = "get_ipython()._nb_sandbox[0].find(None).policy.memory >> 20"
    assert kernel.ok(limit).value == "1024"
    said = kernel.ok(start.replace("1k", "1k --env A=1")).text
    assert f"--network a.invalid,127.0.0.1:{port}" in said and "--max-value" in said


def test_settings_before_the_first_start_are_remembered_and_revoked(kernel):
    def policy(name):
        return kernel.ok(f"get_ipython()._nb_sandbox[0].find('new').policy.{name}").value

    assert "when it starts" in kernel.ok("%sandbox set -n new --network true --project").text
    kernel.ok("%sandbox set -n new --mounts sales.csv,a.json:/a\n%sandbox allow -n new pypi,a.org")
    assert policy("network") == "('*', 'pypi', 'a.org')"
    assert kernel.complete("%sandbox revoke -n new p") == [
        f"%sandbox revoke -n new {word}" for word in ("packages", "project", "pypi")
    ]
    assert "not a preset" in kernel.run("%sandbox allow -n new false").text
    assert "Nothing was revoked" in kernel.run("%sandbox revoke -n new a.org b.org").text
    assert "still allowed" in kernel.ok("%sandbox revoke -n new a.org").text
    kernel.ok("%sandbox revoke -n new * project packages a.json")
    assert "part of pypi" in kernel.run("%sandbox revoke -n new pypi.org").text
    assert [policy(name) for name in ("network", "kernel_packages", "project is None")] == [
        "('pypi',)",
        "False",
        "True",
    ]
    assert "dropped: --mounts sales.csv" in kernel.ok("%sandbox set -n new --mounts lib").text


def test_timeout_advice_changes_the_limit_that_applied(kernel):
    kernel.ok("%sandbox set -n slow --timeout 0.1")
    stopped = kernel.run("%%sandbox bash -n slow\nsleep 9")
    assert advice(stopped) == "%sandbox set -n slow --timeout 60"
    stopped = kernel.run("%%sandbox bash -t 0.1 -n slow --cwd /tmp\nsleep 9")
    assert advice(stopped) == "%%sandbox bash -n slow --cwd /tmp -t 60"
    stopped = kernel.run("%sandbox install -n slow -t 0.01 --no-index 'a>1'")
    assert advice(stopped) == "%sandbox install -n slow -t 60 --no-index 'a>1'"
    kernel.ok("%sandbox on -n slow -t 0.1")
    kernel.ok(advice(kernel.run("%%sandbox bash\nsleep 9")))
    kernel.ok("%%sandbox bash\nsleep 0.2")
    assert "no restart" in kernel.ok("%sandbox allow -n slow pypi").text
    assert "no restart" in kernel.ok("%sandbox set -n slow --timeout 5").text
    kernel.ok("%sandbox remove -n slow")


def test_what_lies_beside_the_notebook_is_one_paste_away(kernel, folder):
    for code in (
        "bash\nhead sales.csv",
        "bash\ncat 'my notes.txt'; true",
        "bash\ncd lib",
        "\n!head sales.csv",
        "\nimport lib.util",
        "\nimport os; os.listdir('lib')",
        "\nos.chdir('lib')",
        "\nraise Exception('IO Error: No files found that match the pattern \"sales.csv\"')",
        by_host_path := f"\nopen({str(folder / 'sales.csv')!r})",
    ):
        assert advice(kernel.run(f"%%sandbox {code}")) == "%sandbox set --project", code
    assert "no restart" in kernel.ok("%sandbox set --project").text
    assert "is /workspace/sales.csv" in kernel.run(f"%%sandbox {by_host_path}").text
    kernel.ok("%%sandbox\nimport lib.util")
    for name in (".env", "raw/id_rsa", "innocent.txt"):
        said = kernel.run(f"%%sandbox\nopen({name!r})").text
        assert "stays out of the project" in said and "%sandbox" not in said
    ignored = kernel.run("%%sandbox\nopen('raw/big.csv')")
    assert "listed in .sandboxignore" in ignored.text
    kernel.ok(advice(ignored))
    kernel.ok("%%sandbox\nopen('raw/big.csv')")
    assert "%sandbox" not in kernel.run("%%sandbox\nopen('../.token')").text
    above = advice(kernel.run("%%sandbox\nopen('../data/x.csv')"))
    assert above == "%sandbox set --project .."
    kernel.ok(above)
    kernel.ok("%%sandbox\nopen('../data/x.csv'), open('sales.csv'), lib")


@pytest.mark.needs(scope.TIME)
def test_the_complaints_of_real_libraries_lead_to_the_same_advice(kernel):
    for code in (
        "\nimport numpy; numpy.loadtxt('sales.csv')",
        "\nimport pandas; pandas.read_json('a.json')",
        "\npandas.read_csv('sales.csv')",
        "\nimport PIL.Image; PIL.Image.open('sales.csv')",
    ):
        assert advice(kernel.run(f"%%sandbox {code}")) == "%sandbox set --project", code


def test_a_home_folder_is_never_advised(kernel, folder):
    kernel.ok(f"import os; home, os.environ['HOME'] = os.environ['HOME'], {str(folder)!r}")
    try:
        assert "%sandbox" not in kernel.run("%%sandbox bash\ncat ../data/x.csv").text
        assert "Use %sandbox upload sales.csv\n" in kernel.run("%%sandbox bash\ncat sales.csv").text
    finally:
        kernel.ok("os.environ['HOME'] = home")


def test_changes_are_reviewed_applied_and_discarded(kernel, folder):
    kernel.ok(advice(kernel.run("%sandbox diff")))
    wrote = kernel.ok(
        "%%sandbox bash\nprintf '2\\033[2J\\n' > 'my notes.txt'; echo 1 > new.py\n"
        "echo 1 > '$(x).py'; printf '\\0' > blob"
    )
    (shown,) = kernel.ok(advice(wrote)).of("display_data")
    (text,) = shown["data"].values()
    assert "\x1b[32m+2\\x1b[2J\x1b[0m" in text and "Not text: added" in text
    assert kernel.ok("%sandbox discard blob").text == "Discarded blob (added).\n"
    applied = kernel.ok("%sandbox apply")
    assert applied.text.count("Not applied") == 1 and not (folder / "new.py").exists()
    backup = folder / re.search("is kept in (.*)", applied.text)[1]
    assert [path.read_text() for path in backup.rglob("my notes.txt")] == ["1\n"]
    kernel.ok(advice(applied))
    assert (folder / "new.py").exists() and not (folder / "$(x).py").exists()
    assert "fresh copy of the project" in kernel.ok("%sandbox reset").text


def test_a_library_that_the_system_lacks_is_told_from_a_package(kernel):
    said = kernel.run("%%sandbox\nimport ctypes\nctypes.CDLL('libabsent.so.1')").text
    assert "The sandbox has no libabsent.so.1" in said and "dockerfile" in said
