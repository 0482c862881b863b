"""Each front end's words for each fix."""

import shlex
import typing

import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.agents.tools.wording import ModelWording
from nb_sandbox.cli.wording import McpWording, error_text
from nb_sandbox.config import flags
from nb_sandbox.control.cells.wording import FlagWording
from nb_sandbox.errors import TransferError
from nb_sandbox.notebook.kernel.execution import KernelWording
from nb_sandbox.notebook.magics import grammar
from nb_sandbox.notebook.magics.wording import MagicWording
from nb_sandbox.notices import (
    AllowHost,
    ChangeOption,
    ChangeSetting,
    Fix,
    InstallPackage,
    Notice,
    PassVariable,
    ProvideFile,
    ReadJob,
    RunCommand,
    UseProxy,
    Wording,
)

# In Python, in a notebook with the magics, and as a flag.
WORDS = {
    ChangeSetting("memory", "4g"): ("memory='4g'", "%sandbox set --memory 4g", "--memory 4g"),
    ChangeSetting("network", ("pypi", "*.a.org")): (
        "network=['pypi', '*.a.org']",
        "%sandbox set --network 'pypi,*.a.org'",
        "--network 'pypi,*.a.org'",
    ),
    ChangeSetting("interactive_html", True): (
        "interactive_html=True",
        "%sandbox set --interactive-html",
        "--interactive-html",
    ),
    ChangeOption("timeout", 60): ("timeout=60", "%sandbox set --timeout 60", "--timeout 60"),
    ChangeOption("overwrite", True): ("overwrite=True", "--overwrite", None),
    InstallPackage("six"): ("install('six')", "%sandbox install six", "--packages six"),
    ProvideFile("my data/a"): (
        "upload('my data/a', 'my data/a')",
        "%sandbox upload 'my data/a' 'my data/a'",
        "--mounts 'my data/a:my data/a'",
    ),
    ProvideFile("-a"): ("upload('-a', '-a')", "%sandbox upload ./-a", "--mounts ./-a"),
    ProvideFile("a:rw"): ("upload('a:rw', 'a:rw')", "%sandbox upload a:rw", None),
    RunCommand("diff"): ("diff()", "%sandbox diff", None),
    AllowHost("[::1]:80", ("pypi",)): (
        "network=['pypi', '[::1]:80']",
        "%sandbox allow '[::1]:80'",
        "--network 'pypi,[::1]:80'",
    ),
    InstallPackage("a", ("b",)): ("install('a')", "%sandbox install a", "--packages b,a"),
    ProvideFile("a", "/workspace/n/a", ("b",)): (
        "upload('a', '/workspace/n/a')",
        "%sandbox upload a /workspace/n/a",
        "--mounts b,a:/workspace/n/a",
    ),
    ReadJob(2): ("job(2).read()", "%sandbox logs 2", None),
    PassVariable("x"): ("put('x', x)", "-i x", None),
    UseProxy("a.b"): ("proxy('a.b')", "%sandbox proxy a.b", None),
}


def advice(fix, wording):
    return (
        str(Notice("code", "Text.", fix, "Use {}.").worded(wording)).removeprefix("Text.").strip()
    )


def test_the_kernels_advice_on_a_limit_names_the_button_that_comes_with_it():
    def second_line(fix):
        return KernelWording(asks=True).advice("Allow more with {}.", fix).splitlines()[1]

    assert "the button under the cell" in second_line(ChangeSetting("memory", "4g"))
    assert "button" not in second_line(ChangeSetting("max_value", "4g"))


def test_every_kind_of_fix_is_listed():
    assert set(map(type, WORDS)) == set(typing.get_args(Fix))


@pytest.mark.parametrize("fix", WORDS, ids=repr)
def test_each_reader_gets_a_sentence_or_no_advice(fix):
    python, magic, flag = WORDS[fix]
    assert advice(fix, Wording()) == f"Use {python}."
    assert advice(fix, MagicWording()) == f"Use {magic}"
    command, kernel, mcp = (
        advice(fix, each()) for each in (FlagWording, KernelWording, McpWording)
    )
    if isinstance(fix, InstallPackage):
        assert command == f"Use {flag}"
        assert kernel == (
            f"Use %pip install {fix.name}\n"
            "Run that only in this kernel, where it installs into the sandbox."
        )
    elif flag:
        assert command == f"Use {flag}"
        assert kernel.startswith(f"Use the kernel's setting {flag}\n")
        assert kernel.endswith("or ask your admin.")
    else:
        assert command == ""
        assert kernel == (f"Use {magic}" if isinstance(fix, RunCommand | ReadJob) else "")
    if isinstance(fix, ChangeOption):
        assert mcp == f"Use {python}"
    elif flag:
        assert mcp.startswith(f"{command}\nOnly the user can")
    else:
        assert mcp == ""


@pytest.mark.parametrize("fix", WORDS, ids=repr)
def test_what_is_advised_is_accepted(fix):
    magic, flag = MagicWording().how(fix), FlagWording().how(fix)
    if magic.startswith("%sandbox"):
        assert grammar.parse_line(magic.removeprefix("%sandbox"))[0] == magic.split()[1]
    elif magic == "--overwrite":
        assert grammar.parse_line(f"download a {magic}")[2]["overwrite"]
    else:
        assert grammar.parse_cell(magic.removeprefix("%%sandbox")) != grammar.parse_cell("")
    if flag:
        parser = flags.Parser()
        flags.add_settings(parser)
        given = flags.settings_in(parser.parse_args(shlex.split(flag)))
        assert SandboxPolicy(**given) != SandboxPolicy()


def test_the_command_words_the_fix_in_an_error_as_a_flag():
    error = TransferError(Notice("code", "Too large.", ChangeSetting("max_value", "2g")))
    assert error_text(error) == "Too large. Use --max-value 2g"


@pytest.mark.parametrize("fix", WORDS, ids=repr)
def test_a_model_is_told_who_can_change_a_setting_and_of_no_method(fix):
    said = advice(fix, ModelWording())
    if isinstance(fix, ChangeSetting | AllowHost):
        assert said == f"Use the user's help (only they can set {WORDS[fix][0]})."
    else:
        assert said in ("", "Only the user can allow longer.")


@pytest.mark.parametrize("name", ["other", "my box", "-x"])
def test_a_named_sandboxs_advice_names_it_and_comes_last(name):
    notice = Notice("", "Full.", ChangeSetting("disk", "2g"), "Use {} or not.")
    said, line = str(notice.worded(MagicWording(name))).split(": %sandbox ")
    assert said == "Full. Use this or not" and grammar.parse_line(line)[1] == name
