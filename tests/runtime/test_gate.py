"""The table of states, and what the gate lets through while settings change."""

import asyncio
import threading
from concurrent import futures

import pytest

from nb_sandbox import AsyncSandbox, SandboxError
from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.runtime.states import MOVES, StateMachine
from nb_sandbox.storage.store import InUse, Store
from nb_sandbox.system.cancellation import Cancelled, Scope
from tests.conftest import settings_for
from tests.support.waiting import until


def test_a_sandbox_can_be_stopped_from_every_state_and_no_other_move_is_made():
    for state in MOVES:
        machine = StateMachine(lambda: None)
        machine.state = state
        machine.move("end")
        machine.move("release")
        assert machine.state == "stopped"
    with pytest.raises(RuntimeError, match="no move 'ready'"):
        machine.move("ready")
    assert machine.state == "stopped"


def test_remove_leaves_a_sandbox_that_another_is_starting_for_the_first_time(make_one):
    box = make_one("first-start")
    other = Store.of(box.name, box.policy.state_dir)
    other.acquire()
    with pytest.raises(InUse):
        box.remove()
    other.release()
    assert other.folder.exists()


def test_cells_on_either_side_of_a_change_of_settings_keep_their_variables(make_one):
    box, release = make_one(), threading.Event()
    waiting = box._runtime.gate._for_worker

    def pause():
        release.wait(60)
        # A tool may hand a call to another thread, though a change is waiting for its cell.
        return pool.submit(box.shell, "echo in").result(60).stdout

    box.expose(pause)
    steps = [
        lambda: box.run("x = pause()").success,
        lambda: box.run("y = 1").success,
        lambda: box.configure(env="A=1"),
        lambda: box.run("y += 1").success,
    ]
    with futures.ThreadPoolExecutor(5) as pool:
        begun = []
        for step in steps:
            begun.append(pool.submit(step))
            until(lambda: len(waiting) == len(begun))
        release.set()
        assert [each.result(60) for each in begun] == [True] * 4
    result = box.run("x, y")
    assert (result.value_repr, result.state_lost) == ("('in\\n', 2)", False)


def test_cells_and_other_changes_go_on_during_a_build(make_one, monkeypatch):
    box, building, built = make_one().start(), threading.Event(), threading.Event()
    monkeypatch.setattr(BubblewrapEngine, "build", lambda *_: building.set() or built.wait(60))
    with futures.ThreadPoolExecutor(1) as pool:
        change = pool.submit(box.configure, env="A=1")
        assert building.wait(60)
        assert box.run("x = 1").success and not box.configure(timeout=77)
        assert not change.done()
        built.set()
        assert change.result(60)
    assert (box.policy.env["A"], box.policy.timeout, box.get("x")) == ("1", 77, 1)


def test_a_change_that_fails_is_taken_back_but_what_it_withdrew_stays_withdrawn(make_one):
    box = make_one(network=["a.example"]).start()

    def refuse(*_, **__):
        raise SandboxError("The guest refused.")

    box._runtime.running().request = refuse
    with pytest.raises(SandboxError, match="refused"):
        box.configure(network=False, timeout=77)
    assert not box.policy.network and box.policy.timeout != 77
    with pytest.raises(SandboxError, match="refused"):
        box.configure(network=["b.example"])
    assert not box.policy.network


def test_a_change_that_is_cancelled_after_its_restart_brings_the_variables_back(make_one):
    box, scope = make_one(), Scope()
    box.run("x = 1").check()
    box._runtime.events.subscribe(
        lambda _: box.policy.env and box._runtime.running() and scope.cancel()
    )
    with pytest.raises(Cancelled):
        scope.run(lambda: box.configure(env="A=1"))
    assert (box.get("x"), box.checkpoints()) == (1, []) and not box.policy.env


async def test_a_task_that_outlives_its_callback_waits_its_turn_and_a_restart_is_refused():
    tasks = []

    async def later():
        await asyncio.sleep(0)
        return (await box.run("done")).value_repr

    async def on_input(prompt, password):
        with pytest.raises(SandboxError, match="waiting for this callback"):
            await box.configure(env="A=1")
        assert not await box.configure(timeout=77)
        tasks.append(asyncio.create_task(later()))
        return "yes"

    async with AsyncSandbox(**settings_for("bubblewrap")) as box:
        (await box.run("done = input()", on_input=on_input)).check()
        assert await tasks[0] == "'yes'"
