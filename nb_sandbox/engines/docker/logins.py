"""``Logins``: the user's credentials for the registries that one pull or build needs.

docker-py would run every credential helper, with no time limit, and fail if any of them did.
"""

from __future__ import annotations

import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Iterable
from typing import Any

from docker import auth

from ...config.sockets import docker_folder
from ...system import processes

_HELPER_TIMEOUT = 15.0

Login = dict[str, str]


class Logins:
    """A registry whose login can't be had is tried with none, and ``failures`` says why."""

    def __init__(self, images: Iterable[str]) -> None:
        self.failures: list[str] = []
        self.found: dict[str, Login] = {}
        config = _config()
        registries = (auth.resolve_index_name(auth.split_repo_name(name)[0]) for name in images)
        for registry in dict.fromkeys(registries):
            server = auth.INDEX_URL if registry == auth.INDEX_NAME else registry
            helper = _entry(config.get("credHelpers"), registry) or config.get("credsStore")
            login = self._ask(f"docker-credential-{helper}", server) if helper else None
            if login := login or _stored(_entry(config.get("auths"), registry)):
                self.found[server] = {**login, "serveraddress": server}

    def _ask(self, program: str, server: str) -> Login | None:
        try:
            status, output, complaint = _run(program, server)
            if not status:
                reply = json.loads(output)
                if reply["Username"] == "<token>":
                    return {"identitytoken": reply["Secret"]}
                login = {"username": reply["Username"], "password": reply["Secret"]}
                return login if reply["Secret"] else None
            if "credentials not found" in output.lower():
                return None
            detail = " ".join(f"{output} {complaint}".split())[:300]
            failure = f"failed: {detail or f'status {status}'}"
        except FileNotFoundError:
            failure = "is not on PATH"
        except OSError as error:
            failure = f"can't be run: {error.strerror}"
        except subprocess.TimeoutExpired:
            failure = f"gave no answer in {_HELPER_TIMEOUT:g} seconds"
        except (ValueError, LookupError, TypeError):
            # What it printed may hold the secret.
            failure = "gave an answer that is not a login"
        self.failures.append(
            f"No login came from {program}, the credential helper for {server}, which "
            f"{failure.rstrip('.')}. If the image is private, repair that."
        )
        return None


def _run(program: str, server: str) -> tuple[int, str, str]:
    # Files, since an agent that the helper leaves running would hold a pipe open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaint:
        with subprocess.Popen(
            [processes.on_path(program), "get"],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=complaint,
            **processes.APART,
        ) as process:
            try:
                process.communicate(server.encode(), _HELPER_TIMEOUT)
            except BaseException:
                processes.kill_apart(process)
                raise
        output.seek(0)
        complaint.seek(0)
        out, err = output.read(1 << 16), complaint.read(1 << 16)
    return process.returncode, out.decode(errors="replace"), err.decode(errors="replace")


def _config() -> dict[str, Any]:
    try:
        return dict(json.loads((docker_folder() / "config.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _entry(table: object, registry: str) -> Any:
    """The key may be a registry's name, or a URL of it."""
    if not isinstance(table, dict):
        return None
    others = (value for key, value in table.items() if auth.resolve_index_name(key) == registry)
    return table.get(registry) or next(filter(None, others), None)


def _stored(entry: Any) -> Login | None:
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        if entry.get("identitytoken"):
            return {"identitytoken": entry["identitytoken"]}
        return dict(zip(("username", "password"), auth.decode_auth(entry["auth"]), strict=True))
    return None


def images_in(dockerfile: bytes) -> list[str]:
    """The images that a Dockerfile starts from or copies from, with its arguments' defaults."""
    text = re.sub(r"(?m)^[ \t]*#.*\n?", "", dockerfile.decode(errors="replace"))
    values: dict[str, str] = {}
    stages, images = {"scratch"}, []

    def expand(word: str) -> str:
        pattern = r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})"
        return re.sub(pattern, lambda m: values.get(m[1] or m[2]) or m[3] or "", word).strip("\"'")

    for line in re.sub(r"\\[ \t]*\n", "", text).splitlines():
        verb, *words = line.split() or [""]
        plain = [word for word in words if not word.startswith("--")]
        if verb.upper() == "ARG":
            for name, _, value in (word.partition("=") for word in words):
                values[name] = values.get(name) or expand(value)
            continue
        sources = [word.removeprefix("--from=") for word in words if word.startswith("--from=")]
        named = {"FROM": plain[:1], "COPY": sources}.get(verb.upper(), [])
        for name in map(expand, named):
            if name and name.lower() not in stages and not name.isdecimal():
                images.append(name)
        if verb.upper() == "FROM":
            stages.update(name.lower() for name in plain[2:3])
    return images
