import asyncio
import os
import signal
import threading

import pytest

from nb_sandbox import AsyncSandbox, SandboxPolicy, SandboxPool
from nb_sandbox.api import parts
from nb_sandbox.engines.bubblewrap import BubblewrapEngine
from nb_sandbox.errors import EngineError, PolicyError
from nb_sandbox.protocol.messages import GetUsage, Usage

from ..conftest import settings_for
from ..support.waiting import until


@pytest.fixture(scope="module")
def quick():
    """With allow_commands no Python is warmed, which these tests of scheduling don't need."""
    return SandboxPolicy(**settings_for("bubblewrap"), allow_commands=["sh"])


@pytest.fixture
def pool(quick):
    with SandboxPool(2, quick) as made:
        yield made


@pytest.fixture
def starts(monkeypatch):
    """Counts the real engine's starts, and refuses those for which `refuse()` holds."""

    class Starts:
        count = 0

        def refuse(self):
            return False

    def start(*args):
        with lock:
            record.count += 1
            if record.refuse():
                raise EngineError("No room.")
            return real(*args)

    record, real, lock = Starts(), BubblewrapEngine.start, threading.Lock()
    monkeypatch.setattr(BubblewrapEngine, "start", start)
    monkeypatch.setattr("nb_sandbox.api.pool.RETRY_DELAYS", (0.01, 0.01))
    return record


def sh(box, script, **options):
    return box.exec(["sh", "-c", script], **options)


def test_a_sandbox_is_warm_unused_and_replaced(settings):
    with SandboxPool(1, **settings) as pool:
        with pool.get() as box:
            assert box._runtime.running().request(GetUsage(), Usage).has_worker
            assert box._runtime.history.entries() == []
            assert box.run("In").value_repr == "['', 'In']"
            assert box.run("x = open('mine', 'w')\nOut[1] is In").value_repr == "True"
        until(lambda: pool.ready == 1, 60)
        second = pool.get()
        assert second.run("import os\n'x' in dir(), os.listdir()").value_repr == "(False, [])"
    assert second.status().state == "stopped"
    with pytest.raises(PolicyError, match="closed"):
        pool.get()


@pytest.mark.parametrize("size", [0, -1, 1.5, "2", True, None])
def test_a_bad_size_is_refused(size):
    with pytest.raises(PolicyError, match="size is a whole number"):
        SandboxPool(size)


@pytest.mark.parametrize("in_use", [False, True])
def test_closing_leaves_nothing_behind(quick, tmp_path, in_use):
    with SandboxPool(3, quick, state_dir=tmp_path) as pool:
        if in_use:
            box = pool.get()
            sh(box, "touch mine").check()
            assert list(tmp_path.rglob("mine"))
    assert not [each for each in parts._holding() if each.runtime.policy == pool.policy]
    assert not list(tmp_path.rglob("mine"))


def test_a_warm_one_that_died_is_not_handed_out(pool):
    until(lambda: pool.ready == 2, 60)
    dead = list(pool._warm)
    for box in dead:
        box._runtime.running().container.kill()
    until(lambda: pool.ready == 0)
    box = pool.get()
    assert box not in dead
    assert sh(box, "echo on").stdout == "on\n"


def test_a_failed_start_reaches_the_caller_and_is_tried_again_only_on_demand(quick, starts):
    starts.refuse = lambda: True
    with SandboxPool(2, quick) as pool:
        # With no thread of the pool's left, nothing can try again by itself.
        until(lambda: not [each for each in threading.enumerate() if "sandbox pool" in each.name])
        assert starts.count == 2
        with pytest.raises(EngineError, match="No room"):
            pool.get()
        assert starts.count == 4
        starts.refuse = lambda: False
        assert sh(pool.get(), "true").success


