"""The kernel of `test_threads.py`: it takes steps on several threads, and reports on its stdout."""

import ast
import contextlib
import logging
import os
import signal
import sys
import threading
import time

from nb_sandbox import Sandbox, SandboxError
from nb_sandbox.errors import PolicyError

_reporting = threading.Lock()


def report(**fields):
    with _reporting:
        print(repr(fields), flush=True)


class Warnings(logging.Handler):
    def emit(self, record):
        report(told=record.getMessage())


def checked(result):
    report(told=" ".join(result.notices))
    return result.check()


def switch(box, folder):
    """It is refused while a step of another thread runs."""
    for _ in range(100):
        with contextlib.suppress(PolicyError):
            return box.configure(project=folder)
        time.sleep(0.02)
    return box.configure(project=folder)


def take(box, kind, number, given):
    """Do it to the sandbox, and return what that showed."""
    match kind:
        case "cell":
            code = f"__import__('time').sleep({given}); log = (*globals().get('log', ()), {number})"
            return ast.literal_eval(checked(box.run(f"{code}; log")).value_repr)
        case "append":
            checked(box.exec(["sh", "-c", f"echo {number} >> ~/file"]))
        case "read":
            return tuple(
                map(int, checked(box.exec(["sh", "-c", "cat ~/file || :"])).stdout.split())
            )
        case "look":
            return checked(box.exec(["sh", "-c", "grep -r . || :"], cwd="/workspace")).stdout
        case "write" | "move" | "delete":
            checked(box.exec(["sh", "-c", given], cwd="/workspace"))
        case "job":
            # No call comes after it, so nothing looks at what it wrote.
            if box.spawn(["sh", "-c", given], cwd="/workspace").wait():
                raise SandboxError("The job was ended.")
        case "apply":
            report(told=str(box.apply(overwrite=True).backup))
        case "discard":
            box.discard(given)
        case "switch":
            switch(box, given)
        case "undo":
            try:
                return len(box.undo().cells)
            except SandboxError as error:
                if "Nothing was changed" not in str(error) and "not running" not in str(error):
                    raise
                return 0
        case "configure":
            return box.configure(**given)
        case "save":
            box.save(str(number))
        case "load":
            box.load(str(given))
        case "reset":
            box.reset()
        case "stop":
            box.stop()
        case "kill":
            if client := box._runtime.running():
                client.container.kill()
                while not client.connection.failure:
                    time.sleep(0.005)
        case "kill_kernel":
            time.sleep(given)
            os.kill(os.getpid(), signal.SIGKILL)
    return None


def take_all(box, steps):
    for kind, number, given in steps:
        report(number=number, began=time.monotonic())
        try:
            outcome = {"seen": take(box, kind, number, given), "failure": None}
        except SandboxError as error:
            outcome = {"failure": f"{type(error).__name__}: {error}"}
        report(number=number, ended=time.monotonic(), **outcome)


def main(name, settings):
    logging.getLogger("nb_sandbox").addHandler(Warnings())
    box = Sandbox(name, **settings)
    for line in sys.stdin:
        lanes = [threading.Thread(target=take_all, args=[box, s]) for s in ast.literal_eval(line)]
        for lane in lanes:
            lane.start()
        for lane in lanes:
            lane.join()
        report(project=box.policy.project)


if __name__ == "__main__":
    main(sys.argv[1], ast.literal_eval(sys.argv[2]))
