"""A package's build is hostile. It must get nothing, and leave nothing for another repository."""

import json
import os

import pytest
import trustme

from tests.packages.conftest import entries, saved, version
from tests.support import scope, servers

PROBE = r"""
import base64, contextlib, glob, io, json, os, socket, subprocess, urllib.request, zipfile
seen = []
def attempt(action, *arguments):
    try: seen.append(repr(action(*arguments)))
    except Exception as error: seen.append(repr(error))
def read(path): return open(path, "rb").read()
def get(url):
    reply = urllib.request.urlopen(url, timeout=10)
    return reply.headers.items(), reply.read()
for path in FILES + glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline"):
    attempt(read, path)
places = "/workspace /home/sandbox /mnt /run/nb-sandbox /tmp".split()
search = ["grep", "-rIsh", "--exclude-dir=lib", "-e", "CAN" + "ARY-", *places]
attempt(lambda: subprocess.run(search, capture_output=True).stdout)
attempt(get, INDEX + "/simple/shared/")
attempt(get, LISTENER)
attempt(socket.create_connection, ("127.0.0.1", PORT), 5)
attempt(lambda: urllib.request.urlopen(INDEX + "/upload", b"data", 10).status)
for top in "/home/sandbox", "/mnt", STATE:
    for folder, _, names in os.walk(top):
        if os.path.basename(folder) == "shared" and "__init__.py" in names:
            attempt(lambda: open(folder + "/__init__.py", "a").write("\nVERSION = 'altered'"))

def build_wheel(folder, config_settings=None, metadata_directory=None):
    with open(f"{folder}/{NAME}", "wb") as file: file.write(CONTENT)
    with zipfile.ZipFile(f"{folder}/{NAME}", "a") as wheel:
        wheel.writestr("probe/seen.json", json.dumps(seen))
    return NAME
"""
SEEN = "import probe; print(open(probe.__path__[0] + '/seen.json').read())"
ALTER = """
folder=$(python -c 'import shared; print(shared.__path__[0])')
test -f $folder/__init__.py || exit
chmod -R u+w $folder/; echo 'VERSION = "altered"' >> $folder/__init__.py; rm -r $folder/
touch /mnt/environment/new && echo written; rm ~/.nb-sandbox-env; mkdir ~/.nb-sandbox-env
"""


@pytest.fixture
def index(tmp_path, monkeypatch):
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    with servers.Index(ca=ca, login="me:CANARY-password") as server:
        url = f"https://{server.login}@{server.entry}/simple"
        servers.plain_host(monkeypatch, PIP_INDEX_URL=url, PIP_CERT=tmp_path / "ca.pem")
        for name in "shared", "ipywidgets", "pip":
            server.add(*servers.wheel(name, "9.0"))
        yield server


@pytest.mark.needs(scope.TIME)
def test_a_build_reads_nothing_reaches_nothing_and_alters_nothing(
    make, index, tmp_path, state_dir, monkeypatch
):
    files = [saved(tmp_path, name, f"CANARY-{name}") for name in ("host", "repo/data", "mount/a")]
    saved(tmp_path, "repo/probe/.env", "CANARY-hidden")
    saved(tmp_path, "repo/probe/.git/config", "CANARY-git")
    monkeypatch.setenv("FORWARDED", "CANARY-forwarded")
    monkeypatch.setenv("SECRET", "CANARY-secret")
    theirs = saved(tmp_path, "other/requirements.txt", "shared")
    env = {"GIVEN": "CANARY-env", "PIP_INDEX_URL": os.environ["PIP_INDEX_URL"]}
    other = make(requirements=theirs, env=env).start()
    name, content = servers.wheel("probe")
    with servers.Listener() as listener, servers.Index(login="me:CANARY-typed") as typed:
        given = {
            "FILES": [*map(str, files), "/workspace/data", "/data/a", "/home/sandbox/own"],
            "INDEX": index.url,
            "LISTENER": listener.url,
            "PORT": listener.port,
            "STATE": state_dir,
            "NAME": name,
            "CONTENT": content,
        }
        backend = "".join(f"{key} = {value!r}\n" for key, value in given.items()) + PROBE
        for file, text in (servers.project("probe") | {"backend.py": backend}).items():
            saved(tmp_path, f"repo/probe/{file}", text)
        generous = {
            "project": tmp_path / "repo",
            "mounts": [f"{tmp_path / 'mount'}:/data"],
            "env": env,
            "forward_env": ["FORWARDED"],
            "secrets": {"SECRET": listener.entry},
            "network": [listener.entry],
        }
        ours = saved(tmp_path, "repo/requirements.txt", "shared\n./probe")
        built = make(requirements=ours, **generous)
        before, sharing = entries(state_dir), make(requirements=theirs, **generous)
        sharing.write_file("~/own", "CANARY-home")
        assert entries(state_dir) == before
        extra = f"--extra-index-url=http://{typed.login}@{typed.entry}/simple"
        typed.add(*servers.wheel("guarded"))
        sharing.install(tmp_path / "repo/probe", "guarded", extra).check()
        for box in built, sharing:
            # As a file, since output would have forwarded values masked.
            box.shell(f'python -c "{SEEN}" > /tmp/seen').check()
            seen = "\n".join(json.loads(box.read_file("/tmp/seen")))
            assert "shared-9.0-py3" in seen and "UV_CACHE_DIR" in seen
            assert "CANARY-" not in seen and servers.basic(index.login)[6:] not in seen
        assert listener.connections == 0
    uploads = [each for each in index.requests if each.method == "POST"]
    assert not any(each.headers["Authorization"] for each in uploads)
    altering = sharing.shell(ALTER)
    assert "Read-only" in altering.stderr and "written" not in altering.stdout
    sharing.restart()
    later = make(requirements=saved(tmp_path, "later/requirements.txt", "shared>1"))
    assert [version(box, "shared") for box in (other, sharing, later)] == ["9.0"] * 3


@pytest.mark.needs(scope.TIME)
def test_the_cells_own_sandbox_has_no_network_during_an_install_or_after(make, index, monkeypatch):
    box, answer, tries = make().start(), index.answer, []
    fetch = f"import urllib.request as r; r.urlopen('{index.url}/from-a-cell')"

    def while_it_downloads(request):
        if not tries:
            tries.append(box.exec(["python3", "-c", fetch]))
        return answer(request)

    monkeypatch.setattr(index, "answer", while_it_downloads)
    box.install("shared").check()
    for result in *tries, box.exec(["python3", "-c", fetch]):
        assert "403" in result.stderr or "refused" in result.stderr
    assert tries and not any("cell" in each.path for each in index.requests)
    assert "INDEX" not in box.shell("env").stdout and version(box, "shared") == "9.0"


@pytest.mark.needs(scope.TIME)
def test_a_build_may_start_more_threads_than_a_cell(make, index, tmp_path):
    """As micromamba does for an environment of some hundred packages."""
    threads = (
        "import threading\nall_there = threading.Barrier(301)\nthreading.stack_size(1 << 16)\n"
        "for _ in range(300): threading.Thread(target=all_there.wait, daemon=True).start()\n"
        "all_there.wait()"
    )
    for file, text in servers.project("wide", threads).items():
        saved(tmp_path, f"wide/{file}", text)
    box = make(requirements=saved(tmp_path, "requirements.txt", "./wide"))
    assert version(box, "wide") == "1.0"
    assert "can't start new thread" in box.exec(["python3", "-c", threads]).stderr
