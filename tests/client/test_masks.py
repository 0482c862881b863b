"""Forwarded values are masked in what a person reads, and nowhere else."""

import base64
import io
import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from nb_sandbox.config.environment import should_mask

with io.BytesIO() as file:
    Image.effect_noise((8, 8), 50).save(file, "PNG")
    PNG = file.getvalue()


@pytest.fixture
def given(make_one, tmp_path):
    def make(text, name=None, **settings):
        (tmp_path / ".env").write_text(text)
        return make_one(name, env_file=tmp_path / ".env", **settings)

    return make


@pytest.mark.parametrize(
    ("name", "value", "masked"),
    [
        ("MAX_ROWS", "100000", False),
        ("RATE", "-1.5e-10", False),
        ("DEBUG", "enabled", False),
        ("STAGE", "Production", False),
        ("PROJECT", "my-project", True),
        ("X", "hunter22", True),
        ("X", "qwErtyAsd", True),
        ("X", "correcthorsebatterystaple", True),
        ("DB_PASSWORD", "100000", True),
        ("SMTP_AUTH", "plain", True),
    ],
)
def test_only_numbers_and_plain_words_under_plain_names_stay_unmasked(name, value, masked):
    assert should_mask(name, value, private=True) == masked


def test_a_secret_that_is_a_word_of_the_protocol_breaks_nothing(given):
    words = "plain message type name data text value status Raised Display kind".split()  # noqa: SIM905
    box = given("".join(f"SECRET_{number}={word}\n" for number, word in enumerate(words)))
    assert box.run("1 + 1").value_repr == "2"
    assert box.run("1 / 0").error.message == "division by zero"
    assert box.run("display('a plain word')").displays == [{"text/plain": "'a *** word'"}]
    assert box.status().state == "idle" and box.shell("exit 3").returncode == 3


def test_a_secret_that_occurs_in_base64_breaks_no_image(given):
    encoded = base64.b64encode(PNG).decode()
    box = given(f"PASSWORD={encoded[4:8]}\n")
    html = f'<img src="data:image/png;base64,{encoded}"><b>{encoded[4:8]}</b>'
    image, page = box.run(
        f"from IPython.display import *\ndisplay(Image({PNG!r}), HTML({html!r}))"
    ).displays
    assert base64.b64decode(image["image/png"]) == PNG
    assert encoded in page["text/html"] and "<b>***</b>" in page["text/html"]


def test_a_number_is_not_masked_and_a_mask_is_explained_once(given):
    box = given("MAX_ROWS=100000\nBUCKET=raw-data-7\nAPI_KEY=abcd1234\n").start()
    list(box._runtime.backlog.take_notices())
    result = box.run("print(21000005)")
    assert (result.stdout, result.notices) == ("21000005\n", ())
    first, second = box.shell("echo $BUCKET"), box.shell("echo $BUCKET")
    assert first.stdout == second.stdout == "***\n" and not second.notices
    assert [(n.code, "value of BUCKET," in n.text) for n in first.notice_data] == [("masked", True)]
    assert "value of API_KEY," in box.run("import os; os.environ['API_KEY']").notices[0]


@pytest.mark.parametrize("value", ["myproject", "my-project-7"])
def test_a_cwd_or_a_variable_that_holds_a_forwarded_value_outlasts_a_restart(given, value):
    box = given(f"PROJECT={value}\n", "holder")
    box.shell('mkdir $PROJECT; cd $PROJECT; export OUT="$PROJECT/out"; plain=$PROJECT').check()
    box.restart()
    result = box.shell('[ "$PWD $OUT $plain" = "/workspace/$PROJECT $PROJECT/out $PROJECT" ]')
    assert result.success and result.cwd == f"/workspace/{value}"
    assert b"my-project-7" not in (box._runtime.store.folder / "session").read_bytes()


def test_what_needs_a_value_that_is_no_longer_given_is_named(given):
    box = given("TOKEN=abcd1234\n")
    box.shell('export HEADER="Bearer $TOKEN" OTHER=1').check()
    box.configure(env_file=None)
    result = box.shell("echo ${HEADER-unset} $OTHER")
    assert result.stdout == "unset 1\n"
    assert any("HEADER was not brought back" in n and "TOKEN" in n for n in result.notices)


def test_a_session_of_format_2_opens(given, tmp_path):
    """Never regenerate that file. It is laid over the sandbox that format 1 stored."""
    stored = Path(__file__).parents[1] / "stored"
    shutil.copytree(stored / "format-1", tmp_path / "state")
    (folder,) = (tmp_path / "state/sandboxes").iterdir()
    shutil.copy(stored / "session-2/session", folder)
    assert json.loads((folder / "session").read_bytes())["format"] == 2
    box = given("TOKEN=another-value\n", "stored", state_dir=tmp_path / "state").start(resume=True)
    result = box.shell('echo $PWD $STAGE; [ "$HEADER" = "Bearer $TOKEN" ] && hi')
    assert result.stdout == "/workspace/d two\nhi\n"
