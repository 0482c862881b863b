import base64
import json
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from nb_sandbox import Sandbox
from nb_sandbox.errors import SandboxError
from nb_sandbox.system.excerpts import excerpt
from tests.support import scope

NAMES = ["run_python", "run_shell", "read_file", "write_file", "edit_file"]
JOB_NAMES = ["start_job", "read_job", "send_to_job", "kill_job", "list_jobs"]
PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
SHOW_PNG = f"from IPython.display import display\ndisplay({{'image/png': {PNG!r}}}, raw=True)"


@pytest.fixture(scope="module")
def call(box):
    tools = box.tools(max_chars=1000)
    return lambda name, **arguments: tools.call(name, arguments)


def test_each_tool_works(make_one):
    tools = make_one().tools()
    steps = [
        ("write_file", {"path": "src/a.py", "content": "x = 1\n"}, "Wrote 6 bytes to src/a.py."),
        ("run_shell", {"command": "cd src && ls"}, "a.py"),
        ("edit_file", {"path": "a.py", "old_text": "1", "new_text": "2"}, "Edited a.py at line 1."),
        ("read_file", {"path": "a.py"}, "1\tx = 2"),
        ("run_python", {"code": "import a\nprint('hi')\na.x"}, "hi\n2"),
        ("run_python", {"code": ""}, "(no output)"),
    ]
    for name, arguments, text in steps:
        reply = tools.call(name, json.dumps(arguments))
        assert (str(reply).split("\n[Not fully")[0], reply.is_error) == (text, False)


def test_the_schemas_are_json_schema_in_each_apis_shape(box):
    tools = box.tools()
    schemas = tools.schemas()
    assert [each["name"] for each in schemas] == NAMES + JOB_NAMES
    assert [each["name"] for each in box.tools(jobs=False).schemas()] == NAMES
    assert "It has no network." in schemas[0]["description"]
    for at, each in enumerate(schemas):
        jsonschema.Draft202012Validator.check_schema(each["parameters"])
        assert tools.anthropic()[at]["input_schema"] == each["parameters"]
        assert tools.openai()[at] == {"type": "function", "function": each}
        assert tools.openai(responses=True)[at] == {"type": "function", "strict": False, **each}


def test_replies_come_in_each_apis_shape(call):
    reply = call("run_python", code=SHOW_PNG)
    source = {"type": "base64", "media_type": "image/png", "data": PNG}
    assert reply.anthropic("id") == {
        "type": "tool_result",
        "tool_use_id": "id",
        "content": [{"type": "text", "text": "[Image 1]"}, {"type": "image", "source": source}],
        "is_error": False,
    }
    assert reply.openai("id") == {"role": "tool", "tool_call_id": "id", "content": "[Image 1]"}
    assert reply.openai("id", responses=True)["output"] == "[Image 1]"


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("run_pyhton", {}, "Did you mean 'run_python'?"),
        (None, {}, "There are: run_python, run_shell"),
        ("run_python", '{"code": "1"', "not valid JSON"),
        ("run_python", "[" * 100_000, "not valid JSON"),
        ("run_python", b"\xff", "not valid JSON"),
        ("run_python", "[1]", "must be a JSON object"),
        ("run_python", "", "code is missing. run_python takes code (string), timeout (number, op"),
        ("run_python", {"cod": "1"}, "Did you mean 'code'?"),
        ("run_python", {"code": ["1"]}, "code must be a string"),
        ("run_python", {"code": "\0"}, "NUL"),
        ("run_shell", '{"command": "\\ud83d"}', "surrogate"),
        ("run_shell", {"command": "true", "timeout": 0}, "above 0"),
        ("run_shell", '{"command": "true", "timeout": NaN}', "above 0"),
        ("read_file", {"path": "absent"}, "absent: No such file"),
        ("read_file", {"path": "a", "start_line": True}, "whole number"),
        ("read_file", {"path": "/dev/zero"}, "Not a regular file"),
        ("read_file", {"path": "/bin/sh"}, "binary file"),
        ("write_file", {"path": "/tmp", "content": ""}, "Is a directory"),
        ("write_file", {"path": "/usr/a", "content": ""}, "/usr/a: "),
        ("edit_file", {"path": "a", "old_text": "", "new_text": "b"}, "use write_file"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_models_mistake_comes_back_as_advice(box, name, arguments, advice):
    reply = box.tools().call(name, arguments)
    assert reply.is_error
    assert advice in reply.text


SIMPLE = st.none() | st.booleans() | st.floats() | st.integers() | st.text("a1\0\n/é\ud800")
VALUES = SIMPLE | st.lists(SIMPLE, max_size=2)
KEYS = ["path", "start_line", "end_line", "content", "old_text", "new_text", "replace_all"]


@examples(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.sampled_from(NAMES[2:]), st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=2))
def test_no_arguments_raise(box, name, changes):
    usual = {"write_file": {"content": "a\nb"}, "edit_file": {"old_text": "a", "new_text": "b"}}
    reply = box.tools(max_chars=500).call(name, {"path": "f", **usual.get(name, {}), **changes})
    assert 0 < len(reply.text) <= 500


