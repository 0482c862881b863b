"""What a cell asks to install is hostile. The question must name all of it, and nothing else."""

import pytest

from nb_sandbox.client.call import ON_INSTALL
from nb_sandbox.control.cells.installs import CellInstalls
from nb_sandbox.packages.plan import is_satisfied
from nb_sandbox.packages.wanted import Origin, Wanted
from nb_sandbox.protocol.messages import Installed
from tests.packages.conftest import notebook, saved, version


@pytest.fixture(scope="module")
def shared(world, quick):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKEN", "s3cret-word")
        with notebook(quick, forward_env=["TOKEN"]) as box:
            yield box


def asked(box, code, agrees=False):
    """The result of a shell cell, and the lines that its questions name things in."""
    lines = []

    def ask(question):
        lines.extend(each.strip() for each in question.text.split("\n")[1:-1])
        return agrees

    token = ON_INSTALL.set(CellInstalls(box, code, ask, trusts=True))
    try:
        return box.shell(code), lines
    finally:
        ON_INSTALL.reset(token)


@pytest.mark.parametrize(
    ("code", "lines"),
    [
        ("pip install $(echo a) --timeout 9 > log\npip install b $TOKEN", ["a", "b, ***"]),
        ("pip install $'a; os_name>\"\"\\rb' $'c\\e[2K\\nd'", ["a, c\ufffd[2K d"]),
        (
            "pip install a -i https://me:pw@a.example --config-settings=b=c",
            [
                "a",
                "With: --index-url=https://a.example, --config-settings=b=c",
                "Also from: a.example",
            ],
        ),
        (
            "echo 'a @ https://pypi.org/b.whl' > c; pip install a -c c",
            ["a", "With: --constraint=a @ https://pypi.org/b.whl"],
        ),
        (
            "echo b > c; conda install $(echo a) --constraint c -c file:///d",
            ["a", "With: --channel=file:///d"],
        ),
    ],
)
def test_the_question_names_all_that_a_yes_would_install(shared, code, lines):
    result, named = asked(shared, code)
    assert named == lines and "takes your yes" in result.stderr


def test_what_no_question_could_name_is_refused_and_no_host_file_is_read(shared, tmp_path):
    cases = {
        "$(seq -f 'name%g' 1000)": "more than a question can name",
        "$(printf 'a%.0s' {1..2000})": "too long",
        "-- '--index-url http://a.example'": "not a package's name",
        "a -i http://127.0.0.1:9": "not public",
        f"-r {saved(tmp_path, 'r.txt', 'canary')}": "No such file",
        "-r /dev/zero": "Not a regular file",
        "-r again": "includes itself",
    }
    shared.write_file("again", "-r again")
    for words, why in cases.items():
        result, named = asked(shared, f"pip install {words}")
        assert why in result.stderr and not named, words


def test_a_plain_name_of_the_cells_needs_no_question(world, shared):
    world.add("written", in_kernel=False)
    result, named = asked(shared, "pip install -U written && pip install written")
    assert not named and "Already installed: written" in result.stdout
    assert version(shared, "written") == "1.0"


def test_no_list_of_packages_keeps_the_host_busy():
    extras = [f"a[{','.join(f'e{n}x{m}' for m in range(50))}]" for n in range(999)]
    present = Installed(
        **dict.fromkeys(Installed.fields, "")
        | {"minor": 8, "micro": 0, "packages": {"a": ["1", *extras], "b": ["1"]}}
    )

    def satisfies(*words):
        wanted = Wanted(read_inside=lambda path, limit: b"absent<1\nb<2")
        wanted.add_words(words, Origin("/"))
        return is_satisfied(wanted, present)

    assert satisfies("b", "-c", "limits") and not satisfies("a")
