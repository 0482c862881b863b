"""``Pipe``: an engine's byte stream with none of nb-sandbox's protocol on it."""

import contextlib
import os
import struct
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from nb_sandbox import SandboxPolicy
from nb_sandbox.engines import choice
from nb_sandbox.engines.base import Container, Storage

from .bench import Bench
from .timing import timed

_BLOCK = 1 << 20
_PROGRAM = f"""
import fcntl, os, struct
for fd in 0, 1:
    try:
        fcntl.fcntl(fd, 1031, {_BLOCK})  # F_SETPIPE_SZ
    except OSError:
        pass
block, path = memoryview(bytearray({_BLOCK})), "/workspace/raw.bin"
while order := os.read(0, 10):
    action, stored, size = struct.unpack("!c?Q", order)
    done = 0
    if action == b"d" and os.path.exists(path):
        os.unlink(path)
    file = os.open(path, os.O_RDWR | os.O_CREAT) if stored else None
    while done < size and action == b"r":
        count = os.readv(0, [block[: size - done]]) or os._exit(1)
        done += os.write(file, block[:count]) if stored else count
    while done < size and action == b"w":
        count = os.preadv(file, [block], done) if stored else size - done
        done += os.write(1, block[:count])
    if stored:
        os.close(file)
    if action != b"w":
        os.write(1, b"%20d" % done)
"""


class Pipe:
    def __init__(self, container: Container) -> None:
        self._container = container
        self._block = memoryview(os.urandom(_BLOCK))

    def send(self, size: int, source: Path | None = None) -> float:
        """The far end drops the bytes, unless they come from ``source``: then it stores them."""
        if source:
            self._order(b"d", False, 0, ())
        blocks = (self._block[: size - done] for done in range(0, size, _BLOCK))
        with open(source or os.devnull, "rb", buffering=0) as file:
            pieces = iter(lambda: file.read(_BLOCK), b"") if source else blocks
            return timed(lambda: self._order(b"r", bool(source), size, pieces), size)

    def receive(self, size: int, target: Path | None = None) -> float:
        """With ``target``, what ``send`` stored is read, and written there."""

        def work() -> int:
            self._container.send(struct.pack("!c?Q", b"w", bool(target), size))
            done = 0
            while done < size and (piece := self._container.receive()):
                done += file.write(piece) if target else len(piece)
            return done

        with open(target or os.devnull, "wb", buffering=0) as file:
            seconds = timed(work, size)
        if target:
            target.unlink()
        return seconds

    def _order(
        self, action: bytes, stored: bool, size: int, pieces: Iterable[bytes | memoryview]
    ) -> int:
        self._container.send(struct.pack("!c?Q", action, stored, size))
        for piece in pieces:
            self._container.send(piece)
        reply = b""
        while len(reply) < 20:
            if not (piece := self._container.receive()):
                raise RuntimeError(f"The raw pipe's program ended. {self._container.explain()}")
            reply += piece
        return int(reply)


@contextlib.contextmanager
def raw_pipe(bench: Bench, name: str) -> Iterator[Pipe]:
    policy = SandboxPolicy(**bench.settings(name))
    engine = choice.choose(policy)
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    storage = Storage(f"raw-pipe-{os.urandom(8).hex()}", folder, named=False)
    with contextlib.ExitStack() as stack:
        stack.callback(engine.erase, storage)
        container = engine.start(_PROGRAM, storage, lambda line: None)
        stack.callback(container.kill)
        pipe = Pipe(container)
        pipe.send(_BLOCK)
        pipe.receive(_BLOCK)
        yield pipe
