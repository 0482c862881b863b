"""``Images``: pulls or builds the image that a policy asks for, once."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import hashlib
import json
import re
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docker.errors import APIError, NotFound, StreamParseError
from docker.utils import parse_repository_tag
from docker.utils.config import load_general_config
from docker.utils.proxy import ProxyConfig

from ...config.parsing import show_size
from ...config.policy import SandboxPolicy
from ...config.upstream import read_upstream
from ...errors import EngineError, ImageError
from ...system import locks, processes
from .. import platforms
from ..base import STOCK_BASE, Progress
from .container import stopped_container
from .context import DOCKERFILE, BuildContext, images_in, recipe_context, user_context
from .daemon import FAILURES, LABEL, Daemon, reason, timed_out

_STOCK_PULL_TIMEOUT = 20.0
"""Seconds for the registry's first answer about the stock image, which no user asked for."""
_LOGIN_TIMEOUT = 15.0
"""Seconds for the first words of a pull with a login, whose credential helper may hang."""
_NAME = re.compile(r"[A-Za-z0-9\[](?:(?!\.\.|//)[\w.:/@\[\]-]){0,400}", re.ASCII)
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class ImageInfo:
    id: str
    labels: Mapping[str, str]
    volumes: Sequence[str]
    platform: str


def tag_for(kind: str, *content: str) -> str:
    return f"nb-sandbox:{kind}-{hashlib.sha256(repr(content).encode()).hexdigest()[:20]}"


