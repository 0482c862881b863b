"""The rules for names and paths on Windows, which are pure functions and so run anywhere."""

import ntpath
import os
from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nb_sandbox.client.files import HostUnpacker, check_name
from nb_sandbox.config.mounts import split_entry
from nb_sandbox.errors import TransferError
from nb_sandbox.protocol import wire
from nb_sandbox.system import names


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("..\\up", "can't hold a \\"),
        ("data/a\\b", "can't hold a \\"),
        ("\\\\server\\share", "can't hold a \\"),
        ("notes.txt:stream", "can't hold a :"),
        ("C:", "can't hold a :"),
        (".git::$INDEX_ALLOCATION/config", "can't hold a :"),
        *((f"a{each}b", f"can't hold a {each}") for each in '<>"|?*'),
        ("line\nbreak", "control character"),
        ("helper.py.", "end in a dot"),
        (".git /config", "end in a dot or a space"),
        ("...", "end in a dot"),
        (".. ", "end in a dot or a space"),
        ("CON", "takes CON for a device"),
        ("out/nul.txt", "takes NUL for a device"),
        ("Aux .tar.gz", "takes AUX for a device"),
        ("com1/file", "takes COM1 for a device"),
        ("LPT²", "for a device"),
        ("conout$", "for a device"),
    ],
)
def test_a_name_that_windows_would_misread_is_refused(path, cause):
    assert cause in names.objection_on_windows(path)


@pytest.mark.parametrize(
    "path", ["my data/é (1).csv", ".hidden", "console.log", "COM10", "a.con", " lead", "100%~#"]
)
def test_an_ordinary_name_is_not(path):
    assert names.objection_on_windows(path) == ""


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"a.: \\C1", "..", "CON", "nul", "COM"]), min_size=1).map("".join))
def test_a_name_that_passes_is_one_plain_step_down(name):
    if name not in (".", "..") and not names.objection_on_windows(name):
        assert ntpath.split(ntpath.normpath(ntpath.join("D:\\out", name))) == ("D:\\out", name)
        is_reserved = getattr(ntpath, "isreserved", PureWindowsPath.is_reserved)
        assert not is_reserved(PureWindowsPath(name))


def test_names_that_a_disk_may_confuse_fold_alike():
    assert names.folded("Café/DATA.csv") == names.folded("cafe\u0301/data.CSV")
    assert names.folded("\u0131") == names.folded("I")
    assert names.folded("café") != names.folded("cafe")


@pytest.mark.parametrize(
    ("entry", "parts"),
    [
        ("C:\\My data", ["C:\\My data"]),
        ("c:/data:/data:rw", ["c:/data", "/data", "rw"]),
        ("\\\\?\\D:\\data:ro", ["\\\\?\\D:\\data", "ro"]),
        ("\\\\server\\share\\data:/data", ["\\\\server\\share\\data", "/data"]),
        ("..\\data:in", ["..\\data", "in"]),
        ("d:rw", ["d", "rw"]),
        ("volume=v:/cache", ["volume=v", "/cache"]),
    ],
)
def test_a_drives_colon_separates_nothing(entry, parts):
    assert split_entry(entry, drives=True) == parts


def test_without_drives_a_letter_is_a_folder():
    assert split_entry("d:/data", drives=False) == ["d", "/data"]


def stream(entries):
    """A folder as a sandbox sends it. None stands for a folder."""
    data = b""
    for path, content in {"": None, **entries}.items():
        kind = {"kind": "folder"} if content is None else {"kind": "file", "size": len(content)}
        data += wire.counted({"path": path, "mode": 0o755, "mtime": 0, **kind}) + (content or b"")
    return data + wire.counted({"kind": "end"})


@pytest.mark.parametrize("piece", [1, 1000])
def test_a_download_leaves_such_names_out_with_all_below_them(tmp_path, monkeypatch, piece):
    monkeypatch.setattr(names, "WINDOWS", True)
    data = stream(
        {"..\\up": b"1", "CON": None, "CON/d": None, "CON/d/f": b"22", "a:b": b"", "kept": b"333"}
    )
    with HostUnpacker(str(tmp_path / "out"), "", 100, overwrite=False) as unpacker:
        for at in range(0, len(data), piece):
            unpacker.feed(data[at : at + piece])
        unpacker.commit()
    assert unpacker.refused == ["..\\up", "CON", "a:b"]
    assert os.listdir(tmp_path) == ["out"] and os.listdir(tmp_path / "out") == ["kept"]
    assert (tmp_path / "out/kept").read_bytes() == b"333"
    with pytest.raises(TransferError, match="Give it another"):
        check_name(str(tmp_path), "..\\up")


def test_what_is_left_out_still_counts_toward_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(names, "WINDOWS", True)
    unpacker = HostUnpacker(str(tmp_path / "out"), "", 100, overwrite=False)
    with unpacker, pytest.raises(OSError, match="too large"):
        unpacker.feed(stream({"CON": bytes(101)}))