def test_quoted_numbers_and_nulls_are_forgiven(box, call):
    box.write_file("two", "a\nb\n")
    assert call("read_file", path="two", start_line="2", end_line=None).text.startswith("2\tb")


def test_a_missing_engine_is_raised_not_told_to_the_model():
    with pytest.raises(SandboxError):
        Sandbox(engine="absent").tools().call("run_shell", {"command": "true"})


def test_a_flood_is_cut_to_head_and_tail_and_leaves_room_for_the_error(call):
    reply = call("run_python", code="for n in range(5000): print(n)\nraise KeyError('why')")
    assert len(reply.text) <= 1000
    assert reply.text.startswith("0\n1\n")
    assert reply.text.endswith("KeyError: 'why'")
    assert "characters left out" in reply.text
    assert "\n4999\n" in reply.text
    assert reply.result.stdout.count("\n") == 5000


@examples(derandomize=True, database=None)
@given(st.integers(0, 3000), st.integers(60, 1000))
def test_cutting_accounts_for_every_character(length, most):
    text = excerpt("~" * length, most)
    left_out = int("".join(filter(str.isdigit, text)) or 0)
    assert len(text) <= most
    assert text.count("~") + left_out == length


def test_shell_output_is_plain_in_order_and_has_its_status(call):
    reply = call("run_shell", command=r"printf '1%%\r9%%\n\e[31mred\e[0m\n' >&2; echo b; exit 3")
    assert (reply.text, reply.is_error) == ("9%\nred\nb\n[Exit status 3.]", True)


def test_a_model_can_shorten_the_timeout_and_never_lengthen_it(make_one):
    tools = make_one(timeout=0.4).tools()
    short = tools.call("run_shell", {"command": "sleep 60", "timeout": 0.1}).text
    long = tools.call("run_shell", {"command": "sleep 60", "timeout": 600}).text
    assert "Stopped after 0.1 s (the limit). Allow longer with timeout=0.4." in short
    assert long.endswith("[Stopped after 0.4 s (the limit). Only the user can allow longer.]")


def test_images_are_returned_up_to_a_limit_and_can_be_read(box, call):
    reply = call("run_python", code="\n".join([SHOW_PNG] * 9))
    assert len(reply.images) == 8
    assert "An image was left out" in reply.text
    box.write_file("dot.png", base64.b64decode(PNG))
    assert call("read_file", path="dot.png").images == reply.images[:1]


def test_a_long_file_is_read_whole_by_following_the_advice(box, call):
    box.write_file("long", "".join(f"line {n}\n" for n in range(1, 401)))
    seen, start = [], 1
    while start <= 400:
        *lines, footer = call("read_file", path="long", start_line=start).text.split("\n")
        seen += lines
        start += len(lines)
        assert footer.endswith(f"start_line={start}.]" if start <= 400 else "of 400.]")
    assert seen == [f"{n}\tline {n}" for n in range(1, 401)]
    assert "has 400 lines" in call("read_file", path="long", start_line=401).text
    assert call("read_file", path="long", start_line=5, end_line=4).is_error


def test_odd_files_and_folders_are_read(box, call):
    box.shell("mkdir -p odd/in; cd odd; : > empty; truncate -s 17M huge; cd ..").check()
    box.write_file("odd/wide", "a" * 5000 + "z\nnext\x1b")
    assert call("read_file", path="odd/empty").text == "(an empty file)"
    assert "larger than 16m" in call("read_file", path="odd/huge").text
    assert "z\n[Lines 1-1 of 2." in call("read_file", path="odd/wide").text
    assert call("read_file", path="odd/wide", start_line=2).text.startswith("2\tnext\\x1b")
    assert call("read_file", path="odd").text.endswith("4 entries:\nempty\nhuge\nin/\nwide")


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"\ufeff{text}".encode("utf-16-be"),
    ],
)
def test_a_file_reads_and_edits_the_same_however_it_was_saved(box, call, saved):
    box.write_file("saved", saved("é\n\nb\nc\n"))
    assert call("read_file", path="saved").text == "1\té\n2\t\n3\tb\n4\tc"
    call("edit_file", path="saved", old_text="b\nc", new_text="x\ny\nz")
    assert box.read_file("saved") == saved("é\n\nx\ny\nz\n")


