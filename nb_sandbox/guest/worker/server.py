"""The long-lived Python process in which cells run."""

from __future__ import annotations

import array
import builtins
import contextlib
import fcntl
import functools
import gc
import getpass
import importlib
import importlib.util
import os
import resource
import select
import site
import socket
import sys
from typing import TYPE_CHECKING, Any, Sequence, TypeVar

from ...protocol import schema, widget_messages, wire
from ...protocol import worker_messages as messages
from ...protocol.messages import MAX_LOST
from ...protocol.schema import Message
from .. import orders, system
from ..session import difference
from . import charts, import_hooks, interrupts, saved, streams
from .evaluator import Evaluator, describe
from .eventloop import CellLoop
from .link import HostLink
from .recovery import pools, standby

if TYPE_CHECKING:
    from .variables import Namespace

M = TypeVar("M", bound=Message)

_REQUESTS = (*messages.REQUESTS, widget_messages.WidgetEvent)
_ENVIRON = os.environ
"""The real one, even if a cell puts another in its place."""
_HIGH = min(900, os.sysconf("SC_OPEN_MAX") // 2)
WARM_UP_DELAY = 0.01
"""Seconds in which a reply travels to the page, and should have the processors to itself."""
_PATCHABLE = ("print", "input", "open", "display", "help", "exit", "quit", "breakpoint", "_")


def _out_of_reach(fd: int) -> int:
    """Move a descriptor above those that a cell is likely to close or replace."""
    moved = fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, _HIGH)
    os.close(fd)
    return moved


class OrderSocket:
    """Orders from the supervisor, each with the descriptors that came with it."""

    def __init__(self, fd: int) -> None:
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM, 0, _out_of_reach(fd))
        if self.socket.gettimeout() is not None:
            # A cell has set a default, at which a waiting standby would die.
            self.socket.settimeout(None)
        self._poll = select.poll()
        self._poll.register(self.socket, select.POLLIN)

    def receive(self, kinds: Sequence[type[M]]) -> tuple[M, list[int]]:
        flags = socket.MSG_WAITALL | socket.MSG_CMSG_CLOEXEC
        head, extras, _, _ = self.socket.recvmsg(4, socket.CMSG_SPACE(16), flags)
        if len(head) < 4:
            os._exit(0)
        fds = [_out_of_reach(fd) for _, _, data in extras for fd in array.array("i", data)]
        size, body = wire.COUNT.unpack(head)[0], b""
        while len(body) < size:
            body += self.socket.recv(size - len(body)) or os._exit(0)
        return schema.decode(body, kinds), fds

    def send(self, message: Message) -> None:
        self.socket.sendall(wire.counted(message))

    def why_stopped(self) -> str:
        """The reason of the ``Interrupt`` that waits to be read, if one does."""
        with contextlib.suppress(Exception):
            data = self.socket.recv(256, socket.MSG_PEEK | socket.MSG_DONTWAIT)
            end = 4 + wire.COUNT.unpack_from(data)[0]
            return schema.decode(data[4:end], [orders.Interrupt]).reason
        return ""

    def has_more(self, seconds: float = 0) -> bool:
        return bool(self._poll.poll(seconds * 1000))


