"""Both sides are edited at random, with kills in between, and no edit is lost."""

import os
import random
import signal
import subprocess
import sys

import pytest

from nb_sandbox.errors import TransferError
from tests.support import scope

from .conftest import listed, tree, write

SEEDS = range(*map(int, os.environ.get("NB_SANDBOX_TEST_SEEDS", "0:1").split(":")))
PATHS = ["a.txt", "b.txt", "d/c.txt", "d/e/f.txt"]

# A host that is killed at the Nth of its file operations, or of its requests about the project.
DOOMED = """
import ast, os, sys
from nb_sandbox import Sandbox
from nb_sandbox.client import project
name, settings, action, left = *sys.argv[1:4], int(sys.argv[4])
def counted(function):
    def call(*given, **options):
        global left
        result, left = function(*given, **options), left - 1
        if not left:
            os.kill(os.getpid(), 9)
        return result
    return call
box = Sandbox(name, **ast.literal_eval(settings))
box._runtime.ensure()
os.rename, os.replace, project.update = map(counted, (os.rename, os.replace, project.update))
box.apply(overwrite=True) if action == "apply" else box.start()
os.kill(os.getpid(), 9)
"""


class Model:
    """What each path holds on the host, in the sandbox, and when they last agreed."""

    def __init__(self):
        self.host, self.box, self.base = {}, {}, {}

    def follow(self):
        for path in PATHS:
            host, box, base = (side.get(path) for side in (self.host, self.box, self.base))
            if box in (base, host):
                self.box[path] = self.base[path] = host

    def changes(self):
        kinds = {(True, False): "added", (True, True): "changed", (False, True): "deleted"}
        return {
            path: kinds[bool(self.box[path]), bool(self.base[path])]
            for path in PATHS
            if self.box[path] != self.base[path]
        }

    def applied(self):
        return self.host | {path: self.box[path] for path in self.changes()}


def present(side):
    return {path: content for path, content in side.items() if content}


def kill_during(name, settings, action, step):
    command = [sys.executable, "-c", DOOMED, name, repr(settings), action, str(step)]
    assert subprocess.run(command).returncode == -signal.SIGKILL


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.needs(scope.TIME)
def test_no_edit_is_lost(make, settings, tmp_path, seed):
    source, model, root = random.Random(seed), Model(), tmp_path / "project"
    root.mkdir()
    settings = {**settings, "project": str(root), "state_dir": str(tmp_path / "state")}
    box = make(f"edits-{seed}-{os.getpid()}", **settings)
    kills = dict.fromkeys(source.sample(range(10, 70), 3))

    for step in range(70):
        path = source.choice(PATHS)
        # All of one size, so that nothing can be told by the size.
        content = None if source.random() < 0.25 else b"%04d" % step
        action = source.choice(["host"] * 4 + ["box"] * 4 + ["apply", "discard", "look"])
        if action == "host" and step not in kills:
            model.host[path] = content
            write(root, {path: content}) if content else (root / path).unlink(missing_ok=True)
            continue
        model.follow()
        if step in kills:
            box.stop()
            old, new = present(model.host), present(model.applied())
            kill_during(box.name, settings, source.choice(["apply", "start"]), source.randint(1, 6))
            box.start()
            assert tree(root) in (old, new)
            model.host = tree(root)
            kept = tree(tmp_path / "state/backups").values()
            assert all(text in [*kept, *model.host.values()] for text in old.values())
        elif action == "box":
            model.box[path] = content
            box.write_file(path, content) if content else box.shell(f"rm -f {path}")
        elif action == "discard":
            box.discard()
            model.box, model.base = dict(model.host), dict(model.host)
        elif action == "apply":
            conflicts = [p for p in model.changes() if model.host.get(p) != model.base[p]]
            if conflicts:
                with pytest.raises(TransferError, match="changed on the host too"):
                    box.apply()
            else:
                box.apply()
                model.host = model.applied()
        model.follow()
        assert listed(box) == model.changes(), step
        assert tree(root) == present(model.host)
        found = box.shell("grep -r . . | cut -c3-").stdout.split()
        assert {line[:-5]: line[-4:].encode() for line in found} == present(model.box)
