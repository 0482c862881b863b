"""The disk of the emulated machine: Debian 13 with systemd, the engines and an ordinary user.

Whatever can be is done here, at this machine's speed, and kept for later runs.
"""

import hashlib
import shutil
from pathlib import Path

from . import docker, docker_26, package
from .rootfs import SCRATCH, bootstrap, locked, pip_for, remove_tree, run

UID = 1000
FOLDER = SCRATCH / "qemu"

_PYTHON = "3.13"
_DEBS = (
    "linux-image-cloud-amd64,systemd-sysv,udev,dbus-user-session,libpam-systemd,login,mount,"
    "docker.io,docker-cli,bubblewrap,libseccomp2,python3,procps,ca-certificates,"
    "podman,crun,uidmap,catatonit"
)
# PAM gives the job a login session, with the user's own systemd, as a desktop or ssh does.
_JOB = """\
[Unit]
RequiresMountsFor=/job
Wants=docker.service systemd-logind.service systemd-user-sessions.service
After=docker.service systemd-logind.service systemd-user-sessions.service
SuccessAction=poweroff-force
FailureAction=poweroff-force

[Service]
Type=oneshot
User=tester
PAMName=login
WorkingDirectory=/job
Environment=PATH=/opt/venv/bin:/usr/bin
ExecStart=/bin/sh /job/run
StandardOutput=file:/dev/ttyS0
"""
_FILES = {
    "etc/fstab": "/dev/vda / ext4 defaults\n/dev/vdb /job ext4 defaults\n",
    "etc/hostname": "guest\n",
    "etc/hosts": "127.0.0.1 localhost guest\n",
    "etc/resolv.conf": "",
    "etc/systemd/system/job.service": _JOB,
}
_SET_UP = f"""\
useradd --create-home --uid={UID} --groups=docker tester
python{_PYTHON} -m venv --without-pip /opt/venv
python{_PYTHON} -m compileall -q /opt/venv
"""
# Podman makes a user namespace, which the kernel refuses in a chroot.
_AS_TESTER = f"""\
mount --bind "$0" "$0"
cd "$0"
mount -t proc proc proc
mount --rbind /dev dev
mount --rbind /sys sys
mount -t tmpfs tmpfs dev/shm
mount -t tmpfs tmpfs run
install -d -o {UID} run/user/{UID}
pivot_root . mnt
exec setpriv --reuid={UID} --regid={UID} --clear-groups \\
    env -i PATH=/usr/bin HOME=/home/tester XDG_RUNTIME_DIR=/run/user/{UID} "$@"
"""


def prepared():
    """A folder that holds ``kernel``, ``initrd`` and ``disk``."""
    wheels = [*package.requirements(), "pytest", "pytest-timeout"]
    content = repr((Path(__file__).read_text(), wheels, docker.default_image()))
    folder = FOLDER / hashlib.sha256(content.encode()).hexdigest()[:8]
    with locked("qemu"):
        if not folder.exists():
            remove_tree(FOLDER)
            _build(FOLDER / "partial", wheels)
            (FOLDER / "partial").rename(folder)
    return folder


def make_disk(source, path, size):
    run("mke2fs", "-q", "-t", "ext4", "-d", source, path, size)


def _build(folder, wheels):
    root = folder / "root"
    root.mkdir(parents=True)
    bootstrap("trixie", _DEBS, root)
    libraries = root / f"opt/venv/lib/python{_PYTHON}/site-packages"
    pip_for(_PYTHON, "install", "--no-compile", f"--target={libraries}", *wheels)
    for name, text in _FILES.items():
        (root / name).write_text(text)
    run("chroot", root, "sh", "-ec", _SET_UP)
    _add_docker_images(root)
    _add_podman_images(root)
    for name, pattern in ("kernel", "vmlinuz-*"), ("initrd", "initrd.img-*"):
        shutil.copy(next((root / "boot").glob(pattern)), folder / name)
    make_disk(root, folder / "disk", "8g")
    remove_tree(root)


def _add_docker_images(root):
    daemon = docker_26.daemon_from(root, SCRATCH / "qemu-docker")
    daemon.stop()
    try:
        daemon.start()
        docker.copy_images(["docker", f"--host={daemon.url}"])
    finally:
        daemon.stop()
    shutil.rmtree(root / "var/lib/docker", ignore_errors=True)
    (daemon.folder / "data").rename(root / "var/lib/docker")


def _add_podman_images(root):
    namespaces = ("unshare", "--mount", "--net", "--pid", "--fork")
    docker.copy_images([*namespaces, "sh", "-ec", _AS_TESTER, root, "podman"])
