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

NAMES = ["a", "b", "c", "d", "e", "link", "canary"]
STEPS = ["..", "..", ".", "a", "b", "link", "outside"]
PARTS = ["a", "b", "..", "..", ".", "", "link", "canary", "\0", "\ud800", "\udcff", "x" * 300]
KINDS = ["folder", "file", "link"]
NUMBERS = [0, 3, 0o755, 0o4777, -1, 1 << 40, 1 << 70, None, "1"]


def check(data):
    """Whatever arrives, nothing outside the target changes, and no link leads out of it.

    Return the error, if the stream was refused, and the kinds of what was unpacked. A link that
    was left out counts as "skipped".
    """
    rest = iter(data)

    def pick(options):
        return options[next(rest, 0) % len(options)]

    def path(parts):
        return "/".join(pick(parts) for _ in range(pick([1, 1, 2, 3, 4])))

    # Most entries are right, or no stream would get past its first.
    stream, parents = b"", []
    for number in range(pick(range(1, 9))):
        name = pick(parents) + pick(NAMES) if parents else ""
        kind = pick(KINDS) if number else "folder"
        head = {"kind": kind, "path": name, "target": path(STEPS), "mode": 0o6755, "mtime": 0}
        content = bytes(pick([0, 3, 3, 60])) if kind == "file" else b""
        head["size"] = len(content)
        faults = [
            {"path": path(PARTS)},
            {"target": path(PARTS)},
            {"kind": pick([*KINDS, "skipped", "end", None])},
            {pick(["size", "mode", "mtime", "path"]): pick(NUMBERS)},
        ]
        stream += wire.counted(head | pick(faults + [{}] * 20)) + content
        if kind == "folder" or (kind == "link" and pick([False, False, True])):
            parents.append(f"{name}/" if name else "")
    stream += wire.counted({"kind": "end"})
    with tempfile.TemporaryDirectory() as name:
        top = Path(name).resolve()
        (top / "outside").mkdir()
        (top / "outside/canary").write_text("untouched")
        (top / "target").mkdir()
        (top / "target/link").symlink_to("../outside")
        refusal, kinds = None, set()
        try:
            with tree.Unpacker(str(top / "target"), "one", 100, overwrite=True) as unpacker:
                unpacker.feed(stream)
                unpacker.commit()
            kinds.update("skipped" for _ in unpacker.skipped)
        except (wire.ProtocolError, OSError) as error:
            refusal = error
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
                if not ours:
                    kinds.add(
                        "link" if each.is_symlink() else "file" if each.is_file() else "folder"
                    )
        assert not (refusal and kinds), "a stream that was refused left something behind"
        return refusal, kinds


if __name__ == "__main__":
    import atheris

    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
