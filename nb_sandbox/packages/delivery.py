"""``Delivery``: fetches what the cache lacks of some packages, and sends them into a sandbox."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from pathlib import Path
from typing import BinaryIO

from ..client.call import Call
from ..client.client import Client
from ..protocol import messages, tree, wire
from .cache import Cache
from .kernel import KernelPackages, Package
from .programs import Programs, Unavailable
from .target import Target

AT_ONCE = 4


class NotDelivered(Exception):
    def __init__(self, package: Package, cause: Unavailable | OSError) -> None:
        super().__init__(cause.strerror or cause if isinstance(cause, OSError) else cause)
        self.package = package


class Delivery:
    def __init__(
        self,
        client: Client,
        call: Call,
        kernel: KernelPackages,
        target: Target,
        progress: Callable[[str], None],
    ) -> None:
        self._client, self._call, self._progress = client, call, progress
        self._programs = Programs(kernel, target)
        self._cache = Cache(client.policy.state_dir, target, self._programs)

    def run(self, packages: Sequence[Package], prefix: str) -> None:
        """Nothing is sent until all of them are at hand. Raises ``NotDelivered``."""
        files = {package: path for package in packages if (path := self._cache.find(package))}
        package, scratch = packages[-1], None
        try:
            if missing := [each for each in packages if each not in files]:
                scratch = self._cache.scratch()
                files |= self._fetch(missing, scratch)
            for package in packages:
                self._progress(f"Bringing in {package}")
                with open(files[package], "rb") as file:
                    request = messages.UnpackTree(path=prefix)
                    self._client.request(request, messages.Unpacked, send=_pieces(file))
        except OSError as error:
            raise NotDelivered(package, error) from None
        finally:
            self._progress("")
            if scratch:
                shutil.rmtree(scratch, ignore_errors=True)

    def _fetch(self, packages: Sequence[Package], scratch: Path) -> dict[Package, Path]:
        files: dict[Package, Path] = {}
        with futures.ThreadPoolExecutor(AT_ONCE, "nb-sandbox fetch") as pool:
            try:
                jobs = {pool.submit(self._cache.add, each, scratch): each for each in packages}
                while jobs:
                    names = ", ".join(map(str, jobs.values()))
                    self._progress(f"Fetching ({len(files)} of {len(packages)} done): {names}")
                    for job in futures.wait(jobs, 0.2, futures.FIRST_COMPLETED).done:
                        package = jobs.pop(job)
                        try:
                            files[package] = job.result()
                        except (Unavailable, OSError) as error:
                            raise NotDelivered(package, error) from None
                    if self._call.stopped or self._client.connection.failure:
                        raise NotDelivered(packages[-1], Unavailable("it was stopped"))
            finally:
                self._programs.stop()
        return files


def make_namespace(client: Client, prefix: str, target: Target, module: str) -> bool:
    """Make the folder that several packages share, such as ``google``, and bring none of them."""
    request = messages.UnpackTree(path=f"{prefix}/{target.site}/{module.replace('.', '/')}")
    try:
        with tempfile.TemporaryDirectory() as empty:
            client.request(request, messages.Unpacked, send=tree.pack(empty))
    except OSError:
        return False
    return True


def _pieces(file: BinaryIO) -> Iterator[bytes]:
    while piece := file.read(wire.CHUNK):
        yield piece
