import io
import secrets
import shutil
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from nb_sandbox.config.upstream import read_upstream
from nb_sandbox.engines.docker.context import RECIPE, user_context
from nb_sandbox.errors import ImageError
from tests.engines.registry import serve
from tests.support import docker
from tests.support.rootfs import BASE_IMAGE, EXTRA_PACKAGE, SCRATCH, add_file
from tests.support.servers import plain_host

FROM = f"FROM {BASE_IMAGE}\n"

# Serves one wheel to whoever has the password, as a package index.
INDEX = """
import base64, http.server, sys
class Index(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:canary").decode():
            return self.send_error(401)
        self.path = "/" if self.path.endswith("/") else "/" + self.path.rpartition("/")[2]
        super().do_GET()
server = http.server.HTTPServer(("127.0.0.1", 0), lambda *a: Index(*a, directory=sys.argv[1]))
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def dockerfile(project, text):
    (project / "Dockerfile").write_text(text)
    return {"dockerfile": project / "Dockerfile"}


def test_the_default_image_has_its_tools_with_bytecode_and_lets_pip_install(on_docker):
    assert on_docker.build() == []
    on_docker.start()
    modules = "IPython, jinja2, matplotlib, numpy, pandas, pip, pyarrow, pytest, json, asyncio"
    uncompiled = (
        "import importlib.util as u, os; "
        f"print([m for m in '{modules}'.split(', ') if not os.path.exists(u.find_spec(m).cached)])"
    )
    assert on_docker.sh(f'python -c "{uncompiled}"') == "[]"
    assert len(on_docker.sh("for each in bash git curl ps; do command -v $each; done").split()) == 4
    install = f"pip install --user --no-index -f /opt/wheelhouse {EXTRA_PACKAGE}"
    assert "Successfully installed" in on_docker.sh(install)
    assert on_docker.sh("pip config list; env | grep -iE 'pip|proxy'") == ""


def test_a_dockerfile_is_built_once_and_again_when_a_file_changes(bare, project):
    text = f"{FROM}\nCOPY . /workspace/\nENV FROM_IMAGE=yes\n"
    text += "USER nobody\nENTRYPOINT false\nVOLUME /srv\n"
    (project / "Dockerfile").write_text(text, "utf-8-sig", newline="\r\n")
    (project / ".dockerignore").write_text("*.key\n\n# keys\n", "utf-8-sig", newline="\r\n")
    (project / "private.key").write_text("canary")
    (project / "note").write_text(note := secrets.token_hex())
    with ThreadPoolExecutor() as pool:
        logs = list(pool.map(lambda _: bare.build(dockerfile=project), range(3)))
    assert sum(any("COPY" in line for line in log) for log in logs) == 1

    (project / "private.key").write_text("changed")
    assert bare.build(dockerfile=project) == []
    bare.start(dockerfile=project)
    assert bare.sh("cd /workspace; ls -A; whoami; echo $FROM_IMAGE >>note; cat note").split() == [
        *("Dockerfile", "note", "sandbox", f"{note}yes")
    ]
    assert "Read-only" in bare.sh("touch /srv/a")

    (project / "note").write_text("changed" + note)
    assert bare.build(dockerfile=project)


def test_a_dockerfile_that_copies_nothing_ignores_its_folder(project):
    path = dockerfile(project, f"{FROM}RUN true\n")["dockerfile"]
    before = user_context(str(path)).digest()
    (project / "notebook.ipynb").write_text("{}")
    assert user_context(str(path)).digest() == before


def test_a_failed_build_shows_the_end_of_its_log(bare, project):
    with pytest.raises(ImageError, match=r"(?s)failed.*  999\n") as raised:
        bare.build(**dockerfile(project, f"{FROM}RUN seq 999 && false\n"))
    assert "  500\n" not in str(raised.value)
    with pytest.raises(ImageError, match="failed"):
        bare.build(**dockerfile(project, "FORM nothing\n"))
    with pytest.raises(ImageError, match="Can't read"):
        bare.build(dockerfile=project / "missing")


def test_an_image_with_no_python_points_to_base_image(bare, project):
    bare.start(**dockerfile(project, f"{FROM}RUN rm /usr/bin/python3*\n"))
    assert bare.ending().cause == "no_python"


def test_python_is_found_on_the_login_profiles_path_with_no_bash(bare, project):
    text = (
        f"{FROM}RUN mkdir -p /opt/conda/bin && ln -s /usr/bin/python3.11 /opt/conda/bin/python \\\n"
        " && rm /usr/bin/python3 /bin/bash \\\n"
        " && echo 'echo Welcome; PATH=/opt/conda/bin:$PATH' >/etc/profile.d/conda.sh\n"
    )
    bare.start(**dockerfile(project, text))
    assert bare.sh("cut -d '' -f 1 /proc/1/cmdline | head -1") == "/opt/conda/bin/python"


def test_a_user_of_the_image_is_found_by_name_and_owns_a_declared_volume(bare, project):
    text = f"{FROM}RUN echo jo:x:1000:100::/home/jo:/bin/sh >>/etc/passwd\nVOLUME /workspace\n"
    bare.start(**dockerfile(project, text), user="jo")
    assert bare.sh("touch /workspace/a ~/a; whoami; id -g") == "jo\n100"


def test_a_build_uses_the_hosts_index_and_keeps_no_password(on_docker, project, monkeypatch):
    wheel = next((SCRATCH / "wheelhouse").glob(f"{EXTRA_PACKAGE}-*.whl"))
    shutil.copy(wheel, project)
    # The default image's recipe, with one small package, which only the index has.
    shutil.copytree(RECIPE, project, dirs_exist_ok=True)
    monkeypatch.setattr("nb_sandbox.engines.docker.context.RECIPE", project)
    script = project / "install.sh"
    script.write_text(f"rm /root/.config/pip/pip.conf\n{script.read_text()}")
    (project / "requirements.txt").write_text(f"{EXTRA_PACKAGE}  # {secrets.token_hex()}")
    command = docker.SHARED.inside("/usr/bin/python3", "-c", INDEX, project)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as index:
        try:
            url = f"http://me:canary@127.0.0.1:{index.stdout.readline().strip()}"
            monkeypatch.setenv("PIP_INDEX_URL", f"{url}/simple")
            monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
            monkeypatch.setenv("https_proxy", url)
            container = on_docker.start()
        finally:
            index.kill()
    assert on_docker.sh(f"python3 -c 'import {EXTRA_PACKAGE}'; env | grep canary") == ""
    image = docker.docker("inspect", "--format={{.Image}}", container.id)
    layers = set(docker.docker("history", "-q", image).split()) - {"<missing>"}
    history = docker.docker("history", "--no-trunc", image) + docker.docker("inspect", *layers)
    assert "install.sh" in history
    assert "canary" not in history + "".join(on_docker.progress)


def test_the_hosts_pip_settings_are_read_without_its_private_key(tmp_path, monkeypatch):
    certificate = "-----BEGIN CERTIFICATE-----\nAA\n-----END CERTIFICATE-----"
    (tmp_path / "ca.pem").write_text(f"-----BEGIN PRIVATE KEY-----\ncanary\n{certificate}\n")
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex_url = https://a%40b@one.invalid/simple\n\n"
        "extra-index-url =\n  file:///wheels\n  https://two.invalid\n",
        "utf-8-sig",
        newline="\r\n",
    )
    plain_host(monkeypatch, PIP_CONFIG_FILE=tmp_path / "pip.conf", PIP_CERT=tmp_path / "ca.pem")
    upstream = read_upstream()
    assert upstream.pip["PIP_INDEX_URL"] == "https://a%40b@one.invalid/simple"
    assert upstream.pip["PIP_EXTRA_INDEX_URL"] == "https://two.invalid"
    assert upstream.authorities == certificate.encode()
    assert "one.invalid" not in str(upstream.arguments(index=False))


@pytest.fixture
def registry(tmp_path_factory):
    """The address of a real registry, on the loopback of the daemon's own network."""
    with serve(tmp_path_factory.mktemp("registry")) as served:
        yield served.address


def test_an_image_is_pulled_with_progress_and_one_with_no_sh_is_refused(on_docker, registry):
    name, file = f"{registry}/tiny:{secrets.token_hex(4)}", io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        add_file(archive, "noise", secrets.token_bytes(1 << 20))
    subprocess.run(["docker", "import", "-", name], input=file.getvalue(), check=True)
    docker.docker("push", name)
    docker.docker("rmi", name)

    assert any(line.startswith(f"Pulling {name}: ") for line in on_docker.build(image=name))
    assert on_docker.build(image=name) == []
    with pytest.raises(ImageError, match=r"no sh.*base_image"):
        on_docker.start(image=name)
    with pytest.raises(ImageError, match="Can't pull"):
        on_docker.build(image=f"{registry}/missing")
    for bad in "../containers/json", "two words", "a?b", f"{registry}/UPPER":
        with pytest.raises(ImageError):
            on_docker.build(image=bad)