def test_map_is_ordered_bounded_and_gives_each_item_a_fresh_sandbox(pool):
    both, boxes, most = threading.Barrier(2, timeout=60), [], []

    def work(box, n):
        boxes.append(box)
        both.wait()
        most.append(sum(bool(each._runtime.running()) for each in boxes))
        both.wait()
        return sh(box, f"sleep 0.{1 - n % 2}; echo {n} >> log; cat log").stdout

    assert pool.map(work, iter(range(4))) == ["0\n", "1\n", "2\n", "3\n"]
    assert max(most) == 2
    assert {box.status().state for box in boxes} == {"stopped"}
    assert pool.map(work, []) == []


def test_one_failure_need_not_cost_the_other_results_and_is_not_run_again(pool):
    seen = []

    def work(box, n):
        seen.append(n)
        if n == 1:
            raise EngineError("after the work began")
        return n

    first, failure, last = pool.map(work, range(3), return_exceptions=True)
    assert (first, type(failure), last, sorted(seen)) == (0, EngineError, 2, [0, 1, 2])


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failure_or_an_interrupt_stops_everything(pool, error, request):
    # A run in the background begins with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    running, seen, results = threading.Event(), [], []

    def work(box, n):
        seen.append(box)
        if n == 0:
            assert running.wait(60)
            if error is ZeroDivisionError:
                raise error
            os.kill(os.getpid(), signal.SIGINT)
            sh(box, "sleep 600")
        else:
            results.append(sh(box, "echo on; sleep 600", on_output=lambda _: running.set()).status)

    with pytest.raises(error):
        pool.map(work, range(50))
    assert results == ["interrupted"]
    assert [box.status().state for box in seen] == ["stopped", "stopped"]


def test_map_tries_again_to_start_a_sandbox(quick, starts):
    starts.refuse = lambda: starts.count <= 2
    with SandboxPool(1, quick) as pool:
        assert pool.map(lambda box, n: n, [1]) == [1]


def test_map_slows_down_for_an_engine_that_is_full(quick, starts):
    boxes = []

    def work(box, n):
        boxes.append(box)
        return sh(box, f"sleep 0.1; echo {n}").stdout

    def full():
        admitted[0] += (room := admitted[0] == sum(not box._runtime.running() for box in boxes))
        return not room

    admitted, starts.refuse = [0], full
    with SandboxPool(3, quick) as pool:
        assert pool.map(work, range(4)) == ["0\n", "1\n", "2\n", "3\n"]


def test_map_gives_up_soon_when_nothing_starts(quick, starts):
    starts.refuse = lambda: True
    with SandboxPool(2, quick) as pool, pytest.raises(EngineError, match="No room"):
        pool.map(lambda box, n: n, range(1000), return_exceptions=True)
    assert starts.count < 20


def test_results_are_kept_when_the_engine_fails_midway(quick, starts):
    starts.refuse = lambda: starts.count > 1
    with SandboxPool(1, quick) as pool:
        done, *rest = pool.map(lambda box, n: n, range(3), return_exceptions=True)
    assert (done, [type(each) for each in rest]) == (0, [EngineError, EngineError])


async def test_it_works_from_async_code(quick):
    async def work(box, n):
        return (await sh(box, f"echo {n}")).stdout

    async with SandboxPool(2, quick) as pool:
        async with await pool.aget() as box:
            assert isinstance(box, AsyncSandbox)
            assert await work(box, 7) == "7\n"
        assert await pool.amap(work, range(3)) == ["0\n", "1\n", "2\n"]
        with pytest.raises(TypeError, match="amap"):
            pool.map(work, [1])


async def test_cancelling_amap_stops_everything(pool):
    running, boxes = asyncio.Event(), []

    async def work(box, n):
        boxes.append(box)
        await sh(box, "echo on; sleep 600", on_output=lambda _: running.set())

    task = asyncio.create_task(pool.amap(work, range(50)))
    await running.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert {(await box.status()).state for box in boxes} == {"stopped"}
    assert len(boxes) <= 2
