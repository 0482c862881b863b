"""What enters of the host's environment, and where secrets never show."""

import itertools
import subprocess
from pathlib import Path

import psutil
import pytest

from nb_sandbox import SandboxPolicy
from nb_sandbox.client.masks import Masks, StreamMask
from nb_sandbox.config.environment import gather
from nb_sandbox.errors import PolicyError

CLEAN = '# comment\nexport A=1\nB="two\nlines"\n\nC=${HOME} é\n'


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"\n\n{CLEAN}".rstrip().encode(),
    ],
    ids=["clean", "bom", "utf-16", "crlf", "blank-lines"],
)
def test_an_env_file_reads_as_saved_and_copies_in_no_host_variable(tmp_path, data):
    (tmp_path / ".env").write_bytes(data)
    found = gather(SandboxPolicy(env_file=tmp_path / ".env")).values
    assert found == {"A": "1", "B": "two\nlines", "C": "${HOME} é"}


@pytest.mark.parametrize("line", ["hunter22", "1A=hunter22", 'A="hunter22'])
def test_a_bad_line_is_named_by_number_and_not_shown(tmp_path, line):
    (tmp_path / ".env").write_text(f"A=1\n\n{line}\n")
    with pytest.raises(PolicyError, match="Line 3") as caught:
        gather(SandboxPolicy(env_file=tmp_path / ".env"))
    assert "hunter22" not in str(caught.value)


def test_a_pattern_skips_secrets_and_an_exact_name_does_not(monkeypatch):
    given = {"MY_REGION": "north", "MY_TOKEN": "t", "MY_KEY": "k", "MY_URL": "x://a:b@c"}
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    found = gather(SandboxPolicy(forward_env=["MY_*", "MY_KEY", "MY_UNSET"]))
    assert found.values == {"MY_REGION": "north", "MY_KEY": "k"}
    assert sorted(notice.text.split()[0] for notice in found.notices) == [
        "MY_TOKEN",
        "MY_UNSET",
        "MY_URL",
    ]


@pytest.mark.parametrize("size", range(1, 8))
def test_a_secret_is_masked_however_the_stream_is_cut(size):
    for parts in itertools.product(["abcab", "ab", "c", "x", "abc"], repeat=3):
        text, mask = "".join(parts), StreamMask(Masks({"A": "abcab"}))
        pieces = [mask.feed(text[at : at + size].encode()) for at in range(0, len(text), size)]
        assert b"".join([*pieces, mask.flush()]).decode() == text.replace("abcab", "***")


def test_a_forwarded_value_is_usable_and_shows_nowhere(make, monkeypatch, state_dir, caplog):
    secret = "s3cr<e>t-" + "qz7xk2wv9j"
    monkeypatch.setenv("API_TOKEN", secret)
    caplog.set_level("DEBUG")
    box = make("with-secret", forward_env="API_TOKEN", env={"PLAIN": "in the open"})
    shell = box.shell('export COPY="x$API_TOKEN"; echo ${#API_TOKEN} $API_TOKEN $PLAIN')
    assert shell.stdout == f"{len(secret)} *** in the open\n"
    cell = box.run(
        "import os, IPython.display as d\nt = os.environ['API_TOKEN']\n"
        "display(t, d.Markdown(t)); raise ValueError(t)"
    )
    box.run("os.environ[t] = 'as a name'; os.mkdir(t); os.chdir(t)").check()
    status = box.status()
    box.run("os.chdir('..'); os.rmdir(t); del os.environ[t]").check()
    assert (status.env["API_TOKEN"], status.env["COPY"][1:], cell.error.message) == ("***",) * 3
    box.run("del t")
    box.save("one")
    seen = [repr(vars(cell)), repr(vars(status)), caplog.text]
    seen += [path.read_text("latin-1") for path in Path(state_dir).rglob("*") if path.is_file()]
    seen += [" ".join(each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"])]
    if status.engine == "docker":
        seen.append(subprocess.check_output(["docker", "inspect", status.container], text=True))
    assert not [text for text in seen if secret[-11:] in text]
    box.restart()
    assert box.shell("echo ${#API_TOKEN}").stdout == f"{len(secret)}\n"
