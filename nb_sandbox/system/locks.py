"""Locks on open files, which the system releases however their holder ends.

Outside Windows they are ``flock``, as in every release, so that releases exclude each other.
"""

from __future__ import annotations

import sys

if sys.platform == "win32":
    import msvcrt
    import time

    import pywintypes
    import win32con
    import win32file
    import winerror

    def _far_byte() -> object:
        """Windows lets nobody else read a locked byte, so it is one that no file has."""
        place = pywintypes.OVERLAPPED()
        place.Offset = 1 << 30
        return place

    def try_lock(fd: int, *, shared: bool = False) -> bool:
        flags = win32con.LOCKFILE_FAIL_IMMEDIATELY
        flags |= 0 if shared else win32con.LOCKFILE_EXCLUSIVE_LOCK
        try:
            win32file.LockFileEx(msvcrt.get_osfhandle(fd), flags, 1, 0, _far_byte())
        except pywintypes.error as error:
            if error.winerror == winerror.ERROR_LOCK_VIOLATION:
                return False
            raise OSError(0, error.strerror, None, error.winerror) from None
        return True

    def lock(fd: int, *, shared: bool = False) -> None:
        # No interrupt would end Windows' own wait.
        while not try_lock(fd, shared=shared):
            time.sleep(0.02)

    def unlock(fd: int) -> None:
        try:
            win32file.UnlockFileEx(msvcrt.get_osfhandle(fd), 1, 0, _far_byte())
        except pywintypes.error as error:
            raise OSError(0, error.strerror, None, error.winerror) from None

else:
    import fcntl

    def try_lock(fd: int, *, shared: bool = False) -> bool:
        try:
            fcntl.flock(fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def lock(fd: int, *, shared: bool = False) -> None:
        fcntl.flock(fd, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)

    def unlock(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_UN)
