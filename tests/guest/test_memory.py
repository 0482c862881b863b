"""Running out of memory costs one cell, and the offer of more fits."""

import pytest

from nb_sandbox import Sandbox
from nb_sandbox.client import explanations, shortage
from nb_sandbox.client.client import Client
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.notices import ChangeSetting
from nb_sandbox.protocol.messages import Hello, Shortage
from tests.conftest import settings_for
from tests.support import scope
from tests.support.scope import needs_limits
from tests.support.waiting import until

M, G = 1 << 20, 1 << 30
SETUP = "import os, subprocess, threading, time; kept = 1; data = bytearray(b'x') * (20 << 20)"
CHANGE = "data[::4096] = bytes(len(data) // 4096)"
SLOW = "hog = [time.sleep(0.004) or b'x' * (2 << 20) for _ in range(80)]; time.sleep(20)"
SUDDEN = "hog = b'x' * (160 << 20); time.sleep(20)"
MANY = "for n in $(seq 12); do dd if=/dev/zero bs=12M count=1 | sleep 1 & done; wait"


@pytest.fixture(scope="module", params=["bubblewrap", "docker", "watched"])
def box(request):
    """It has 128m. Where only the guest watches that, a higher limit confines the hogs."""
    send, is_watched = Client.request, request.param == "watched"

    def watched(client, message, reply, **streams):
        if is_watched and isinstance(message, Hello):
            enforced = [name for name in message.limits.enforced if name != "memory"]
            limits = message.limits.replace(memory=128 * M, enforced=enforced)
            message = message.replace(limits=limits)
        return send(client, message, reply, **streams)

    settings = settings_for("bubblewrap" if is_watched else request.param)
    with Sandbox(**settings, recover=True, memory="512m" if is_watched else "128m") as sandbox:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Client, "request", watched)
            needs_limits(sandbox, "memory")
        sandbox.run(SETUP).check()
        yield sandbox


def assert_kept(box):
    result = box.run("kept, data.count(b'x') >> 20")
    assert (result.value_repr, result.notices) == ("(1, 20)", ())


@pytest.mark.core
def test_the_standby_outlasts_a_cell_that_changed_data_and_its_part_is_told(box):
    (notice,) = box.run(f"{CHANGE}; {SLOW}").notice_data
    held = float(notice.text.partition("held about ")[2].partition("m of the limit")[0])
    assert notice.code == "out_of_memory" and 20 <= held < 30
    assert_kept(box)


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize(
    "code",
    [
        f"del data; {SUDDEN}",
        f"data = data[::-1]; {SUDDEN}",
        f"def f(): {SUDDEN}\n{CHANGE}; threading.Thread(target=f).start(); time.sleep(20)",
        f"{CHANGE}; os.system({MANY!r})",
        f"{CHANGE}; subprocess.run(['python', '-c', 'import time; ' + {SUDDEN!r}]); 1 / 0",
    ],
    ids=["freed", "replaced", "a thread", "many programs", "one program"],
)
def test_the_standby_outlasts_any_hog(box, code):
    result = box.run(code)
    assert result.notice_data[0].code == "out_of_memory" and not result.state_lost
    if result.status != "oom":
        box.undo()
    assert_kept(box)


@pytest.mark.needs(scope.TIME)
def test_an_idle_worker_outlasts_a_shell_cell_and_a_job(box):
    assert box.shell(MANY).notice_data[0].code == "out_of_memory"
    job = box.shell(f'python -c "import time; {SUDDEN}" & echo $!').stdout.strip()
    until(lambda: not box.exec(["test", "-d", f"/proc/{job}"]).success, 15)
    assert_kept(box)


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("moment", ["before", "after_in_child"])
def test_a_hog_that_comes_during_the_fork_costs_nothing(box, moment):
    pause = "lambda slow=slow: slow and time.sleep(0.5)"
    box.run(f"slow = [True]; os.register_at_fork({moment}={pause})").check()
    assert box.shell(MANY).notice_data[0].code == "out_of_memory"
    assert not box.run("slow.clear()").check().notices
    assert_kept(box)


