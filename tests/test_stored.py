"""What earlier releases stored still opens. A sample is never regenerated: add one for each format.

Most samples are opened by the tests of the code that reads them.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest

from nb_sandbox.cli.command import main
from tests.support.kernel import running_kernel

TESTS = Path(__file__).parent
STORED = TESTS / "stored"
SAMPLES = {
    ("sandbox.json", 1): "format-1",
    ("notebook.json", 1): "notebook-project-1",
    ("project.json", 1): "notebook-project-1",
    ("project.json", 2): "project-2",
    ("grants.json", 1): "grants-1",
    ("grants.json", 2): "grants-2",
    ("saves.json", 1): "grants-2",
    ("refusals.json", 1): "grants-1",
    ("calls.jsonl", 1): "calls-1",
    ("calls.jsonl", 2): "log-2",
    ("blocked.jsonl", 1): "log-2",
    ("pending-load", 1): "pending-load-1",
    ("session", 1): "format-1",
    ("session", 2): "session-2",
    ("checkpoints/LABEL.zip", 1): "format-1",
    ("checkpoints/LABEL.zip", 2): "checkpoint-2",
    ("checkpoints/LABEL.zip", 3): "checkpoint-3",
}
"""The folder with a sample of each file and version."""


def documented_formats():
    """Each file in the reference's table, with every version up to the present one."""
    section = (TESTS.parent / "docs/reference.md").read_text("utf-8").split("## Stored formats")[1]
    for names, latest in re.findall(r"^\| (`.*?`) \| (\d+) \|", section, re.MULTILINE):
        for name in re.findall(r"`(.*?)`", names):
            yield from ((name, version) for version in range(1, int(latest) + 1))


def test_every_format_has_a_sample_and_every_sample_has_a_test():
    documented = set(documented_formats())
    assert ("sandbox.json", 1) in documented and documented - SAMPLES.keys() == set()
    for (name, _), folder in SAMPLES.items():
        assert any((STORED / folder).rglob(Path(name).name.replace("LABEL", "*"))), name
    # From each file's first function on, so that the table above doesn't count.
    sources = (path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    code = "".join(source.partition("\ndef ")[2] for source in sources)
    for folder in STORED.iterdir():
        assert re.search(f'["/]{folder.name}["/]', code), f"no test opens {folder.name}"


@pytest.mark.parametrize("name", ["lesson.ipynb", "renamed.ipynb"])
def test_a_notebook_gets_its_sandbox_with_the_changes_that_it_never_applied(name, tmp_path):
    top = shutil.copytree(STORED / "notebook-project-1", tmp_path / "stored")
    (store,), course = top.glob("state/sandboxes/*"), top / "course"
    for file in [*store.glob("*.json"), store / "sandbox.spare"]:
        file.write_text(file.read_text().replace("/tmp/stored", str(top)))
    # Git doesn't keep the time, and a rename would.
    modified = json.loads((store / "notebook.json").read_text())["likeness"]["modified"]
    os.utime((course / "lesson.ipynb").rename(course / name), ns=(modified, modified))
    # Only the record says that it was not the sandbox that changed this.
    (course / "same.txt").write_text("edited on the host\n")

    settings = {"engine": "bubblewrap", "state_dir": top / "state"}
    with running_kernel(settings, course, name) as kernel:
        kernel.ok("%sandbox set --project")
        kernel.ok("%sandbox apply")
    assert {file.name: file.read_text() for file in course.glob("*.txt")} == {
        "new.txt": "new\n",
        "notes.txt": "one\ntwo\n",
        "same.txt": "edited on the host\n",
    }


def test_a_stopped_sandbox_keeps_its_modes_its_masks_and_what_stayed_behind(tmp_path, capsys):
    top = shutil.copytree(STORED / "project-2", tmp_path / "stored")
    (record,) = top.glob("state/sandboxes/*/project.json")
    record.write_text(record.read_text().replace("/tmp/stored", str(top)))
    assert main(["diff", "stored", "--state-dir", str(top / "state")]) == 0
    shown = capsys.readouterr()
    assert "new mode 100755" in shown.out and "+***" in shown.out and "same.txt" not in shown.out
    assert ".notes (hidden)" in shown.err


def test_a_load_that_a_killed_host_left_half_done_is_finished(make_one, tmp_path):
    """The sandbox had taken the checkpoint's files, and the host still had the later session."""
    shutil.copytree(STORED / "pending-load-1", tmp_path / "state")
    box = make_one("stored", state_dir=tmp_path / "state").start(resume=True)
    assert box.shell("echo $STAGE; cat f; ls -A").stdout == "first\nfirst\nf\n"
