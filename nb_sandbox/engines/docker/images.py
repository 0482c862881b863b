"""``Images``: pulls or builds the image that a policy asks for, once."""

from __future__ import annotations

import dataclasses
import fcntl
import hashlib
import re
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from docker.errors import APIError, DockerException, NotFound

from ...errors import ImageError
from ...parsing import show_size
from ...policy import SandboxPolicy
from ...upstream import read_upstream
from ..base import Progress
from .context import DOCKERFILE, Context, recipe_context, user_context
from .daemon import LABEL, Daemon, reason

STOCK_BASE = f"python:3.{sys.version_info.minor}-slim"

_NAME = re.compile(r"[A-Za-z0-9\[](?:(?!\.\.|//)[\w.:/@\[\]-]){0,400}", re.ASCII)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class Image:
    id: str
    labels: Mapping[str, str]
    volumes: Sequence[str]


def tag_for(kind: str, *content: str) -> str:
    return f"nb-sandbox:{kind}-{hashlib.sha256(repr(content).encode()).hexdigest()[:20]}"


class Images:
    def __init__(self, daemon: Daemon, policy: SandboxPolicy, progress: Progress) -> None:
        self.daemon = daemon
        self._policy = policy
        self._progress = progress

    def wanted(self) -> Image:
        policy = self._policy
        if policy.image:
            image = self._pulled(policy.image)
        elif policy.dockerfile:
            image = self._built("dockerfile", user_context(policy.dockerfile))
        else:
            base = self._pulled(policy.base_image or STOCK_BASE)
            image = self._built("default", recipe_context(), base)
        if policy.packages:
            image = self._built("packages", recipe_context(policy.packages), image)
        return image

    def once(self, name: str, make: Callable[[], None]) -> Image:
        """The image of this name. Of the threads and kernels that lack it, one calls ``make``."""
        if image := self._find(name):
            return image
        folder = Path(self._policy.state_dir, "builds")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = (folder / hashlib.sha256(name.encode()).hexdigest()[:20]).open("w")
        except OSError as error:
            raise ImageError(f"Can't write to {folder}: {error.strerror}. Set state_dir.") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._progress("Waiting for another sandbox that is making the same image")
                fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if not self._find(name):
                    make()
            finally:
                # Closing is not enough if the kernel has forked meanwhile.
                fcntl.flock(lock, fcntl.LOCK_UN)
        if image := self._find(name):
            return image
        raise ImageError(f"{self.daemon.name} stopped before it had made {name}. Try again.")

    def _find(self, name: str) -> Image | None:
        try:
            found = self.daemon.api.call("GET", f"/images/{name}/json").json()
        except NotFound:
            return None
        config = found.get("Config") or {}
        return Image(found["Id"], config.get("Labels") or {}, sorted(config.get("Volumes") or ()))

    def _pulled(self, name: str) -> Image:
        if not _NAME.fullmatch(name):
            raise ImageError(f"{name!r} is not an image's name. Write it as in {STOCK_BASE}.")
        try:
            return self.once(name, lambda: self._pull(name))
        except APIError as error:
            raise self._unpulled(name, reason(error)) from None
        except DockerException as error:
            raise self._unpulled(name, str(error)) from None

    def _pull(self, name: str) -> None:
        self._progress(f"Pulling {name}")
        layers: dict[str, tuple[int, int]] = {}
        with self.daemon.client() as api:
            for event in api.pull(name, stream=True, decode=True):
                if "error" in event:
                    raise self._unpulled(name, event["error"])
                detail = event.get("progressDetail") or {}
                if event.get("status") == "Downloading" and detail.get("total"):
                    layers[event["id"]] = detail.get("current", 0), detail["total"]
                    done, total = map(sum, zip(*layers.values(), strict=True))
                    self._progress(f"Pulling {name}: {show_size(done)} of {show_size(total)}")
                elif event.get("status") == "Extracting":
                    self._progress(f"Pulling {name}: unpacking")

    def _unpulled(self, name: str, cause: str) -> ImageError:
        return ImageError(
            f"Can't pull {name}: {cause}\nCheck the name and the network, or for a private image "
            f"run `{self.daemon.endpoint.program} login`."
        )

    def _built(self, kind: str, context: Context, base: Image | None = None) -> Image:
        """With a ``base``, the context is the package's own recipe."""
        tag = tag_for(kind, context.digest(), base.id if base else "")
        return self.once(tag, lambda: self._build(kind, context, base, tag))

    def _build(self, kind: str, context: Context, base: Image | None, tag: str) -> None:
        subject = {
            "default": "the sandbox's image (only this once)",
            "packages": f"an image with {', '.join(self._policy.packages)}",
        }.get(kind, self._policy.dockerfile)
        self._progress(f"Building {subject}")
        upstream = read_upstream()
        arguments = upstream.arguments(index=bool(base))
        if base:
            arguments |= {"BASE": base.id, "STEP": kind}
            if upstream.authorities:
                texts = {**context.texts, "ca.pem": upstream.authorities}
                context = dataclasses.replace(context, texts=texts)
        local = self.daemon.endpoint.path and upstream.on_loopback(index=bool(base))
        log: deque[str] = deque(maxlen=30)
        with tempfile.TemporaryFile() as file, self.daemon.client() as api:
            context.write(file)
            try:
                for event in api.build(
                    fileobj=file,
                    custom_context=True,
                    dockerfile=DOCKERFILE,
                    tag=tag,
                    buildargs=arguments,
                    labels={LABEL: "image"},
                    network_mode="host" if local else None,
                    rm=True,
                    forcerm=True,
                    decode=True,
                ):
                    text = event.get("stream") or event.get("error") or event.get("status") or ""
                    for line in filter(str.strip, _COLOUR.sub("", text).splitlines()):
                        log.append(re.sub(r"://[^/\s]*@", "://****@", line.strip())[:500])
                        self._progress(f"Building {subject}: {log[-1][:100]}")
                    if "error" in event:
                        break
                else:
                    return
            except APIError as error:
                log.append(reason(error))
        tail = "\n".join(f"  {line}" for line in log)
        raise ImageError(f"Building {subject} failed. The end of its log:\n{tail}")