@pytest.mark.needs(scope.TIME)
def test_a_program_that_hogs_spares_data_that_has_no_standby(box):
    assert box.run("more = b'x' * (25 << 20)").notice_data[0].code == "no_standby"
    assert (
        box.exec(["python", "-c", f"import time; {SUDDEN}"]).notice_data[0].code == "out_of_memory"
    )
    box.run("del more").check()
    assert_kept(box)


@pytest.mark.needs(scope.TIME)
def test_the_standby_outlasts_what_a_thread_starts_between_cells(box):
    box.run(f"threading.Timer(0.3, os.system, [{MANY + '; touch /tmp/over'!r}]).start()").check()
    until(lambda: box.exec(["rm", "/tmp/over"]).success, 15)
    # The thread makes this a rescue, and the limit may have no room for a copy of `data`.
    box.run(f"assert kept == 1; {SETUP}").check()


def test_the_offer_fits_what_was_being_filled_and_not_what_was_only_reserved(box):
    code = """
import mmap
reserved = mmap.mmap(-1, 2 << 30, mmap.MAP_PRIVATE, mmap.PROT_READ)
filled = mmap.mmap(-1, 1200 << 20, mmap.MAP_PRIVATE)
for _ in range(80): filled.write(b'x' * (2 << 20)); time.sleep(0.002)
time.sleep(20)"""
    assert box.run(code).notice_data[0].fix == ChangeSetting("memory", "2g")


@pytest.mark.needs(scope.TIME)
def test_a_memory_error_is_explained(make_one):
    box = make_one(memory="256m")
    (notice,) = box.run("import numpy; numpy.empty(2**50, 'u1')").notice_data
    assert (notice.code, notice.fix) == ("out_of_memory", None) and "too little" in notice.text
    (notice,) = box.run("bytearray(2**50)").notice_data
    assert notice.fix is None and "a higher limit wouldn't help" in notice.text
    strict = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))"
    (notice,) = box.run(f"{strict}; numpy.empty((3, 1 << 26))").notice_data
    assert notice.fix == ChangeSetting("memory", "2g")
    result = box.run("error = MemoryError(); error.shape = [9**99]; error.dtype = 1; raise error")
    assert result.error.name == "MemoryError" and not box.run("1").notices


@pytest.mark.parametrize(
    ("limit", "machine", "needed", "offer"),
    [
        ("2g", 24 * G, 0, "4g"),
        ("2g", 24 * G, 5_600_000_000, "8g"),
        ("2g", 8 * G, 5_600_000_000, "7.1g"),
        ("2g", 24 * G, 17 * G, "21g"),
        ("2g", 24 * G, 22 * G, None),
        ("2g", 2 * G, 0, None),
        ("2g", 0, 20 * G, "32g"),
        ("2g", 0, 1 << 62, None),
        (0, 24 * G, 0, None),
    ],
)
def test_an_offer_fits_the_need_and_the_machine(limit, machine, needed, offer):
    notice = shortage.killed(SandboxPolicy(memory=limit), machine, Shortage(needed=needed))
    assert notice.fix == (offer and ChangeSetting("memory", offer))


def test_a_full_disk_offers_no_memory_that_is_not_there():
    assert explanations.no_space(SandboxPolicy(memory="1g"), 8 * G).fix.value == "2g"
    assert explanations.no_space(SandboxPolicy(memory="1g"), G).fix is None
    assert explanations.no_space(SandboxPolicy(memory=0), 8 * G).fix is None


def test_the_wording():
    found = Shortage(needed=30 * G, standby=300 * M, is_upper_bound=True)
    assert str(shortage.killed(SandboxPolicy(memory="2g"), 16 * G, found)) == (
        "Ran out of memory (the limit is 2g). It had asked for about 30g. The standby, which keeps "
        "the variables, held at most 300m of the limit. The machine that runs the sandbox has 16g, "
        "too little to allow enough, so keep less in memory at once."
    )
