"""Drives an engine through its contract alone, with a tiny program in place of the guest."""

import ast
import atexit
import contextlib
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import nb_sandbox
from nb_sandbox.config.policy import SandboxPolicy
from nb_sandbox.engines import Storage
from nb_sandbox.engines.bubblewrap import BubblewrapEngine

NOT_ROOT = 65534 if os.geteuid() == 0 else os.geteuid()
SYSTEM_PYTHON = "/usr/bin/python3"

PROGRAM = """
import ctypes, errno, os, socket, subprocess, sys
libc = ctypes.CDLL(None, use_errno=True)
def sh(command):
    done = subprocess.run(["bash", "-c", command], stdin=-3, stdout=-1, stderr=-2, text=True)
    return done.stdout.strip()
def call(number, *arguments):
    failed = libc.syscall(*map(ctypes.c_long, (number, *arguments))) < 0
    return errno.errorcode[ctypes.get_errno()] if failed else "ok"
for line in sys.stdin:
    try:
        value = eval(line)
    except OSError as error:
        value = errno.errorcode[error.errno]
    print(ascii(value), flush=True)
"""


class Box:
    def __init__(self, container):
        self.container = container
        self.protections = container.protections

    def ask(self, expression):
        """Its value inside, or the name of the errno that it raised."""
        self.container.send(expression.encode() + b"\n")
        reply = b""
        while not reply.endswith(b"\n"):
            more = self.container.receive()
            assert more, self.container.explain()
            reply += more
        return ast.literal_eval(reply.decode())

    def sh(self, command):
        return self.ask(f"sh({command!r})")

    def status(self):
        lines = self.sh("cat /proc/self/status").splitlines()
        return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


@contextlib.contextmanager
def running(folder=None, engine=BubblewrapEngine, program=PROGRAM, **settings):
    """With no folder, the storage is temporary."""
    with contextlib.ExitStack() as stack:
        own = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        engine = engine(SandboxPolicy(**{"state_dir": own, **settings}))
        storage = Storage("test", own, named=bool(folder))
        if not folder:
            stack.callback(engine.erase, storage)
        container = engine.start(program, storage, lambda line: None)
        stack.callback(container.kill)
        yield Box(container)


@contextlib.contextmanager
def public_folder():
    """One that every user can enter, unlike pytest's own."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


@functools.cache
def _public_copy():
    """The package and this module, where every user can import them."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    shutil.copytree(Path(nb_sandbox.__file__).parent, f"{folder}/nb_sandbox")
    shutil.copy(__file__, folder)
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    return folder


def as_host(code, *, python=sys.executable, user=None, cwd="/", prefix=(), **env):
    """Run code in another host process, which has this module's names. Gives what it printed."""
    other = user not in (None, os.geteuid())
    done = subprocess.run(
        [*prefix, python, "-c", "from driver import *\n" + textwrap.dedent(code)],
        env={"PATH": os.environ["PATH"], "PYTHONPATH": _public_copy(), **env},
        cwd=cwd,
        capture_output=True,
        text=True,
        **({"user": user, "group": user, "extra_groups": []} if other else {}),
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def members(container):
    """The launcher's descendants. Other hosts import this module, and may lack psutil."""
    import psutil

    return psutil.Process(container.process.pid).children(recursive=True)


def is_gone(process):
    import psutil

    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
