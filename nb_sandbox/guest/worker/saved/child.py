"""The forked process that pickles. Whatever happens to it, the variables stay as they are."""

from __future__ import annotations

import contextlib
import gc
import io
import os
import pickle
import signal
import stat
import sys
import zlib
from array import array
from typing import Any, BinaryIO, Iterable, Mapping, Sequence

from ....protocol import wire
from ... import system
from . import builders, databases, options, reason
from .pickler import ModuleAttribute, PickleContext, VariablePickler

_FIRST_VICTIM = 1000

MAX_PICKLE, MAX_TOTAL = 1 << 20, 16 << 20
_EFFECTS = ("os.", "shutil.", "subprocess.", "socket.", "sqlite3.", "tempfile.", "signal.")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


def frame(kind: str, payload: Any = b"", **more: object) -> bytes:
    return wire.counted({"kind": kind, "size": len(payload), **more}) + bytes(payload)


class _FrameWriter:
    """Cuts a pickle and its buffers into frames. With no file, it drops them."""

    def __init__(self, file: BinaryIO | None) -> None:
        self._file = file
        self.small: bytearray | None = bytearray()
        """The pickle, while it is small and has no buffers."""

    def write(self, data: Any) -> None:
        if self.small is not None and len(self.small) + len(data) <= MAX_PICKLE:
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
    system.rank(os.getpid(), _FIRST_VICTIM)
    null = os.open(os.devnull, os.O_RDWR)
    for standard in (1, 2):
        os.dup2(null, standard)
    _make_files_read_only(null)
    context = PickleContext(namespace, variables)
    trials = Trials(context)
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
                forgotten = Addresses(held[n] for n in held if n not in context.shared)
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
    context: PickleContext, trials: Trials, name: str, value: object, file: BinaryIO | None
) -> list[object]:
    if name == databases.DUCKDB_DEFAULT:
        value = databases.duckdb_default()
    output = _FrameWriter(file)
    pickler = VariablePickler(context, output)
    shared = pickler.run(options.value_of(value))
    if pickler.has_own_objects:
        trials.add(name, output.small)
    return shared


def _marks(shared: list[object]) -> list[int]:
    kinds = " ".join(type(each).__name__ for each in shared)
    return [len(shared), zlib.crc32(kinds.encode())]


def _save(
    file: BinaryIO,
    context: PickleContext,
    trials: Trials,
    name: str,
    value: object,
    forgotten: Addresses,
) -> None:
    ties = context.modules.ties(value)
    owner = context.modules.of_library.get(id(value))
    # A module's lock or connection can't be pickled, but importing the module makes it again.
    attempts = [ModuleAttribute(owner)] if owner else [value]
    attempts += [ModuleAttribute(ties["owner"])] if "owner" in ties else []
    why = ""
    for attempt in attempts:
        file.write(frame("variable", wire.dump({"name": name, **ties})))
        try:
            shared = _pickle(context, trials, name, attempt, file)
        except BaseException as error:
            why = why or reason(error)
        else:
            context.share(name, shared)
            file.write(frame("held", _addresses_of(shared), copies=forgotten.has_any(shared)))
            file.write(frame("keep", marks=_marks(shared)))
            return
    file.write(frame("drop", wire.dump({"name": name, "reason": why})))


class Trials:
    """Unpickles what was saved, to learn of a variable that would not come back.

    A trial that tries to reach outside this process is cut short, and proves nothing.
    """

    def __init__(self, context: PickleContext) -> None:
        self.pickles: dict[str, bytes] = {}
        self._context, self._room = context, MAX_TOTAL
        self._refused = False
        self._copies: list[object] = []

    def add(self, name: str, data: bytearray | None) -> None:
        if data is not None and len(data) <= self._room:
            self.pickles[name] = bytes(data)
            self._room -= len(data)

    def seal(self, keep: int) -> None:
        """It can't be undone, so it comes after all the pickling."""
        null = os.open(os.devnull, os.O_RDWR)
        for fd in map(int, os.listdir("/proc/self/fd")):
            if fd != keep:
                with contextlib.suppress(OSError):
                    os.dup2(null, fd)
        sys.addaudithook(self._refuse_effects)

    def failure(self, name: str) -> str:
        context, self._refused = self._context, False

        class TrialUnpickler(pickle.Unpickler):
            def persistent_load(self, key: Any) -> object:
                if not key:
                    return context.namespace
                return builders.ALL[key[0]] if len(key) == 1 else context.shared[key[0]][key[1]]

        try:
            self._copies.append(TrialUnpickler(io.BytesIO(self.pickles[name])).load())
        except MemoryError:
            pass
        except BaseException as error:
            return "" if self._refused else f"it can't be unpickled ({reason(error)})"
        return ""

    def _refuse_effects(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event.startswith(_EFFECTS) or (event == "open" and arguments[2] & _WRITING):
            self._refused = True
            raise PermissionError(event)


def _addresses_of(objects: Iterable[object]) -> bytes:
    """Nothing can tell a string from its copy."""
    return array("Q", (id(each) for each in objects if type(each) not in (str, bytes))).tobytes()


class Addresses:
    """Finds the objects that one child pickles again after another has saved them.

    All children are forks of one worker, so an object has the same address in each. The set takes
    a bit for each, since it is needed when memory is short.
    """

    def __init__(self, packed: Iterable[bytes]) -> None:
        self._pages: dict[int, int] = {}
        for each in packed:
            for address in memoryview(each).cast("Q"):
                page, bit = _place(address)
                self._pages[page] = self._pages.get(page, 0) | bit

    def has_any(self, objects: list[object]) -> bool:
        if not self._pages or not any(map(self._has, objects)):
            return False
        # What pickling made may lie where the last child's did. All that is older is frozen.
        made = set(map(id, gc.get_objects()))
        return any(id(each) not in made for each in filter(self._has, objects))

    def _has(self, value: object) -> bool:
        page, bit = _place(id(value))
        return bool(self._pages.get(page, 0) & bit)


def _place(address: int) -> tuple[int, int]:
    page, offset = divmod(address, 4096)
    return page, 1 << offset // 8