class Images:
    """Serves one build or start, on one thread. A lock file orders those that need one image."""

    def __init__(self, daemon: Daemon, policy: SandboxPolicy, progress: Progress) -> None:
        self.daemon = daemon
        self.platform = policy.platform
        self._policy = policy
        self._progress = progress

    def wanted(self) -> ImageInfo:
        policy = self._policy
        if policy.image:
            return self._pulled(policy.image)
        if policy.dockerfile:
            return self._built("dockerfile", user_context(policy.dockerfile))
        base = self._pulled(policy.base_image or STOCK_BASE)
        return self._built("default", recipe_context(), base)

    def tag(self, kind: str, *content: str) -> str:
        """An engine may keep all the platforms of an image under one id, so a tag has its own."""
        return tag_for(kind, *content, *filter(None, [self.platform]))

    def once(self, name: str, make: Callable[[], None]) -> ImageInfo:
        """The image of this name. Of the threads and kernels that lack it, one calls ``make``."""
        if image := self._find(name):
            return image
        folder = Path(self._policy.state_dir, "builds")
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = (folder / hashlib.sha256(name.encode()).hexdigest()[:20]).open("a")
        except OSError as error:
            raise ImageError(f"Can't write to {folder}: {error.strerror}. Set state_dir.") from None
        with lock:
            if not locks.try_lock(lock.fileno()):
                self._progress("Waiting for another sandbox that is making the same image")
                locks.lock(lock.fileno())
            try:
                if not self._find(name):
                    make()
            finally:
                # Closing is not enough if the kernel has forked meanwhile.
                locks.unlock(lock.fileno())
        if image := self._find(name):
            return image
        raise ImageError(f"{self.daemon.name} stopped before it had made {name}. Try again.")

    def _find(self, name: str) -> ImageInfo | None:
        try:
            found = self.daemon.api.call("GET", f"/images/{name}/json").json()
        except NotFound:
            return None
        config = found.get("Config") or {}
        return ImageInfo(
            found["Id"],
            config.get("Labels") or {},
            sorted(config.get("Volumes") or ()),
            platforms.named(*map(found.get, ("Os", "Architecture", "Variant"))),
        )

    @contextlib.contextmanager
    def _failures_as(self, fail: Callable[[str], ImageError]) -> Iterator[None]:
        try:
            yield
        except APIError as error:
            raise fail(reason(error)) from None
        except StreamParseError:
            raise fail(f"{self.daemon.name}'s reply was cut short.") from None
        except FAILURES as error:
            raise fail(self.daemon.diagnose(error)) from None

    def _pulled(self, name: str) -> ImageInfo:
        if not _NAME.fullmatch(name):
            raise ImageError(f"{name!r} is not an image's name. Write it as in {STOCK_BASE}.")
        with self._failures_as(lambda cause: self._pull_error(name, cause)):
            wanted = self.platform or self.daemon.facts.platform
            if self.platform:
                image = self._find(name)
            else:
                image = self.once(name, lambda: self._pull(name, None))
            if image and (not wanted or platforms.fits(image.platform, wanted)):
                return image
            # containerd's store gives no platform if it has yet to pull the engine's own.
            if image and image.platform and not self.platform and self._user_named_image:
                self._progress(f"{name} is for {image.platform}, which the engine must emulate")
                return image
            alias = tag_for("platform", name, wanted)
            return self.once(alias, lambda: self._pull_as(alias, name, wanted))

    @property
    def _user_named_image(self) -> bool:
        return bool(self._policy.image or self._policy.base_image)

    @contextlib.contextmanager
    def _borrowing_name(self, name: str, platform: str) -> Iterator[None]:
        """``name`` may mean the image for this platform in here, and then means what it did."""
        api, before = self.daemon.api, self._find(name)
        try:
            yield
            # Another tag keeps the image.
            if not before and not platforms.fits(platform, self.daemon.facts.platform):
                with contextlib.suppress(APIError):
                    api.remove_image(name, noprune=True)
        finally:
            if before:
                self._give_name(before, name)

    def _give_name(self, image: ImageInfo, name: str) -> None:
        # A name with a digest can't be given to an image.
        with contextlib.suppress(*FAILURES):
            self.daemon.api.tag(image.id, *parse_repository_tag(name))

    def _pull_as(self, alias: str, name: str, platform: str) -> None:
        with self._borrowing_name(name, platform):
            found = self._find_for(name, platform)
            if not found or not platforms.fits(found.platform, platform):
                self._pull(name, platform, found)
                found = self._find_for(name, platform)
            if found and not platforms.fits(found.platform, platform):
                raise ImageError(
                    f"{name} is for {found.platform}, and not {platform}. Set platform to "
                    f"{found.platform!r}, or choose another image."
                )
            if found:
                self.daemon.api.tag(found.id, *parse_repository_tag(alias))

    def _find_for(self, name: str, platform: str) -> ImageInfo | None:
        """The image that ``name`` has for this platform, or else whichever it has.

        containerd's store keeps all of a name's platforms under one id, and its builder takes the
        engine's own from that. No call accepts the id that an inspect gives for one platform. So
        another platform is copied out, by committing a container that never ran.
        """
        daemon = self.daemon
        if daemon.facts.containerd_store and not platforms.fits(platform, daemon.facts.platform):
            with (
                contextlib.suppress(NotFound),
                stopped_container(daemon, "image", name, platform=platform) as container,
                daemon.client() as api,
            ):
                return self._find(api.commit(container)["Id"])
        return self._find(name)

    def _pull(self, name: str, platform: str | None, other: ImageInfo | None = None) -> None:
        """A public image needs no command and no credential helper, so it is asked for first."""
        self._progress(f"Pulling {name}")
        notes = [f"The {name} that is here is for {other.platform}."] if other else []
        refusal = self._pull_public(name, platform)
        if refusal and (cause := self._pull_with_login(name, platform)):
            notes += [] if refusal in cause else [f"With your login: {cause}"]
            raise self._pull_error(name, refusal, notes)

    def _pull_public(self, name: str, platform: str | None) -> str:
        """Return why the daemon refused, or nothing."""
        repository, tag = parse_repository_tag(name)
        query = {"fromImage": repository, "tag": tag or "latest", "platform": platform}
        timeout = _STOCK_PULL_TIMEOUT if name == STOCK_BASE and not self._user_named_image else None
        layers: dict[str, tuple[int, int]] = {}
        try:
            with self.daemon.client() as api:
                for event in api.follow("/images/create", params=query, timeout=timeout):
                    if cause := _error(event):
                        return cause
                    detail = event.get("progressDetail") or {}
                    if event.get("status") == "Downloading" and detail.get("total"):
                        layers[event["id"]] = detail.get("current", 0), detail["total"]
                        done, total = map(sum, zip(*layers.values(), strict=True))
                        self._progress(f"Pulling {name}: {show_size(done)} of {show_size(total)}")
                    elif event.get("status") == "Extracting":
                        self._progress(f"Pulling {name}: unpacking")
        except APIError as error:
            return reason(error)
        except OSError as error:
            if timeout and timed_out(error):
                cause = f"the registry gave no answer in {timeout:g} seconds."
                raise self._pull_error(name, cause) from None
            raise
        return ""

    def _pull_with_login(self, name: str, platform: str | None) -> str:
        """Leave it to the engine's command, which knows the logins. Return why that failed."""
        self._progress(f"Pulling {name}: with your login")
        # Given no tag, the command would speak of that before it has a login.
        arguments = [f"--platform={platform}"] if platform else []
        arguments += [name if parse_repository_tag(name)[1] else f"{name}:latest"]
        # Files, since an agent that a helper leaves running would hold a pipe open.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as complaint:
            try:
                process = self.daemon.endpoint.run(
                    "pull", *arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=complaint
                )
            except EngineError as error:
                return str(error)
            deadline = time.monotonic() + _LOGIN_TIMEOUT
            try:
                while process.poll() is None:
                    if time.monotonic() > deadline and not (output.tell() or complaint.tell()):
                        return f"no answer in {_LOGIN_TIMEOUT:g} s. Check the credential helper."
                    time.sleep(0.02)
            finally:
                if process.returncode is None:
                    processes.kill_apart(process)
                    process.wait()
            complaint.seek(0)
            said = _COLOUR.sub("", complaint.read().decode(errors="replace")).strip()[-1000:]
        return (said or f"status {process.returncode}") if process.returncode else ""

    def _pull_error(self, name: str, cause: str, notes: Sequence[str] = ()) -> ImageError:
        advice = platforms.advice(cause, self.platform) or (
            "Check the name and the network, or for a private image run "
            f"`{self.daemon.endpoint.program} login`."
        )
        return ImageError("\n".join([f"Can't pull {name}: {cause}", advice, *notes]))

    def _built(self, kind: str, context: BuildContext, base: ImageInfo | None = None) -> ImageInfo:
        """With a ``base``, the context is the package's own recipe."""
        tag = self.tag(kind, context.digest(), base.id if base else "")

        def make() -> None:
            # The builder gets no login, and starts from an image that is here, of any platform.
            sources = () if base else images_in(context.texts[DOCKERFILE])
            missing = []
            with contextlib.ExitStack() as names:
                for name in filter(_NAME.fullmatch, sources):
                    if self.platform:
                        image = self._pulled(name)
                        names.enter_context(self._borrowing_name(name, self.platform))
                        self._give_name(image, name)
                        continue
                    try:
                        self.once(name, functools.partial(self._pull, name, None))
                    except ImageError as error:
                        # The builder may do without it, as under a --platform of its own.
                        missing.append(str(error))
                if failure := self._build(context, base, tag):
                    raise ImageError("\n".join([failure, *missing]))

        with self._failures_as(lambda cause: ImageError(f"Can't build the image: {cause}")):
            return self.once(tag, make)

    def _build(self, context: BuildContext, base: ImageInfo | None, tag: str) -> str:
        """Return why it failed, or nothing."""
        subject = "the sandbox's image (only this once)" if base else self._policy.dockerfile
        self._progress(f"Building {subject}")
        upstream = read_upstream()
        if self.daemon.in_vm:
            upstream = upstream.through(self.daemon.host_alias)
        proxies = ProxyConfig.from_dict(load_general_config().get("proxies", {}).get("default", {}))
        arguments = proxies.get_environment() | upstream.arguments(index=bool(base))
        if base:
            arguments |= {"BASE": base.id}
            if upstream.authorities:
                texts = {**context.texts, "ca.pem": upstream.authorities}
                context = dataclasses.replace(context, texts=texts)
        local = self.daemon.endpoint.path and upstream.on_loopback(index=bool(base))
        query = {
            "t": tag,
            "dockerfile": DOCKERFILE,
            "buildargs": json.dumps(arguments),
            "labels": json.dumps({LABEL: "image"}),
            "networkmode": "host" if local else None,
            "platform": self.platform,
            "rm": True,
            "forcerm": True,
        }
        log: deque[str] = deque(maxlen=30)
        with tempfile.TemporaryFile() as file, self.daemon.client() as api:
            context.write(file)
            try:
                headers = {"Content-Type": "application/x-tar"}
                for event in api.follow("/build", params=query, data=file, headers=headers):
                    text = event.get("stream") or _error(event) or event.get("status") or ""
                    for line in filter(str.strip, _COLOUR.sub("", text).splitlines()):
                        log.append(re.sub(r"://[^/\s]*@", "://****@", line.strip())[:500])
                        self._progress(f"Building {subject}: {log[-1][:100]}")
                    if _error(event):
                        break
                else:
                    return ""
            except APIError as error:
                log.append(reason(error))
        tail = "\n".join(f"  {line}" for line in log)
        advice = platforms.advice(tail, self.platform)
        return f"Building {subject} failed. The end of its log:\n{tail}\n{advice}".strip()


def _error(event: Mapping[str, Any]) -> str:
    """The field ``error`` is deprecated, but some of Podman's events have no other."""
    return str((event.get("errorDetail") or {}).get("message") or event.get("error") or "")
