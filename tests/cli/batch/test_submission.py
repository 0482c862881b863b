import json
import os
import subprocess
import sys

import pytest

from nb_sandbox.cli.batch import submission

from .conftest import notebook

CODE = "s = 'é'\nprint(s)"
CLEAN = notebook(CODE)
OLD = {
    "nbformat": 3,
    "metadata": {},
    "worksheets": [{"cells": [{"cell_type": "code", "input": CODE.splitlines(True)}]}],
}


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return submission.read(folder / name)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n\r\n", id="windows"),
        pytest.param(CLEAN.encode("utf-16"), id="utf-16"),
        pytest.param(CLEAN.encode("cp1252"), id="ansi"),
        pytest.param(notebook(CODE.replace("\n", "\r\n")), id="crlf in a cell"),
        pytest.param(json.dumps(OLD), id="nbformat 3"),
        pytest.param(json.dumps({"cells": [{"cell_type": "code", "source": CODE}]}), id="bare"),
    ],
)
def test_a_notebook_reads_like_a_clean_one(tmp_path, content):
    (cell,) = read(tmp_path, "a.IPYNB", content).cells
    assert (cell.kind, cell.source, bool(cell.id)) == ("code", CODE, True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("head", ["", "# -*- coding: utf-8 -*-\n"])
def test_a_script_from_windows_reads_like_a_clean_one(tmp_path, encoding, head):
    content = (head + CODE).replace("\n", "\r\n").encode(encoding)
    assert read(tmp_path, "a.sh", content).script == (head + CODE).encode()
    names = {}
    exec(read(tmp_path, "a.py", content).script, names)
    assert names["s"] == "é"


def test_a_script_may_name_its_own_encoding(tmp_path):
    content = "# coding: koi8-r\ns = 'я'\n".encode("koi8-r")
    assert read(tmp_path, "a.py", content).script == content


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Привет, мир", "cp1251"),
        ("你好", "gbk"),
    ],
)
@pytest.mark.parametrize("name", ["a.py", "a.sh", "a.ipynb"])
def test_a_named_encoding_takes_the_place_of_the_guess(tmp_path, name, text, encoding):
    code = f"\nprint('{text}')"
    content = (notebook(code) if name == "a.ipynb" else code).encode(encoding)
    assert read(tmp_path, name, content).is_guessed
    named = submission.read(tmp_path / name, encoding)
    assert named.cells[0].source.endswith(code) and not named.is_guessed
    assert submission.parse("a.py", code.encode(), encoding).cells[0].source == code


def old(*cells):
    document = {**OLD, "worksheets": [{"cells": cells}]}
    return submission.parse("a.ipynb", json.dumps(document).encode()).cells


@pytest.mark.core
def test_the_lines_of_an_old_cell_need_no_line_ends():
    (cell,) = old({"cell_type": "code", "input": ["# the total", "print(1 + 2)"]})
    assert cell.source == "# the total\nprint(1 + 2)"


def test_an_old_heading_has_at_most_six_marks_whatever_its_level():
    cells = old(*({"cell_type": "heading", "source": "A", "level": n} for n in (3, 10**6, "2")))
    assert [cell.source for cell in cells] == ["### A", "# A", "# A"]
    assert {cell.kind for cell in cells} == {"markdown"}


@pytest.mark.core
def test_a_later_versions_type_of_cell_is_kept_as_text_and_does_not_run():
    cells = [
        {"cell_type": "diagram", "metadata": {}, "source": ["a -> ", "b"]},
        {"cell_type": "table", "metadata": {}, "source": {"rows": 1}},
        {"cell_type": "code", "metadata": {}, "source": "1", "outputs": [{"output_type": "new"}]},
    ]
    document = {"nbformat": 4, "nbformat_minor": 99, "metadata": {}, "cells": cells}
    found = submission.parse("a.ipynb", json.dumps(document).encode()).cells
    assert [(c.kind, c.source) for c in found] == [("raw", "a -> b"), ("raw", ""), ("code", "1")]


def test_reading_a_notebook_does_not_load_the_slow_checker_of_iris(tmp_path):
    (tmp_path / "rfc3987_syntax.py").write_text("raise SystemExit('It was loaded.')")
    code = """if True:
        import sys
        from nb_sandbox.cli.batch import submission
        submission.parse("a.ipynb", b'{"cells": []}')
        assert "nbformat" in sys.modules and "rfc3987_syntax" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_western_text_is_read_and_known_to_be_a_guess():
    code = "print('Größe: 5 €, ação, à 20°C, “café”')"
    found = submission.parse("a.py", code.encode("cp1252"))
    assert (found.cells[0].source, found.is_guessed) == (code, True)
    assert not submission.parse("a.py", code.encode()).is_guessed


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.ipynb", "", "empty"),
        ("a.ipynb", "<html>", r"JSON is broken \(.*line 1"),
        ("a.ipynb", "[" * 100_000, "JSON is broken"),
        ("a.ipynb", "[]", "no valid list of cells"),
        ("a.ipynb", '{"nbformat": 5, "cells": []}', "nbformat 5"),
        ("a.ipynb", '{"cells": [{"cell_type": "code", "source": 1}]}', "Cell 1 is broken"),
        ("a.ipynb", json.dumps({"cells": [0] * 10_001}), "over 10,000 cells"),
        ("a.ipynb", json.dumps({**OLD, "worksheets": [{"cells": []}] * 10_001}), "over 10,000"),
        ("a.ipynb", "[" + "{},[]," * 1_000_000, "JSON objects"),
        ("a.ipynb", '{"cells": [0]}', "no valid list of cells"),
        ("a.ipynb", '{"cells": [{"source": [1]}]}', "no valid list of cells"),
        ("a.ipynb", '{"nbformat": 3, "cells": []}', "no valid list of cells"),
        ("a.ipynb", '{"cells": [{"source": "1"}]}', "its cell_type"),
        ("a.py", b"\x81", "can't be read as text.*--encoding"),
        ("a.py", "abc".encode("utf-16")[:-1], "can't be read as text"),
        ("a.py", b"\xef\xbb\xbf1 # \xe9", "can't be read as text"),
        ("a.zip", "", "add --per-student"),
        ("a.ipynb", notebook(language_info={"name": "R"}), "kernel is for R. Only Python"),
        ("a.ipynb", notebook(kernelspec={"name": "julia-1", "display_name": ""}), "for julia"),
        ("a.ipynb", '{"cells": [{"cell_type": "Code", "source": "1"}]}', "its cell_type"),
        ("a.ipynb", b"PK\3\4\0\0\xff", "no notebook: it holds binary"),
        ("a.py", "\r\n", "empty"),
        ("a.py", b"PK\3\4\0\0", "binary"),
        ("a.docx", "", "Only .ipynb"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_run_says_why(tmp_path, name, content, reason):
    with pytest.raises(submission.Unreadable, match=reason):
        read(tmp_path, name, content)


def test_a_huge_file_a_link_and_a_pipe_are_not_read(tmp_path):
    with open(tmp_path / "huge.py", "wb") as file:
        file.truncate(1 << 30)
    (tmp_path / "link.py").symlink_to(__file__)
    os.mkfifo(tmp_path / "pipe.py")
    for name, reason in (("huge", "over the limit"), ("link", "a link"), ("pipe", "no regular")):
        with pytest.raises(submission.Unreadable, match=reason):
            submission.read(tmp_path / f"{name}.py")
