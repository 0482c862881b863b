"""install, with real pip against an index of the tests' own."""

import io
import os
import subprocess
import sys
import tempfile
import textwrap
import threading
import zipfile
from pathlib import Path

import pytest
import trustme

import nb_sandbox
from nb_sandbox import Sandbox
from nb_sandbox.errors import PolicyError
from nb_sandbox.guest.installer import newest_wheel
from nb_sandbox.notices import AllowHost
from tests.support import docker, scope, servers
from tests.support.waiting import until


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    """The host's pip is set to a private index, with a certificate that only the host trusts."""
    ca, bundle = trustme.CA(), tmp_path_factory.mktemp("ca") / "ca.pem"
    ca.cert_pem.write_to_path(bundle)
    with servers.Index(ca=ca) as server, pytest.MonkeyPatch.context() as patch:
        servers.plain_host(patch, PIP_INDEX_URL=f"{server.url}/simple", PIP_CERT=bundle)
        yield server


@pytest.fixture(scope="module")
def shared(index, quick):
    """For what doesn't depend on the engine."""
    with Sandbox(**quick) as box:
        yield box


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def version(box, module):
    return box.run(f"import {module}; print({module}.VERSION)").check().stdout.strip()


def assert_closed_and_tidy(box, index):
    scope.needs_program("curl")
    before = index.connections
    result = box.shell(f"curl -sS --noproxy '' {index.url}; env | grep PIP_INDEX; ls ~/.cache")
    assert "403" in result.stderr and index.connections == before
    assert "PIP_INDEX" not in result.stdout and "install" not in result.stdout


def test_every_kind_of_package_lands_in_the_home_and_is_importable_at_once(box, index, tmp_path):
    canary = tmp_path / "built-on-the-host"
    on_build = f"""import os
if os.path.isdir({str(tmp_path)!r}): open({str(canary)!r}, "w")
else: print(os.listdir(), file=open("/tmp/seen", "a"))"""
    for name, number in ("named", "1.0"), ("named", "2.0"), ("needed", "1.0"), ("listed", "1.0"):
        index.add(*servers.wheel(name, number, requires=["needed"] * (name == "named")))
    index.add(*servers.wheel("listed", "2.0"))
    index.add(*servers.wheel("pyarrow", "999"))
    local = saved(tmp_path, *servers.wheel("local"))
    saved(tmp_path / "list" / "wheels", *servers.wheel("beside"))
    for name, text in {**servers.project("folder", on_build), ".env": "TOKEN=1"}.items():
        saved(tmp_path / "my project", name, text)
    saved(tmp_path, "list/pins/all.txt", "listed<2\r\n".encode("utf-8-sig"))
    lines = "# é\r\nlisted\r\n-c pins/all.txt\r\n./wheels/beside-1.0-py3-none-any.whl\r\n"
    listed = saved(tmp_path, "list/requirements.txt", lines.encode("utf-16"))
    assert box.run("import named").error.name == "ModuleNotFoundError"
    box.shell("echo 'raise SystemExit(9)' > pip.py; BEFORE=$PATH; PATH=/none")

    shown = []
    name, content = servers.wheel("linked")
    with servers.Web({f"/{name}": content}) as web:
        packages = "named<2", "pyarrow>=999", local, f"{web.url}/{name}", f"{tmp_path}/my project"
        result = box.install(*packages, requirements=listed, on_output=shown.append)
    box.shell("PATH=$BEFORE; rm pip.py")

    assert result.check().command.startswith("pip install 'named<2' ")
    assert "Successfully installed" in "".join(map(str, shown))
    for module in "named", "needed", "local", "linked", "folder", "listed", "beside":
        assert version(box, module) == "1.0"
    assert version(box, "pyarrow") == "999"
    assert box.shell("named; type -p named").stdout == "named 1.0\n/home/sandbox/.local/bin/named\n"
    seen = box.shell("cat /tmp/seen").check().stdout
    assert "backend.py" in seen and ".env" not in seen and not canary.exists()
    assert box.policy.network is False
    assert_closed_and_tidy(box, index)


def test_pip_in_a_shell_cell_reaches_the_hosts_index_and_installs_for_the_worker(box, index):
    index.add(*servers.wheel("by_hand"))
    box.run("import sys").check()
    try:
        box.configure(network=["pypi"])
        assert box.shell("pip install -q by_hand && by_hand").check().stdout == "by_hand 1.0\n"
    finally:
        box.configure(network=False)
    assert version(box, "by_hand") == "1.0"


def test_a_failed_install_is_a_result_and_a_files_own_index_stays_blocked(shared, index, tmp_path):
    box = shared
    with servers.Index() as other:
        other.add(*servers.wheel("elsewhere"))
        listed = saved(tmp_path, "r.txt", f"--extra-index-url {other.url}/simple\nelsewhere\n")
        result = box.install("-r", str(listed), "--retries=0")
        assert other.connections == 0
    assert result.status == "error" and "elsewhere" in result.stderr
    assert AllowHost(other.entry) in [notice.fix for notice in result.notice_data]
    assert_closed_and_tidy(box, index)


@pytest.mark.parametrize(
    "how", ["interrupt", pytest.param("raise", marks=pytest.mark.needs(scope.TIME))]
)
def test_the_network_closes_after_an_install_that_is_stopped(shared, index, how):
    box, release = shared, threading.Event()
    with servers.Listener(lambda connection: release.wait(60)) as silent:

        def stop(output):
            if how == "raise":
                raise KeyboardInterrupt
            threading.Thread(
                target=lambda: until(lambda: silent.connections) and box.interrupt()
            ).start()

        try:
            status = box.install("x", "--index-url", silent.url, on_output=stop).status
        except KeyboardInterrupt:
            status = "interrupted"
        release.set()
    assert status == "interrupted"
    assert_closed_and_tidy(box, index)


