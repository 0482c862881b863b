"""The forked process that pickles. Whatever happens to it, the variables stay as they are."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import stat
import zlib
from typing import Any, BinaryIO, Iterable, Mapping, Sequence

from ....protocol import wire
from . import addresses, duckdb_connections, reason, trial
from .pickler import Context, Pickler, Reference

_FIRST_VICTIM = "1000"


def frame(kind: str, payload: Any = b"", **more: object) -> bytes:
    return wire.counted({"kind": kind, "size": len(payload), **more}) + bytes(payload)


class _Output:
    """Cuts a pickle and its buffers into frames. With no file, it drops them."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self.small: bytearray | None = bytearray()
        """The pickle, while it is small and has no buffers."""

    def write(self, data: Any) -> None:
        if self.small is not None and len(self.small) + len(data) <= trial.MAX_PICKLE:
            self.small.extend(data)
        else:
            self.small = None
        self._send("pickle", [data])

    def buffer(self, total: int, pieces: Iterable[Any]) -> None:
        self.small = None
        if self._file:
            self._file.write(frame("buffer", total=total))
            self._send("data", pieces)

    def _send(self, kind: str, pieces: Iterable[Any]) -> None:
        """Frames begin at the same places each time, so that what is unchanged is stored once."""
        if not self._file:
            return
        held = bytearray()
        for piece in pieces:
            view = memoryview(piece).cast("B")
            while view:
                count = wire.CHUNK - len(held)
                held += view[:count]
                view = view[count:]
                if len(held) == wire.CHUNK:
                    self._file.write(frame(kind, held))
                    held.clear()
        if held:
            self._file.write(frame(kind, held))


def run(
    fd: int,
    namespace: dict[str, Any],
    variables: Mapping[str, Any],
    earlier: Mapping[str, Sequence[int]],
    held: Mapping[str, bytes],
    names: Sequence[str],
    first: bool,
) -> None:
    """Write the frames of ``names``. "next", "held", "trial" and "verdict" aren't stored.

    ``earlier`` has the variables that another child saved. They are pickled again to find the
    objects that they share, and these count if the marks come out as they did then. ``held`` has
    the addresses of those objects, for every variable that is saved so far.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Garbage from before the fork must not be finalised here: it may delete or write files.
    gc.freeze()
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write(_FIRST_VICTIM)
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (1, 2):
        os.dup2(null, standard)
    _make_files_read_only(null)
    context = Context(namespace, variables)
    trials = trial.Trials(context)
    with open(fd, "wb") as file:
        if first:
            file.write(frame("imports", wire.dump(context.modules.describe())))
        forgotten = None
        for name in (*earlier, *names):
            file.write(frame("next", wire.dump({"name": name})))
            file.flush()
            if name in earlier:
                with contextlib.suppress(BaseException):
                    shared = _pickle(context, trials, name, variables[name], None)
                    if _marks(shared) == list(earlier[name]):
                        context.share(name, shared)
                continue
            if forgotten is None:
                forgotten = addresses.Addresses(held[n] for n in held if n not in context.shared)
            _save(file, context, trials, name, variables[name], forgotten)
        if trials.pickles:
            trials.seal(fd)
        for name in trials.pickles:
            file.write(frame("trial", wire.dump({"name": name})))
            file.flush()
            file.write(frame("verdict", wire.dump({"failure": trials.failure(name)})))
        file.write(frame("end"))


def _make_files_read_only(null: int) -> None:
    """Pickling must neither write to the worker's files nor move its positions in them."""
    for fd in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if stat.S_ISREG(os.fstat(fd).st_mode):
                # This fails for a standby's descriptors, which are of no use already.
                position = os.lseek(fd, 0, os.SEEK_CUR)
                try:
                    copy = os.open(f"/proc/self/fd/{fd}", os.O_RDONLY)
                except OSError:
                    copy = os.dup(null)
                os.dup2(copy, fd)
                os.close(copy)
                os.lseek(fd, position, os.SEEK_SET)


def _pickle(
    context: Context, trials: trial.Trials, name: str, value: object, file: BinaryIO | None
) -> list[object]:
    if name == duckdb_connections.DEFAULT:
        value = duckdb_connections.default()
    output = _Output(file)
    pickler = Pickler(context, output)
    shared = pickler.run(value)
    if pickler.has_own_objects:
        trials.add(name, output.small)
    return shared


def _marks(shared: list[object]) -> list[int]:
    kinds = " ".join(type(each).__name__ for each in shared)
    return [len(shared), zlib.crc32(kinds.encode())]


def _save(
    file: BinaryIO,
    context: Context,
    trials: trial.Trials,
    name: str,
    value: object,
    forgotten: addresses.Addresses,
) -> None:
    ties = context.modules.ties(value)
    owner = context.modules.of_library.get(id(value))
    # A module's lock or connection can't be pickled, but importing the module makes it again.
    attempts = [Reference(owner)] if owner else [value]
    attempts += [Reference(ties["owner"])] if "owner" in ties else []
    why = ""
    for attempt in attempts:
        file.write(frame("variable", wire.dump({"name": name, **ties})))
        try:
            shared = _pickle(context, trials, name, attempt, file)
        except BaseException as error:
            why = why or reason(error)
        else:
            context.share(name, shared)
            file.write(frame("held", addresses.of(shared), copies=forgotten.has_any(shared)))
            file.write(frame("keep", marks=_marks(shared)))
            return
    file.write(frame("drop", wire.dump({"name": name, "reason": why})))
