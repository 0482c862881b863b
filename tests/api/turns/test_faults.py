"""A rollback that is cut short at each of its steps, and a guest that lies about its files."""

import contextlib
import itertools
import os
import signal

import pytest

from nb_sandbox.api.sandbox import parts_of
from nb_sandbox.client.client import Client
from nb_sandbox.errors import SandboxDeadError, SandboxError, TransferError
from nb_sandbox.runtime import lifecycle
from tests.api.remote_host import Host, on_a_small_disk
from tests.conftest import settings_for
from tests.project.test_review import LIAR
from tests.support import scope
from tests.support.waiting import until

from .conftest import sh

STAGE = "mkdir -p d; rm -f only-*; echo {0} | tee f d/f ~/g only-{0}; export STAGE={0}"
STATE = "echo $STAGE; ls -A . d; cat f d/f ~/g"


def state_at(stage):
    return f"{stage}\n.:\nd\nf\nonly-{stage}\n\nd:\nf\n" + f"{stage}\n" * 3


@contextlib.contextmanager
def after_requests(count, act):
    """Yields a list, which is filled if it came to that."""
    left, acted = itertools.count(count - 1, -1), []

    def counted(function):
        def call(*given, **options):
            result = function(*given, **options)
            if not next(left):
                acted.append(True)
                act()
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("request", "restore_variables"):
            patch.setattr(Client, name, counted(getattr(Client, name)))
        yield acted


@pytest.mark.needs(scope.TIME)
@pytest.mark.parametrize("fault", ["interrupt", "container"])
def test_a_fault_at_any_step_leaves_the_state_of_before_or_that_of_after(make_one, fault):
    box, stages = make_one(), []
    runtime = parts_of(box).runtime

    def act():
        if fault == "interrupt":
            os.kill(os.getpid(), signal.SIGINT)
        else:
            runtime.running().container.kill()
            until(lambda: not runtime.running())

    for count in itertools.count(1):
        sh(box, STAGE.format("one")), box.put("x", "one")
        turn = box.turn()
        sh(box, STAGE.format("two")), box.put("x", "two")
        expected = KeyboardInterrupt if fault == "interrupt" else SandboxError
        with after_requests(count, act) as acted, contextlib.suppress(expected):
            turn.rollback()
        stages.append(stage := sh(box, "cat f").strip())
        assert sh(box, STATE) == state_at(stage)
        assert fault == "container" or box.get("x") == stage
        turn.rollback()
        assert sh(box, STATE) == state_at("one")
        if not acted:
            break
    assert stages == sorted(stages, reverse=True) and stages.count("two") > 5


@pytest.mark.needs(scope.TIME)
def test_a_kill_of_the_host_leaves_either_state_and_no_kept_files(tmp_path):
    root, state, stages = tmp_path / "project", tmp_path / "state", []
    root.mkdir()
    settings = {**settings_for("bubblewrap"), "project": str(root), "state_dir": str(state)}
    host = Host("killed", settings)
    try:
        # The first steps only look.
        for count in itertools.count(6):
            host.ask(f"box.shell({STAGE.format('one')!r}).check().status")
            host.ask("len(box.apply(*(c.path for c in box.changes()), overwrite=True).changes)")
            host.ask("setattr(os, 'turn', box.turn())")
            (root / "f").write_text("two\n")
            host.ask(f"box.shell({STAGE.format('two')!r}).check().status")
            has_finished = host.kill_during("os.turn.rollback() and None", count)
            until(lambda: not list(state.glob("sandboxes/*/turn")))
            host = Host("killed", settings)
            stages.append(stage := host.ask("box.shell('cat d/f').stdout").strip())
            # The host's edit is never the sandbox's change, and is there in both states.
            assert "f" not in host.ask("[change.path for change in box.changes()]")
            expected = state_at(stage).replace(f"\nf\n{stage}\n", "\nf\ntwo\n")
            assert host.ask(f"box.shell({STATE!r}).stdout") == expected
            if has_finished:
                break
        host.ask("box.remove(discard=True)")
    finally:
        host.kill()
    assert stages == sorted(stages, reverse=True) and stages.count("two") > 2


@pytest.mark.needs(scope.TIME)
def test_a_rollback_on_a_full_disk_changes_nothing():
    """The disk is given one more page each time, so it runs out at every step."""
    look = f"box.shell({STATE!r}).stdout, box.get('x')"
    with on_a_small_disk(settings_for("bubblewrap"), 4) as (host, fill_but_for):
        for stage in ("one", "two"):
            host.ask(f"box.shell({STAGE.format(stage)!r}).check().status, box.put('x', {stage!r})")
            host.ask("hasattr(os, 'turn') or setattr(os, 'turn', box.turn())")
        for pages in range(40):
            fill_but_for(pages)
            try:
                host.ask("os.turn.rollback() and None")
                break
            except SandboxError as error:
                assert "nothing was changed: the disk has no room" in str(error)
            assert host.ask(look) == (state_at("two"), "two")
        assert pages > 3 and host.ask(look) == (state_at("one"), "one")


@pytest.fixture
def lying(make_one, monkeypatch):
    monkeypatch.setattr(lifecycle, "PROGRAM", LIAR)
    box = make_one(memory="128m", disk="16m")
    sh(box, "echo one > f")
    return box


@pytest.mark.parametrize(
    "path", ["../x", "workspace/../../x", "etc/passwd", "workspace" + "/a" * 300]
)
def test_a_lying_guest_cannot_name_a_path_outside(lying, path):
    lying.write_file(".lie", f"claiming({path!r})")
    with pytest.raises(SandboxDeadError, match=r"leads out|no turn has"):
        lying.turn()


@pytest.mark.needs(scope.TIME)
def test_a_lying_guest_cannot_send_without_end(lying):
    lie = (
        "async def endless(channel, request):\n"
        "    while True: await channel.send(files.MARK.pack(1 << 17) + bytes(1 << 17))\n"
        "supervisor._handlers[files.ReadRoots] = endless"
    )
    lying.write_file(".lie", lie)
    with pytest.raises(TransferError, match="sandbox's limits"):
        lying.turn()
