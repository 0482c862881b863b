"""The checked pieces of work that several groups give to a sandbox."""

import ast
import filecmp
import os
from pathlib import Path
from typing import Any

from nb_sandbox import Output, Result, Sandbox

from .rows import MB
from .timing import expect, timed


def checked(result: Result) -> Result:
    result.check()
    return result


def value(box: Sandbox, code: str) -> Any:
    """The literal that a cell ends in, if any."""
    return ast.literal_eval(checked(box.run(code)).value_repr or "None")


def python_call(box: Sandbox) -> float:
    return timed(lambda: box.run("1").value_repr, "1")


def shell_call(box: Sandbox) -> float:
    return timed(lambda: box.shell("true").returncode, 0)


def flood(box: Sandbox, size: int) -> float:
    """Print ``size`` bytes, in lines of 100, to a caller who counts them."""
    seen = 0

    def count(output: Output) -> None:
        nonlocal seen
        if output.kind == "stdout":
            seen += len(output.text)

    code = f"for _ in range({size // 100_000}): print(('x' * 99 + '\\n') * 1000, end='')"
    seconds = timed(lambda: box.run(code, on_output=count).status, "ok")
    expect(seen, size)
    return seconds


class Parcel:
    """A file of random bytes on the host, and its twin in a sandbox."""

    def __init__(self, box: Sandbox, folder: Path, size: int) -> None:
        self.box, self.size = box, size
        self.source, self.copy = folder / f"{size}.bin", folder / "copy.bin"
        self._compared = False
        if not self.source.exists():
            block = os.urandom(MB - 8)
            with open(self.source, "wb") as file:
                file.writelines(index.to_bytes(8, "big") + block for index in range(size // MB))
                # Or the write-back would fall in somebody's turn.
                os.fdatasync(file)

    def upload(self) -> float:
        name = self.source.name
        checked(self.box.exec(["rm", "-f", name]))
        seconds = timed(lambda: self.box.upload(self.source), f"/workspace/{name}")
        expect(self.box.exec(["stat", "-c%s", name]).stdout, f"{self.size}\n")
        return seconds

    def download(self) -> float:
        """Follows an ``upload``. The first compares every byte, which checks both directions."""
        seconds = timed(lambda: self.box.download(self.source.name, self.copy), self.copy)
        expect(self.copy.stat().st_size, self.size)
        expect(self._compared or filecmp.cmp(self.source, self.copy, shallow=False), True)
        self._compared = True
        self.copy.unlink()
        return seconds
