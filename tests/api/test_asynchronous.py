import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from nb_sandbox import AsyncSandbox, Sandbox
from nb_sandbox.errors import PolicyError, SandboxError

from ..conftest import settings_for


@pytest.fixture(scope="module")
def box():
    sandbox = AsyncSandbox(**settings_for("bubblewrap"))
    yield sandbox
    asyncio.run(sandbox.stop())


async def begun(call, *args, **options):
    """A task whose code is running, and the first line that it printed."""
    first = asyncio.get_running_loop().create_future()

    def on_output(output):
        if output.kind == "stdout" and not first.done():
            first.set_result(output.text.strip())

    task = asyncio.create_task(call(*args, on_output=on_output, **options))
    return task, await asyncio.wait_for(first, 60)


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def public(cls):
    return {name for name in dir(cls) if not name.startswith("_")}


def test_it_keeps_up_with_sandbox():
    assert public(AsyncSandbox) == public(Sandbox) - {"attach"}
    for name in public(AsyncSandbox) - {"name", "policy"}:
        ours, theirs = getattr(AsyncSandbox, name), getattr(Sandbox, name)
        assert inspect.signature(ours).parameters == inspect.signature(theirs).parameters
        assert inspect.iscoroutinefunction(ours) == (name not in ("expose", "tools", "turn"))


async def test_a_whole_life_on_each_engine(settings):
    async with AsyncSandbox(**settings) as box:
        assert await box.start() is box
        await box.put("x", 20)
        assert (await box.run("x + 1")).value_repr == "21"
        await box.write_file("a", "text")
        assert (await box.exec(["cat", "a"])).stdout == "text"
        assert repr(box).startswith("<AsyncSandbox (unnamed), running")
    assert (await box.status()).state == "stopped"


async def test_errors_are_raised_as_they_are(box):
    with pytest.raises(FileNotFoundError):
        await box.read_file("absent")
    with pytest.raises(PolicyError):
        await box.run("1", timeout=-1)


async def test_a_fork_is_async_too(box):
    await box.write_file("inherited", "yes")
    async with await box.fork() as copy:
        assert await copy.read_file("inherited") == b"yes"


async def test_cancelling_stops_that_tasks_code_first_and_no_other(box):
    wait = "echo $$; until [ -e /tmp/go ]; do sleep 0.05; done"
    other, _ = await begun(box.shell, wait)
    doomed, pid = await begun(box.shell, "trap '' INT; echo $$; sleep 600")
    await cancel(doomed)
    assert not (await box.shell(f"kill -0 {pid}")).success
    await box.write_file("/tmp/go", "")
    assert (await other).success


async def test_cancelling_a_cell_keeps_its_variables(box):
    task, _ = await begun(box.run, "kept = 1\nprint('on')\nwhile True: pass")
    await cancel(task)
    assert (await box.status()).state == "idle"
    assert await box.get("kept") == 1


async def test_a_cancelled_cell_that_was_queued_never_runs(box):
    code = "import os, time\nprint('on')\nwhile not os.path.exists('/tmp/on'): time.sleep(0.02)"
    running, _ = await begun(box.run, code)
    with pytest.raises(asyncio.TimeoutError):
        await asyncio.wait_for(box.run("ran = True"), 0.1)
    await box.write_file("/tmp/on", "")
    assert (await running).success
    assert (await box.run("'ran' in dir()")).value_repr == "False"


async def test_anyios_cancellation_also_waits_for_the_code(box):
    with anyio.CancelScope() as scope:
        await box.shell("trap '' INT; echo on; sleep 600", on_output=lambda _: scope.cancel())
    assert scope.cancelled_caught
    assert (await box.status()).state == "idle"


async def test_dozens_of_calls_run_at_once_whatever_the_executor(box):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    calls = await asyncio.gather(*(begun(box.shell, "echo on; exec sleep 600") for _ in range(40)))
    assert len((await box.status()).running) == 40
    await asyncio.gather(*(cancel(task) for task, _ in calls))
    assert (await box.status()).state == "idle"


async def test_callbacks_run_on_the_loop_in_order_and_may_be_async(box):
    heard, threads = [], set()

    async def on_output(output):
        await asyncio.sleep(0.01)
        heard.append(output.text)
        threads.add(threading.current_thread())

    def on_input(prompt, password):
        threads.add(threading.current_thread())
        return prompt.upper()

    await box.run("print(1)\nprint(input('a'))", on_output=on_output, on_input=on_input)
    assert "".join(heard) == "1\nA\n"
    assert threads == {threading.current_thread()}


async def test_a_callbacks_exception_reaches_the_caller(box):
    with pytest.raises(ZeroDivisionError):
        await box.shell("echo on; sleep 600", on_output=lambda output: 1 / 0)


async def test_a_cell_that_waits_for_input_can_be_cancelled(box):
    asked = asyncio.Event()

    async def on_input(prompt, password):
        asked.set()
        await asyncio.sleep(600)

    task = asyncio.create_task(box.run("typed = input()", on_input=on_input))
    await asked.wait()
    await cancel(task)
    assert (await box.run("'typed' in dir()")).value_repr == "False"


async def test_exposed_functions_may_be_async_or_blocking(box):
    loop_thread = threading.current_thread()

    @box.expose
    async def fetch(n):
        """Fetch."""
        return (await box.shell(f"echo {n}")).stdout, threading.current_thread() is loop_thread

    box.expose(lambda: threading.current_thread() is loop_thread, "blocks_the_loop")
    result = await box.run("fetch(3), blocks_the_loop(), fetch.__doc__")
    assert result.value_repr == "(('3\\n', True), False, 'Fetch.')"
    assert (await box.tools().acall("run_python", {"code": "fetch(4)[0]"})).text == "'4\\n'"
    assert (
        "only a call that is awaited" in box.tools().call("run_python", {"code": "fetch(4)"}).text
    )


async def test_an_async_tool_is_cancelled_when_its_cell_times_out(box):
    cancelled = []

    @box.expose
    async def hang():
        try:
            await asyncio.sleep(600)
        finally:
            cancelled.append(True)

    await box.run("pass")
    assert (await box.run("hang()", timeout=1)).timed_out
    assert cancelled == [True]


async def test_python_from_within_a_tool_is_refused_and_does_not_hang(box):
    @box.expose
    async def again():
        with pytest.raises(SandboxError, match="waiting for this callback or tool"):
            await box.run("1")
        return "refused"

    assert (await box.run("again()", timeout=30)).value_repr == "'refused'"
