"""A variable that is rebuilt in the sandbox brings the package of its class."""

import importlib
import sys

from tests.conftest import settings_for
from tests.packages.conftest import notebook, said


def test_put_and_load_bring_the_package_of_a_class(world, tmp_path, monkeypatch):
    world.add("shapes", files={"shapes.py": "class Circle:\n radius = 2"})
    importlib.invalidate_caches()
    circle = importlib.import_module("shapes").Circle()
    monkeypatch.setitem(sys.modules, "shapes", sys.modules.pop("shapes"))
    with notebook(settings_for("bubblewrap")) as box:
        box.put("things", [circle, b"x" * 5_000_000])
        result = box.run("after = b'y' * 5_000_000; print(things[0].radius, len(things[1]))")
        assert result.stdout == "2 5000000\n" and said(result, "package_brought")
        box.shell("rm -r ~/.local/lib/*/site-packages/shapes*").check()
        box.save("without")
        box.load("without")
        assert box.run("print(things[0].radius, len(after))").stdout == "2 5000000\n"
        box.shell("ls ~/.local/lib/*/site-packages/shapes.py").check()
