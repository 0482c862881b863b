"""``Sandbox``, ``Job`` and ``Proxy`` with ``await``."""

from __future__ import annotations

import functools
import inspect
import operator
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from ..client.call import answer_is_unwanted
from ..client.references import Reference
from ..config.policy import SandboxPolicy
from ..system.cancellation import Cancelled
from .arguments import StrPath
from .bridge import in_thread, on_loop
from .jobs import Job
from .proxy import Guarded, Proxy, check_public
from .sandbox import Function, Sandbox
from .turns.asynchronous import AsyncTurn

if TYPE_CHECKING:
    from ..agents.tools import Tools
    from ..checkpoints.handles import Checkpoint

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(
    method: Callable[Concatenate[Sandbox, P], T],
) -> Callable[Concatenate[AsyncSandbox, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method)
    async def call(self: AsyncSandbox, /, *args: Any, **options: Any) -> T:
        box = self._box
        for name, callback in options.items():
            if name.startswith("on_") and callback is not None:
                options[name] = functools.partial(_call_back, name, callback)
        return await in_thread(functools.partial(method, box, *args, **options))

    return call


def _call_back(name: str, callback: Callable[..., object], *args: object) -> object:
    asks = name == "on_input"
    try:
        return on_loop(lambda: callback(*args), lambda: asks and answer_is_unwanted())
    except Cancelled:
        # Raising would end the call before its code has stopped.
        if asks:
            raise EOFError from None
        return None


class AsyncSandbox:
    """``Sandbox`` with ``await``. Cancelling a task stops that task's code, and no other.

    Callbacks such as ``on_output`` run on the event loop, and may be async.
    """

    def __init__(
        self, name: str | None = None, policy: SandboxPolicy | None = None, **settings: object
    ) -> None:
        self._box = Sandbox(name, policy, **settings)

    async def __aenter__(self) -> AsyncSandbox:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    def __repr__(self) -> str:
        return repr(self._box).replace("Sandbox", "AsyncSandbox", 1)

    @property
    def name(self) -> str | None:
        return self._box.name

    @property
    def policy(self) -> SandboxPolicy:
        return self._box.policy

    run = _awaitable(Sandbox.run)
    shell = _awaitable(Sandbox.shell)
    exec = _awaitable(Sandbox.exec)
    undo = _awaitable(Sandbox.undo)
    interrupt = _awaitable(Sandbox.interrupt)
    put = _awaitable(Sandbox.put)
    get = _awaitable(Sandbox.get)
    read_file = _awaitable(Sandbox.read_file)
    write_file = _awaitable(Sandbox.write_file)
    upload = _awaitable(Sandbox.upload)
    download = _awaitable(Sandbox.download)
    install = _awaitable(Sandbox.install)
    host_port = _awaitable(Sandbox.host_port)
    changes = _awaitable(Sandbox.changes)
    diff = _awaitable(Sandbox.diff)
    apply = _awaitable(Sandbox.apply)
    discard = _awaitable(Sandbox.discard)
    save = _awaitable(Sandbox.save)
    load = _awaitable(Sandbox.load)
    checkpoints = _awaitable(Sandbox.checkpoints)
    build = _awaitable(Sandbox.build)
    status = _awaitable(Sandbox.status)
    history = _awaitable(Sandbox.history)
    # mypy fears a setting named self.
    configure = _awaitable(Sandbox.configure)  # type: ignore[arg-type]
    restart = _awaitable(Sandbox.restart)
    reset = _awaitable(Sandbox.reset)
    stop = _awaitable(Sandbox.stop)
    remove = _awaitable(Sandbox.remove)

    _start = _awaitable(Sandbox.start)
    _proxy = _awaitable(Sandbox.proxy)
    _fork = _awaitable(Sandbox.fork)

    async def start(self, *, resume: bool = False) -> AsyncSandbox:
        """Start unless it is running. ``resume`` brings back a named sandbox's env and cwd."""
        await self._start(resume=resume)
        return self

    async def spawn(
        self,
        command: str | Sequence[StrPath],
        pty: bool = False,
        cwd: StrPath | None = None,
        env: Mapping[str, str] | None = None,
    ) -> AsyncJob:
        """Start a command in the background, and return a job whose methods are awaited."""
        return AsyncJob(await in_thread(lambda: self._box.spawn(command, pty, cwd, env)))

    async def jobs(self) -> list[AsyncJob]:
        """List what was spawned or left running by a cell, the oldest first. It starts nothing."""
        return [AsyncJob(job) for job in await in_thread(self._box.jobs)]

    async def job(self, number: int) -> AsyncJob:
        """Return the job that has this number, or raise ``JobError``."""
        return AsyncJob(await in_thread(lambda: self._box.job(number)))

    async def fork(
        self, label: str | Checkpoint | None = None, *, name: str | None = None
    ) -> AsyncSandbox:
        """Start an independent sandbox from a checkpoint, or from this one as it is now."""
        return as_async(await self._fork(label, name=name))

    async def proxy(self, name: str | None = None) -> Any:
        """Return a proxy whose attributes, items and calls are awaited: ``await model.fit(X)``."""
        return AsyncProxy(await self._proxy(name))

    def turn(self) -> AsyncTurn:
        """Mark a point to go back to, with ``await box.turn()`` or ``async with box.turn()``."""
        return AsyncTurn(self._box.turn)

    def tools(self, **options: Any) -> Tools:
        """This sandbox as JSON-schema tools for a language model. Use ``await tools.acall``."""
        return self._box.tools(**options)

    def expose(self, function: Function, name: str | None = None) -> Function:
        """Let Python cells call a host function by name. Works as a decorator.

        An async one runs on the loop, and is cancelled when its cell is stopped. Any other runs
        on a thread, so it may block.
        """
        if not callable(function):
            return self._box.expose(function, name)

        @functools.wraps(function)
        def call(*args: object, **kwargs: object) -> object:
            if inspect.iscoroutinefunction(function):
                return on_loop(lambda: function(*args, **kwargs), answer_is_unwanted)
            result = function(*args, **kwargs)
            if not inspect.isawaitable(result):
                return result
            return on_loop(lambda: result, answer_is_unwanted)

        self._box.expose(call, name or getattr(function, "__name__", "<nameless>"))
        return function


class AsyncJob:
    """Every method is awaited. Cancelling a wait leaves the job running."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __repr__(self) -> str:
        return repr(self._job).replace("Job", "AsyncJob", 1)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, AsyncJob) and self._job == other._job

    def __hash__(self) -> int:
        return hash(self._job)

    @property
    def number(self) -> int:
        return self._job.number

    @property
    def command(self) -> str:
        return self._job.command

    @property
    def returncode(self) -> int | None:
        return self._job.returncode

    @property
    def state(self) -> str:
        return self._job.state

    async def read(self) -> str:
        return self._job.read()

    async def send(self, text: str | bytes = "", *, eof: bool = False) -> None:
        self._job.send(text, eof=eof)

    async def wait_for(
        self, text: str | None = None, port: int | None = None, timeout: float | str | None = None
    ) -> AsyncJob:
        await in_thread(lambda: self._job.wait_for(text, port, timeout))
        return self

    async def wait(self, timeout: float | str | None = None) -> int:
        return await in_thread(lambda: self._job.wait(timeout))

    async def kill(self) -> None:
        await in_thread(self._job.kill)


def as_async(box: Sandbox) -> AsyncSandbox:
    wrapper = AsyncSandbox.__new__(AsyncSandbox)
    vars(wrapper)["_box"] = box
    return wrapper


Step = Callable[[Any], Any]

_END = object()


class AsyncProxy(Guarded):
    """Attributes and items are only noted, until they are awaited or called.

    So write ``await model.coef_``, ``await model.steps[0]``, ``await model.predict(X)`` and
    ``async for item in model``.
    """

    __slots__ = ("_nb_path", "_nb_proxy", "_nb_steps")
    _nb_proxy: Proxy
    _nb_steps: tuple[Step, ...]
    _nb_path: str

    def __init__(self, proxy: Proxy, steps: tuple[Step, ...] = (), path: str = "") -> None:
        for name, value in zip(self.__slots__, (path, proxy, steps), strict=True):
            object.__setattr__(self, name, value)

    def _nb_reference(self) -> Reference:
        if self._nb_steps:
            raise TypeError(f"Await {self!r} before you pass it.")
        return self._nb_proxy._nb_reference()  # noqa: SLF001

    def _nb_then(self, step: Step, text: str) -> AsyncProxy:
        steps = (*self._nb_steps, step)
        return AsyncProxy(self._nb_proxy, steps, self._nb_path + text)

    async def _nb_resolve(self, *last: Step) -> Any:
        def follow() -> Any:
            value = self._nb_proxy
            for step in (*self._nb_steps, *last):
                value = step(value)
            return value

        value = await in_thread(follow)
        return AsyncProxy(value) if isinstance(value, Proxy) else value

    def __await__(self) -> Generator[Any, None, Any]:
        return self._nb_resolve().__await__()

    def __getattr__(self, name: str) -> AsyncProxy:
        check_public(name)
        return self._nb_then(lambda value: getattr(value, name), f".{name}")

    def __setattr__(self, name: str, value: object) -> None:
        raise TypeError("An assignment can't be awaited. Make it in a cell, or call a method.")

    def __getitem__(self, key: object) -> AsyncProxy:
        return self._nb_then(operator.itemgetter(key), "[...]")

    async def __call__(self, /, *args: object, **kwargs: object) -> Any:
        return await self._nb_resolve(lambda function: function(*args, **kwargs))

    def __iter__(self) -> Any:
        raise TypeError(f"Iterate over {self!r} with 'async for'.")

    async def __aiter__(self) -> AsyncIterator[Any]:
        iterator = await self._nb_resolve(iter)
        if not isinstance(iterator, AsyncProxy):
            for item in iterator:
                yield item
            return
        while (item := await iterator._nb_resolve(lambda it: next(it, _END))) is not _END:  # noqa: SLF001
            yield item

    def __repr__(self) -> str:
        label = self._nb_proxy._nb_reference().label  # noqa: SLF001
        return f"<AsyncProxy of {label}{self._nb_path}>"
