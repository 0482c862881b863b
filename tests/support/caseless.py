"""A real disk that ignores case and keeps it, as a Mac's does: exFAT, in a file."""

import contextlib

from .rootfs import run


@contextlib.contextmanager
def disk(folder):
    image, mounted = folder / "image", folder / "disk"
    mounted.mkdir()
    with open(image, "wb") as file:
        file.truncate(64 << 20)
    run("mkfs.exfat", image)
    device = run("losetup", "--find", "--show", image)
    try:
        run("mount.exfat-fuse", device, mounted)
        try:
            yield mounted
        finally:
            run("umount", mounted)
    finally:
        run("losetup", "--detach", device)