def test_credentials_of_the_index_enter_only_if_forwarded(shared, make_one, monkeypatch):
    with servers.Index(login="me:s3cret-word") as index:
        index.add(*servers.wheel("private"))
        url = f"http://me:s3cret-word@{index.entry}/simple"
        servers.plain_host(monkeypatch, PIP_INDEX_URL=url)
        shared.configure(network=["pypi"])
        seen = shared.shell("echo $PIP_INDEX_URL; env; cat /run/nb-sandbox/*").output
        shared.configure(network=False)
        assert seen.startswith(f"{index.url}/simple\n") and "s3cret" not in seen
        box = make_one(forward_env=["PIP_INDEX_URL"])
        assert "s3cret" not in box.install("private").check().output
    assert box.shell("[[ $PIP_INDEX_URL = *s3cret* ]]").success


@pytest.mark.parametrize(
    ("policy", "packages", "error", "words"),
    [
        ({"allow_commands": ["ls"]}, ["x"], PolicyError, "neither pip nor python"),
        ({}, [], PolicyError, "nothing to install"),
        ({}, [" "], PolicyError, "nothing to install"),
        ({}, ["-r"], PolicyError, "needs a path"),
        ({}, [["a", "b"]], TypeError, r"install\(\*names\)"),
        ({}, [__file__], PolicyError, "put -r before it"),
        ({}, [os.path.dirname(__file__)], PolicyError, "no pyproject.toml"),
    ],
)
def test_a_mistake_is_refused_before_anything_starts(policy, packages, error, words):
    box = Sandbox(**policy)
    with pytest.raises(error, match=words):
        box.install(*packages)
    assert "not running" in repr(box)


@pytest.mark.needs(scope.TIME)
def test_a_kernel_whose_environment_has_no_pip_can_install(tmp_path):
    local = saved(tmp_path, *servers.wheel("local"))
    # By another name, or the sandbox would be shown this environment, and its pip.
    (tmp_path / "libraries").symlink_to(Path(pytest.__file__).parent.parent)
    code = f"""
        import site, sys
        site.addsitedir({str(tmp_path / "libraries")!r})
        sys.path.insert(0, {str(Path(nb_sandbox.__file__).parent.parent)!r})
        from nb_sandbox import Sandbox
        with Sandbox(engine="bubblewrap") as box:
            assert box.run("import pip").error
            box.install({str(local)!r}, "--no-index").check()
            print(box.run("import local; local.VERSION").value_repr, box.exec(["local"]).stdout)
            box.reset()
            print(box.shell("pip --version").check().stdout)
    """
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        argv = [f"{folder}/bin/python", "-c", textwrap.dedent(code)]
        done = subprocess.run(argv, capture_output=True, text=True)
    assert done.stdout.startswith("'1.0' local 1.0\n"), done.stderr
    assert "from /home/sandbox/.local/" in done.stdout, done.stderr


@pytest.mark.needs(scope.TIME)
def test_with_no_pip_on_the_machine_it_comes_from_the_index(make_one, index):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("pip/__init__.py", "")
        archive.writestr("pip/__main__.py", "import sys; print('fetched', *sys.argv[1:])")
    index.add("pip-99.0-py3-none-any.whl", content.getvalue())
    box = make_one()
    hide = "import glob, sys; glob.glob = lambda _: []; sys.path[:] = filter(keep, sys.path)"
    hide = f"import os; keep = lambda at: not os.path.isdir(at + '/pip')\n{hide}"
    box.write_file("/tmp/hide/sitecustomize.py", hide)
    box.shell("export PYTHONPATH=/tmp/hide")
    box.configure(allow_commands=["pip"])
    assert box.install("x").check().stdout.startswith("fetched install")


def test_the_pip_that_is_fetched_is_the_newest_that_fits():
    page = """
        <a href="pip-9.0-py3-none-any.whl">.</a>
        <a href="pip-25.0.1-py3-none-any.whl#sha256=1" data-requires-python="&gt;=3.8">.</a>
        <a data-requires-python=">=3.10" href="pip-26.1-py3-none-any.whl">.</a>
        <a href="pip-26.2-py3-none-any.whl" data-yanked="">.</a>
        <a href="pip-27.0b1-py3-none-any.whl">.</a> <a href="pip-28.tar.gz">.</a>
    """
    assert newest_wheel(page, (3, 9)) == "pip-25.0.1-py3-none-any.whl#sha256=1"
    assert newest_wheel(page, (3, 12)) == "pip-26.1-py3-none-any.whl"


def test_an_image_with_a_read_only_environment_installs_into_the_home(index, tmp_path):
    base = docker.settings().get("base_image", "python:3-slim")
    recipe = f"""
        FROM {base}
        RUN python3 -m venv --without-pip /opt/env
        ENV PATH=/opt/env/bin:/usr/local/bin:/usr/bin:/bin PIP_CERT=/the/images
    """
    index.add(*servers.wheel("in_env"))
    with Sandbox(engine="docker", dockerfile=saved(tmp_path, "Dockerfile", recipe)) as box:
        assert box.run("import sys; sys.prefix").value_repr == "'/opt/env'"
        box.install("in_env").check()
        assert version(box, "in_env") == "1.0"
        assert box.shell("in_env; echo $PIP_CERT").stdout == "in_env 1.0\n/the/images\n"
