"""``doctor``: names the engine, and tries each protection from inside a real sandbox."""

from __future__ import annotations

import os
import socket
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from ..api.sandbox import Sandbox, parts_of
from ..config.policy import SandboxPolicy
from ..engines.choice import named
from ..errors import SandboxError
from ..protocol.text import one_line
from ..results import Output
from ..runtime.front_end import FrontEnd
from .commands import Context, Response, Risk, command

# Each check is a program that prints "held" only if what it tried was refused.
_PRELUDE = """\
import ctypes, os, shutil, socket, subprocess, sys, time
status = dict(line.split(":", 1) for line in open("/proc/self/status"))
libc = ctypes.CDLL(None)
def fails(action):
    try:
        action()
    except OSError:
        return True
def verdict(held):
    print("held" if held else "open")
"""
_PROCESSES = """\
children = []
def fork():
    for _ in range(64):
        children.append(os.fork() or time.sleep(30) or os._exit(0))
verdict(fails(fork))
for pid in children:
    os.kill(pid, 9)
"""
_CPU = """\
wall, cpu = time.monotonic(), time.process_time()
while time.monotonic() - wall < 0.6:
    pass
verdict(time.process_time() - cpu < 0.45)
"""
_MEMORY = "hog = [b'x' * (1 << 20) for _ in range(256)]; time.sleep(2)"
_DISK = """\
file = open("/workspace/hog", "wb", 0)
verdict(fails(lambda: [file.write(bytes(1 << 20)) for _ in range(32)]) or time.sleep(5))
"""


@dataclass(frozen=True)
class Finding:
    name: str
    held: bool
    detail: str

    def __str__(self) -> str:
        return f"  {'ok     ' if self.held else 'MISSING'}  {self.name:<19}{self.detail}".rstrip()


@command(refuses=Risk.WIDENS)
def doctor(context: Context, settings: Mapping[str, object]) -> Response[bool]:
    """Examine a new sandbox that is like this one, but for these settings."""
    box, show = context.box, context.on_output or (lambda output: None)
    policy = context.settings.policy() if context.settings else box.policy
    if policy.engine == "auto" and (stored := parts_of(box).runtime.store.identity()):
        policy = policy.replace(engine=stored.engine)
    held = examine(policy.replace(**settings), lambda line: show(Output("stdout", f"{line}\n")))
    return Response(held)


def examine(policy: SandboxPolicy, show: Callable[[str], object]) -> bool:
    """Show the report line by line. Returns whether every protection held."""
    try:
        # The hogs run under small limits, and away from the user's folders and secrets.
        small = policy.replace(
            **dict.fromkeys(
                ("project", "mounts", "ports", "forward_env", "env_file", "allow_commands")
            ),
            **dict.fromkeys(("secrets", "models", "requirements", "python", "packages")),
            memory="128m" if policy.memory else 0,
            pids=32 if policy.pids else 0,
            cpus=0.5 if policy.cpus else 0,
            disk="8m" if policy.disk else 0,
        )
        missing = 0
        with Sandbox(policy=small, _front_end=FrontEnd(warn=lambda notice: None)) as box:
            runtime = parts_of(box.start()).runtime
            show(f"Engine: {named(runtime.engine_name, small).probe()}")
            for failure in runtime.passed_over:
                show(f"Not {failure.engine}: {failure.reason}")
            for finding in _findings(box):
                show(str(finding))
                missing += not finding.held
    except SandboxError as error:
        show(str(error))
        return False
    show(f"{missing} missing." if missing else "Every protection held.")
    return not missing


def _findings(box: Sandbox) -> Iterator[Finding]:
    protections = box.status().protections

    def check(name: str, tried: str, code: str, stopped_by: str = "") -> Finding:
        result = box.exec(["python3", "-c", _PRELUDE + code], timeout=20)
        stopped = any(notice.code == stopped_by for notice in result.notice_data)
        held = result.stdout.startswith("held") or stopped
        claim = protections.get(name.replace(" ", "_"))
        if claim and claim.fix:
            tried += f" ({claim.detail}). {claim.fix}"
        elif claim and not held:
            tried += f" ({claim.detail}). Look at the settings, and at the engine's own."
        if not held and result.stderr:
            tried += f" The check failed: {one_line(result.stderr.strip().splitlines()[-1])}"
        return Finding(name, held, tried)

    yield check("user", "tried to be root", "verdict(os.getuid() != 0)")
    yield check(
        "capabilities",
        "tried to give a file away",
        'verdict(not int(status["CapEff"], 16) and fails(lambda: os.chown("/workspace", 1, 1)))',
    )
    yield check(
        "no new privileges", "the kernel says so", "verdict(libc.prctl(39, 0, 0, 0, 0) == 1)"
    )
    yield check(
        "seccomp", "tried to make a user namespace", "verdict(libc.unshare(0x10000000) != 0)"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        reach = f"socket.create_connection({listener.getsockname()}, 2)"
        # A cluster gives it an interface, and blocks what goes through that.
        in_cluster = parts_of(box).runtime.ensure().container.in_cluster
        alone = "True" if in_cluster else "len(socket.if_nameindex()) == 1"
        yield check(
            "network", "tried to call the host", f"verdict(fails(lambda: {reach}) and {alone})"
        )
    yield check(
        "read only",
        "tried to write to /usr",
        'verdict(fails(lambda: open("/usr/x", "w")) and os.statvfs("/").f_flag & os.ST_RDONLY)',
    )
    with tempfile.NamedTemporaryFile(prefix="nb-sandbox-canary-") as canary:
        yield check(
            "host files", "tried to open a canary", f"verdict(fails(lambda: open({canary.name!r})))"
        )
    variable = f"NB_CANARY_{os.urandom(4).hex()}"
    os.environ[variable] = "1"
    try:
        box.restart()
    finally:
        del os.environ[variable]
    yield check(
        "host environment", "looked for a canary", f"verdict({variable!r} not in os.environ)"
    )
    yield check(
        "supervisor",
        "tried to kill it, and to read its memory",
        'os.kill(1, 9); verdict(fails(lambda: open("/proc/1/mem")))',
    )
    stuck = box.exec(["sh", "-c", "trap '' INT; sleep 5"], timeout=0.3)
    yield Finding(
        "timeout", stuck.timed_out and not stuck.state_lost, "tried to outlast it, ignoring SIGINT"
    )
    limits = {
        "pids": ("tried 64 processes, with 32 allowed", _PROCESSES, ""),
        "cpus": ("tried a whole core, with half allowed", _CPU, ""),
        "disk": ("tried 32 MB, with 8 allowed", _DISK, "disk_limit"),
        "memory": ("tried 256 MB, with 128 allowed", _MEMORY, "out_of_memory"),
    }
    for name, (tried, code, stopped_by) in limits.items():
        if not getattr(box.policy, name):
            yield Finding(name, False, f"no limit is set. Set {name}.")
        elif name == "cpus" and not protections[name].enforced:
            yield Finding(name, False, f"{protections[name].detail}. {protections[name].fix}")
        else:
            yield check(name, tried, code, stopped_by)
