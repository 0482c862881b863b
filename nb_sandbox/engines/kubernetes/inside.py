"""What runs in a Pod before the sandbox's program.

It is sent as text, so it keeps to the standard library of Python 3.8. The first argument names
the step.
"""

from __future__ import annotations

import array
import contextlib
import json
import os
import resource
import select
import socket
import sys
import time


def prepare(home: str) -> None:
    """Make the folders as their user, since the kubelet would as root and git distrusts those."""
    for name in ("workspace", "home"):
        with contextlib.suppress(FileExistsError):
            os.mkdir(f"/run/files/{name}")
            # Drops the volume's setgid bit. Not every kind of volume has modes.
            with contextlib.suppress(OSError):
                os.chmod(f"/run/files/{name}", 0o755)
    uid, gid = os.getuid(), os.getgid()
    shell = "/bin/bash" if os.path.exists("/bin/bash") else "/bin/sh"
    for name, line in (
        ("passwd", f"sandbox:x:{uid}:{gid}::{home}:{shell}"),
        ("group", f"sandbox:x:{gid}:"),
    ):
        lines = read(f"/etc/{name}").splitlines()
        if not any(each.split(":")[2:3] == line.split(":")[2:3] for each in lines):
            lines.insert(0, line)
        with open(f"/run/names/{name}", "w", errors="surrogateescape") as file:
            file.write("\n".join(lines) + "\n")


def read(path: str) -> str:
    with contextlib.suppress(OSError), open(path, errors="surrogateescape") as file:
        return file.read()
    return ""


def api_server() -> tuple[str, int]:
    return os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])


def reachable(targets: list[tuple[str, int]]) -> str:
    """The first target to accept a connection. Three tries, so that one lost packet is no wall."""
    with contextlib.ExitStack() as stack:
        pending = {}
        for _ in range(3):
            for host, port in targets:
                with contextlib.suppress(OSError):
                    family = socket.AF_INET6 if ":" in host else socket.AF_INET
                    attempt = stack.enter_context(socket.socket(family))
                    attempt.setblocking(False)
                    with contextlib.suppress(BlockingIOError):
                        attempt.connect((host, port))
                    pending[attempt] = f"{host}:{port}"
            deadline = time.monotonic() + 0.15
            while (left := deadline - time.monotonic()) > 0:
                for attempt in select.select([], list(pending), [], left)[1]:
                    target = pending.pop(attempt)
                    if not attempt.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
                        return target
    return ""


def control() -> None:
    """Show that the check can see an open network."""
    if not any(reachable([api_server()]) for _ in range(20)):
        sys.exit(3)


def limit_processes(limit: int) -> bool:
    """A Pod has no limit of its own. Says whether the runtime honours this one."""
    hard = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(resource.RLIMIT_NPROC, (1, limit))
    try:
        os.waitpid(os.fork() or os._exit(0), 0)
    except BlockingIOError:
        return True
    finally:
        resource.setrlimit(resource.RLIMIT_NPROC, (limit, limit))
    return False


def boot(network: str, pids: str, program: str) -> None:
    """Check the network, take the descriptor for output, report, and become the program."""
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("\0nb-sandbox")
    listener.listen(1)
    reached = ""
    if network == "closed":
        # Some network plugins close a new Pod only after it has started.
        deadline = time.monotonic() + 10
        targets = [api_server(), (os.environ["KUBERNETES_NODE"], 10250)]
        while (reached := reachable(targets)) and time.monotonic() < deadline:
            time.sleep(0.2)
    with listener, listener.accept()[0] as link:
        output = array.array("i", link.recvmsg(1, socket.CMSG_LEN(4))[1][0][2])[0]
    # containerd closes stdin when the container's own stdout ends, so keep that open.
    os.dup(1)
    os.dup2(output, 1)
    os.close(output)
    status = read("/proc/self/status")
    report = {
        "reached": reached,
        "api": api_server()[0],
        "seccomp": "Seccomp:\t2" in status,
        "pids": pids != "0" and limit_processes(int(pids)),
        "oom_group": read("/sys/fs/cgroup/memory.oom.group").strip() == "1",
    }
    print(json.dumps(report), flush=True)
    if reached:
        sys.stdin.buffer.read()
        sys.exit(1)
    # The kubelet adds these even without service links.
    for name in [name for name in os.environ if name.startswith("KUBERNETES_")]:
        del os.environ[name]
    # Not execve: the spare descriptor would survive it only if cells inherited it too.
    del sys.argv[1:]
    exec(program, {"__name__": "__main__"})


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
