"""A host in a process of its own, so that a test can kill it."""

import ast
import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from nb_sandbox import Sandbox
from nb_sandbox.client.client import Client
from nb_sandbox.errors import SandboxError


class Host:
    """Opens the named sandbox where the last host left it. `within` is a command to run it in."""

    def __init__(self, name, settings, within=(), variables=()):
        self.process = subprocess.Popen(
            [*within, sys.executable, __file__, name, repr(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, **dict(variables)},
        )

    def _send(self, expression, operations=0):
        print(repr((expression, operations)), file=self.process.stdin, flush=True)

    def ask(self, expression):
        """The value of an expression about `box`, which must be a literal."""
        self._send(expression)
        return self.answer()

    def answer(self):
        value, error = ast.literal_eval(self.process.stdout.readline())
        if error:
            raise SandboxError(error)
        return value

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def kill_during(self, expression, operations):
        """Kill it after so many file operations and requests. Returns whether it finished first."""
        self._send(expression, operations)
        answer = self.process.stdout.readline()
        self.kill()
        assert self.process.returncode == -signal.SIGKILL
        assert answer in ("", "(None, None)\n"), answer
        return bool(answer)


class Owner(Host):
    """An agent's program, whose answers are text. The end of the block stops its sandbox."""

    def __init__(self, name, settings, variables=(), **more):
        super().__init__(name, {**settings, **more}, variables=variables)
        assert self.ask("box.name") == name

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            try:
                if self.process.returncode is None:
                    self.process.communicate(timeout=60)
            finally:
                self.process.kill()

    def begin(self, expression):
        self._send(f"str(({expression}))")

    def ask(self, expression):
        self.begin(expression)
        return self.answer()


@contextlib.contextmanager
def on_a_small_disk(settings, megabytes):
    """Yield a host whose `state_dir` is on one, and a function that leaves so many pages free."""
    folder = tempfile.mkdtemp()
    os.chmod(folder, 0o755)
    small_disk = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--size",
        str(megabytes << 20),
        "--tmpfs",
        folder,
    ]
    host = Host("full", {**settings, "state_dir": f"{folder}/state"}, small_disk)

    def fill_but_for(pages):
        filler, room = f"{folder}/filler", pages * os.sysconf("SC_PAGE_SIZE")
        fill = f"head -c {megabytes + 1}M /dev/zero >{filler} 2>/dev/null"
        host.ask(f"os.system({f'{fill}; truncate -s -{room} {filler}'!r})")

    try:
        yield host, fill_but_for
    finally:
        host.kill()
        os.rmdir(folder)


def serve(name, settings):
    left = 0

    def counted(function):
        def call(*given, **options):
            nonlocal left
            result = function(*given, **options)
            left -= 1
            if not left:
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return call

    os.rename, os.replace, Path.unlink = map(counted, (os.rename, os.replace, Path.unlink))
    for method in ("request", "change_session", "ask_worker", "load_variables"):
        setattr(Client, method, counted(getattr(Client, method)))
    box = Sandbox(name, **settings).start(resume=True)
    for line in sys.stdin:
        expression, left = ast.literal_eval(line)
        try:
            answer = eval(expression, {"box": box, "os": os, "Sandbox": Sandbox}), None
        except SandboxError as error:
            answer = None, f"{type(error).__name__}: {error}"
        print(repr(answer), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], ast.literal_eval(sys.argv[2]))
