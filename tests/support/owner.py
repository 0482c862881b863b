"""Another program that runs a named sandbox, as an agent's does."""

import os
import subprocess
import sys

from .kernel import environment

_PROGRAM = """
import sys
from nb_sandbox import Sandbox
for line in sys.stdin:
    try:
        exec(eval(line))
    except Exception as error:
        answer = error
    print(repr(str(globals().pop("answer", ""))), flush=True)
"""


class Owner:
    """It has the sandbox as `box`, started. The end of the block stops it, and keeps its files."""

    def __init__(self, name, settings, variables=(), **more):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = {**os.environ, **environment(settings), **dict(variables)}
        self.process = subprocess.Popen([sys.executable, "-c", _PROGRAM], env=env, **pipes)
        assert self.ask(f"(box := Sandbox({name!r}, **{more!r}).start()).name") == name

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            try:
                self.process.communicate(timeout=60)
            finally:
                self.process.kill()

    def begin(self, expression):
        print(repr(f"answer = {expression}"), file=self.process.stdin, flush=True)

    def answer(self):
        return eval(self.process.stdout.readline())

    def ask(self, expression):
        """Return its value, or its error, as text."""
        self.begin(expression)
        return self.answer()

    def kill(self):
        self.process.kill()
        self.process.wait()
