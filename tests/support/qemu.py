"""An emulated machine with cgroup v2 and no network device, on which a user runs one script."""

import os
import shutil
import subprocess

from . import package, qemu_disk
from .rootfs import run

# The machine's clock counts instructions, a nanosecond each. So however slow the emulation and
# however busy this machine, every time limit in there has the worth it has on a modest computer.
_CLOCK = "shift=0"
_KERNEL_OPTIONS = "root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.unit=job.service"


def run_as_user(script, files, folder, seconds):
    """Boot, run a shell script in a folder that has the package and ``files``, and power off.

    Returns what the console showed. What the script put in ``results`` is then in
    ``folder / "results"``.
    """
    system = qemu_disk.prepared()
    job, console = folder / "job.disk", folder / "console"
    _pack(script, files, folder / "job")
    qemu_disk.make_disk(folder / "job", job, "2g")
    try:
        run(
            *("nice", "qemu-system-x86_64", "-nodefaults", "-no-reboot", "-nic", "none"),
            *("-accel", "tcg", "-icount", _CLOCK, "-cpu", "Nehalem", "-m", "3g"),
            *("-display", "none", "-serial", f"file:{console}", "-device", "virtio-rng-pci"),
            *("-kernel", system / "kernel", "-initrd", system / "initrd"),
            *("-append", _KERNEL_OPTIONS),
            *("-drive", f"file={system / 'disk'},format=raw,if=virtio,snapshot=on"),
            *("-drive", f"file={job},format=raw,if=virtio,cache=unsafe"),
            timeout=seconds,
        )
    except subprocess.TimeoutExpired:
        shown = console.read_text(errors="replace")
        raise RuntimeError(f"The machine still ran after {seconds} s:\n{shown}") from None
    run("debugfs", "-R", "rdump /results .", job, cwd=folder)
    job.unlink()
    return console.read_text(errors="replace")


def _pack(script, files, job):
    package.copy_to(job)
    for path in files:
        shutil.copy(path, job)
    (job / "results").mkdir()
    (job / "run").write_text(f"{script}\nsync\n")
    for path in job.rglob("*"):
        os.chown(path, qemu_disk.UID, qemu_disk.UID)
