"""A script in the place of pip, uv and conda. It has the host install, since the sandbox has no
network, and leaves all else to the real program. ``python -m pip`` gets here by a .pth file."""

from __future__ import annotations

import json
import os
import resource
import socket
import sys


def ask(tool: str, words: list[str]) -> None:
    """Exit if the host has dealt with it."""
    words = words[1:] if tool == "uv" and words[:1] == ["pip"] else words * (tool != "uv")
    at = next((at for at, word in enumerate(words) if not word.startswith("-")), 0)
    if words[at : at + 1] != ["install"] or {"-h", "--help"} & set(words):
        return
    del words[at]
    tag = resource.getrlimit(resource.RLIMIT_RSS)[0]
    with socket.socket(socket.AF_UNIX) as link:
        if link.connect_ex(f"{os.path.dirname(__file__)}/install"):
            return
        link.sendall(json.dumps({"asked": [tag, tool, words, os.getcwd()]}).encode())
        link.shutdown(socket.SHUT_WR)
        status, text = json.loads(link.makefile("rb").read() or "[null, null]")
    if status is not None:
        os.write(2 if status else 1, text.encode(errors="replace"))
        os._exit(status)


def run_real(tool: str, words: list[str], own_folder: str) -> None:
    for folder in os.get_exec_path():
        if folder != own_folder and os.access(f"{folder}/{tool}", os.X_OK):
            os.execv(f"{folder}/{tool}", [tool, *words])
    if tool.startswith("pip"):
        os.execvp("python3", ["python3", "-m", "pip", *words])
    command = "uv pip" if tool == "uv" else tool
    sys.exit(
        f"This sandbox has no {tool}. Of its commands, only `{command} install` in a cell works."
    )


if __name__ == "__main__":
    own_folder, tool = os.path.split(sys.argv[1])
    ask(tool, sys.argv[2:])
    run_real(tool, sys.argv[2:], own_folder)
elif __name__ == "module":
    with open("/proc/self/cmdline", "rb") as file:
        # The module's name is the last word before its own arguments.
        module = os.fsdecode(file.read().split(b"\0")[-len(sys.argv) - 1])
    if module in ("pip", "uv"):
        ask(module, sys.argv[1:])
