"""install, against an index of the tests' own."""

import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
import trustme
from uv import find_uv_bin

import nb_sandbox
from nb_sandbox import Sandbox
from nb_sandbox.errors import BuildError, PolicyError
from tests.packages.conftest import said, saved, version
from tests.support import docker, scope, servers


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


def test_every_kind_of_package_lands_in_the_home_and_is_importable_at_once(box, index, tmp_path):
    canary = tmp_path / "built-on-the-host"
    on_build = f"""import os
if os.path.isdir({str(tmp_path)!r}): open({str(canary)!r}, "w")
assert ".env" not in os.listdir()"""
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
    assert "+ named==1.0" in "".join(map(str, shown))
    modules = "named, needed, local, linked, folder, listed, beside"
    assert box.run(f"import {modules}; {{m.VERSION for m in ({modules})}}").value_repr == "{'1.0'}"
    assert version(box, "pyarrow") == "999" and not canary.exists()
    assert box.shell("named; type -p named").stdout == "named 1.0\n/home/sandbox/.local/bin/named\n"
    assert "incoming" not in box.shell("ls -a ~/.local").stdout


@pytest.mark.needs(scope.TIME)
def test_pips_flags_work(shared, index, tmp_path):
    for number in "1.0", "2.0", "3.0rc1":
        index.add(*servers.wheel("flagged", number, ["below"]))
    index.add(*servers.wheel("below"))
    saved(tmp_path, *servers.wheel("offline"))
    shared.install("--no-deps", "--dry-run", "flagged").check()
    assert not version(shared, "flagged")
    assert not shared.install("-q", "--no-deps", "flagged<2", "--user").check().output
    assert (version(shared, "flagged"), version(shared, "below")) == ("1.0", "")
    shared.install("flagged", "offline", "-f", tmp_path).check()
    assert [version(shared, e) for e in ("flagged", "below", "offline")] == ["1.0"] * 3
    shared.install("-U", "--pre", "flagged").check()
    assert version(shared, "flagged") == "3.0rc1"
    shared.install("--target", "lib", "flagged==2.0").check()
    assert shared.shell("PYTHONPATH=lib lib/bin/flagged; ls lib/below").stdout.startswith(
        "flagged 2.0"
    )
    for name, text in servers.project("inside").items():
        shared.write_file(f"cloned/{name}", text)
    shared.write_file("cloned/r.txt", "./")
    shared.install("-r", "cloned/r.txt").check()
    assert version(shared, "inside") == "1.0"


def test_pip_in_a_shell_cell_reaches_the_hosts_index_and_installs_for_the_worker(box, index):
    index.add(*servers.wheel("by_hand"))
    box.run("import sys").check()
    try:
        box.configure(network=["pypi"])
        assert (
            box.shell("python3 -m pip install -q by_hand && by_hand").check().stdout
            == "by_hand 1.0\n"
        )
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
    assert "build_network" in said(result, "blocked_local")[0].text
    assert not said(result, "index_refused")


@pytest.mark.needs(scope.TIME)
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
        ({}, [["a", "b"]], TypeError, r"install\(\*names\)"),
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
        os.symlink(find_uv_bin(), f"{folder}/bin/uv")
        argv = [f"{folder}/bin/python", "-c", textwrap.dedent(code)]
        done = subprocess.run(argv, capture_output=True, text=True)
    assert done.stdout.startswith("'1.0' local 1.0\n"), done.stderr
    assert "from /home/sandbox/.local/" in done.stdout, done.stderr


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize(("venv", "prefix"), [("/opt/env", ".local"), ("/home/sandbox/env", "env")])
def test_an_images_virtual_environment_gets_the_packages_if_it_is_writable(
    index, tmp_path, venv, prefix
):
    base = docker.settings().get("base_image", "python:3-slim")
    recipe = f"""
        FROM {base}
        RUN python3 -m venv --without-pip {venv} && chmod -R 777 {venv}
        RUN echo 'VERSION = 0' > $(echo {venv}/lib/*/site-packages)/of_image.py
        ENV PATH={venv}/bin:/usr/local/bin:/usr/bin:/bin PIP_CERT=/the/images
    """
    index.add(*servers.wheel("in_env"))
    index.add(*servers.wheel("beside_env"))
    with Sandbox(engine="docker", dockerfile=saved(tmp_path, "Dockerfile", recipe)) as box:
        box.run("import of_image").check()
        box.install("in_env").check()
        assert f"/home/sandbox/{prefix}/" in box.run("import in_env; in_env").value_repr
        assert box.shell("in_env; echo $PIP_CERT").stdout == "in_env 1.0\n/the/images\n"
        box.configure(packages=["beside_env"])
        assert (version(box, "of_image"), version(box, "beside_env")) == ("0", "1.0")


@pytest.mark.needs(scope.TIME)
def test_a_mounted_home_works_or_says_why_not(make, index, tmp_path):
    index.add(*servers.wheel("at_home"))
    index.add(*servers.wheel("added"))
    tmp_path.chmod(0o777)
    box = make(mounts=[f"{tmp_path}:/home/sandbox:ro"])
    box.run("1").check()
    assert "Read-only" in box.install("added==1.0").output
    with pytest.raises(BuildError, match="home"):
        box.configure(packages=["at_home"])
    box.configure(mounts=[f"{tmp_path}:/home/sandbox:rw"], packages=["at_home"])
    box.install("added==1.0").check()
    assert version(box, "at_home") == version(box, "added") == "1.0"


def test_an_imported_hub_follows_the_variable_that_keeps_it_offline(shared):
    stand_in = (
        "import sys, types; hub = sys.modules['huggingface_hub.constants'] = types.ModuleType('c')"
    )
    shared.run(stand_in).check()
    for line, expected in ("export HF_HUB_OFFLINE=1", "True"), ("unset HF_HUB_OFFLINE", "False"):
        shared.shell(line)
        assert shared.run("hub.HF_HUB_OFFLINE").value_repr == expected
