"""Cells, crashes, undo, saves, loads and killed hosts come at random, and nothing is lost untold.

For more seeds: `NB_SANDBOX_TEST_SEEDS=100:200 pytest tests/runtime/test_state_machine.py`.
"""

import ast
import copy
import os
import posixpath
import random
import re
from dataclasses import dataclass, field

import pytest

from nb_sandbox import SandboxError
from tests.support import scope

from ..api.remote_host import Host

SEEDS = range(*map(int, os.environ.get("NB_SANDBOX_TEST_SEEDS", "0:1").split(":")))
NAMES, KEYS, LABELS = ["a", "b", "c", "d"], ["ONE", "TWO"], ["first", "second"]
FOLDERS = ["/workspace", "/workspace/x", "/workspace/y"]
# Each seed takes these steps, in an order of its own.
STEPS = {"python": 22, "bash": 8, "thread": 2, "crash": 4, "undo": 9, "save": 4, "load": 3}
STEPS |= {"kill": 1, "kill_in_save": 1, "kill_in_load": 2}

# It runs on both sides, and numbers each list, so that it shows which are one and the same.
DESCRIBE = """
def describe(value, seen):
    if isinstance(value, int):
        return value
    if not isinstance(value, list):
        return 'unsaveable'
    if id(value) in seen:
        return ('same as', seen[id(value)])
    seen[id(value)] = len(seen)
    return [describe(each, seen) for each in value]
seen = {}
described = {name: describe(variables[name], seen) for name in names if name in variables}
"""
SHOW = (
    f"exec({DESCRIBE + 'print(repr((described, [os.getenv(k) for k in keys], os.getcwd())))'!r},"
    f" dict(variables=globals(), names={NAMES}, keys={KEYS}, os=__import__('os')))"
)
LOOK = 'pwd; echo "$ONE,$TWO"; cd /workspace; ls -A . ~ | grep nb-sandbox; grep -rs . . ~/f'
CRASHES = ["__import__('ctypes').string_at(0)", "__import__('os')._exit(3)"]


class Unsaveable:
    """Stands for a generator."""


def unsaveable(variables):
    return {name for name in variables if "unsaveable" in repr(describe({name: variables[name]}))}


def describe(variables):
    scope = {"variables": variables, "names": NAMES}
    exec(DESCRIBE, scope)
    return scope["described"]


@dataclass
class Session:
    variables: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    cwd: str = "/workspace"
    version: int = 0
    """Sessions with the same one have the same variables."""

    def shown(self):
        return describe(self.variables), [self.env.get(key) for key in KEYS], self.cwd


@dataclass
class Saved:
    session: Session
    files: dict
    skipped: set


