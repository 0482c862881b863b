"""``!command``: its output goes wherever the cell's own prints go."""

from __future__ import annotations

import codecs
import os
import select
import subprocess
import sys


def run(argv: list[str]) -> int:
    """Return its status. A job that it puts in the background is not waited for."""
    if sys.stdout is sys.__stdout__:
        return subprocess.call(argv)
    # Such as under %%capture. As in ipykernel, both of its streams go there.
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            _copy(process)
        except BaseException:
            process.kill()
            raise
    return process.returncode


def _copy(process: subprocess.Popen[bytes]) -> None:
    assert process.stdout
    decoder, poll = codecs.getincrementaldecoder("utf-8")("replace"), select.poll()
    poll.register(process.stdout, select.POLLIN)
    while True:
        has_ended = process.poll() is not None
        if poll.poll(0 if has_ended else 50):
            data = os.read(process.stdout.fileno(), 1 << 20)
            sys.stdout.write(decoder.decode(data))
            if not data:
                break
        if has_ended:
            break
    sys.stdout.write(decoder.decode(b"", True))
    if not any(events & select.POLLHUP for _, events in poll.poll(0)):
        # With no reader, a background job would die at its next write.
        subprocess.call(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 >/dev/null 2>&1 &"], stdin=process.stdout
        )
