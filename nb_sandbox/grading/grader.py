"""A grader: the process that runs one submission after another, and the tests on each."""

from __future__ import annotations

import contextlib
import logging
import os
import pickle
import queue
import signal
import threading
from functools import partial

from ..api.pool import SandboxPool
from ..api.sandbox import Sandbox
from ..cli.batch.attempt import Attempt
from ..cli.wording import error_text
from ..system.cancellation import Scope
from .messages import Collected, Ended, Job, Ran, Setup, Warned
from .student import Student
from .suite import BadTests, Suite


class _Command(logging.Handler):
    """The pipes to the command. Any thread may send, and warnings go there too."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._sending = threading.Lock()
        # So that nothing that a test reads or prints can touch them.
        nothing = os.open(os.devnull, os.O_RDWR)
        os.dup2(nothing, 0)
        os.dup2(nothing, 1)

    def send(self, message: object) -> None:
        with self._sending, contextlib.suppress(OSError):
            self._output.write(pickle.dumps(message))
            self._output.flush()

    def receive(self) -> object:
        try:
            return pickle.load(self._input)
        except (EOFError, pickle.UnpicklingError):
            return None

    def emit(self, record: logging.LogRecord) -> None:
        self.send(Warned(record.getMessage()))


def main() -> None:
    # The command hears Ctrl-C and tells us. Unlike SIG_IGN, this isn't passed on to children.
    signal.signal(signal.SIGINT, lambda *_: None)
    command = _Command()
    log = logging.getLogger("nb_sandbox")
    log.addHandler(command)
    log.propagate = False
    setup = command.receive()
    if not isinstance(setup, Setup):
        return
    jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
    scope = Scope()

    def listen() -> None:
        while isinstance(job := command.receive(), Job):
            jobs.put(job)
        scope.cancel()
        jobs.put(None)

    threading.Thread(target=listen, daemon=True).start()
    try:
        suite = Suite(setup.tests, setup.scratch)
        command.send(Collected(suite.collect()))
    except BadTests as error:
        command.send(Collected([], str(error)))
        jobs.get()
        return
    with contextlib.ExitStack() as stack:
        pool = None
        while job := jobs.get():
            # Not before the first job, by when the command has built the image.
            pool = pool or stack.enter_context(SandboxPool(1, setup.policy))
            try:
                scope.run(partial(pool.map, partial(_grade, command, setup, suite), [job]))
                command.send(Ended())
            except Exception as error:
                command.send(Ended(error_text(error) or type(error).__name__))


def _grade(command: _Command, setup: Setup, suite: Suite, box: Sandbox, job: Job) -> None:
    attempt = Attempt(box, job.source, setup.options)
    copy = attempt.run(job.entry)
    command.send(Ran(job.entry, copy))
    if copy is not None:
        suite.run(Student(box, attempt), job.done, command.send)
