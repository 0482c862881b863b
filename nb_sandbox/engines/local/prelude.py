"""What PID 1 does before the program: finish the set-up, then give up every privilege.

Sent into the sandbox as text, so it imports nothing of ours and runs on Python 3.8. Nothing
hostile has run yet, and any step that raises ends the sandbox. Apptainer uses it too.
"""

from __future__ import annotations

import ctypes
import os

_RDONLY, _NOSUID, _NODEV, _NOEXEC, _REMOUNT, _BIND, _REC = 1, 2, 4, 8, 32, 4096, 16384
_SET_DUMPABLE, _SET_KEEPCAPS, _SET_SECCOMP, _CAPBSET_DROP, _CAP_AMBIENT = 4, 8, 22, 24, 47
_SET_NO_NEW_PRIVS = 38
_NEWNS, _NEWUSER = 1 << 17, 1 << 28
_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: object) -> None:
    wide = (ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments)
    if getattr(_libc, name)(*wide):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def _mask(path: str) -> None:
    _call("mount", b"/dev/null", path.encode(), None, _BIND, None)


def _seal(path: str) -> None:
    # A nested namespace may add flags to a mount, but not take any away.
    kept = os.statvfs(path).f_flag & (_NOSUID | _NODEV | _NOEXEC)
    _call("mount", None, path.encode(), None, _REMOUNT | _BIND | _RDONLY | kept, None)


def _size(scratch: list[tuple[str, int, bool]]) -> None:
    for path, size, executable in scratch:
        flags = _REMOUNT | _NOSUID | _NODEV | (0 if executable else _NOEXEC)
        _call("mount", None, path.encode(), None, flags, b"size=%d" % size)


def _restrict_mounts(scratch: list[tuple[str, int, bool]]) -> bool:
    """bwrap has no noexec, and before 0.7 no size. AppArmor may deny us the capability."""
    try:
        _size(scratch)
        if os.path.exists("/proc/keys"):  # names the keys of the host's user
            _mask("/proc/keys")
    except PermissionError:
        return False
    return True


def _shield_host() -> None:
    """The host's root owns the device nodes and /proc's entries, and needs no capability to
    change them for the whole machine. A read-only device can still be written to."""
    for folder in ("/dev", "/proc"):
        for entry in list(os.scandir(folder)):
            if entry.is_symlink() or entry.name.isdigit() or (folder == "/dev" and entry.is_dir()):
                continue
            if entry.is_file() and not entry.stat().st_mode & 0o004:
                _mask(entry.path)
            path = entry.path.encode()
            _call("mount", path, path, None, _BIND | _REC, None)
            _seal(entry.path)


def _become(uid: int, gid: int, keep: list[int], was_root: bool) -> None:
    # Best effort, for AppArmor again: with no-new-privileges nothing is gained from this set.
    for capability in range(64):
        if capability not in keep:
            _libc.prctl(_CAPBSET_DROP, *map(ctypes.c_ulong, (capability, 0, 0, 0)))
    if was_root:
        _call("prctl", _SET_KEEPCAPS, 1, 0, 0, 0)
        os.setgroups([])
        os.setresgid(gid, gid, gid)
        os.setresuid(uid, uid, uid)
        _call("prctl", _SET_KEEPCAPS, 0, 0, 0, 0)
    mask = sum(1 << capability for capability in keep)
    header = (ctypes.c_uint32 * 2)(0x20080522, 0)
    _call("capset", header, (ctypes.c_uint32 * 6)(mask, mask, mask, 0, 0, 0))
    for capability in keep:
        _call("prctl", _CAP_AMBIENT, 2, capability, 0, 0)
    _call("prctl", _SET_DUMPABLE, 1, 0, 0, 0)
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def nest(*, uid: int, gid: int, scratch: list[str], mounts: list[str], sealed: list[str]) -> None:
    """Enter namespaces of our own, for an engine that can't rename the user or size a tmpfs."""
    outside = os.geteuid(), os.getegid()
    _call("unshare", _NEWUSER | _NEWNS)
    maps = {"uid_map": f"{uid} {outside[0]} 1", "gid_map": f"{gid} {outside[1]} 1"}
    for name, text in {"setgroups": "deny", **maps}.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    for path in sealed:
        if os.path.ismount(path):
            _seal(path)
    for path in scratch:
        inner = {each: os.open(each, os.O_PATH) for each in mounts if each.startswith(path + "/")}
        _call("mount", b"tmpfs", path.encode(), b"tmpfs", _NOSUID | _NODEV, None)
        for target, fd in inner.items():  # the new tmpfs covers them, so they are mounted again
            source = f"/proc/self/fd/{fd}"
            if not os.path.exists(target):
                os.makedirs(os.path.dirname(target), exist_ok=True)
                (os.mkdir if os.path.isdir(source) else os.mknod)(target)
                _call("mount", source.encode(), target.encode(), None, _BIND | _REC, None)


def resize(pid: int, scratch: list[tuple[str, int, bool]]) -> None:
    """Unlike the rest, this runs on the host. It gives a running sandbox's tmpfs other sizes."""
    status = 1
    try:
        for fd in [os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "mnt")]:
            _call("setns", fd, 0)
        _size(scratch)
        status = 0
    finally:
        # Paths are the sandbox's now, so nothing may be imported, as for a traceback.
        os._exit(status)


def confine(
    *,
    uid: int,
    gid: int,
    keep: list[int],
    was_root: bool,
    stays_root: bool,
    scratch: list[tuple[str, int, bool]],
    sized: bool,
    filters: tuple[bytes, ...],
    report: int,
) -> None:
    restricted = _restrict_mounts(scratch)
    if not restricted and not sized:
        raise SystemExit("Can't limit the size of /tmp. Install bubblewrap 0.7 or later.")
    if stays_root:
        _shield_host()
    _become(uid, gid, keep, was_root)
    for code in filters:
        buffer = ctypes.create_string_buffer(code)
        program = (ctypes.c_ulong * 2)(len(code) // 8, ctypes.addressof(buffer))
        _call("prctl", _SET_SECCOMP, 2, program, 0, 0)
    for name in list(os.environ):
        if name == "PWD" or name.startswith(("APPTAINER_", "SINGULARITY_")):
            del os.environ[name]
    os.umask(0o022)
    os.write(report, b"confined: noexec\n" if restricted else b"confined: exec\n")
    for fd in map(int, os.listdir("/proc/self/fd")):
        if fd > 2:
            os.closerange(fd, fd + 1)
