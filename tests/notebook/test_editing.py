"""Tab and Shift-Tab in a sandbox's cell."""

import pytest

pytestmark = pytest.mark.core

FILES = "%%sandbox bash\nmkdir -p data; touch data/sales.csv 'data/a $(b).txt' data/.hidden"


@pytest.fixture(scope="module", autouse=True)
def names(kernel):
    kernel.ok("def both(outside): pass\nzebra_outside = 1")
    kernel.ok("%%sandbox\ndef both(inside): pass\nzebra_inside = {'key': 1}")
    kernel.ok(FILES)


def help_on(kernel, code):
    reply = kernel.client.inspect(code, reply=True, timeout=60)["content"]
    return reply["data"].get("text/plain", "")


def test_shift_tab_asks_where_the_cell_will_run(kernel):
    assert "inside" in help_on(kernel, "%%sandbox\nboth(")
    assert "outside" in help_on(kernel, "both(")
    assert help_on(kernel, "%%sandbox\nzebra_outside") == ""
    assert help_on(kernel, "%%sandbox bash\nboth") == ""
    kernel.ok("%sandbox on")
    assert "inside" in help_on(kernel, "both(")
    kernel.ok("# done\n%sandbox off")
    assert "outside" in help_on(kernel, "both(")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("%%sandbox bash\nls da", ["ls data/"]),
        ("%%sandbox bash\nwc <data/sa", ["wc <data/sales.csv"]),
        ("%%sandbox bash\nls data/a", [r"ls data/a\ \$\(b\).txt"]),
        ("%%sandbox bash\nls data/.", ["ls data/.hidden"]),
        ("%%sandbox bash\nls nowhere/zeb", ["ls nowhere/zeb"]),
        ("%%sandbox -i zeb", ["%%sandbox -i zebra_outside"]),
        ("%%sandbox -i both,new=zeb", ["%%sandbox -i both,new=zebra_outside"]),
        ("%%sandbox -i both -o zeb", ["%%sandbox -i both -o zebra_inside"]),
        ("%sandbox put zeb", ["%sandbox put zebra_outside"]),
        ("%sandbox get zeb", ["%sandbox get zebra_inside"]),
        ("%%sandbox -n new\nzebra_typed = 1\nzeb", ["zebra_typed"]),
        ("%%sandbox -n new\nisinst", ["isinstance"]),
        ("%%sandbox -n new\nimport itert", ["import itertools"]),
    ],
)
def test_tab_offers(kernel, typed, offered):
    assert [text.rpartition("\n")[2] for text in kernel.complete(typed)] == offered


def test_neither_starts_a_sandbox(kernel):
    assert "number of items" in help_on(kernel, "%%sandbox -n new\nlen(")
    assert help_on(kernel, "%%sandbox -n new\nboth(") == ""
    kernel.complete("%%sandbox -n new\npri")
    assert "new" not in kernel.ok("%sandbox ls").text.split()


def test_a_timeout_shows_where_the_code_was(kernel):
    cell = kernel.run("%%sandbox -t 0.3\ndef spin():\n    while True: pass\nspin()")
    (count,) = (each["execution_count"] for each in cell.of("execute_input"))
    assert f"Cell In[{count}], line 3, in spin" in cell.text and "Stopped after" in cell.text


def test_completion_knows_flags_and_the_sandboxs_names_only(kernel):
    assert kernel.complete("%%sandbox\nx = zeb") == ["%%sandbox\nx = zebra_inside"]
    assert kernel.complete("%%sandbox -t 1\nzebra_inside.ke") == [
        "%%sandbox -t 1\nzebra_inside.keys"
    ]
    assert kernel.complete("%%sandbox\nzebra_o") == ["%%sandbox\nzebra_o"]
    assert kernel.complete("zeb") == ["zebra_outside"]
    assert kernel.complete("%sandbox start --mem") == ["%sandbox start --memory"]
    assert kernel.complete("%sandbox doc") == ["%sandbox doctor"]
