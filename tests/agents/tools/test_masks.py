"""A model is told of every mask, and can't write one over the real value."""

import pytest

from .conftest import SECRET

FILE = f"debug = 0\ntoken = {SECRET}\n"


@pytest.fixture
def call(box):
    box.write_file("app.ini", FILE)
    return lambda name, **arguments: box.tools(max_chars=500).call(name, arguments)


def test_a_read_says_what_the_mask_stands_for(call):
    text = call("read_file", path="app.ini").text
    assert "2\ttoken = ***\n[*** stands for the private value of MY_TOKEN." in text
    assert "***" not in call("read_file", path="app.ini", end_line=1).text


def test_the_note_outlasts_a_long_file_and_a_long_listing(box, call):
    box.write_file("long.ini", FILE * 100)
    box.shell('mkdir -p many; touch "many/$MY_TOKEN" many/file-{1..200}')
    for path in ("long.ini", "many"):
        text = call("read_file", path=path).text
        assert text.endswith("don't write *** in its place.]")
        assert "canary" not in text


def test_output_says_so_each_time(call):
    for _ in range(2):
        assert "may stand for a private value" in call("run_shell", command="cat app.ini").text
    assert call("run_shell", command="echo plain").text == "plain"


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("write_file", {"content": "debug = 1\ntoken = ***\n"}),
        ("edit_file", {"old_text": "0\ntoken = ***", "new_text": "1\ntoken = ***"}),
        ("edit_file", {"old_text": SECRET, "new_text": "***"}),
        ("edit_file", {"old_text": "tokn = ***", "new_text": ""}),
    ],
)
def test_a_mask_never_replaces_the_value(box, call, tool, arguments):
    reply = call(tool, path="app.ini", **arguments)
    assert reply.is_error
    assert "private value of MY_TOKEN" in reply.text
    assert box.read_file("app.ini").decode() == FILE


def test_stars_that_replace_nothing_are_written(box, call):
    call("edit_file", path="app.ini", old_text="debug = 0", new_text="# *** new ***")
    assert box.read_file("app.ini").decode() == f"# *** new ***\ntoken = {SECRET}\n"
    assert not call("write_file", path="new.md", content="***bold***").is_error


def test_a_hint_shows_no_part_of_a_value_at_the_end_of_a_long_line(box, call):
    box.write_file("wide.txt", "ab" * 95 + SECRET)
    reply = box.tools().call(
        "edit_file", {"path": "wide.txt", "old_text": "ab" * 90 + "x", "new_text": ""}
    )
    assert "ab***" in reply.text
    assert "canary" not in reply.text


@pytest.mark.parametrize("tool", ["run_shell", "start_job"])
def test_a_value_that_colours_had_split_is_masked(call, tool):
    text = call(tool, command="grep --color=always 0123 app.ini", timeout=60).text
    assert text.startswith("token = ***\n")
    assert text.count("may stand for a private value") == 1