class Worker:
    """Runs on the main thread, one order at a time. A cell's own threads use only the link."""

    def __init__(self, control: OrderSocket) -> None:
        self._control = control
        self._settings = control.receive([orders.WorkerSettings])[0]
        self._host = host = HostLink()
        interrupts.why_stopped = lambda: self._control.why_stopped()
        self._standby: standby.Standby | None = None
        self._is_paused = False
        """A standby runs no task until it is promoted."""
        self._behind_task = False
        self._orders: dict[str, Any] = {}
        """Of the tables that are shown sorted, until a request that may change a variable."""
        self._null = _out_of_reach(os.open(os.devnull, os.O_RDONLY))
        provided = set(os.environ)
        self._prepare_imports()
        charts.prepare()
        self._loop = CellLoop()
        self._env: dict[str, str] = {}
        """As the last request left it."""
        self._why_no_ipython: str | None = None
        self._evaluator = self._make_evaluator()
        import_hooks.keep_bytecode_in_home()
        saved.first_path[:] = sys.path
        self._private = {k: v for k, v in os.environ.items() if k not in provided}
        """Variables that only this process needs, and that the session never sees."""
        vars(builtins)["input"] = lambda prompt="": host.input(prompt)
        vars(getpass)["getpass"] = lambda prompt="Password: ", stream=None: host.input(prompt, True)
        self._builtins = {k: v for k, v in vars(builtins).items() if k != "__import__"}

    def serve(self) -> None:
        # What is loaded by now lives for good. Not scanning it also keeps it shared with a standby.
        gc.freeze()
        self._control.send(orders.WorkerReady(why_no_ipython=self._why_no_ipython))
        while True:
            if not self._is_paused:
                streams.holding = True
                control = self._control
                fd = control.socket.fileno()
                self._behind_task = self._loop.run_until_readable(fd, control.has_more)
            order, fds = self._control.receive(orders.TO_WORKER)
            if isinstance(order, orders.SaveToPipe):
                self._namespace().save_to_pipe(fds[0])
            elif isinstance(order, orders.Fork):
                self._fork_if_it_fits(fds[0], order.memory)
            if not isinstance(order, orders.Order):
                continue
            interrupts.install()
            standby.reap()
            if isinstance(order, orders.Serve):
                done = self._work(order, fds)
            elif isinstance(order, orders.LoadFromPipe):
                done = self._rescue(order, fds)
            else:
                done = self._promote(order)
            _set_tag(order.tag - 1)
            # It alone has the variables now. Its fork, which may wait to run, inherits this rank.
            system.rank(os.getpid(), self._settings.standby_rank)
            if order.fork:
                done = self._with_risks(done, order.memory)
            has_threads = bool(pools.busy_threads()) or self._loop.has_work()
            self._control.send(done.replace(has_threads=True) if has_threads else done)
            if isinstance(order, orders.Serve):
                for fd in fds[:3]:
                    os.close(fd)
            if done.too_much_data:
                os.close(fds[-1])
            elif order.fork:
                self._fork(fds[-1])
                if not (self._is_paused or has_threads or self._control.has_more(WARM_UP_DELAY)):
                    self._warm_up(order, done)
            if has_threads and not self._is_paused:
                system.rank(os.getpid(), order.rank)

    def _warm_up(self, order: orders.Order, done: orders.OrderDone) -> None:
        """Take the page faults that follow a fork now, and not during the next cell.

        To use an object writes its reference count, which copies its page. So this uses what every
        cell does, and changes nothing.
        """
        with contextlib.suppress(Exception):
            schema.decode(order.encode(), orders.TO_WORKER)
            done.encode()
            difference(self._env, dict(_ENVIRON))
            self._evaluator.warm_up()

    def _with_risks(self, done: orders.OrderDone, memory: int) -> orders.OrderDone:
        """Add what the next standby won't be able to keep."""
        with contextlib.suppress(Exception):
            excess = standby.too_much_data(memory)
            if excess:
                return done.replace(too_much_data=excess)
            if obstacle := standby.evident_obstacle():
                from .saved import forecast

                names = forecast.unpicklable(self._namespace().own())[:MAX_LOST]
                return done.replace(unpicklable=names, obstacle=obstacle)
        return done

    def _namespace(self) -> Namespace:
        # A session that only runs cells never needs what it imports.
        from .variables import Namespace

        return Namespace(self._evaluator)

    def _rescue(self, order: orders.LoadFromPipe, fds: list[int]) -> orders.OrderDone:
        _set_tag(order.tag)
        self._evaluator.missing_modules.notice_installs()
        lost = self._namespace().load_from_pipe(order, *fds[:2])
        return orders.OrderDone(lost=dict(list(lost.items())[:MAX_LOST]))

    def _fork_if_it_fits(self, fd: int, memory: int) -> None:
        standby.reap()
        if not standby.too_much_data(memory):
            self._fork(fd)
            return
        with contextlib.suppress(OSError):
            os.write(fd, wire.counted(orders.NoStandby(too_much_data=True)))
        os.close(fd)

    def _fork(self, fd: int) -> None:
        ours = self._control.socket.fileno(), *self._loop.descriptors()
        self._loop.before_fork()
        self._standby = standby.fork(fd, ours, self._settings.standby_rank)
        if self._standby:
            self._is_paused = True
            self._control.socket.close()
            self._control = OrderSocket(fd)
        else:
            self._loop.after_fork_in_parent()

    def _promote(self, order: orders.Order) -> orders.OrderDone:
        assert self._standby
        # The pools that it starts anew are not those of the call after which it was forked.
        _set_tag(order.tag - 1)
        self._is_paused = False
        notes = self._standby.take_over()
        return orders.OrderDone(notes=[*notes, *self._loop.take_over()][:5])

    def _work(self, order: orders.Serve, fds: list[int]) -> orders.OrderDone:
        host, pid = self._host, os.getpid()
        system.rank(pid, order.rank)
        _set_tag(order.tag)
        stdout, stderr, link = fds[:3]
        streams.connect(self._null, stdout, stderr)
        host.connect(link)
        before = self._enter(order)
        try:
            with interrupts.allowed(True):
                # A SIGINT that came before this was ignored, but a message came with it.
                if self._control.has_more():
                    raise interrupts.exception()
                request: Message = host.receive(_REQUESTS)
                self._evaluator.widgets.begin_request()
                reply = self._handle(request)
        except BaseException as error:
            self._mend_builtins()
            reply = describe(error).replace(behind_task=self._behind_task)
        self._mend_builtins()
        streams.flush()
        if os.getpid() != pid:
            # The cell forked, and its child has come to the end of it.
            os._exit(0)
        self._env = dict(_ENVIRON)
        umask = os.umask(0o077)
        os.umask(umask)
        after = {"env": self._env, "place": _place(umask)}
        self._settle_widgets()
        last_bytes = host.disconnect(reply).decode("latin-1")
        changes = {table: difference(before[table], after[table]) for table in before}
        refused, self._evaluator.refused = self._evaluator.refused, None
        return orders.OrderDone(
            last_bytes=last_bytes, changes=None if before == after else changes, refused=refused
        )

    def _settle_widgets(self) -> None:
        evaluator = self._evaluator
        if evaluator.widgets.any_shown and (pools.busy_threads() or self._loop.has_work()):
            self._host.tell(widget_messages.WidgetsLive())

    def _handle(self, request: Message) -> Message:
        evaluator = self._evaluator
        if isinstance(request, messages.ReadPage):
            return self._namespace().read_page(request, self._orders)
        if not isinstance(request, (messages.ListVariables, messages.Complete, messages.Inspect)):
            self._orders.clear()
        if isinstance(request, widget_messages.WidgetEvent):
            if request.widget and not evaluator.widgets.has(request.widget):
                return widget_messages.NoSuchWidget()
            evaluator.widgets.take_outputs(request.shown)
            if not request.widget:
                return messages.Finished()
            self._host.share()
            self._loop.prepare()
            receive = functools.partial(evaluator.widgets.receive, request)
            return evaluator.call_back(receive) or messages.Finished()
        if isinstance(request, messages.RunCell):
            return self._run_cell(request)
        if isinstance(request, messages.Complete):
            return evaluator.complete(request.code, request.cursor)
        if isinstance(request, messages.Inspect):
            text = evaluator.inspect(request.code, request.cursor, request.detail)
            return messages.Help(text=text[: messages.MAX_TEXT])
        return self._namespace().handle(request)

    def _run_cell(self, request: messages.RunCell) -> Message:
        evaluator = self._evaluator
        for name, doc in request.tools.items():
            evaluator.namespace[name] = self._host.tool(name, doc)
        self._evaluator.missing_modules.notice_installs()
        self._host.share()
        self._show_late_output()
        self._loop.prepare()
        work = pools.CellWork(self._loop)
        interrupts.do_first(work.cancel_queued)
        try:
            raised = evaluator.run(request.code, request.count, request.lines_above)
            if not interrupts.has_come() and self._host.connected:
                self._loop.start_tasks()
            return raised or messages.Finished()
        finally:
            interrupts.defer()
            interrupts.do_first(None)
            # A child that the cell has forked comes here too.
            if self._host.connected:
                self._mend_builtins()
                names = ", ".join(work.end()) if interrupts.has_come() else ""
                if names:
                    evaluator.remarks.append(messages.Remark(code="threads_left", subject=names))
                while evaluator.remarks:
                    self._host.send(evaluator.remarks.pop(0))

    def _show_late_output(self) -> None:
        pieces, is_cut = streams.take_late()
        for piece in pieces:
            if isinstance(piece, messages.Display):
                self._evaluator.widgets.before_display(piece.data)
                self._host.display(piece)
            else:
                print(piece[1], end="", file=sys.__stdout__ if piece[0] == 1 else sys.__stderr__)
        if any(getattr(piece, "kind", "") != "update" for piece in pieces):
            self._host.ask(messages.Remark(code="late_output_cut" if is_cut else "late_output"))

    def _enter(self, order: orders.Serve) -> dict[str, dict[str, str]]:
        """Return the tables of the session that a Python cell can change."""
        os.umask(order.umask)
        if order.env is not None:
            for name, text in difference(dict(os.environ), {**self._private, **order.env}).items():
                if text is None:
                    del os.environ[name]
                else:
                    os.environ[name] = text
                # It reads this only as it is imported.
                if name == "HF_HUB_OFFLINE" and "huggingface_hub.constants" in sys.modules:
                    is_on = (text or "").upper() in ("1", "ON", "YES", "TRUE")
                    setattr(sys.modules["huggingface_hub.constants"], name, is_on)
            self._env = dict(_ENVIRON)
        with contextlib.suppress(OSError):
            os.chdir(order.cwd)
        _ENVIRON["PWD"] = self._env["PWD"] = order.cwd
        return {"env": self._env, "place": _place(order.umask)}

    def _mend_builtins(self) -> None:
        """A cell may wrap ``print`` and the like. Replacing ``len`` would break every later one."""
        present = vars(builtins)
        if self._builtins.items() <= present.items():
            return
        for name, original in self._builtins.items():
            if present.get(name) is not original and not (
                name in _PATCHABLE and (name == "_" or callable(present.get(name)))
            ):
                present[name] = original
                os.write(2, f"The built-in {name} was put back, as Python needs it.\n".encode())

    def _prepare_imports(self) -> None:
        """What pip installs into the home comes before the image's own packages."""
        self._packages = site.getusersitepackages()
        if self._packages not in sys.path:
            later = [at for at, path in enumerate(sys.path) if path.endswith("-packages")]
            sys.path.insert(later[0] if later else len(sys.path), self._packages)
        if sys.version_info >= (3, 14):
            # Only a fork can run a function that was defined in a cell.
            import multiprocessing.context as contexts

            # Not by set_start_method, which a cell could then not call itself.
            vars(vars(contexts)["_default_context"])["_default_context"] = contexts.ForkContext()

    def _make_evaluator(self) -> Evaluator:
        evaluator: Evaluator
        try:
            from .ipython import IPythonEvaluator

            evaluator = IPythonEvaluator(self._host, self._loop, self._settings)
            if importlib.util.find_spec("matplotlib_inline"):
                os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
        except Exception as error:
            missing = isinstance(error, ModuleNotFoundError) and error.name == "IPython"
            self._why_no_ipython = "" if missing else f"{type(error).__name__}: {error}"[:300]
            evaluator = Evaluator(self._host, self._loop, self._settings)
        if "" not in sys.path:
            # After the standard library, so that a cell's random.py can't break what we import.
            sys.path.insert(sys.path.index(self._packages), "")
        return evaluator


def _place(umask: int) -> dict[str, str]:
    try:
        cwd = os.getcwd()
    except OSError:
        cwd = os.readlink("/proc/self/cwd").rpartition(" (deleted)")[0] or "/"
    return {"umask": f"{umask:04o}", "cwd": cwd}


def _set_tag(tag: int) -> None:
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_RSS, (tag, tag))


def main(bundle: dict[str, Any]) -> None:
    sys.argv = [""]
    interrupts.wake_on_nudges()
    interrupts.install()
    try:
        Worker(OrderSocket(orders.CONTROL_FD)).serve()
    except BaseException as error:
        sys.__excepthook__(type(error), error, error.__traceback__)
    finally:
        os._exit(70)
