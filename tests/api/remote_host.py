"""A host in a process of its own, so that a test can kill it."""

import ast
import os
import signal
import subprocess
import sys
from pathlib import Path

from nb_sandbox import Sandbox
from nb_sandbox.client.client import Client
from nb_sandbox.errors import SandboxError


class Host:
    """Opens the named sandbox where the last host left it. `within` is a command to run it in."""

    def __init__(self, name, settings, within=()):
        self._process = subprocess.Popen(
            [*within, sys.executable, __file__, name, repr(settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def _send(self, expression, operations=0):
        print(repr((expression, operations)), file=self._process.stdin, flush=True)

    def ask(self, expression):
        """The value of an expression about `box`, which must be a literal."""
        self._send(expression)
        value, error = ast.literal_eval(self._process.stdout.readline())
        if error:
            raise SandboxError(error)
        return value

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def kill_during(self, expression, operations):
        """Kill it after so many file operations and requests. Returns whether it finished first."""
        self._send(expression, operations)
        answer = self._process.stdout.readline()
        self.kill()
        assert self._process.returncode == -signal.SIGKILL
        assert answer in ("", "(None, None)\n"), answer
        return bool(answer)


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
            answer = eval(expression, {"box": box, "os": os}), None
        except SandboxError as error:
            answer = None, f"{type(error).__name__}: {error}"
        print(repr(answer), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], ast.literal_eval(sys.argv[2]))