class Machine:
    """Each step is taken in the sandbox and in the model, and then the two are compared."""

    def __init__(self, seed, name, settings):
        self.random, self.opening = random.Random(seed), (name, settings)
        self.session, self.files, self.saved = Session(), {}, {}
        self.count = 0
        self.forget_cells()
        self.host = Host(*self.opening)
        self.host.ask("box.exec(['mkdir', 'x', 'y']).check().status")

    def forget_cells(self):
        self.earlier = []
        """The session before each cell."""
        self.promised = 0
        """How many of them undo must reach."""

    def note_cell(self, before):
        self.earlier.append(before)
        self.promised = min(self.promised + 1, 3)

    def lose(self, names):
        """A rescue has named these, which must be among those that can't be pickled."""
        assert set(names) <= unsaveable(self.session.variables)
        for session in (self.session, *self.earlier):
            if session.version == self.session.version:
                for name in names:
                    session.variables.pop(name, None)

    def call(self, method, code):
        print(f"{method}: {code.replace(SHOW, 'SHOW')!r}")
        fields = "r.status, r.stdout, r.state_lost, [str(n) for n in r.notices], str(r.error)"
        return self.host.ask(f"(lambda r: ({fields}))(box.{method}({code!r}))")

    # Changes, which are made in the model and returned as code

    def change_variable(self):
        variables, choose = self.session.variables, self.random.choice
        self.count += 1
        name, number = choose(NAMES), self.count
        lines = [f"{name} = [{number}]", f"{name} = [[{number}], [{number}]]"]
        if variables:
            one, other = choose(list(variables)), choose(list(variables))
            lines += [f"{name} = {one}", f"{name} = [{one}, {other}]", f"{name} = [{one}[0]]"]
            lines += [f"{one}.append({number})", f"{one}.append({other})", f"{one}[0] = {number}"]
            lines += [f"{one}.reverse()", choose([f"del {one}", f"{name} = [UNSAVEABLE]"])]
        line = choose(lines)
        exec(line, {"UNSAVEABLE": Unsaveable()}, variables)
        return line.replace("UNSAVEABLE", "(i for i in ())")

    def change_surroundings(self):
        """Returns the same change in Python and in bash."""
        self.count += 1
        text, key = f"{self.count:04}", self.random.choice(KEYS)
        path = self.random.choice(["f", "g", "~/f"])
        whole = path if path == "~/f" else posixpath.join(self.session.cwd, path)
        python_path = f"os.path.expanduser({path!r})"
        match self.random.choice(["set", "set", "unset", "cd", "cd", "write", "write", "delete"]):
            case "set":
                self.session.env[key] = text
                return f"os.environ[{key!r}] = {text!r}", f"export {key}={text}"
            case "unset":
                self.session.env.pop(key, None)
                return f"os.environ.pop({key!r}, None)", f"unset {key}"
            case "cd":
                self.session.cwd = folder = self.random.choice(FOLDERS)
                return f"os.chdir({folder!r})", f"cd {folder}"
            case "delete" if whole in self.files:
                del self.files[whole]
                return f"os.remove({python_path})", f"rm {path}"
        self.files[whole] = text
        return f"with open({python_path}, 'w') as f: f.write({text!r})", f"echo {text} > {path}"

    def run_cell(self, ending):
        """Each cell shows first what the steps before it have left."""
        before = copy.deepcopy(self.session)
        lines = [self.change_variable() for _ in range(self.random.randint(1, 3))]
        lines += [self.change_surroundings()[0] for _ in range(self.random.randint(0, 2))]
        code = "\n".join([SHOW, "import os, sys; sys.stdout.flush()", *lines, ending])
        status, stdout, lost, notices, error = self.call("run", code)
        assert not (lost and before.variables) or "Lost: " in notices[-1], notices
        self.note_cell(copy.deepcopy(before))
        self.session.version = self.count
        assert stdout, (status, error)
        assert ast.literal_eval(stdout.splitlines()[0]) == before.shown()
        return before, status, notices

    # Steps

    def python(self, ending="pass"):
        fails = self.random.random() < 0.15
        _, status, notices = self.run_cell(f"{ending}; 1 / 0" if fails else ending)
        assert status == ("error" if fails else "ok")
        assert all("would lose" in notice for notice in notices)

    def thread(self):
        """From here on, a crash or an undo takes a rescue."""
        self.python("import threading; threading.Thread(target=threading.Event().wait).start()")

    def bash(self):
        self.note_cell(copy.deepcopy(self.session))
        lines = [self.change_surroundings()[1] for _ in range(self.random.randint(1, 3))]
        assert self.call("shell", "\n".join(lines))[:4] == ("ok", "", False, [])

    def crash(self):
        self.session, status, notices = self.run_cell(self.random.choice(CRASHES))
        assert status == "crashed"
        # Before a first cell there is no standby, and nothing for one to keep.
        assert "as they were before this cell" in notices[0] or not self.session.variables
        self.lose(re.findall(r"(\w) \(\w+Error", notices[0]))

    def undo(self):
        count, depth = self.random.choice([1, 1, 2, 3, 4]), self.host.ask("box.status().undo_depth")
        print("undo", count, "of", depth)
        assert self.promised <= depth <= len(self.earlier)
        undo = f"(lambda undone: (len(undone.cells), undone.lost))(box.undo({count}))"
        if count > depth:
            with pytest.raises(SandboxError, match="Nothing was changed"):
                self.host.ask(undo)
            return
        undone, lost = self.host.ask(undo)
        assert undone == count
        self.session, self.earlier = self.earlier[-count], self.earlier[:-count]
        self.promised = max(self.promised - count, 0)
        self.lose(lost)

    def to_save(self):
        session = copy.deepcopy(self.session)
        skipped = unsaveable(session.variables)
        for name in skipped:
            del session.variables[name]
        return Saved(session, dict(self.files), skipped)

    def save(self):
        label = self.random.choice(LABELS)
        print("save", label)
        self.saved[label] = self.to_save()
        assert set(self.host.ask(f"list(box.save({label!r}).skipped)")) == self.saved[label].skipped

    def load(self, label=None):
        label = label or self.some_label()
        print("load", label)
        saved = self.saved[label]
        assert set(self.host.ask(f"list(box.load({label!r}).skipped)")) == saved.skipped
        self.session, self.files = copy.deepcopy(saved.session), dict(saved.files)
        self.forget_cells()

    def some_label(self):
        if not self.saved:
            self.save()
        return self.random.choice(list(self.saved))

    def kill(self):
        print("kill")
        self.host.kill()
        self.reopen()

    def reopen(self):
        self.host, self.session.variables = Host(*self.opening), {}
        self.forget_cells()

    def kill_in_save(self):
        label, operations = self.random.choice(LABELS), self.random.randint(1, 9)
        print("kill in save", label, operations)
        dates = "{each.label: each.created for each in box.checkpoints()}"
        before, new = self.host.ask(dates), self.to_save()
        finished = self.host.kill_during(f"box.save({label!r}) and None", operations)
        self.reopen()
        after = self.host.ask(dates)
        if finished or after != before:
            assert after[label] != before.get(label)
            self.saved[label] = new
        assert set(after) == set(self.saved)
        if label in self.saved:
            self.compare()
            self.load(label)

    def kill_in_load(self):
        label, operations = self.some_label(), self.random.randint(1, 12)
        print("kill in load", label, operations)
        saved = self.saved[label]
        finished = self.host.kill_during(f"box.load({label!r}) and None", operations)
        self.reopen()
        if finished or self.look() == (saved.session.cwd, saved.session.env, saved.files):
            self.session = Session({}, dict(saved.session.env), saved.session.cwd)
            self.files = dict(saved.files)

    # Comparing

    def look(self):
        """With a program, which is no cell, and so leaves nothing to undo."""
        cwd, values, *lines = self.host.ask(f"box.exec(['sh', '-c', {LOOK!r}]).stdout").split()
        env = {key: value for key, value in zip(KEYS, values.split(","), strict=True) if value}
        paths = [f"/workspace{line[1:-5]}" if line[0] == "." else "~/f" for line in lines]
        assert all(line[-5] == ":" for line in lines), lines
        return cwd, env, {path: line[-4:] for path, line in zip(paths, lines, strict=True)}

    def compare(self):
        assert self.look() == (self.session.cwd, self.session.env, self.files)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.needs(scope.TIME)
def test_nothing_is_lost_unannounced(make_one, seed):
    name = make_one(f"machine-{seed}").name
    machine = Machine(seed, name, {"engine": "bubblewrap", "recover": True})
    steps = [step for step, count in STEPS.items() for _ in range(count)]
    machine.random.shuffle(steps)
    try:
        for step in [*steps, "python"]:
            getattr(machine, step)()
            machine.compare()
    finally:
        machine.host.kill()
