import os
from pathlib import Path

import pytest

from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import Protection, Storage
from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.engines.local import cgroups

from .driver import as_host, eventually, members, running

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="whether a user has cgroups varies")


def noted(folder):
    groups = [Path(line) for line in (folder / "cgroups").read_text().splitlines()]
    assert groups
    return groups


def membership(pid):
    """A process's group by controller, as the kernel tells it."""
    rows = (line.split(":", 2) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines())
    return {name: Path(path) for _, names, path in rows for name in names.split(",")}


@pytest.fixture(scope="module")
def box():
    with running(memory="96m", cpus=0.5, pids=20) as box:
        assert all(box.protections[name].enforced for name in ("memory", "cpus", "pids"))
        yield box


@as_root
def test_a_memory_hog_is_killed_and_counted_where_the_guest_looks(box):
    assert box.sh("python -c 'b\"x\" * (300 << 20)'; echo $?").endswith("137")
    events = box.sh("cd /sys/fs/cgroup; cat memory/memory.oom_control memory.events")
    assert "oom_kill 1" in events


@as_root
def test_processes_stop_at_the_limit(box):
    code = """
import threading
for count in range(100):
    try:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    except RuntimeError:
        break
print(count)
"""
    assert 10 < int(box.sh(f"python -c '{code}'")) < 20


@as_root
def test_the_limits_can_be_read_inside_but_not_changed(box):
    assert "50000" in box.sh("cd /sys/fs/cgroup; cat cpu/cpu.cfs_quota_us cpu.max").split()
    files = box.sh("find /sys/fs/cgroup -name cgroup.procs -o -name pids.max").splitlines()
    assert {Path(path).name for path in files} == {"cgroup.procs", "pids.max"}
    for path in files:
        assert box.ask(f"os.statvfs({path!r}).f_flag & os.ST_RDONLY"), path
    assert box.sh("find /sys/fs/cgroup -writable") == ""


@as_root
def test_the_program_running_out_of_memory_is_explained():
    with running(memory="64m") as box:
        assert box.protections["memory"].enforced
        box.container.send(b"len(b'x' * (200 << 20))\n")
        assert box.container.receive() == b""
        assert box.container.explain().cause == "out_of_memory"


@as_root
def test_groups_lie_under_the_callers_own_and_go_with_the_sandbox(tmp_path):
    own = membership("self")
    with running(tmp_path, cpus=4096, memory=0) as box:
        box.sh("setsid sleep 600 >/dev/null 2>&1 &")
        groups, pids = noted(tmp_path), {str(each.pid) for each in members(box.container)}
        assert len(pids) == 2
        assert all(pids <= set((group / "cgroup.procs").read_text().split()) for group in groups)
        (name,) = {group.name for group in groups}
        for theirs in map(membership, pids):
            if "memory" in own:
                expected = {each: own[each] / name for each in ("memory", "cpu", "cpuacct", "pids")}
                assert theirs == own | expected
            else:
                # On v2, a group that holds processes can't limit children.
                beside = own[""] / name, own[""].parent / name
                assert theirs[""] in beside or theirs[""].name == name == f"{Path(name).stem}.scope"
        quota = box.sh("cd /sys/fs/cgroup; cat cpu/cpu.cfs_quota_us cpu.max 2>&-").split()[0]
        assert float(box.protections["cpus"].detail) == int(quota) / 100_000 <= os.cpu_count()
        assert box.protections["memory"] == Protection(False, "no limit")
    eventually(lambda: not any(group.exists() for group in groups))


@as_root
@pytest.mark.parametrize("by", ["erase", "another start"])
def test_the_groups_of_a_dead_host_are_removed(tmp_path, by):
    # The host looks, because once it is dead any other test's start may remove them.
    code = f"""
        with running(folder := Path({str(tmp_path)!r})):
            for line in (folder / "cgroups").read_text().splitlines():
                assert Path(line, "cgroup.procs").read_text()
            os._exit(0)
    """
    as_host(code)
    groups = noted(tmp_path)

    def is_empty(group):
        return not cgroups._read(group / "cgroup.procs")

    eventually(lambda: all(map(is_empty, groups)))
    if by == "erase":
        BubblewrapEngine(SandboxPolicy()).erase(Storage("test", tmp_path, named=True))
    else:
        with running():
            pass
    assert not any(group.exists() for group in groups)


def test_own_groups_reads_joined_controllers_and_a_containers_partial_mount():
    membership = "5:cpu,cpuacct:/docker/a/job\n4:memory:/elsewhere\n0::/user.slice/a:b.scope\n"
    mountinfo = (
        "1 0 0:1 /docker/a /cg/cpu rw shared:1 - cgroup cgroup rw,cpu,cpuacct\n"
        "2 0 0:2 /docker/a /cg/memory rw - cgroup cgroup rw,memory\n"
        "3 0 0:3 / /cg/unified rw - cgroup2 cgroup2 rw,nsdelegate\n"
    )
    assert cgroups.own_groups(membership, mountinfo) == {
        "cpu": Path("/cg/cpu/job"),
        "cpuacct": Path("/cg/cpu/job"),
        "": Path("/cg/unified/user.slice/a:b.scope"),
    }


@pytest.mark.parametrize(("own_limit", "made"), [("max", True), ("1000000", False)])
def test_on_v2_a_sibling_is_made_only_if_it_escapes_no_limit(
    tmp_path, monkeypatch, own_limit, made
):
    """In plain folders, since a controller can't be on both v1 and v2 of one machine."""
    files = {
        "cgroup": "0::/leaf\n",
        "mountinfo": f"1 0 0:1 / {tmp_path} rw - cgroup2 cgroup2 rw\n",
        "cgroup.subtree_control": "cpu memory pids\n",
        "cgroup.procs": "",
        "leaf/memory.max": own_limit,
    }
    (tmp_path / "leaf").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cgroups, "_systemd", lambda: None)
    cgroup = cgroups.Cgroup(SandboxPolicy(memory="64m", cpus=0.5))
    cgroup.create(Storage("test", tmp_path, named=False), process=tmp_path)
    assert cgroup.mounts() == ({"/sys/fs/cgroup": tmp_path / cgroup.name} if made else {})
    found = cgroup.protections(as_root=False)
    del found["disk"]
    assert {name: (each.enforced, bool(each.fix)) for name, each in found.items()} == dict.fromkeys(
        ("memory", "cpus", "pids"), (made, not made)
    )
