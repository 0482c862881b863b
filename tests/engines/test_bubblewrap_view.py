"""What a bubblewrap sandbox sees of the host's files."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import nb_sandbox
from nb_sandbox.config.mounts import Mount
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines.isolation import scratch_mounts
from nb_sandbox.errors import PolicyError

from .driver import SYSTEM_PYTHON, as_host, public_folder, running


@pytest.fixture(scope="module")
def box():
    with running() as box:
        yield box


@pytest.fixture
def data(tmp_path):
    data = tmp_path / "a b,'c'"
    data.mkdir()
    (data / "file").write_text("content")
    return data


def make_venv(folder):
    venv.create(folder, symlinks=True)
    (next(folder.glob("lib/*/site-packages")) / "installed.py").write_text("print('installed')")
    return folder / "bin" / "python"


def plant(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("CANARY")


def test_python_is_the_kernels_with_its_packages(box):
    assert box.container.python == sys.executable
    code = "import sys, h11; print(sys.prefix)"
    assert (
        box.sh(f"bash -lc \"python -c '{code}'; python3 -c '{code}'\"").split() == [sys.prefix] * 2
    )


def test_nothing_else_of_the_user_or_the_machine_is_there(box, tmp_path):
    paths = [tmp_path, __file__, "/etc/shadow", "/etc/machine-id", "/etc/pip.conf", "/var/log"]
    paths += ["/etc/ssl/private", "/etc/resolv.conf", "/etc/profile.d", "/sys/class"]
    if not Path(nb_sandbox.__file__).is_relative_to(sys.prefix):
        paths.append(nb_sandbox.__file__)
    assert box.ask(f"list(filter(os.path.lexists, {list(map(str, paths))}))") == []
    assert box.sh("cut -d: -f1 /etc/passwd; ls -A /run").split() == ["sandbox", "root", "nobody"]


def test_only_storage_and_scratch_are_writable(box):
    rows = [line.split() for line in box.sh("cat /proc/mounts").splitlines()]
    writable = {row[1] for row in rows if row[3].startswith("rw")}
    assert {path for path in writable if box.ask(f"os.path.isdir({path!r})")} == {
        *("/workspace", "/home/sandbox", "/tmp", "/var/tmp", "/run", "/dev/shm"),
        *("/proc", "/dev/pts"),
    }


@pytest.mark.parametrize("scratch", scratch_mounts(SandboxPolicy()), ids=lambda each: each.path)
def test_scratch_is_sized_and_runs_programs_only_where_it_should(box, scratch):
    info = os.statvfs_result(box.ask(f"tuple(os.statvfs({scratch.path!r}))"))
    assert info.f_blocks * info.f_frsize == scratch.size
    assert info.f_flag & os.ST_NOSUID
    ran = box.sh(f"cd {scratch.path} && cp /bin/true . && ./true; echo $?; rm true")
    assert ran.split()[-1] == ("0" if scratch.executable else "126")


def test_a_venv_in_the_notebooks_folder_shows_only_itself_through_any_links():
    with public_folder() as folder:
        make_venv(folder / "real" / ".venv")
        (folder / "link").symlink_to("real")
        plant(folder / "real", "secret.csv", ".venv/pip.conf", ".venv/.condarc", ".venv/etc/token")
        look = f"python -m installed; grep -rl CANARY {folder}"
        code = f"with running() as box: print(box.sh({look!r}))"
        python = folder / "link" / ".venv" / "bin" / "python"
        assert as_host(code, python=python, cwd=folder / "real") == "installed"


@pytest.mark.parametrize("prefix", ["home", "home/.local", "notebook"])
def test_a_prefix_that_is_the_users_own_folder_shows_only_python(prefix):
    with public_folder() as folder:
        python = make_venv(folder / prefix)
        plant(folder / prefix, ".ssh/key", "bin/deploy", "lib/notes.py", "share/keyrings/login")
        (folder / "notebook").mkdir(exist_ok=True)
        look = f"python3 -m installed; grep -rl CANARY {folder}"
        code = f"with running() as box: print(box.sh({look!r}))"
        seen = as_host(code, python=python, cwd=folder / "notebook", HOME=str(folder / "home"))
        assert seen == "installed"


def test_a_notebook_folder_inside_a_shown_one_is_hidden():
    with public_folder() as folder:
        python = make_venv(folder)
        plant(folder, "share/project/secret.csv", "share/other")
        code = f"with running() as box: print(box.sh('grep -rl CANARY {folder}'))"
        assert as_host(code, python=python, cwd=folder / "share/project") == f"{folder}/share/other"


def test_the_kernels_user_site_packages_are_shown():
    with public_folder() as home:
        ask = [SYSTEM_PYTHON, "-c", "import site; print(site.USER_SITE, end='')"]
        site = Path(subprocess.check_output(ask, env={"HOME": home}, text=True))
        plant(home, ".local/share/secret", site / "installed.py")
        (site / "installed.py").write_text("print('installed')")
        look = f"python -m installed; grep -rl CANARY {home}"
        code = f"with running() as box: print(box.sh({look!r}))"
        assert as_host(code, python=SYSTEM_PYTHON, HOME=str(home)) == "installed"


def test_another_environment_on_the_kernels_path_is_shown_and_its_project_is_not():
    with public_folder() as folder:
        python = make_venv(folder / "top")
        make_venv(folder / "project/.venv")
        (site,) = folder.glob("project/.venv/lib/*/site-packages")
        plant(folder / "project", "secret.csv", "src/private.py", ".venv/pip.conf")
        (site / "lower.py").write_text("print('lower')")
        (folder / "project/.venv/bin/tool").symlink_to("/bin/echo")
        look = f"PYTHONPATH={site} python -m lower; tool ran; grep -rl CANARY {folder}"
        code = f"""
        sys.path += [{str(site)!r}, {str(folder / "project/src")!r}]
        with running() as box: print(box.sh({look!r}))
        """
        assert as_host(code, python=python) == "lower\nran"


def test_a_venv_beneath_a_mount_point_runs_and_takes_nothing_from_the_mount(data):
    """As where the host keeps its projects in /workspace."""
    with public_folder() as folder:
        python = make_venv(folder / "venv")
        plant(data, "venv/planted")
        code = f"""
        with running(mounts=[nb_sandbox.Mount({str(data)!r}, {str(folder)!r})]) as box:
            print(box.sh("cd {folder}; python -m installed; cat file; ls venv/planted 2>&-"))
        """
        assert as_host(code, python=python) == "installed\ncontent"


@pytest.mark.skipif(os.geteuid() != 0, reason="about a host user who is root")
def test_a_python_that_only_root_can_read_runs_as_root_and_says_so():
    with public_folder() as folder:
        python = make_venv(folder)
        next(folder.glob("lib/*/site-packages/installed.py")).chmod(0o600)
        code = "with running() as b: print(b.sh('python -m installed'), b.protections['user'].fix)"
        seen = as_host(code, python=python)
        assert seen.startswith("installed") and "chmod" in seen


def test_mounts_are_read_only_unless_marked_and_files_belong_to_the_user(data):
    mounts = [
        Mount(data, "/workspace", read_only=False),
        Mount(data, "/tmp/in/deep"),
        Mount(data / "file", "~/.config/token"),
    ]
    with running(mounts=mounts) as box:
        assert box.sh("cat /tmp/in/deep/file ~/.config/token; touch ~/.config/x") == "content" * 2
        assert box.ask("os.mkdir('/tmp/in/deep/x')") == "EROFS"
        assert box.ask("open('/home/sandbox/.config/token', 'w')") == "EROFS"
        assert box.sh("touch /workspace/new") == ""
    assert sorted(os.listdir(data)) == ["file", "new"]
    assert (data / "new").stat().st_uid == os.geteuid()


def test_the_folders_above_a_mount_can_be_listed():
    with public_folder() as folder, running(mounts=[Mount(folder, "/opt/a/b")]) as box:
        assert box.sh("ls /opt/a") == "b"


def test_a_link_left_where_a_later_mount_goes_redirects_nothing(tmp_path, data):
    outside, stored = tmp_path / "outside", tmp_path / "stored"
    outside.mkdir()
    stored.mkdir()
    with running(stored) as box:
        # Before 0.12, bwrap follows links while the host's root is at /oldroot.
        assert box.sh(f"ln -s /oldroot{outside} /workspace/a; ln -s {outside} ~/b") == ""
    with running(stored, mounts=[Mount(data, "a/x"), Mount(data / "file", "~/b")]) as box:
        assert box.sh("cat /workspace/a/x/file ~/b") == "content" * 2
    assert os.listdir(outside) == []


def test_a_link_in_a_users_folder_where_a_mount_goes_is_refused(tmp_path, data):
    (data / "link").symlink_to(tmp_path)
    mounts = [Mount(data, "/data", read_only=False), Mount(data / "file", "/data/link/x")]
    with pytest.raises(PolicyError, match="is a link"), running(mounts=mounts):
        pass
    assert not (tmp_path / "x").exists()


def test_a_source_that_has_become_a_link_is_refused(tmp_path):
    mount = Mount(tmp_path / "source")
    (tmp_path / "source").symlink_to(tmp_path)
    with pytest.raises(PolicyError, match="has become a link"), running(mounts=[mount]):
        pass


@pytest.mark.parametrize(
    "target",
    [
        "/usr",
        "/etc",
        "/etc/ld.so.preload",
        "/lib/x",
        "/usr/share/new",
        sysconfig.get_path("stdlib"),
    ],
    ids=["usr", "etc", "preload", "lib", "missing", "stdlib"],
)
def test_a_mount_over_the_system_is_refused(data, target):
    with pytest.raises(PolicyError, match="/data"), running(mounts=[Mount(data, target)]):
        pass
