"""``Pipe``: a named pipe of Windows, with as much of a socket's interface as HTTP needs.

docker-py's can't be read and written at once, and neither an interrupt nor a close wakes it.
"""

from __future__ import annotations

import contextlib
import io
import math
import threading
import time
from collections.abc import Callable
from typing import Any

import pywintypes
import win32con
import win32event
import win32file
import win32pipe
import winerror

from .waiting import SLICE

_PIECE = 1 << 16
_ONLY_LOCAL = 8
"""PIPE_REJECT_REMOTE_CLIENTS."""
_ENDED = (winerror.ERROR_BROKEN_PIPE, winerror.ERROR_NO_DATA, winerror.ERROR_PIPE_NOT_CONNECTED)


class Pipe:
    """One thread may receive while another sends, and any may shut it down."""

    def __init__(self, handle: Any, timeout: float | None = None) -> None:
        self._handle, self._timeout = handle, timeout
        self._shut = win32event.CreateEvent(None, True, False, None)
        # The collector may close a file of ours at any moment.
        self._lock = threading.RLock()
        self._is_shut = False
        self._transfers = 0
        self._owners = 1
        """As with a socket, each of its files keeps it open."""
        self._closed = False

    @classmethod
    def connect(cls, path: str, timeout: float | None) -> Pipe:
        deadline = _deadline(timeout)
        access = win32con.GENERIC_READ | win32con.GENERIC_WRITE
        # The second flag keeps whoever serves the pipe from acting as this user.
        flags = win32con.FILE_FLAG_OVERLAPPED | win32con.SECURITY_SQOS_PRESENT
        while True:
            try:
                opened = win32file.CreateFile(
                    path, access, 0, None, win32con.OPEN_EXISTING, flags, None
                )
                return cls(opened, timeout)
            except pywintypes.error as error:
                if error.winerror != winerror.ERROR_PIPE_BUSY:
                    raise _os_error(error) from None
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
            time.sleep(0.005)

    @classmethod
    def new(cls, path: str) -> Pipe:
        """The server's end."""
        access = win32pipe.PIPE_ACCESS_DUPLEX | win32con.FILE_FLAG_OVERLAPPED
        limits = win32pipe.PIPE_UNLIMITED_INSTANCES, _PIECE, _PIECE, 0
        try:
            return cls(win32pipe.CreateNamedPipe(path, access, _ONLY_LOCAL, *limits, None))
        except pywintypes.error as error:
            raise _os_error(error) from None

    def wait_for_client(self) -> None:
        def start(handle: Any, _: memoryview, overlapped: Any) -> None:
            if win32pipe.ConnectNamedPipe(handle, overlapped) == winerror.ERROR_PIPE_CONNECTED:
                win32event.SetEvent(overlapped.hEvent)

        self._transfer(start, memoryview(b""))

    def settimeout(self, timeout: float | None) -> None:
        self._timeout = timeout

    def gettimeout(self) -> float | None:
        return self._timeout

    def recv_into(self, buffer: Any) -> int:
        try:
            return self._transfer(win32file.ReadFile, memoryview(buffer)[:_PIECE])
        except BrokenPipeError:
            return 0

    def recv(self, size: int) -> bytes:
        buffer = memoryview(bytearray(min(size, _PIECE)))
        return bytes(buffer[: self.recv_into(buffer)])

    def sendall(self, data: bytes | memoryview) -> None:
        # Nothing empty is ever written, which Docker would take for the end.
        view = memoryview(data).cast("B")
        while view:
            view = view[self._transfer(win32file.WriteFile, view[:_PIECE]) :]

    def makefile(self, mode: str = "rb") -> io.BufferedReader:
        with self._lock:
            self._owners += 1
        return io.BufferedReader(_Reader(self.recv_into, self._disown))

    def shutdown(self, how: int = 0) -> None:
        """A pipe has no halves, so this ends both."""
        with self._lock:
            self._is_shut = True
            win32event.SetEvent(self._shut)
            if not self._transfers:
                self._handle.Close()

    def close(self) -> None:
        with self._lock:
            closed, self._closed = self._closed, True
        if not closed:
            self._disown()

    def _disown(self) -> None:
        with self._lock:
            self._owners -= 1
        if not self._owners:
            self.shutdown()

    def _transfer(self, start: Callable[..., object], buffer: memoryview) -> int:
        overlapped = pywintypes.OVERLAPPED()
        overlapped.hEvent = done = win32event.CreateEvent(None, True, False, None)
        with self._lock:
            if self._is_shut:
                raise BrokenPipeError("the pipe is closed")
            self._transfers += 1
        try:
            start(self._handle, buffer, overlapped)
            self._wait(done)
            return int(win32file.GetOverlappedResult(self._handle, overlapped, True))
        except pywintypes.error as error:
            raise _os_error(error) from None
        except BaseException:
            # Windows uses the buffer until the transfer has ended.
            with contextlib.suppress(pywintypes.error):
                win32file.CancelIo(self._handle)
                win32file.GetOverlappedResult(self._handle, overlapped, True)
            raise
        finally:
            with self._lock:
                self._transfers -= 1
            if self._is_shut:
                self.shutdown()

    def _wait(self, done: object) -> None:
        deadline = _deadline(self._timeout)
        on_main = threading.current_thread() is threading.main_thread()
        while (left := deadline - time.monotonic()) > 0:
            milliseconds = math.ceil(min(left, SLICE if on_main else 3600) * 1000)
            woken = win32event.WaitForMultipleObjects([done, self._shut], False, milliseconds)
            if woken == win32event.WAIT_OBJECT_0:
                return
            if woken != win32event.WAIT_TIMEOUT:
                raise BrokenPipeError("the pipe is closed")
        raise TimeoutError("timed out")


class PipeServer:
    """With as much of a listening socket's interface as ``Listener`` needs.

    By Windows' default, only this user and administrators may write to the pipe.
    """

    def __init__(self, path: str) -> None:
        self._path, self._waiting = path, Pipe.new(path)

    def accept(self) -> tuple[Pipe, None]:
        pipe = self._waiting
        try:
            pipe.wait_for_client()
        finally:
            # While the other is open, so that the name is never free.
            if self._path:
                self._waiting = Pipe.new(self._path)
        return pipe, None

    def shutdown(self, how: int = 0) -> None:
        self._path = ""
        self._waiting.shutdown()

    close = shutdown


class _Reader(io.RawIOBase):
    def __init__(self, read_into: Callable[[Any], int], on_close: Callable[[], None]) -> None:
        self._read_into, self._on_close = read_into, on_close

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._read_into(buffer)

    def close(self) -> None:
        if not self.closed:
            super().close()
            self._on_close()


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


def _os_error(error: Any) -> OSError:
    if error.winerror in _ENDED:
        return BrokenPipeError(error.strerror)
    return OSError(0, error.strerror, None, error.winerror)
