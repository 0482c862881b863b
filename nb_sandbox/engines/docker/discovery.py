"""Finding the Docker daemon in the order that the docker command does."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ... import system
from ...config import sockets
from ...errors import EngineError
from ...system import local_sockets
from ...system import text as encodings
from .endpoint import Endpoint

_NOT_INSTALLED = (
    "Docker is not installed. Get it from https://docs.docker.com/get-docker/, "
    "or set DOCKER_HOST to a daemon elsewhere."
)


def find_daemon(options: Mapping[str, str]) -> Endpoint:
    """``options`` are the policy's ``engine_options``, which act as the command's flags do."""
    folder = sockets.docker_folder()
    host = options.get("host") or os.environ.get("DOCKER_HOST")
    context = options.get("context")
    if not context and not host:
        context = os.environ.get("DOCKER_CONTEXT")
        context = context or _read(folder / "config.json").get("currentContext")
    if context and context != "default":
        return _from_context(context, folder)
    if host:
        return _from_host(host, options.get("cert_path"), folder)
    if system.WINDOWS:
        pipe = sockets.DEFAULT_PIPE
        if shutil.which("docker") or local_sockets.listens(pipe):
            return Endpoint(f"npipe://{pipe}")
        raise EngineError(_NOT_INSTALLED)
    usual = sockets.docker_sockets()
    found = [path for path in usual if os.path.exists(path)]
    # None is running, so name the one that is installed, for the advice on starting it.
    found += [path for path in usual if os.path.islink(path)]
    if not shutil.which("dockerd"):
        apps = filter(sockets.how_to_start, usual)
        found += [path for path in apps if os.path.isdir(os.path.dirname(path))]
    if found or shutil.which("dockerd") or shutil.which("docker"):
        return Endpoint(f"unix://{found[0] if found else sockets.DEFAULT}")
    raise EngineError(_NOT_INSTALLED)


def _from_host(host: str, certificates: str | None, folder: Path) -> Endpoint:
    url = host.strip() if "://" in host else f"tcp://{host.strip()}"
    verify = bool(certificates or os.environ.get("DOCKER_TLS_VERIFY"))
    if not url.startswith("tcp://") or not (verify or os.environ.get("DOCKER_TLS")):
        return Endpoint(url)
    certificates = certificates or os.environ.get("DOCKER_CERT_PATH") or str(folder)
    return Endpoint(url, os.path.expanduser(certificates), verify)


def _from_context(name: str, folder: Path) -> Endpoint:
    # docker-py's own reader drops TLS for a context that has a CA and no client certificate.
    key = hashlib.sha256(name.encode()).hexdigest()
    found = _read(folder / "contexts/meta" / key / "meta.json").get("Endpoints", {}).get("docker")
    if not found or not found.get("Host"):
        raise EngineError(
            f"Docker has no context named {name!r}. Choose one of `docker context ls` with "
            "`docker context use NAME` or DOCKER_CONTEXT."
        )
    certificates = folder / "contexts/tls" / key / "docker"
    verify = not found.get("SkipTLSVerify")
    if found["Host"].startswith("tcp://") and (certificates.is_dir() or not verify):
        return Endpoint(found["Host"], str(certificates), verify)
    return Endpoint(found["Host"])


def _read(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(encodings.decode(path.read_bytes(), strict=True).strip() or "{}")
        if not isinstance(content, dict):
            raise ValueError("it is not a JSON object")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise EngineError(f"Can't read {path}: {error}. Repair it, or set DOCKER_HOST.") from None
    return content
