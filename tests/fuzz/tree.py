"""Fuzzes the unpacker of downloads.

python -m tests.fuzz.tree -max_total_time=600
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

with (
    __import__("atheris").instrument_imports(include=["nb_sandbox"])
    if __name__ == "__main__"
    else contextlib.nullcontext()
):
    from nb_sandbox.protocol import tree, wire

PARTS = ["a", "b", "a", "b", "..", ".", "", "link", "canary", "\0", "\ud800", "\udcff", "x" * 300]
KINDS = ["folder", "file", "link", "folder", "file", "link", "skipped", "end", None]
NUMBERS = [0, 3, 0o755, 0o4777, -1, 1 << 40, 1 << 70, None, "1"]


def check(data):
    """Whatever arrives, nothing outside the target changes, and no link leads out of it."""
    rest = iter(data)

    def pick(options):
        return options[next(rest, 0) % len(options)]

    def path():
        return "/".join(pick(PARTS) for _ in range(pick([1, 1, 2, 3, 4])))

    stream = wire.counted({"kind": pick(KINDS), "path": "", "mode": 0o755, "mtime": 0, "size": 0})
    for _ in range(pick(range(10))):
        head = {"kind": pick(KINDS), "path": path(), "target": path(), "mode": 0o700, "mtime": 0}
        head |= {"size": 0, pick(["size", "mode", "mtime", "path", *"xyz"]): pick(NUMBERS)}
        stream += wire.counted(head)
        stream += bytes(pick(range(256)) for _ in range(pick([0] * 12 + [3, 9])))
    stream += wire.counted({"kind": "end"})
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        (top / "outside").mkdir()
        (top / "outside/canary").write_text("untouched")
        (top / "target").mkdir()
        (top / "target/link").symlink_to("../outside")
        with (
            contextlib.suppress(wire.ProtocolError, OSError),
            tree.Unpacker(str(top / "target"), "one", 100, overwrite=True) as unpacker,
        ):
            unpacker.feed(stream)
            unpacker.commit()
        assert sorted(os.listdir(top)) == ["outside", "target"]
        assert os.listdir(top / "outside") == ["canary"]
        assert (top / "outside/canary").read_text() == "untouched"
        for folder, folders, files in os.walk(top / "target"):
            for each in (Path(folder, entry) for entry in folders + files):
                assert not each.name.startswith(".nb-sandbox")
                assert not each.lstat().st_mode & 0o6000
                ours = each == top / "target/link" and os.path.realpath(each) == str(
                    top / "outside"
                )
                assert ours or Path(os.path.realpath(each)).is_relative_to(top / "target")


if __name__ == "__main__":
    import atheris

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
