"""Asks the Jupyter server that started this kernel where its notebooks are now."""

from __future__ import annotations

import contextlib
import json
import os
import re
import sys
from pathlib import Path

from .processes import parent_id

_TIMEOUT = 2
_LOOPBACK = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "*": "localhost", "::": "::1"} | {
    name: name for name in ("localhost", "127.0.0.1", "::1")
}


def kernel_id() -> str:
    """Return the id that the server knows this kernel by, or nothing."""
    path = connection_file()
    match = re.fullmatch(r"kernel-([0-9a-f-]{36})\.json", path.name) if path else None
    return match[1] if match else ""


def notebooks() -> dict[str, list[str]]:
    """Return the notebooks of each kernel, by its id. Empty if the server can't be asked.

    Only this process's parent is asked, on loopback, with the token that it has left for its user.
    """
    path, parent = connection_file(), os.environ.get("JPY_PARENT_PID", "")
    if not (path and kernel_id() and parent.isdecimal()):
        return {}
    import http.client

    found: dict[str, list[str]] = {}
    with contextlib.suppress(
        OSError, ValueError, LookupError, TypeError, http.client.HTTPException
    ):
        server = json.loads(path.with_name(f"jpserver-{parent_id(int(parent))}.json").read_bytes())
        if server["secure"] or server.get("sock"):
            return {}
        address = _LOOPBACK[server["hostname"]], server["port"]
        with contextlib.closing(http.client.HTTPConnection(*address, _TIMEOUT)) as connection:
            url = f"{server['base_url']}api/sessions?no_track_activity=1"
            connection.request("GET", url, headers={"Authorization": f"token {server['token']}"})
            for session in json.load(connection.getresponse()):
                notebook = os.path.join(server["root_dir"], session["path"])
                if session["type"] == "notebook" and os.path.isfile(notebook):
                    found.setdefault(session["kernel"]["id"], []).append(notebook)
    return found


def connection_file() -> Path | None:
    module = sys.modules.get("ipykernel.kernelapp")
    if module is None or not module.IPKernelApp.initialized():
        return None
    return Path(module.IPKernelApp.instance().abs_connection_file)
