"""A diff's colours, and the account of an apply."""

import re
import shlex
from pathlib import Path

from nb_sandbox.control.review import coloured, describe_applied
from nb_sandbox.project.changes import Applied, Change


def test_no_line_of_a_file_passes_for_a_heading_or_controls_the_screen():
    lines = {
        "--- a/x": "1",
        "+++ b/x": "1",
        "@@ -1,2 +1,9 @@": "36",
        " same": "",
        "--- a/fake": "31",
        "+++ b/fake": "32",
        "\\ Cut: 7 more lines are not shown.": "33",
        "--- a/y": "1",
        "+++ b/y": "1",
        "@@ -0,0 +1 @@": "36",
        "+\x1b[2K\r\u202e": "32",
        "--- a/z": "1",
    }
    shown = coloured("\n".join(lines)).split("\n")
    assert [re.match(r"(?:\x1b\[(\d+)m)?", line)[1] or "" for line in shown] == [*lines.values()]
    assert shown[-2] == "\x1b[32m+\\x1b[2K\\r\\u202e\x1b[0m"


def test_the_line_to_paste_has_only_plain_names():
    names = [
        "a.py",
        "my lib/b (1).py",
        "--overwrite",
        "x\n!id.py",
        "$(id).py",
        "it's.py",
        "a  b.py",
    ]
    left = tuple(Change(name, "added") for name in names)
    text = describe_applied(
        Applied((Change("n.txt", "changed"),), left, Path("/kept")), "%sandbox apply"
    )
    *said, line = text.split("\n")
    assert shlex.split(line) == ["%sandbox", "apply", "a.py", "my lib/b (1).py"]
    assert said[0] == "Applied n.txt (changed)." and said[1].endswith(" /kept")
    assert "x\\n!id.py" in said[2] and "odd names" in said[3]
    assert describe_applied(Applied((), (), None)) == "There are no changes to apply."