def test_an_edit_keeps_the_mode_and_bytes_that_are_not_utf8(box, call):
    box.shell(r"printf 'caf\xe9 a\n' > latin; chmod 750 latin").check()
    assert call("read_file", path="latin").text == "1\tcaf\ufffd a"
    call("edit_file", path="latin", old_text=" a", new_text=" b")
    assert box.read_file("latin") == b"caf\xe9 b\n"
    assert box.shell("stat -c %a latin").stdout == "750\n"


def test_an_unclear_edit_changes_nothing(box, call):
    box.write_file("f.py", text := "def f():\n\treturn total\ntotal\n")
    missing = call("edit_file", path="f.py", old_text="    return total", new_text="")
    assert "line 2: '\\treturn total'" in missing.text
    assert "2 places" in call("edit_file", path="f.py", old_text="total", new_text="n").text
    assert box.read_file("f.py") == text.encode()
    call("edit_file", path="f.py", old_text="total", new_text="n", replace_all=True)
    assert box.read_file("f.py") == b"def f():\n\treturn n\nn\n"


def test_edits_made_at_once_are_all_kept(box, call):
    box.write_file("letters", "abcdefgh")
    with ThreadPoolExecutor(8) as threads:
        for letter in "abcdefgh":
            threads.submit(
                call, "edit_file", path="letters", old_text=letter, new_text=letter.upper()
            )
    assert box.read_file("letters") == b"ABCDEFGH"


def test_allow_commands_offers_only_those_programs(make_one):
    tools = make_one(allow_commands=["echo"]).tools()
    assert [each["name"] for each in tools.schemas()] == ["run_program", *NAMES[2:]]
    assert tools.call("run_program", {"argv": ["echo", "$a"]}).text.startswith("$a")
    assert "not in allow_commands" in tools.call("run_program", {"argv": ["ls"]}).text
    assert "no tool 'run_shell'" in tools.call("run_shell", {"command": "ls"}).text


def test_calls_are_in_the_history_and_print_nothing_outside_a_notebook(box, capfd):
    tools = box.tools(show=True)
    tools.call("run_shell", {"command": "true"})
    tools.call("read_file", {"path": "absent"})
    assert [(e.kind, e.command, e.status) for e in box._runtime.history.entries()[-2:]] == [
        ("shell", "true", "ok"),
        ("file", "read_file absent", "error"),
    ]
    assert capfd.readouterr().out == ""


@pytest.mark.needs(scope.TIME)
def test_calls_show_inline_in_a_real_kernel_as_text():
    import nbclient
    import nbformat

    markup = "<img src=x onerror=alert(1)>"
    cells = [
        "from nb_sandbox import AsyncSandbox\nbox = AsyncSandbox(engine='bubblewrap')\n"
        "_ = await box.shell('true')  # It takes any notice about this machine.",
        f"_ = await box.tools().acall('run_shell', {{'command': 'echo {json.dumps(markup)}'}})",
        f"_ = box.tools().call({markup!r})",
        f"_ = box.tools().call('run_python', {{'code': {SHOW_PNG!r}}})",
        "_ = box.tools(show=False).call('run_shell', {'command': 'echo 1'})\nawait box.stop()",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.execute(notebook)
    _, (echo,), (unknown,), (_, picture), quiet = (cell.outputs for cell in notebook.cells)
    assert "<code>run_shell</code> done" in echo.data["text/html"]
    assert echo.data["text/html"].count("&lt;img src=x") == 2
    assert "failed" in unknown.data["text/html"]
    assert "<img" not in echo.data["text/html"] + unknown.data["text/html"]
    assert (picture.data["image/png"], quiet) == (PNG, [])


def test_a_model_is_told_that_only_the_user_changes_a_setting(make_one):
    code = "import urllib.request; urllib.request.urlopen('http://blocked.invalid')"
    reply = make_one(network=["allowed.invalid"]).tools().call("run_python", {"code": code})
    assert "Allow it with the user's help (only they can set network=[" in reply.text
